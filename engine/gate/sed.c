/* sed.c: whether a sed command does no more than edit the files that it is given. */
#include "engine/gate/sed.h"

#include <string.h>

#include "platform/base/text.h"

/* Skips past the next unescaped delimiter. NULL if none, or one inside [ ], where seds differ. */
static const char *skip_delimited(const char *at, char delimiter, bool is_regex) {
	for (bool in_set = false; at != NULL && *at != '\0' && *at != '\n'; at++) {
		if (*at == delimiter)
			return in_set ? NULL : at + 1;
		if (*at == '\\' && (in_set || at[1] == '\0'))
			return NULL;
		if (*at == '\\' || (in_set && text_starts(at, ":]") && at[2] != '\0')) {
			at++;
		} else if (is_regex && *at == '[' && !in_set) {
			in_set = true;
			at += text_starts(at + 1, "^]") ? 2 : at[1] == ']';
		} else if (*at == ']') {
			in_set = false;
		}
	}
	return NULL;
}

/* Only addresses, s, y and one-letter commands: nothing that runs a program or names a file. */
static bool is_plain_sed(const char *at) {
	while (at != NULL && *(at += strspn(at, " \t\n;{}!,~+$0123456789")) != '\0') {
		char command = *at++;

		if (command == '/') {
			at = skip_delimited(at, '/', true);
		} else if ((command == 's' || command == 'y') && *at != '\0' &&
			   strchr("\\\n[]", *at) == NULL) {
			at = skip_delimited(skip_delimited(at + 1, *at, command == 's'), *at,
					    false);
			at = at != NULL ? at + strspn(at, "gpiImM0123456789") : NULL;
		} else if (strchr("dDpPqQnNgGhHxl=I", command) == NULL) {
			return false;
		}
	}
	return at != NULL;
}

static bool is_plain_script(const struct word *word) {
	return word_is_literal(word) && is_plain_sed(word->text);
}

static bool is_plain_option(const char *option) {
	return option[1 + strspn(option + 1, "nErsuz")] == '\0' ||
	       text_among(option + strspn(option, "-nEr"), "i i.bak i.orig in-place");
}

bool sed_files(struct arena *arena, const struct invocation *invocation, words *files) {
	bool has_script = false;

	for (size_t i = 1; i < invocation->count; i++) {
		const struct word *word = &invocation->words[i];

		if (word->expands)
			return false;
		if (text_among(word->text, "-e --expression") && i + 1 < invocation->count) {
			has_script = true;
			if (!is_plain_script(&invocation->words[++i]))
				return false;
		} else if (word->text[0] != '-') {
			vec_push(arena, files, *word);
		} else if (!is_plain_option(word->text)) {
			return false;
		}
	}
	if (has_script)
		return true;
	if (files->count == 0 || !is_plain_script(&files->items[0]))
		return false;
	files->items++;
	files->count--;
	return true;
}
