/* build.h: putting together all the rules on paths that the settings call for. */
#pragma once

#include "engine/policy/paths.h"

/* Programs put Unix sockets in the temp directory, whose paths must fit in 108 bytes. */
enum { MAX_TEMP_PATH = 60 };

/* Borrows settings. With for_real, makes the temp, cache and state directories. Or NULL. */
struct paths *paths_build(const struct settings *settings, bool for_real, struct error *err);
/* For a command whose writes are held, so that nothing needs protecting. Borrows stage too. */
struct paths *paths_build_staged(const struct settings *settings, const struct staged_places *stage,
				 struct error *err);
