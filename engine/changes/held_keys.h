/* held_keys.h: git keys that a project's commands have set, and that only they see. */
#pragma once

#include "engine/git/edit.h"
#include "engine/settings/places.h"
#include "platform/base/json.h"

enum { MAX_HELD_VALUES = 200 }; /* for one file; a removal counts as one */

struct held_key {
	const char *file; /* the configuration file that it is for */
	struct git_key key;
	strings was; /* what the host had when it was held */
};
typedef VEC(struct held_key) held_keys;

/* What commands see of a file with that real content: the same with the held keys; or NULL. */
const char *held_keys_view(struct arena *arena, const struct places *places, const char *file,
			   const char *real, struct error *err);
/* Holds each of hold, over any earlier value, and lets go of drop. Either may be NULL. */
bool held_keys_update(const struct places *places, const char *file, const git_keys *hold,
		      const strings *drop, struct error *err);
/* All of the project's, less those that the host has set just so. */
bool held_keys_list(struct arena *arena, const struct places *places, held_keys *list,
		    struct error *err);

/* As the member "keys" of a stored object. */
void held_keys_to_json(cJSON *object, const held_keys *list);
held_keys held_keys_from_json(struct arena *arena, const cJSON *object);
