/* config.h: reading git's configuration files. */
#pragma once

#include "platform/base/arena.h"

struct git_setting {
	const char *section; /* these two in lower case; the section without its subsection */
	const char *name;
	const char *value;
};
typedef VEC(struct git_setting) git_settings;

git_settings git_read_config(struct arena *arena, const char *path);
/* The last value of core.NAME in the file, or NULL. */
const char *git_core_value(struct arena *arena, const char *path, const char *name);
/* The user's two configuration files, the weaker first. */
strings git_global_files(struct arena *arena, const char *home);
/* A path in the configuration file at config_path. */
const char *git_config_path(struct arena *arena, const char *home, const char *config_path,
			    const char *value);
