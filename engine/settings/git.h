/*
 * git.h: what Cordon needs to know of git, read from its files. Running git would be slow, and
 * would let a repository's configuration run programs outside the sandbox.
 */
#pragma once

#include "engine/settings/places.h"

/* Fills in the git_ fields and main_root. */
void git_discover(struct arena *arena, struct places *places);

struct git_setting {
	const char *section; /* these two in lower case; the section without its subsection */
	const char *name;
	const char *value;
};

typedef VEC(struct git_setting) git_settings;

git_settings git_read_config(struct arena *arena, const char *path);
/* The user's two configuration files, the weaker first. */
strings git_global_files(struct arena *arena, const struct places *places);
/* A path in the configuration file at config_path. */
const char *git_config_path(struct arena *arena, const struct places *places,
			    const char *config_path, const char *value);

/* Whether the index of the checkout at root certainly does not hold the file. */
bool git_is_untracked(const char *root, const char *path);
/* Adds the local settings file to the user's global excludes, unless something ignores it. */
bool git_ignore_local_file(const struct places *places, struct error *err);
