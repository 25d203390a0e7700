/* quarantined.h: paths in quarantine as a source of changes. To apply one gives it its name back.
 */
#pragma once

#include "engine/changes/change.h"

extern const struct change_source quarantine_source;

/* Without a record, a path is still found while the settings would quarantine it again. */
void quarantined_record(const struct places *places, const char *path);
