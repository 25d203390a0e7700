/* digest.h: telling an index that was only refreshed from one whose entries differ. */
#pragma once

#include <stdint.h>

#include "platform/base/buffer.h"

/* A hash of each entry's name, mode, object and flags. 0 if the file is no index that we know. */
uint64_t git_index_digest(int fd);

/* The same, remembered in the directory state until the file changes. */
uint64_t git_index_digest_recall(const char *state, const char *path);

/* The parser behind both, which only a confined process may call. */
uint64_t git_index_hash(const struct buffer *index);
