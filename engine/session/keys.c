/*
 * keys.c: turning input into an answer, so that nobody gives one by accident.
 *
 * A key counts only if it arrives alone, after a quiet moment, and nothing follows it at once.
 * That rules out typing that was meant for something else, a paste, and a terminal's reply to a
 * query that the command printed.
 */
#include "engine/session/prompt.h"
#include "platform/base/fd.h"
#include "platform/base/text.h"

enum { QUIET_BEFORE_MS = 400, QUIET_AFTER_MS = 40 };

static void commit(void *context) {
	struct prompt_keys *keys = context;

	keys->answered(keys->context, keys->pending);
}

void prompt_keys_start(struct prompt_keys *keys, uv_loop_t *loop, const struct prompt_text *text,
		       void (*answered)(void *, enum answer), void *context) {
	*keys = (struct prompt_keys){.text = text,
				     .deaf_until = now_ms() + QUIET_BEFORE_MS,
				     .answered = answered,
				     .context = context};
	keys->alarm = alarm_open(loop, commit, keys);
}

void prompt_keys_pause(struct prompt_keys *keys) {
	alarm_cancel(keys->alarm);
	keys->deaf_until = now_ms() + QUIET_BEFORE_MS;
}

void prompt_keys_stop(struct prompt_keys *keys) {
	alarm_close(&keys->alarm);
}

static enum answer answer_to(const struct prompt_keys *keys, const char *key) {
	static const char *const spellings[] = {
		[ANSWER_NONE] = "",	    [ANSWER_YES] = "y Y",	    [ANSWER_ALWAYS] = "a A",
		[ANSWER_NO] = "3 n N \033", [ANSWER_ALWAYS_PREFIX] = "p P",
	};

	if (text_among(key, "\r \n"))
		return keys->text->options.items[keys->selected].answer;
	vec_each (option, &keys->text->options)
		if (text_among(key, spellings[option->answer]) ||
		    (key[0] == option->label[0] && key[1] == '\0'))
			return option->answer;
	return ANSWER_NONE;
}

void prompt_keys_feed(struct prompt_keys *keys, const char *bytes, size_t size) {
	bool heard = !keys->pasting && now_ms() >= keys->deaf_until && !alarm_is_set(keys->alarm);
	size_t count = keys->text->options.count;
	char key[4] = "?";

	if (memmem(bytes, size, "\033[200~", 6) != NULL ||
	    memmem(bytes, size, "\033[201~", 6) != NULL)
		keys->pasting = memmem(bytes, size, "\033[201~", 6) == NULL;
	if (size > 0 && size < sizeof(key) && memchr(bytes, '\0', size) == NULL)
		memcpy(key, bytes, size);
	alarm_cancel(keys->alarm);

	if (heard && text_among(key, "k \033[A \033OA"))
		keys->selected = (keys->selected + count - 1) % count;
	else if (heard && text_among(key, "j \t \033[B \033OB"))
		keys->selected = (keys->selected + 1) % count;
	else if (heard && (keys->pending = answer_to(keys, key)) != ANSWER_NONE)
		alarm_set(keys->alarm, QUIET_AFTER_MS);
	else
		prompt_keys_pause(keys);
}
