/* digest.h: telling an index that was only refreshed from one whose entries differ. */
#pragma once

#include <stdint.h>

/* A hash of each entry's name, mode, object and flags. 0 if the file is no index that we know. */
uint64_t git_index_digest(int fd);
