/*
 * tree.h: working on files whose names, links and modes a command chose.
 *
 * Paths are absolute, and no link in them is ever followed. Where the mode of one of the user's own
 * directories is in the way, it is opened up for the moment. On failure errno says why.
 */
#pragma once

#include <sys/stat.h>

#include "platform/base/arena.h"

/* A directory that is held open, as a base for the calls that end in "at". */
struct tree_directory {
	int fd;
	mode_t mode; /* to put back, or 0 */
};
#define NO_DIRECTORY ((struct tree_directory){-1})

enum tree_access { TREE_READ = S_IRUSR | S_IXUSR, TREE_WRITE = S_IRWXU };

struct tree_directory tree_enter(int parent, const char *name, enum tree_access access);
/* The same, but fails with EXDEV at a mount. */
struct tree_directory tree_descend(int parent, const char *name, enum tree_access access);
struct tree_directory tree_enter_path(const char *path, enum tree_access access);
struct tree_directory tree_enter_parent(const char *path, enum tree_access access);
/* Keeps errno. */
void tree_leave(struct tree_directory *directory);
#define auto_leave __attribute__((cleanup(tree_leave)))

/* Appends the names in it, sorted. */
bool tree_list(struct arena *arena, const struct tree_directory *directory, strings *names);
/* A mode of 0 says that nothing is there, as when a link or a file is in the way. */
bool tree_stat(const char *path, struct stat *info);
bool tree_stat_at(int parent, const char *name, struct stat *info);
bool tree_exists(const char *path);
/* Opens a regular file for reading, or returns -1. */
int tree_open_at(int parent, const char *name);
bool tree_set_mode_at(int parent, const char *name, mode_t mode);

/* Whether that errno value, from entering a directory, says that there is none. */
bool tree_means_absent(int code);
/* With just that mode, whatever the umask. */
bool tree_make_directory(const char *path, mode_t mode);
bool tree_make_parents(const char *path);

/* Removes path and all below it, but for what is mounted there. It need not exist. */
bool tree_remove(const char *path);
bool tree_remove_at(int parent, const char *name);
