/* offer.c: the allow rules that a prompt offers to save. */
#include "engine/gate/offer.h"

#include <string.h>

#include "engine/gate/rules.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

enum { MAX_SAVED_RULES = 5, MAX_SHOWN_RULE = 200 };

/* As in "git commit *": the program, and its verb if it has one. NULL where that is too wide. */
static const char *prefix_rule(struct arena *arena, const struct invocation *invocation) {
	const char *verb = invocation->count > 1 ? invocation->words[1].raw : "";
	bool has_verb = verb[0] >= 'a' && verb[0] <= 'z' &&
			verb[strspn(verb, "abcdefghijklmnopqrstuvwxyz-")] == '\0';

	if (invocation->unsafe_assignment || invocation->count == 0 ||
	    rules_need_exact_match(invocation) ||
	    text_among(path_name(invocation->name),
		       "sh bash zsh dash env eval exec sudo doas xargs "
		       "python python3 node perl ruby rm"))
		return NULL;
	return arena_printf(arena, "Bash(%s%s%s *)", invocation->words[0].raw, has_verb ? " " : "",
			    has_verb ? verb : "");
}

void offer_rules(struct ruling *ruling, const struct analysis *analysis,
		 const struct invocation *const *invocations, size_t count) {
	struct arena *arena = analysis->arena;
	strings exact = {0};
	strings wider = {0};
	bool any_wider = false;

	for (size_t i = 0; i < count; i++) {
		const char *subject = rules_subject(analysis, invocations[i]);
		const char *rule = arena_printf(arena, "Bash(%s)", subject);
		const char *prefix = prefix_rule(arena, invocations[i]);

		if (strchr(subject, '*') != NULL || strlen(subject) > MAX_SHOWN_RULE ||
		    !text_equal(text_escape(arena, subject), subject) ||
		    text_starts(subject, "command:"))
			return;
		strings_add(arena, &exact, rule);
		strings_add(arena, &wider, prefix ?: rule);
		any_wider |= prefix != NULL;
		if (exact.count > MAX_SAVED_RULES)
			return;
	}
	ruling->rules = exact;
	if (any_wider)
		ruling->prefix_rules = wider;
}
