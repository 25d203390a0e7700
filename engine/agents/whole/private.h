/*
 * private.h: files in a directory that a command can change, even while we work there.
 *
 * No link is followed, and whatever stands in the way is renamed, never removed. A path is relative
 * to the directory. On failure errno says why.
 */
#pragma once

#include "platform/base/arena.h"

/* NULL unless it is a regular file of at most limit bytes. */
const char *private_read(struct arena *arena, int directory, const char *path, size_t limit);
/* Readers see all of the old text or all of the new. NULL removes the file. */
bool private_write(int directory, const char *path, const char *text);
bool private_link(int directory, const char *path, const char *target);
/* Removes the link, if that is what it is and it leads to target. */
void private_unlink(int directory, const char *path, const char *target);
bool private_make_directory(int directory, const char *path);
