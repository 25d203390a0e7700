/*
 * prompt.h: a question for the user: its words, and the keys that answer it.
 *
 * A question is a JSON object, since it travels to the session and on to a program:
 *   {"kind": "host", "host", "port", "process", "command", "canRemember"}
 *   {"kind": "command", "command", "reason", "sandboxed", "hosts", "rules", "prefixRules",
 *    "canRemember", "expiresMs"}
 *   {"kind": "confirm", "title", "lines", "question"}
 */
#pragma once

#include "platform/base/json.h"
#include "platform/base/watch.h"

enum answer {
	ANSWER_NONE, /* nobody could be asked, or the time ran out */
	ANSWER_NO,
	ANSWER_YES,
	ANSWER_ALWAYS,
	ANSWER_ALWAYS_PREFIX, /* save the wider rules that the question offers */
};

const char *answer_name(enum answer answer);
/* ANSWER_NO for anything unknown. */
enum answer answer_find(const char *name);

struct prompt_option {
	enum answer answer;
	const char *label; /* starts with its digit */
};

/* Everything in it is escaped. */
struct prompt_text {
	const char *title;
	strings lines;
	const char *question;
	VEC(struct prompt_option) options;
};

cJSON *confirmation(const char *title, const strings *lines, const char *question);
/* Offers to create the directory that a write grant names. */
cJSON *creation_question(const char *path);

struct prompt_text prompt_text(struct arena *arena, const cJSON *question);

/* keys.c: turns input into an answer, so that nobody gives one by accident. */
struct prompt_input {
	const struct prompt_text *text;
	size_t selected;
	bool pasting;
	uint64_t ignore_until;
	enum answer pending;
	struct alarm *alarm;
	void (*answered)(void *context, enum answer answer);
	void *context;
};

void prompt_input_start(struct prompt_input *input, uv_loop_t *loop, const struct prompt_text *text,
			void (*answered)(void *, enum answer), void *context);
/* Takes the bytes of one read from the terminal. Never calls back at once. */
void prompt_input_feed(struct prompt_input *input, const char *bytes, size_t size);
/* Forgets a key that has just come, and waits for a quiet moment again. */
void prompt_input_pause(struct prompt_input *input);
void prompt_input_stop(struct prompt_input *input);

/* ttyprompt.c: the same question on a plain terminal. Borrows fd. */
struct tty_prompt;
struct tty_prompt *tty_prompt_open(uv_loop_t *loop, int fd, const cJSON *question,
				   void (*answered)(void *context, enum answer answer),
				   void *context);
/* Withdraws it if it has not been answered. Sets *prompt to NULL. */
void tty_prompt_close(struct tty_prompt **owner);
/* Asks on our own terminal and waits. ANSWER_NONE if we have none, or are in the background. */
enum answer tty_prompt_ask(uv_loop_t *loop, const cJSON *question);
/* Until *done, ending the process in the usual way on Ctrl-C, but with the terminal restored. */
void prompt_wait(uv_loop_t *loop, const bool *done, struct tty_prompt **prompt);
