/* exclude.c: which calls excludedCommands lets out of the sandbox. In doubt, a call stays in. */
#include "engine/gate/exclude.h"

#include <string.h>

#include "engine/gate/analysis.h"
#include "engine/gate/rules.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

#define NEVER_EXCLUDED "sudo eval xargs cd pushd popd source . exec export declare typeset"

static bool may_leave_directory(struct arena *arena, const struct word *word) {
	const char *equals = word->text[0] == '-' ? strchr(word->text, '=') : NULL;
	const char *path = equals != NULL ? equals + 1 : word->text;
	strings names = strings_split(arena, path, "/");

	return !word_is_literal(word) || path[0] == '/' || path[0] == '~' ||
	       strings_contain(&names, "..");
}

/* These git commands create files wherever an argument says. */
static bool git_stays_in_directory(struct arena *arena, const struct invocation *git) {
	const struct word *end = git->words + git->count;
	const struct word *verb = git->words + 1;

	for (; verb < end && verb->text[0] == '-'; verb++) {
		if (text_starts(verb->text, "-C") || text_starts(verb->text, "--git-dir") ||
		    text_starts(verb->text, "--work-tree") || !word_is_literal(verb))
			return false;
		if (text_among(verb->text, "-c --namespace --config-env") && ++verb < end &&
		    !word_is_literal(verb))
			return false; /* it could turn into several words */
	}
	if (verb >= end)
		return true;

	bool takes_action = text_among(verb->text, "worktree bundle") && verb + 1 < end;
	const struct word *action = takes_action ? verb + 1 : verb;
	if (!word_is_literal(verb) || !word_is_literal(action))
		return false;
	if (!text_among(action->text, takes_action ? "add move create" : "clone init"))
		return true;
	for (const struct word *argument = action + 1; argument < end; argument++)
		if (may_leave_directory(arena, argument))
			return false;
	return true;
}

static const struct entry *find_entry(const struct analysis *analysis,
				      const struct invocation *invocation) {
	const struct simple_command *command = invocation->command;

	if (command->words.count == 0 || command->assignments.count > 0)
		return NULL;
	vec_each (redirection, &command->redirections)
		if (redirection->kind != REDIRECT_DUPLICATE)
			return NULL;
	if (invocation->via_xargs || text_among(command->words.items[0].text, NEVER_EXCLUDED) ||
	    text_among(invocation->name, NEVER_EXCLUDED))
		return NULL;
	if (text_equal(path_name(invocation->name), "git") &&
	    !git_stays_in_directory(analysis->arena, invocation))
		return NULL;

	const char *text =
		words_join(analysis->arena, command->words.items, command->words.count, false);
	settings_each (entry, analysis->settings, KEY_EXCLUDED_COMMANDS)
		if (rules_pattern_matches(entry->text, text))
			return entry;
	return NULL;
}

const struct entry *exclude_find_entry(const struct analysis *analysis) {
	const struct script *script = &analysis->script;
	const struct entry *first = NULL;

	if (!script_is_flat(script) || script->has_compound)
		return NULL;
	vec_each (invocation, &analysis->invocations) {
		const struct entry *entry = find_entry(analysis, invocation);

		if (entry == NULL)
			return NULL;
		first = first ?: entry;
	}
	return first;
}
