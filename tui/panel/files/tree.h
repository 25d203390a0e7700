/* tree.h: the directories that are open in Files, and their rows. */
#pragma once

#include "engine/policy/paths.h"
#include "tui/widgets/input.h"
#include "tui/widgets/list.h"

struct panel;

/* A directory that has been opened. It is read on a thread, and only then. */
struct folder {
	struct panel *panel;
	const char *path;
	struct reading *latest; /* or NULL */
	size_t limit;		/* how many of its names have rows */
	bool open, busy;
};

struct file_tree {
	struct arena arena;
	struct map by_key; /* one directory may be open below several roots */
	VEC(struct folder *) folders;
	struct input filter;
	strings protected; /* like the rows, until they are made again */
};

/* A row's data is its path, and its value stands for its root. */
enum { ROW_FILE = 1, ROW_DIRECTORY, ROW_MORE };

/* Reads the open directories again. */
void files_reread(struct panel *panel);
void files_add_rows(struct panel *panel, const struct paths *paths, struct list *list);
/* Opens or closes a directory, or shows more of one. */
void files_toggle(struct panel *panel, const struct row *row);
/* The protected paths that lie below a directory. */
strings files_protected_below(const struct file_tree *tree, struct arena *arena,
			      const char *directory);
void files_close(struct panel *panel);
