/*
 * paths.h: what a command may do with each path.
 *
 * Entries and built-in protections become rules on real paths. The access at a path follows from
 * the rules on its ancestors, and both "cordon check" and the mount plan ask paths_state() for it.
 */
#pragma once

#include "engine/git/survey.h"
#include "engine/settings/settings.h"
#include "platform/base/map.h"
#include "platform/base/path.h"
#include "platform/mount_points.h"
#include "platform/plan.h"

enum rule_kind {
	RULE_WORKING,	 /* writable, but opens nothing that is hidden */
	RULE_GRANT,	 /* writable, and opens what is hidden */
	RULE_DENY_WRITE, /* beats every grant */
	RULE_SEAL,	 /* read-only, but for ... */
	RULE_UNSEAL,	 /* ... these children */
	RULE_DENY_READ,
	RULE_ALLOW_READ,
	RULE_BLOCK, /* the read block, and its exceptions */
	RULE_UNBLOCK,
	RULE_SECRET, /* hidden whatever else is said */
	RULE_OWN,    /* writable whatever is said above it: a run's own part of the state */
	RULE_MASK,   /* shows made-up content */
	RULE_PRIVATE,
	RULE_LAYERED, /* a tool's cache, with the project's changes on top */
	RULE_DEVICES,
	RULE_DEVICE,
	RULE_PROCESSES,
	RULE_STAGED,	     /* writes are held here, even without a grant */
	RULE_MISSING_PARENT, /* of a write-denied path: read-only until the host creates it */
	RULE_KINDS,
};

/* What keeps a denied path from being created. */
enum if_absent { ABSENT_IGNORE, ABSENT_HOLD, ABSENT_QUARANTINE };

struct path_rule {
	enum rule_kind kind;
	const char *path;
	const struct entry *entry; /* or NULL, and then ... */
	const char *why;	   /* ... what built it in */
	enum if_absent if_absent;
	bool is_file; /* if it is absent; otherwise it is held as a directory */
	bool absent;
	bool unlisted; /* a detail of another rule */
	const char *content;
	size_t content_size;
	const char *layer; /* the directory that keeps the changes */
};

struct tool_variable {
	const char *name, *value; /* a NULL value removes it */
	bool is_option;		  /* the value goes before the user's own */
};

/* An entry that does nothing on this disk. */
struct idle_entry {
	const struct entry *entry;
	const char *reason;
	const char *missing; /* the path, if creating it would help */
};

/* The first two keep changes by absolute path. */
struct staged_places {
	const char *changes; /* for review */
	const char *scratch; /* those in the temp directory and the tool caches */
	const char *work;    /* what only this run needs */
	int64_t since;	     /* when this run began, in nanoseconds since 1970 */
};

struct paths {
	struct arena arena;
	const struct settings *settings;
	bool for_real;			   /* a command follows, so the disk may be changed */
	const struct staged_places *stage; /* NULL unless the command's writes are held */
	struct map nodes;		   /* path to struct path_node */
	strings node_paths;
	struct map directories; /* for paths_resolve(), while the rules are made */
	VEC(const struct path_rule *) rules;
	VEC(struct path_rule) followed; /* restrictions as written, where absent or linked */
	strings pinned;			/* links and files that must keep their names */
	strings kept_links;		/* links to show even inside a hidden directory */
	strings quarantine, quarantine_later;
	strings blanks;
	strings lenient;     /* read-only directories where this run may write, to no effect */
	strings unprotected; /* what cordon.unprotect makes writable */
	VEC(struct idle_entry) idle;
	strings warnings;
	VEC(const struct path_rule *) grants;
	struct git_survey git;	 /* of the repositories in reach */
	strings searched;	 /* the directories in which protected names were looked for */
	strings strays;		 /* to quarantine before a command starts */
	VEC(struct notice) gaps; /* what stays unprotected, and the user should know */
	const char *root; /* the working directory, or the work tree that is writable with it */
	const char *temp, *cache; /* NULL where there is none */
	VEC(struct tool_variable) tool_variables;
	VEC(struct notice) cache_advice; /* for doctor, and the first run that meets it */
	strings mount_points;		 /* listed when first needed */
	struct {
		bool known, used;
	} pnpm;
};

struct path_state {
	enum access access;
	const struct path_rule *granted, *denied, *hidden, *reopened, *special;
};

void paths_free(struct paths *paths);

/* For a path that is real already. */
struct path_state paths_state(const struct paths *paths, const char *path);
/* The same, once the host has created the missing parents of what is denied. */
struct path_state paths_state_later(const struct paths *paths, const char *path);
/* Whether a command sees the host's own there. */
bool paths_show(const struct paths *paths, const char *path);
/* As path_resolve() and path_real(), but each directory is looked at only once. */
struct resolved paths_resolve(struct paths *paths, const char *path);
const char *paths_real(struct paths *paths, const char *path);

/* Adds a rule on a real path. */
void paths_add(struct paths *paths, struct path_rule rule);
/* Adds a rule on whatever path leads to, and protects the way there. */
void paths_restrict(struct paths *paths, struct path_rule rule);
/* Shows the command a read-only file of Cordon's own at a real path. Borrows content. */
void paths_add_content(struct paths *paths, const char *path, const char *content);
/* Tells the user of something that stays unprotected. Copies cure. */
void paths_add_gap(struct paths *paths, const char *cure, const char *format, ...) PRINTF(3, 4);

static inline bool rule_grants(const struct path_rule *rule) {
	return rule->kind == RULE_WORKING || rule->kind == RULE_GRANT;
}
/* Whether the rule is a write deny that takes something away. */
bool rule_denies_within_allowed(const struct paths *paths, const struct path_rule *rule);

/* The rules on one path: at most one of each kind. */
struct path_node {
	const struct path_rule *rules[RULE_KINDS];
	bool held_as_directory; /* by any rule, kept or not */
};
/* Makes it if there is none, and then borrows path. */
struct path_node *paths_node(struct paths *paths, const char *path);
/* In /proc, /sys or /dev, which no grant opens. */
bool path_is_kernels(const char *path);
