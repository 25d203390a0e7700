/* fingerprint.h: recognising a version of a tree, wherever it has been moved or copied. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "platform/tree.h"

/* Of its names, types, modes, links, sizes and times; 0 where nothing is. errno says why not. */
bool fingerprint_tree(const char *path, uint64_t *fingerprint);
bool fingerprint_cached(struct tree_cache *cache, const char *path, uint64_t *fingerprint);
/* Of the very file that lstat() saw; 0 for none. Linking and renaming it change nothing. */
uint64_t fingerprint_inode(const struct stat *info);
/* git_index_digest() of a name in a directory, if that is "index". */
uint64_t fingerprint_index(int parent, const char *name);
