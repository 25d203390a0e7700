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
	mode_t mode;	  /* to put back, or 0 */
	bool is_borrowed; /* from a cache, which closes it */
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

/*
 * The last few directories that were entered, for work on many files side by side. Zero-initialise
 * one, and clear it at the end, and whenever a directory may have moved, gone or changed its mode.
 */
struct tree_cache {
	struct tree_cache_slot {
		char *path;
		int fd;
	} slots[4];	    /* the last used is first, so three can be borrowed at once */
	bool has_opened_up; /* so a mode that we see may not last */
};
struct tree_directory tree_cache_enter_parent(struct tree_cache *cache, const char *path,
					      enum tree_access access);
/* As tree_stat(). */
bool tree_cache_stat(struct tree_cache *cache, const char *path, struct stat *info);
void tree_cache_clear(struct tree_cache *cache);

/* Appends the names in it, sorted. */
bool tree_list(struct arena *arena, const struct tree_directory *directory, strings *names);
/* A mode of 0 says that nothing is there, as when a link or a file is in the way. */
bool tree_stat(const char *path, struct stat *info);
bool tree_stat_at(int parent, const char *name, struct stat *info);
/* 0 also if it cannot be told. */
mode_t tree_mode(const char *path);
bool tree_exists(const char *path);
/* Opens a regular file for reading, or returns -1. */
int tree_open_at(int parent, const char *name);
bool tree_set_mode_at(int parent, const char *name, mode_t mode);

/* Waits until a file is on the disk; for anything else, all of its file system. */
bool tree_sync_at(int parent, const char *name);

/* Whether that errno value, from entering a directory, says that there is none. */
bool tree_means_absent(int code);
/* With just that mode, whatever the umask. */
bool tree_make_directory(const char *path, mode_t mode);
bool tree_make_parents(const char *path);

/* Removes path and all below it, but for what is mounted there. It need not exist. */
bool tree_remove(const char *path);
bool tree_remove_at(int parent, const char *name);
