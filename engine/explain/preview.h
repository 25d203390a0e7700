/* preview.h: what the next command would get, worked out without creating anything. */
#pragma once

#include "engine/secrets/secrets.h"
struct preview {
	struct paths *paths;
	struct secrets secrets;
	struct error failure; /* why no command could start; empty text if one could */
};

/* Borrows settings, which may be faulty. */
void preview_build(struct preview *preview, const struct settings *settings);
void preview_free(struct preview *preview);
#define auto_preview __attribute__((cleanup(preview_free)))
