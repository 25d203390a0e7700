/* analysis.c: what each command of a call really runs, and in which directory. */
#include "engine/gate/analysis.h"

#include <string.h>

#include "engine/shell/lexer.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

enum { MAX_DIRECTORIES = 8, BUDGET = 2 << 20 };

bool analysis_spend(const struct analysis *analysis, size_t bytes) {
	*analysis->budget -= bytes < *analysis->budget ? bytes : *analysis->budget;
	return *analysis->budget > 0;
}

bool word_is_literal(const struct word *word) {
	return !word->expands && !word->globs && !word->braces;
}

bool word_is_null_device(const struct word *word) {
	return text_equal(word->text, "/dev/null");
}

const char *words_text(struct arena *arena, const struct word *first, size_t count, bool unquoted) {
	strings texts = {0};

	for (size_t i = 0; i < count; i++)
		vec_push(arena, &texts, unquoted ? first[i].text : first[i].raw);
	return strings_join(arena, &texts, " ");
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

static bool is_harmless_assignment(struct arena *arena, const struct word *word) {
	const char *name = arena_strndup(arena, word->text, name_length(word->text));

	return text_among(name, "NODE_ENV LANG NO_COLOR TZ TERM CI") || text_starts(name, "LC_");
}

/* How many words the wrapper at the front takes up: 0 if there is none that we know. */
static size_t wrapper_length(const struct word *word, size_t count) {
	static const struct {
		const char *name, *flags,
			*value_options; /* an option with a value may have it attached */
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

static struct invocation unwrap(struct analysis *analysis, const struct simple_command *command) {
	struct invocation invocation = {command, command->words.items, command->words.count};

	vec_each (assignment, &command->assignments)
		invocation.unsafe_assignment |=
			!is_harmless_assignment(analysis->arena, assignment);
	while (invocation.count > 0) {
		const struct word *word = invocation.words;
		size_t length = wrapper_length(word, invocation.count);

		/* After the keyword "time", a command starts afresh. */
		if (length == 0 && word != command->words.items && invocation.count > 1 &&
		    (text_equal(word->raw, "!") ||
		     (name_length(word->raw) > 0 && strchr(word->raw, '=') != NULL))) {
			invocation.unsafe_assignment = true;
			length = 1;
		}
		if (length == 0)
			break;
		/* An expansion may become several words, and so move where the command starts. */
		for (size_t i = 0; i <= length; i++)
			analysis->script.opaque |= !word_is_literal(&word[i]);
		invocation.via_xargs |= text_equal(word->text, "xargs");
		invocation.words += length;
		invocation.count -= length;
	}
	invocation.name = invocation.count > 0 ? invocation.words[0].text : "";
	analysis->script.opaque |=
		text_among(invocation.name, "coproc if while until for case { [[ select function");
	return invocation;
}

/* Where one cwd may be. */
struct cwd {
	bool initialised, unknown, after_cd;
	strings candidates;
	strings if_skipped; /* where it still is, should the && chain that holds a cd stop short */
};

static void add_all(struct arena *arena, strings *to, const strings *from) {
	vec_each (directory, from)
		strings_add(arena, to, *directory);
}

static struct cwd *subshell_cwd(const struct analysis *analysis, struct cwd *cwds, size_t index) {
	if (!cwds[index].initialised) {
		const struct cwd *outer =
			subshell_cwd(analysis, cwds, analysis->script.parent_shells.items[index]);

		cwds[index] = (struct cwd){true, outer->unknown, outer->after_cd};
		add_all(analysis->arena, &cwds[index].candidates, &outer->candidates);
	}
	return &cwds[index];
}

static void follow_cd(struct analysis *analysis, const struct invocation *invocation,
		      struct cwd *cwd) {
	struct arena *arena = analysis->arena;
	const struct simple_command *command = invocation->command;
	words operands = invocation_operands(arena, invocation);
	strings places = {0};
	strings reached = {0};
	bool all_exist = true;

	analysis->cd_count++;
	cwd->after_cd = true;
	if (invocation->count == 1 && text_equal(invocation->name, "cd"))
		vec_push(arena, &places, analysis->settings->places.home);
	else if (operands.count != 1 ||
		 !word_paths(analysis, invocation, &operands.items[0], &places) ||
		 (env_value("CDPATH") != NULL && strchr("/.~", operands.items[0].text[0]) == NULL))
		cwd->unknown = true;
	analysis->cd_in_loop |= command->in_loop;
	if (cwd->unknown || places.count > MAX_DIRECTORIES) {
		*cwd = (struct cwd){.initialised = true, .unknown = true, .after_cd = true};
		analysis->changes_directory = true;
		return;
	}
	vec_each (place, &places) {
		strings_add(arena, &reached,
			    invocation_has_option(invocation, "-P")
				    ? path_real(arena, *place)
				    : path_absolute(arena, "/", *place));
		all_exist &= is_directory(*place);
	}
	analysis->changes_directory |= reached.count != 1 || cwd->candidates.count != 1 ||
				       !text_equal(reached.items[0], cwd->candidates.items[0]);

	bool always_applies = !command->in_compound && command->before != CONTROL_OR &&
			      command->before != CONTROL_PIPE && command->after < CONTROL_PIPE;
	if (!always_applies || (!all_exist && command->after != CONTROL_AND))
		add_all(arena, &reached, &cwd->candidates);
	else if (!all_exist || command->before == CONTROL_AND)
		add_all(arena, &cwd->if_skipped, &cwd->candidates);
	cwd->candidates = reached;
	cwd->unknown |= reached.count + cwd->if_skipped.count > MAX_DIRECTORIES;
}

static struct analysis analyse(struct arena *arena, const struct settings *settings,
			       const struct call *call, size_t *budget) {
	struct analysis analysis = {arena, settings, call, script_parse(arena, call->command)};
	struct cwd *cwds = arena_alloc(arena, analysis.script.parent_shells.count * sizeof(*cwds));

	analysis.sets_home = strstr(call->command, "HOME=") != NULL;
	analysis.sets_pwd = strstr(call->command, "PWD=") != NULL;
	analysis.budget = budget;
	cwds[0].initialised = true;
	vec_push(arena, &cwds[0].candidates, call->directory);
	vec_each (command, &analysis.script.commands) {
		struct cwd *cwd = subshell_cwd(&analysis, cwds, command->subshell);
		struct invocation invocation = unwrap(&analysis, command);

		if (command->before != CONTROL_AND && command->before != CONTROL_PIPE) {
			add_all(arena, &cwd->candidates, &cwd->if_skipped);
			cwd->if_skipped.count = 0;
		}
		if (!cwd->unknown)
			add_all(arena, &invocation.directories, &cwd->candidates);
		invocation.after_cd = cwd->after_cd;
		if (text_among(invocation.name, "cd pushd popd"))
			follow_cd(&analysis, &invocation, cwd);
		vec_push(arena, &analysis.invocations, invocation);
	}
	return analysis;
}

struct analysis analysis_of_call(struct arena *arena, const struct settings *settings,
				 const struct call *call) {
	size_t *budget = arena_new(arena, size_t);

	*budget = BUDGET;
	return analyse(arena, settings, call, budget);
}

struct analysis analysis_of_inner_script(const struct analysis *outer, const struct call *call) {
	return analyse(outer->arena, outer->settings, call, outer->budget);
}
