/* progress.h: showing that long work on changes goes on. */
#pragma once

#include "engine/changes/change.h"

/* Work that ends within a second of this shows nothing. */
void progress_begin(void);
void progress_show(enum review_work work, size_t done, size_t total);
/* Before anything else is printed. */
void progress_clear(void);
