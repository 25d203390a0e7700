/* file.h: whole files. On failure errno says why, unless there is an err. */
#pragma once

#include <sys/stat.h>

#include "platform/base/buffer.h"
#include "platform/base/error.h"

/* Reads a regular file; never waits on a FIFO. EFBIG past limit, EINVAL for a special file. */
bool file_read(const char *path, struct buffer *into, size_t limit);
/* The same as a string in the arena, or NULL. */
char *file_text(struct arena *arena, const char *path, size_t limit);

/* Whether both can be read so, and hold the same bytes. */
bool files_equal(const char *a, const char *b, size_t limit);

/* Writes to a file that exists, such as a kernel control file. */
bool file_put(const char *path, const char *text);

/*
 * Replaces the file that path leads to, or creates it and its directories. Readers see all of
 * the old content or all of the new. An existing file keeps its mode; a new one gets mode.
 */
bool file_replace(const char *path, const void *bytes, size_t size, mode_t mode, struct error *err);

/* The S_IFMT bits of path itself (not of a link's target), or 0 if there is nothing. */
mode_t file_type(const char *path);
mode_t fd_type(int fd);
bool on_read_only_mount(int fd);
/* Follows links. */
bool is_directory(const char *path);
/* Whether path itself exists and belongs to this user. */
bool file_is_ours(const char *path);
bool same_file(const struct stat *a, const struct stat *b);
/* Follows no link in the last place. */
bool file_set_times(int parent, const char *name, const struct stat *model);

/* Whether "ulimit -f" lets us write so large a file. A larger one would kill us. */
bool file_size_allowed(size_t size);

/* A private file with no name, on the file system of directory; or -1. */
int file_open_unnamed(const char *directory);
/* A file in memory from which just these bytes can be read; or -1. */
int file_holding(const void *bytes, size_t size);

/* These two fail at a link on the way, which a command may have put there, and replace nothing. */
bool file_create_empty(const char *path);
bool file_rename(const char *path, const char *new_name);
