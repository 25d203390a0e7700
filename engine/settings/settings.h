/*
 * settings.h: the five scopes, merged.
 *
 * Nothing is thrown away in merging: every value written anywhere is an entry that knows its
 * origin and, if it does not count, why.
 */
#pragma once

#include <sys/stat.h>

#include "engine/events/notice.h"
#include "engine/settings/document.h"
#include "engine/settings/keys.h"
#include "engine/settings/places.h"
#include "platform/base/map.h"
#include "platform/net/host.h"

/* From the strictest to the loosest. */
enum permission_mode {
	MODE_PLAN,
	MODE_DONT_ASK,
	MODE_DEFAULT,
	MODE_ACCEPT_EDITS,
	MODE_AUTO,
	MODE_BYPASS,
	MODE_COUNT
};

extern const char *const mode_names[MODE_COUNT];
/* MODE_COUNT if there is none of that name. */
enum permission_mode mode_find(const char *name);

/* What the command line says. Settings borrow it. */
struct settings_options {
	const char *directory; /* the working directory for policy; NULL for the current one */
	strings flag_settings; /* absolute paths, or JSON */
	strings added_directories, allowed_hosts, published_ports, profiles;
	unsigned omitted_scopes;
	const char *env_file;
	const char *permission_mode;
	bool mode_is_inherited; /* from a session or an agent, which has vetted it already */
	bool allow_bypass, trust_all;
	bool agent_defaults; /* Cordon is installed in the agent that calls, so the sandbox is on */
	/* Whether Cordon is installed in any agent; adds the files that it read. May be NULL. */
	bool (*has_hook)(struct arena *arena, const struct places *places, strings *files);
	const struct dialect *dialect; /* NULL: Claude Code's */
};

struct source {
	enum scope scope;
	const char *file;    /* NULL for text from the command line, and a built-in profile */
	const char *profile; /* its name, if it is one; and then ... */
	const struct entry *chosen_by; /* ... the entry that names it */
	const char *base;	       /* where relative paths start; real, if it is present */
	const char *top; /* above base, where a deny's relative path starts too; or NULL */
	bool present;
	const char *fault;	/* "LINE:COLUMN: cause" or " cause" if it cannot be parsed */
	bool credentials_only;	/* the user's file, left out by --setting-sources */
	bool restrictions_only; /* a file further up, whose place a nearer one has taken */
	struct stat stamp;
	struct buffer bytes;
	struct document document;
};

struct credential {
	bool mask, jwt, mask_duplicates;
	bool demoted; /* a mask in a scope that may only deny */
	bool never_injected, has_inject_hosts;
	enum { NO_MATCH_WARN, NO_MATCH_DENY, NO_MATCH_ERROR } on_no_match;
	const char *extract;
	strings claims, inject_hosts;
};

struct entry {
	struct entry *next;
	const struct source *source;
	const struct node *node;
	enum key_id key;  /* where it is written */
	enum key_id list; /* what it counts as: an Edit rule is also an allowWrite entry */
	const char *text; /* as written, trimmed */
	const char *name; /* in a map; or a credential's variable */

	const char *path;    /* absolute; set for a glob too, which may be meant literally */
	const char *pattern; /* absolute; NULL unless it is a glob */
	const struct host_pattern *host;
	const char *tool, *specifier; /* of a rule; no specifier is NULL */
	const struct credential *credential;
	const struct request_rule *request;
	const char *reading; /* the path, host or command that it is taken for, or NULL */
	bool alternative;    /* a further reading of a restriction, with the same node and text */

	const char *ignored;	   /* why it does not count, or NULL */
	bool needs_stronger_scope; /* ... because its scope may not say this */
	bool variable_unset;	   /* ... merely because its variable is not set just now */
	bool overridden;	   /* ... merely because a stronger scope has its own value */
	bool untrusted;		   /* ... until the user trusts it */
	bool declined;		   /* ... and has been asked already */
	bool trusted;		   /* it counts only because the user has trusted it */
};

typedef VEC(const struct entry *) entries;

struct settings {
	struct arena arena;
	const struct settings_options *options;
	struct places places;
	VEC(struct source *) sources; /* strongest first, then profiles; absent files too */
	struct entry *first[KEY_COUNT], *last[KEY_COUNT];
	const struct request_index *requests; /* NULL without request rules */
	notices notices;
	size_t notices_at[NOTICE_FATAL + 1]; /* by level, those past the limit included */
	size_t alternatives;		     /* the entries that are further readings */
	bool has_hook;
	strings hook_files;
	size_t awaiting_trust; /* as many as trust_pending() gives */
	struct map real_paths; /* what widening.c has looked up */
	struct stat drop_ins_stamp, trust_stamp;

	bool scrub, admin_required, bypass_available;
	enum permission_mode mode;
	const char *approved_directory; /* a chat bot's, where its boundary check is on */
};

/*
 * Returns NULL only if there is no working directory; faults in the files are notices. With
 * previous, a file that has broken or vanished keeps the content it had there.
 */
struct settings *settings_load(const struct settings_options *options,
			       const struct settings *previous, struct error *err);
/* That profile alone, as --profile would add it where other was loaded. It may be faulty. */
struct settings *settings_of_profile(const struct settings *other, const char *name);
void settings_free(struct settings *settings);
static inline void settings_free_at_exit(struct settings **settings) {
	settings_free(*settings);
}
#define auto_settings __attribute__((cleanup(settings_free_at_exit)))

bool settings_have_notice(const struct settings *settings, const struct notice *notice);
/* False, with the first fault in err, if nothing may run. */
bool settings_usable(const struct settings *settings, struct error *err);

/* Visits the entries that count, strongest first. */
#define settings_each(item, settings, list)                                                        \
	for (const struct entry *item = settings_first(settings, list); item != NULL;              \
	     item = entry_in_force(item->next))

/* The same, with those that do not count. */
#define settings_each_written(item, settings, list)                                                \
	for (struct entry *item = (settings)->first[list]; item != NULL; item = item->next)

const struct entry *entry_in_force(const struct entry *entry);
/* For a scalar, the entry that decides; NULL if the default holds. */
const struct entry *settings_first(const struct settings *settings, enum key_id list);
bool settings_flag(const struct settings *settings, enum key_id key);
uint64_t settings_number(const struct settings *settings, enum key_id key);
/* NULL if unset. */
const char *settings_text(const struct settings *settings, enum key_id key);
/* One of Cordon's own controls: from a trusted scope's env, else the environment. NULL if empty. */
const char *settings_control(const struct settings *settings, const char *name);
bool settings_have_profile(const struct settings *settings, const char *name);
/* Whether an agent's calls are sandboxed. */
bool settings_sandbox_enabled(const struct settings *settings);
/* Why the mode cannot be entered, or NULL. */
const char *settings_mode_obstacle(const struct settings *settings, enum permission_mode mode);

bool entry_in(const struct entry *entry, unsigned scopes);
/* The file that it is written in, or that chose its profile. NULL for the command line. */
const char *entry_scope_file(const struct entry *entry);
/* Whether it names path or a directory above it. */
bool entry_covers(const struct entry *entry, const char *path);
/* The first entry in force in that list that does; or NULL. */
const struct entry *settings_covering(const struct settings *settings, enum key_id list,
				      const char *path);
