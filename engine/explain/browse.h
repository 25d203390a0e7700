/* browse.h: the disk as a tree, with what the sandbox does at each path. */
#pragma once

#include "engine/policy/paths.h"
#include "engine/policy/verdict.h"

/* Each is sorted. A link is among the files, wherever it leads. */
struct listing {
	strings directories, files;
	int error; /* why it cannot be listed, or 0 */
};

enum path_class {
	PATH_WRITABLE,
	PATH_PRIVATE,
	PATH_READ_ONLY,
	PATH_PROTECTED,
	PATH_MASKED,
	PATH_HIDDEN
};
extern const char *const path_class_names[];

struct path_report {
	enum path_class class;
	struct verdict read, write;
	const struct entry *entry; /* the one that decides the class, or NULL */
	struct path_state state;
	bool absent;
};

/* The project, the home directory, the writable directories outside these two, and "/". */
strings browse_roots(struct arena *arena, const struct paths *paths);
/* May take long, and may run on any thread. */
struct listing browse_list(struct arena *arena, const char *directory);
/* Where a rule takes away what a command would otherwise have. Sorted; some are absent. */
strings browse_protected(struct arena *arena, const struct paths *paths);
struct path_report browse_judge(struct arena *arena, const struct paths *paths, const char *path);
/* How a path list of that scope names just this path. NULL if its name cannot be written there. */
const char *browse_entry_text(struct arena *arena, const struct settings *settings,
			      enum scope scope, const char *path);
