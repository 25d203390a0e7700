/* config.h: git's configuration files, as git reads them. */
#pragma once

#include "engine/git/ask.h"

struct git_setting {
	const char *key;   /* as in "branch.Name.remote": lower case, but for the subsection */
	const char *value; /* "true" for a key that stands alone */
	const char *file;
};
typedef VEC(struct git_setting) git_settings;

/* Appends every setting of one file. It follows no include. */
enum git_result git_config_read(struct arena *arena, const char *path, git_settings *settings,
				struct error *err);
/* The same for a file's content. */
bool git_config_parse(struct arena *arena, const char *text, git_settings *settings,
		      struct error *err);
/*
 * As git_config_read(), for only the keys that key_kinds.h knows, remembered in the directory
 * state.
 */
enum git_result git_config_recall(struct arena *arena, const char *state, const char *path,
				  git_settings *settings, struct error *err);

/* The user's two configuration files, the weaker first. */
strings git_global_files(struct arena *arena, const char *home);
/* Those, the system's, and the ones that the environment names. */
strings git_shared_files(struct arena *arena, const char *home);
/* A path in a value. Links and ".." stay in it, for the kernel to follow as it does for git. */
const char *git_config_path(struct arena *arena, const char *home, const char *base,
			    const char *value);
