/* quarantined.h: quarantined paths as a source of changes. Applying gives the name back. */
#pragma once

#include "engine/changes/change.h"

extern const struct change_source quarantine_source;

/* Without a record, a path is still found while the settings would quarantine it again. */
void quarantined_record(const struct places *places, const char *path);
