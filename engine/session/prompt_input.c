/*
 * prompt_input.c: turning input into an answer, so that nobody gives one by accident.
 *
 * A key counts only if it arrives alone, after a quiet moment, and nothing follows it at once.
 * That rules out typing that was meant for something else, a paste, and a terminal's reply to a
 * query that the command printed.
 */
#include "engine/session/prompt_input.h"

#include <string.h>

#include "engine/session/prompt.h"
#include "platform/base/clock.h"
#include "platform/base/text.h"
#include "platform/base/watch.h"

enum { QUIET_BEFORE_MS = 400, QUIET_AFTER_MS = 40 };

static void commit(void *context) {
	struct prompt_input *input = context;

	if (input->control != '\0')
		input->controlled(input->context, input->control);
	else
		input->answered(input->context, input->pending);
}

void prompt_input_start(struct prompt_input *input, uv_loop_t *loop, const struct prompt_text *text,
			void (*answered)(void *, enum answer), void *context) {
	*input = (struct prompt_input){.text = text,
				       .ignore_until = now_ms() + QUIET_BEFORE_MS,
				       .answered = answered,
				       .context = context};
	input->alarm = alarm_open(loop, commit, input);
}

void prompt_input_pause(struct prompt_input *input) {
	alarm_cancel(input->alarm);
	input->ignore_until = now_ms() + QUIET_BEFORE_MS;
}

void prompt_input_hide(struct prompt_input *input) {
	alarm_cancel(input->alarm);
	input->hidden = true;
}

void prompt_input_show(struct prompt_input *input) {
	if (input->hidden)
		prompt_input_pause(input);
	input->hidden = false;
}

void prompt_input_stop(struct prompt_input *input) {
	alarm_close(&input->alarm);
}

static enum answer answer_to(const struct prompt_input *input, const char *key) {
	static const char *const spellings[] = {
		[ANSWER_NONE] = "",	    [ANSWER_YES] = "y Y",	    [ANSWER_ALWAYS] = "a A",
		[ANSWER_NO] = "3 n N \033", [ANSWER_ALWAYS_PREFIX] = "p P",
	};

	if (text_among(key, "\r \n"))
		return input->text->options.items[input->selected].answer;
	vec_each (shortcut, &input->text->shortcuts)
		if (key[0] == shortcut->label[0] && key[1] == '\0')
			return shortcut->answer;
	vec_each (option, &input->text->options)
		if (text_among(key, spellings[option->answer]) ||
		    (key[0] == option->label[0] && key[1] == '\0'))
			return option->answer;
	return ANSWER_NONE;
}

void prompt_input_feed(struct prompt_input *input, const char *bytes, size_t size) {
	bool counts = !input->hidden && !input->pasting && now_ms() >= input->ignore_until &&
		      !alarm_is_set(input->alarm);
	size_t count = input->text->options.count;
	char key[4] = "?";

	if (memmem(bytes, size, "\033[200~", 6) != NULL ||
	    memmem(bytes, size, "\033[201~", 6) != NULL)
		input->pasting = memmem(bytes, size, "\033[201~", 6) == NULL;
	if (size > 0 && size < sizeof(key) && memchr(bytes, '\0', size) == NULL)
		memcpy(key, bytes, size);
	alarm_cancel(input->alarm);
	input->control = key[1] == '\0' && strchr(input->text->controls ?: "", key[0]) != NULL
				 ? key[0]
				 : '\0';

	if (counts && text_among(key, "k \033[A \033OA"))
		input->selected = (input->selected + count - 1) % count;
	else if (counts && text_among(key, "j \t \033[B \033OB"))
		input->selected = (input->selected + 1) % count;
	else if (counts && (input->control != '\0' ||
			    (input->pending = answer_to(input, key)) != ANSWER_NONE))
		alarm_set(input->alarm, QUIET_AFTER_MS);
	else
		prompt_input_pause(input);
}
