/* misplaced_keys.h: which key a member of a document is, even one in the wrong place. */
#pragma once

#include "engine/settings/dialect.h"

struct source_reader {
	struct settings *settings;
	const struct source *source;
	struct arena *arena;
	const struct dialect *dialect;
	bool misplaced; /* below a name that stands in the wrong place: only restrictions count */
};

/* The dotted name as it is written. group is "" at the top. */
const char *member_name(const struct source_reader *reader, const char *group,
			const struct node *member);
/* The key or group that it is, or NULL. Out of place, only what is sure and restricts has one. */
const char *member_key(const struct source_reader *reader, const char *group, const char *name,
		       const struct node *member, bool *in_place);
/* For a member that has none: a fault, a warning, or nothing if it is another program's. */
void member_report_unknown(const struct source_reader *reader, const char *group, const char *name,
			   const struct node *member);
