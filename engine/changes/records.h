/*
 * records.h: what runs note down for a source, by path.
 *
 * A source's file is {"version": 1, "paths": {PATH: OBJECT}}. A path's bytes are kept as they are.
 */
#pragma once

#include "engine/changes/change.h"

enum { MAX_RECORDS = 2000 };

/* The object by path, which the caller frees; or NULL. */
cJSON *records_load(const struct places *places, const struct change_source *source,
		    struct error *err);
/* Adds or replaces each member of edits, or removes it if it is null. */
bool records_edit(const struct places *places, const struct change_source *source,
		  const cJSON *edits, struct error *err);
/* Removes the records that list() made no change of, unless an undo could bring that back. */
void records_prune(struct review *review, const struct change_source *source, const cJSON *records);
