/* save_receipt.h: keeping what the user saves out of a running command's quarantine. */
#pragma once

#include "engine/settings/places.h"
#include "platform/base/buffer.h"

/* Where the receipt for a settings file is kept. */
const char *receipt_file(struct arena *arena, const struct places *places, const char *path);
/* Replaces the settings file, whose content was old, and tells the commands that watch it. */
bool replace_with_receipt(const struct places *places, const char *path, const struct buffer *old,
			  const struct buffer *fresh, struct error *err);
