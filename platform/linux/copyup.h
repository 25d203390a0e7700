/* copyup.h: making a staged path one that the kernel can rename or write. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/stat.h>

/*
 * target is an O_PATH descriptor. Only inode numbers, owners and groups change. Once *stop is set,
 * it gives up as soon as that is safe. Returns 0 or an errno value.
 */
int copy_up(int target, const atomic_bool *stop);
/* Whether the kernel cannot copy it up, since its owner or group has no number in the sandbox. */
bool is_foreign(const struct stat *info);
