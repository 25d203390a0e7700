/* dialect.h: the ways in which another program's settings file differs from Claude Code's. */
#pragma once

#include "engine/settings/settings.h"

struct default_grant {
	const char *path; /* real */
	const char *why;
	bool opens_hidden;
};

/* What is writable without any entry. */
struct default_grants {
	VEC(struct default_grant) list;
	const char *temp; /* for TMPDIR */
};

struct dialect {
	const char *root;      /* the group that the top level stands for; "" for the whole file */
	unsigned foreign_keys; /* flags of the keys that it does not have */
	bool path_objects;     /* a path may be written as {"path": PATH, "literal": BOOL} */
	bool strict;	       /* an invalid value is a fault, even if it could be skipped */
	/* Its one file is the whole policy: no other is read or saved, and no session has a say. */
	bool standalone;
	const char *plain_http_proxy_variables; /* NULL: plain HTTP takes the tunnels' proxy */

	/* Advice on how to add value to a list. */
	const char *(*advise)(struct arena *arena, enum scope scope, enum key_id key,
			      const char *value);
	/* The rest may be NULL. This one returns whether it has dealt with the member. */
	bool (*read_unknown)(struct settings *settings, const struct source *source,
			     const char *group, const struct node *member);
	/* These add notices: before a document is read, and once all are. */
	void (*check_document)(struct settings *settings, const struct source *source);
	void (*check_entries)(struct settings *settings);
	/* In place of the working directory, the temp directory and the caches. */
	struct default_grants (*default_grants)(struct arena *arena, const struct places *places);
};

const struct dialect *dialect_of(const struct settings_options *options);
/* A dotted name of the key table, as the dialect's file has it. */
const char *dialect_spell(const struct dialect *dialect, const char *name);
