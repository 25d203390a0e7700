/* analysis.c: what each command of a call really runs, and in which directory. */
#include "engine/gate/analysis.h"

#include <string.h>

#include "engine/shell/lexer.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

enum { MAX_DIRECTORIES = 8, ALLOWANCE = 2 << 20 };

bool analysis_spend(const struct analysis *analysis, size_t bytes) {
	*analysis->allowance -= bytes < *analysis->allowance ? bytes : *analysis->allowance;
	return *analysis->allowance > 0;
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

words step_operands(struct arena *arena, const struct step *step) {
	words operands = {0};
	bool options_ended = false;

	for (size_t i = 1; i < step->count; i++) {
		if (options_ended || step->words[i].text[0] != '-')
			vec_push(arena, &operands, step->words[i]);
		else
			options_ended = text_equal(step->words[i].text, "--");
	}
	return operands;
}

bool step_has_option(const struct step *step, const char *options) {
	for (size_t i = 1; i < step->count; i++)
		if (text_among(step->words[i].text, options))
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
		const char *name, *flags, *valued; /* an option with a value may have it attached */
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
		if (text_among(stem, wrappers[which].valued))
			at += text_equal(stem, option) && strchr("123456789", option[1]) == NULL;
		else if (!text_among(option, wrappers[which].flags))
			return 0;
	}
	at += wrappers[which].operands;
	return at < count ? at : 0;
}

static struct step unwrap(struct analysis *analysis, const struct simple_command *command) {
	struct step step = {command, command->words.items, command->words.count};

	vec_each (assignment, &command->assignments)
		step.odd_variables |= !is_harmless_assignment(analysis->arena, assignment);
	while (step.count > 0) {
		const struct word *word = step.words;
		size_t length = wrapper_length(word, step.count);

		/* After the keyword "time", a command starts afresh. */
		if (length == 0 && word != command->words.items && step.count > 1 &&
		    (text_equal(word->raw, "!") ||
		     (name_length(word->raw) > 0 && strchr(word->raw, '=') != NULL))) {
			step.odd_variables = true;
			length = 1;
		}
		if (length == 0)
			break;
		/* An expansion may become several words, and so move where the command starts. */
		for (size_t i = 0; i <= length; i++)
			analysis->script.opaque |= !word_is_literal(&word[i]);
		step.fed |= text_equal(word->text, "xargs");
		step.words += length;
		step.count -= length;
	}
	step.name = step.count > 0 ? step.words[0].text : "";
	analysis->script.opaque |=
		text_among(step.name, "coproc if while until for case { [[ select function");
	return step;
}

/* Where one shell may be. */
struct whereabouts {
	bool entered, lost, changed;
	strings now;
	strings if_skipped; /* where it still is, should the && chain that holds a cd stop short */
};

static void add_all(struct arena *arena, strings *to, const strings *from) {
	vec_each (directory, from)
		strings_add(arena, to, *directory);
}

static struct whereabouts *shell_of(const struct analysis *analysis, struct whereabouts *shells,
				    size_t index) {
	if (!shells[index].entered) {
		const struct whereabouts *outer =
			shell_of(analysis, shells, analysis->script.parent_shells.items[index]);

		shells[index] = (struct whereabouts){true, outer->lost, outer->changed};
		add_all(analysis->arena, &shells[index].now, &outer->now);
	}
	return &shells[index];
}

static void follow_cd(struct analysis *analysis, const struct step *step,
		      struct whereabouts *shell) {
	struct arena *arena = analysis->arena;
	const struct simple_command *command = step->command;
	words operands = step_operands(arena, step);
	strings places = {0};
	strings reached = {0};
	bool all_exist = true;

	analysis->cd_count++;
	shell->changed = true;
	if (step->count == 1 && text_equal(step->name, "cd"))
		vec_push(arena, &places, analysis->settings->places.home);
	else if (operands.count != 1 || !word_paths(analysis, step, &operands.items[0], &places) ||
		 (env_value("CDPATH") != NULL && strchr("/.~", operands.items[0].text[0]) == NULL))
		shell->lost = true;
	analysis->wanders |= command->in_loop;
	if (shell->lost || places.count > MAX_DIRECTORIES) {
		*shell = (struct whereabouts){.entered = true, .lost = true, .changed = true};
		analysis->moves = true;
		return;
	}
	vec_each (place, &places) {
		strings_add(arena, &reached,
			    step_has_option(step, "-P") ? path_real(arena, *place)
							: path_absolute(arena, "/", *place));
		all_exist &= is_directory(*place);
	}
	analysis->moves |= reached.count != 1 || shell->now.count != 1 ||
			   !text_equal(reached.items[0], shell->now.items[0]);

	bool alone = !command->in_compound && command->before != CONTROL_OR &&
		     command->before != CONTROL_PIPE && command->after < CONTROL_PIPE;
	if (!alone || (!all_exist && command->after != CONTROL_AND))
		add_all(arena, &reached, &shell->now);
	else if (!all_exist || command->before == CONTROL_AND)
		add_all(arena, &shell->if_skipped, &shell->now);
	shell->now = reached;
	shell->lost |= reached.count + shell->if_skipped.count > MAX_DIRECTORIES;
}

static struct analysis take_apart(struct arena *arena, const struct settings *settings,
				  const struct call *call, size_t *allowance) {
	struct analysis analysis = {arena, settings, call, script_parse(arena, call->command)};
	struct whereabouts *shells =
		arena_alloc(arena, analysis.script.parent_shells.count * sizeof(*shells));

	analysis.sets_home = strstr(call->command, "HOME=") != NULL;
	analysis.sets_pwd = strstr(call->command, "PWD=") != NULL;
	analysis.allowance = allowance;
	shells[0].entered = true;
	vec_push(arena, &shells[0].now, call->directory);
	vec_each (command, &analysis.script.commands) {
		struct whereabouts *shell = shell_of(&analysis, shells, command->subshell);
		struct step step = unwrap(&analysis, command);

		if (command->before != CONTROL_AND && command->before != CONTROL_PIPE) {
			add_all(arena, &shell->now, &shell->if_skipped);
			shell->if_skipped.count = 0;
		}
		if (!shell->lost)
			add_all(arena, &step.directories, &shell->now);
		step.after_cd = shell->changed;
		if (text_among(step.name, "cd pushd popd"))
			follow_cd(&analysis, &step, shell);
		vec_push(arena, &analysis.steps, step);
	}
	return analysis;
}

struct analysis analyse(struct arena *arena, const struct settings *settings,
			const struct call *call) {
	size_t *allowance = arena_new(arena, size_t);

	*allowance = ALLOWANCE;
	return take_apart(arena, settings, call, allowance);
}

struct analysis analyse_inner(const struct analysis *outer, const struct call *call) {
	return take_apart(outer->arena, outer->settings, call, outer->allowance);
}
