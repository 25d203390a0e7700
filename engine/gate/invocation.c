/* invocation.c: the program that a simple command runs, and its arguments. */
#include "engine/gate/invocation.h"

#include <string.h>

#include "platform/base/path.h"
#include "platform/base/text.h"

static bool is_harmless_assignment(struct arena *arena, const struct word *word) {
	const char *name = arena_strndup(arena, word->text, word_name_length(word->text));

	return text_among(name, "NODE_ENV LANG NO_COLOR TZ TERM CI") || text_starts(name, "LC_");
}

/* How many words a leading wrapper such as "timeout 5" takes up; 0 if we know of none. */
static size_t wrapper_length(const struct word *word, size_t count) {
	static const struct {
		const char *name, *flags, *value_options; /* a value may be attached */
		size_t operands;
	} wrappers[] = {
		{"timeout", "--foreground --preserve-status -v --verbose",
		 "-k -s --kill-after --signal", 1},
		{"time", "-p", ""},
		{"nice", "", "-n --adjustment -1 -2 -3 -4 -5 -6 -7 -8 -9"},
		{"stdbuf", "", "-i -o -e --input --output --error"},
		{"command", "-p", ""},
		{"nohup", "", ""},
		{"builtin", "", ""},
		{"noglob", "", ""},
		{"xargs", "", ""},
	};
	size_t which = 0;
	size_t at = 1;

	while (which < COUNT(wrappers) && !text_equal(word->text, wrappers[which].name))
		which++;
	if (which == COUNT(wrappers))
		return 0;
	while (at < count && word[at].text[0] == '-') {
		const char *option = word[at++].text;
		char stem[32];

		text_copy(stem, sizeof(stem), option);
		stem[option[1] == '-' ? strcspn(stem, "=") : strnlen(stem, 2)] = '\0';
		if (text_equal(option, "--"))
			break;
		if (text_among(stem, wrappers[which].value_options))
			at += text_equal(stem, option) && strchr("123456789", option[1]) == NULL;
		else if (!text_among(option, wrappers[which].flags))
			return 0;
	}
	at += wrappers[which].operands;
	return at < count ? at : 0;
}

struct invocation invocation_unwrap(struct arena *arena, const struct simple_command *command,
				    bool *opaque) {
	struct invocation invocation = {command, command->words.items, command->words.count};

	vec_each (assignment, &command->assignments)
		invocation.unsafe_assignment |= !is_harmless_assignment(arena, assignment);
	while (invocation.count > 0) {
		const struct word *word = invocation.words;
		size_t length = wrapper_length(word, invocation.count);

		/* The keyword "time" may be followed by "!" and by assignments. */
		if (length == 0 && word != command->words.items && invocation.count > 1 &&
		    (text_equal(word->raw, "!") ||
		     (word_name_length(word->raw) > 0 && strchr(word->raw, '=') != NULL))) {
			invocation.unsafe_assignment = true;
			length = 1;
		}
		if (length == 0)
			break;
		/* An expansion may become several words, and so move where the command starts. */
		for (size_t i = 0; i <= length; i++)
			*opaque |= !word_is_literal(&word[i]);
		invocation.via_xargs |= text_equal(word->text, "xargs");
		invocation.words += length;
		invocation.count -= length;
	}
	invocation.name = invocation.count > 0 ? invocation.words[0].text : "";
	*opaque |=
		text_among(invocation.name, "coproc if while until for case { [[ select function");
	return invocation;
}

words invocation_operands(struct arena *arena, const struct invocation *invocation) {
	words operands = {0};
	bool options_ended = false;

	for (size_t i = 1; i < invocation->count; i++) {
		if (options_ended || invocation->words[i].text[0] != '-')
			vec_push(arena, &operands, invocation->words[i]);
		else
			options_ended = text_equal(invocation->words[i].text, "--");
	}
	return operands;
}

bool invocation_has_option(const struct invocation *invocation, const char *options) {
	for (size_t i = 1; i < invocation->count; i++)
		if (text_among(invocation->words[i].text, options))
			return true;
	return false;
}

bool invocation_has_flag(const struct invocation *invocation, const char *letters,
			 const char *long_prefix) {
	for (size_t i = 1; i < invocation->count; i++) {
		const char *option = invocation->words[i].text;

		if (option[0] == '-' && (option[1] == '-' ? text_starts(option, long_prefix)
							  : strpbrk(option, letters) != NULL))
			return true;
	}
	return false;
}

bool invocation_is_acting_find(const struct invocation *invocation) {
	return text_equal(path_name(invocation->name), "find") &&
	       invocation_has_option(invocation, "-delete -exec -execdir -ok -okdir");
}
