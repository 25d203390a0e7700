/* prompt_input.h: turning keys into an answer, so that nobody gives one by accident. */
#pragma once

#include <uv.h>

#include "engine/session/prompt.h"

struct prompt_input {
	const struct prompt_text *text;
	size_t selected;
	bool pasting, hidden;
	uint64_t ignore_until;
	enum answer pending;
	char control; /* the key that is pending instead; or 0 */
	struct alarm *alarm;
	void (*answered)(void *context, enum answer answer);
	void (*controlled)(void *context, char key); /* for a text with controls */
	void *context;
};

void prompt_input_start(struct prompt_input *input, uv_loop_t *loop, const struct prompt_text *text,
			void (*answered)(void *, enum answer), void *context);
/* Takes the bytes of one read from the terminal. Never calls back at once. */
void prompt_input_feed(struct prompt_input *input, const char *bytes, size_t size);
/* Forgets a key that has just come, and waits for a quiet moment again. */
void prompt_input_pause(struct prompt_input *input);
/* While the prompt is out of sight no key counts. Showing it again starts a pause. */
void prompt_input_hide(struct prompt_input *input);
void prompt_input_show(struct prompt_input *input);
void prompt_input_stop(struct prompt_input *input);
