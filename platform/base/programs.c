/* programs.c: finding programs on PATH. */
#include "platform/base/programs.h"

#include <string.h>
#include <unistd.h>

#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

strings program_directories(struct arena *arena) {
	strings all = strings_split(arena, env_value("PATH") ?: "/usr/bin:/bin", ":");
	strings absolute = {0};

	vec_each (directory, &all)
		if ((*directory)[0] == '/')
			vec_push(arena, &absolute, *directory);
	return absolute;
}

static bool is_program(const char *path) {
	return access(path, X_OK) == 0 && !is_directory(path);
}

const char *program_find(struct arena *arena, const char *name) {
	strings directories = program_directories(arena);

	if (strchr(name, '/') != NULL)
		return is_program(name) ? name : NULL;
	vec_each (directory, &directories) {
		const char *path = path_join(arena, *directory, name);

		if (is_program(path))
			return path;
	}
	return NULL;
}
