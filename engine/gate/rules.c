/* rules.c: matching Bash(...) rules against a call. */
#include "engine/gate/rules.h"

#include <string.h>

#include "engine/gate/analysis.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

bool rules_pattern_matches(const char *pattern, const char *text) {
	size_t same = 0;

	/* Most rules fail within their first letters, and there may be thousands. */
	while (pattern[same] == text[same] && pattern[same] != '\0' && pattern[same] != '*')
		same++;
	if (pattern[same] != '*' && pattern[same] != '\0' && pattern[same + 1] != '*')
		return false;
	if (!text_ends(pattern, " *") && !text_ends(pattern, ":*"))
		return text_wildcard(pattern, text);

	size_t length = strlen(pattern);
	auto_free char *spaced = xstrdup(pattern);
	spaced[length - 2] = ' ';
	if (text_wildcard(spaced, text))
		return true;
	spaced[length - 2] = '\0';
	return text_wildcard(spaced, text);
}

static bool is_for_bash(const struct entry *rule) {
	return text_wildcard(rule->tool, "Bash");
}

const struct entry *rules_find_bare(const struct settings *settings, enum key_id list) {
	settings_each (rule, settings, list)
		if (is_for_bash(rule) &&
		    (rule->specifier == NULL || text_equal(rule->specifier, "*")))
			return rule;
	return NULL;
}

bool rules_restrict_bash(const struct settings *settings) {
	for (enum key_id list = KEY_ASK; list <= KEY_DENY; list++)
		settings_each (rule, settings, list)
			if (is_for_bash(rule))
				return true;
	return false;
}

/* The call's parameter that a rule of the form NAME:VALUE tests, or NULL for any other rule. */
static const char *tested_parameter(const char *specifier) {
	static const char *const names[] = {"dangerouslyDisableSandbox", "run_in_background",
					    "timeout", "description"};

	for (size_t i = 0; i < COUNT(names); i++) {
		if (!text_starts(specifier, names[i]))
			continue;
		const char *rest = specifier + strlen(names[i]);
		if (rest[strspn(rest, " ")] == ':')
			return names[i];
	}
	return NULL;
}

static bool parameter_matches(const struct analysis *analysis, const char *name,
			      const char *specifier) {
	const cJSON *given = json_get(analysis->call->parameters, name);
	const char *value = cJSON_GetStringValue(given);

	if (given != NULL && value == NULL)
		value = json_print(analysis->arena, given);
	if (analysis->call->retry && text_equal(name, "dangerouslyDisableSandbox"))
		value = "true";
	return value != NULL &&
	       text_wildcard(text_trim(analysis->arena, strchr(specifier, ':') + 1), value);
}

static const char *with_assignments(struct arena *arena, const struct simple_command *command,
				    bool unquoted) {
	const char *assignments =
		words_join(arena, command->assignments.items, command->assignments.count, unquoted);
	const char *rest = words_join(arena, command->words.items, command->words.count, unquoted);

	return arena_printf(arena, "%s%s%s", assignments,
			    *assignments != '\0' && *rest != '\0' ? " " : "", rest);
}

static strings sorted_without_repeats(struct arena *arena, strings *list) {
	strings distinct = {0};

	strings_sort(list);
	for (size_t i = 0; i < list->count; i++)
		if (i == 0 || !text_equal(list->items[i], list->items[i - 1]))
			vec_push(arena, &distinct, list->items[i]);
	return distinct;
}

/* Each command with and without its quotes, its wrappers and its assignments. Sorted. */
static strings all_spellings(const struct analysis *analysis) {
	struct arena *arena = analysis->arena;
	strings spellings = {0};

	vec_each (invocation, &analysis->invocations) {
		const words *all = &invocation->command->words;

		for (int unquoted = 0; unquoted < 2; unquoted++) {
			vec_push(arena, &spellings,
				 words_join(arena, all->items, all->count, unquoted));
			if (invocation->command->assignments.count > 0)
				vec_push(arena, &spellings,
					 with_assignments(arena, invocation->command, unquoted));
			if (invocation->count < all->count)
				vec_push(arena, &spellings,
					 words_join(arena, invocation->words, invocation->count,
						    unquoted));
		}
	}
	return sorted_without_repeats(arena, &spellings);
}

/* Rules and spellings may each number thousands, so bisect to the pattern's fixed prefix. */
static bool matches_any(const char *pattern, const strings *sorted) {
	size_t fixed = strcspn(pattern, "*");
	size_t low = 0;

	fixed -= fixed > 0; /* the blank or colon before a final star need not be there */
	for (size_t high = sorted->count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (strncmp(sorted->items[middle], pattern, fixed) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < sorted->count && strncmp(sorted->items[low], pattern, fixed) == 0; low++)
		if (rules_pattern_matches(pattern, sorted->items[low]))
			return true;
	return false;
}

const struct entry *rules_find_restriction(const struct analysis *analysis, enum key_id list) {
	if (settings_first(analysis->settings, list) == NULL)
		return NULL;

	strings spellings = all_spellings(analysis);
	const char *whole = text_trim(analysis->arena, analysis->call->command);
	settings_each (rule, analysis->settings, list) {
		const char *specifier = rule->specifier;

		if (specifier == NULL || text_equal(specifier, "*") || !is_for_bash(rule))
			continue;
		const char *parameter = tested_parameter(specifier);
		if (parameter != NULL) {
			if (parameter_matches(analysis, parameter, specifier))
				return rule;
			continue;
		}
		if (matches_any(specifier, &spellings))
			return rule;
		/* No single command can match "curl * | sh", so try the whole call. */
		if ((!analysis->script.parsed || strpbrk(specifier, "|;&<>") != NULL) &&
		    rules_pattern_matches(specifier, whole))
			return rule;
	}
	return NULL;
}

const char *rules_subject(const struct analysis *analysis, const struct invocation *invocation) {
	if (invocation->unsafe_assignment || invocation->count == 0)
		return with_assignments(analysis->arena, invocation->command, false);
	return words_join(analysis->arena, invocation->words, invocation->count, false);
}

/* These run another command, so a wildcard after them would allow anything. */
bool rules_need_exact_match(const struct invocation *invocation) {
	return text_among(path_name(invocation->name), "watch setsid ionice flock") ||
	       invocation_is_acting_find(invocation);
}

const struct entry *rules_find_allow(const struct analysis *analysis,
				     const struct invocation *invocation) {
	const char *subject = rules_subject(analysis, invocation);
	const char *written = with_assignments(analysis->arena, invocation->command, false);
	bool exact_only = rules_need_exact_match(invocation);

	settings_each (rule, analysis->settings, KEY_ALLOW) {
		const char *specifier = rule->specifier;

		if (!text_equal(rule->tool, "Bash"))
			continue;
		if (text_equal(specifier, subject) || text_equal(specifier, written))
			return rule;
		if (!exact_only && (specifier == NULL || rules_pattern_matches(specifier, subject)))
			return rule;
		/* A rule may spell out a harmless variable too, as in "CI=1 make *". */
		if (!exact_only && invocation->command->assignments.count > 0 &&
		    invocation->words == invocation->command->words.items &&
		    rules_pattern_matches(specifier, written))
			return rule;
	}
	return NULL;
}
