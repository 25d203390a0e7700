/* propose.h: the narrowest settings that would have covered a refusal. */
#pragma once

#include "engine/events/question.h"
#include "engine/policy/paths.h"
#include "engine/settings/save.h"
#include "platform/sandbox.h"

struct proposal {
	enum key_id key;
	const char *value;
	const char *create; /* a path that must exist first, or NULL; ends in "/" for a directory */
};

typedef VEC(struct proposal) proposals;

/* False where no grant would help, or none should be suggested. */
bool propose_write(struct arena *arena, const struct paths *paths, const char *path,
		   enum file_intent intent, struct proposal *proposal);
/* False where a stronger scope has the last word, or the dialect has no such key. */
bool propose_value(const struct settings *settings, enum key_id key, const char *value,
		   struct proposal *proposal);
struct proposal proposal_copy(struct arena *arena, const struct proposal *proposal);
/* Adds a copy, unless one that is there covers it; drops those that it covers. */
void proposals_add(struct arena *arena, proposals *list, const struct proposal *proposal);

/* The shell line that does the same. */
const char *proposal_command(struct arena *arena, const struct settings *settings,
			     const struct proposal *proposal);
/* The prompt that offers them. */
struct question proposals_question(struct arena *arena, const struct settings *settings,
				   const proposals *list);
/* The local scope, unless the key would not count there. */
enum scope proposal_scope(const struct settings *settings, enum key_id key);
/* Adds its edit to change, and creates the path that it needs. */
bool proposal_prepare(struct arena *arena, const struct proposal *proposal,
		      struct settings_change *change, struct error *err);
bool proposals_apply(const struct settings *settings, const proposals *list, struct error *err);
