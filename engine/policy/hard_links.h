/* hard_links.h: whether installed packages share their files with a cache. */
#pragma once

#include <stdbool.h>

/*
 * Whether a file that pattern names below directory has a second name. A sample: an installer links
 * all of its files or none, and there may be thousands.
 */
bool hard_links_found(const char *directory, const char *pattern);
