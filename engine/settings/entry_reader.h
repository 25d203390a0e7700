/* entry_reader.h: making entries of a document's values. */
#pragma once

#include "engine/settings/settings.h"

void source_read(struct settings *settings, const struct source *source);
