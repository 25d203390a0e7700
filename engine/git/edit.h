/* edit.h: comparing and changing git's configuration, key by key. */
#pragma once

#include "platform/base/error.h"
#include "platform/base/map.h"

enum { MAX_EDITED_CONFIG = 1 << 20 };

/* A key with all of its values, in order. With none, it is not set. */
struct git_key {
	const char *name; /* as git lists it: in lower case, but for the subsection */
	strings values;
};
typedef VEC(struct git_key) git_keys;

/* One file's content. */
struct git_config {
	const char *text;
	strings names;
	struct map values;
};

/* A file's text, through no link; "" if it is absent. NULL on failure. */
const char *git_config_text(struct arena *arena, int directory, const char *path,
			    struct error *err);
bool git_config_load(struct arena *arena, const char *text, struct git_config *config,
		     struct error *err);
strings git_config_values(const struct git_config *config, const char *name);
/* The keys that differ, as after has them. */
git_keys git_config_compare(struct arena *arena, const struct git_config *before,
			    const struct git_config *after);

/* The text with only those keys changed, or NULL. Git edits a copy below the directory state. */
const char *git_config_edit(struct arena *arena, const char *state, const struct git_config *config,
			    const git_keys *keys, struct error *err);
/* Changes those keys in the file at a real path, under git's lock. */
bool git_config_save(const char *state, const char *path, const git_keys *keys, struct error *err);
