/* rules.h: matching Bash(...) rules against a call. */
#pragma once

#include "engine/gate/analysis.h"

/* '*' is any text, and a final " *" or ":*" also matches nothing. */
bool rules_pattern_matches(const char *pattern, const char *text);

/* The first rule in the list that names all of Bash, with no pattern. */
const struct entry *rules_find_bare(const struct settings *settings, enum key_id list);
/* The first deny or ask rule, other than a bare one, that matches the call. */
const struct entry *rules_find_restriction(const struct analysis *analysis, enum key_id list);
/* Whether there is any deny or ask rule for Bash. */
bool rules_restrict_bash(const struct settings *settings);

const struct entry *rules_find_allow(const struct analysis *analysis,
				     const struct invocation *invocation);
/* The text that an allow rule has to match. */
const char *rules_subject(const struct analysis *analysis, const struct invocation *invocation);
/* Whether only an allow rule without wildcards can cover it. */
bool rules_need_exact_match(const struct invocation *invocation);
