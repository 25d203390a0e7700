/* edit_parse.h: making an edit from what a person typed. */
#pragma once

#include "engine/settings/edit.h"

/* The key is dotted, and the value is in plain words or JSON. */
bool edit_parse(struct arena *arena, struct edit *edit, enum edit_action action, const char *key,
		const char *value, struct error *err);
