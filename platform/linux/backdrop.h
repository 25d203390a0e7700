/* backdrop.h: what lies between a staged tree's changes and the host's files. */
#pragma once

#include "platform/linux/layout.h"

/* A tree in memory, by absolute path. Nothing in it ever reaches the host. */
struct backdrop {
	int root;
	off_t copied; /* bytes */
};

/* Adds what the staged mount at index needs: its root, and a name for each mount below it. */
bool backdrop_prepare(struct backdrop *backdrop, const struct layout *layout, size_t index);
/*
 * Adds what stands for the host's path: an empty directory, a link, or with content a copy of a
 * file. Fails with EEXIST if something stands for it already, and with EFBIG past the limits.
 */
bool backdrop_add(struct backdrop *backdrop, const char *path, bool content);
/* Copies a whole directory, if it is small and nothing in it has been added. Returns whether. */
bool backdrop_add_if_small(struct backdrop *backdrop, const char *directory);
/* The mode that gives us, as its owner, the rights that we have to the host's path. */
mode_t backdrop_mode(const char *path, const struct stat *host);
