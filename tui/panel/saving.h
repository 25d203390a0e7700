/* saving.h: changing the settings from the panel, and saying what became of it. */
#pragma once

#include "engine/settings/save.h"

struct panel;

/* A change that was saved, until a snapshot shows whether it has an effect. */
struct recent_save {
	struct settings_change change;
	bool examine; /* it waits for the view too */
};

/* Saves, reloads, and says how it went. */
bool panel_save(struct panel *panel, const struct settings_change *change);
bool panel_save_one(struct panel *panel, enum scope scope, struct edit edit);
/* Also says what other rules make of its last edit, and offers to create a missing directory. */
bool panel_save_and_examine(struct panel *panel, const struct settings_change *change);
/* For model.c: a snapshot has come. */
void panel_follow_up_saves(struct panel *panel);

/* Says why not, if it cannot be edited. entry may be NULL. */
bool panel_may_edit(struct panel *panel, const struct entry *entry);
bool panel_delete(struct panel *panel, const struct entry *entry);

/* Goes round the scopes that can be saved in. */
enum scope scope_after(enum scope scope);
void panel_next_scope(struct panel *panel);
/* The chosen scope; or the user's, for a key that a repository may not set. */
enum scope panel_scope_for(const struct panel *panel, enum key_id key);
