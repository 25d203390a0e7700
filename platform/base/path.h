/* path.h: absolute paths, as text and as the kernel would follow them. */
#pragma once

#include <sys/stat.h>

#include "platform/base/arena.h"
#include "platform/base/map.h"

char *path_join(struct arena *arena, const char *directory, const char *name);
/* Anchors path at base unless it is absolute, and removes ".", ".." and spare slashes. */
char *path_absolute(struct arena *arena, const char *base, const char *path);
char *path_parent(struct arena *arena, const char *path);
const char *path_name(const char *path);
bool path_is_dots(const char *name);

/* Whether path is directory or lies below it, by whole components. */
bool path_within(const char *path, const char *directory);
/* The part of path below directory, which must hold it: "" for the directory itself. */
const char *path_below(const char *path, const char *directory);
/* Puts home in place of a leading "~" or "~/". Any other path comes back as it is. */
const char *path_expand_home(struct arena *arena, const char *path, const char *home);
/* The current directory, or NULL. */
const char *path_current(struct arena *arena);
/* $variable if that is absolute, else fallback below the home directory. */
const char *path_xdg(struct arena *arena, const char *home, const char *variable,
		     const char *fallback);
/* For display: writes the home directory as "~". */
const char *path_abbreviate(struct arena *arena, const char *path, const char *home);

struct resolved {
	const char *path; /* free of links as far as it exists; the rest as written */
	mode_t type;	  /* S_IFMT bits, or 0 if nothing is there */
	int error;	  /* why nothing is there */
	strings links;	  /* where each link that was followed lies */
	const char *stop; /* if nothing is there: the first component that is not a directory */
};

struct resolved path_resolve(struct arena *arena, const char *path);
/*
 * For many paths at one moment. directories, in the same arena, keeps the mode_t of each real
 * directory on the way, which is then not looked at again.
 */
struct resolved path_resolve_with(struct arena *arena, struct map *directories, const char *path);
const char *path_real(struct arena *arena, const char *path);
/* The text of a symbolic link, or NULL. */
char *path_link_text(struct arena *arena, const char *path);
char *path_link_text_at(struct arena *arena, int directory, const char *name);

/* Opens path below directory_fd, failing at any symbolic link but a last one with O_NOFOLLOW. */
int path_open_exact(int directory_fd, const char *path, int flags);

enum { FD_PATH_SIZE = 32 };
/* A path that leads to what fd is open on, wherever that is now. */
const char *path_of_fd(char path[FD_PATH_SIZE], int fd);
/* What the kernel now calls that file, or NULL. */
const char *path_of_open_file(struct arena *arena, int fd);

/* The number in such a path, or in /dev/fd/N; or -1. */
int fd_of_path(const char *path);
