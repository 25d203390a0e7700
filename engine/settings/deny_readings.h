/*
 * deny_readings.h: everything that the text of a restriction may have been meant to say.
 *
 * An entry that widens means only what is written. One that restricts counts in every reading,
 * since a deny that matches nothing looks just like one that works.
 */
#pragma once

#include "engine/settings/places.h"

enum text_kind { TEXT_PATH, TEXT_HOST, TEXT_COMMAND, TEXT_RULE };

struct readings {
	strings list;	   /* the text as written comes first; some may not be valid */
	const char *fault; /* why its meaning cannot be told, or NULL */
};

/* base is where a relative path starts. */
struct readings readings_of(struct arena *arena, const struct places *places, const char *base,
			    enum text_kind kind, const char *text);
