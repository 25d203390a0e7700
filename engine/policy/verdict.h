/* verdict.h: a decision, with why and by which entry. */
#pragma once

#include "engine/settings/settings.h"

enum decision { DENY, ASK, ALLOW };

struct verdict {
	enum decision decision;
	const char *reason;
	const struct entry *entry; /* NULL if a built-in rule or a default decides */
	bool unlisted;		   /* a host that no entry speaks for or against */
	bool has_rules;		   /* a host whose requests must be read */
	bool reads_only;	   /* ... since a person allowed no more than reading */
};

static inline const char *decision_name(enum decision decision) {
	return decision == ALLOW ? "allow" : decision == ASK ? "ask" : "deny";
}
