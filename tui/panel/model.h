/* model.h: the settings as the panel holds them, and saving with a way back. */
#pragma once

#include "engine/settings/save.h"

struct panel;

bool panel_reload(struct panel *panel, struct error *err);
/* The same, with a failure shown in the status line. */
void panel_refresh(struct panel *panel);
/* Tries the kernel's features again. */
void panel_probe(struct panel *panel);
/* Saves, reloads, and says how it went. */
bool panel_save(struct panel *panel, const struct change *change);
bool panel_save_one(struct panel *panel, enum scope scope, struct edit edit);
void panel_undo(struct panel *panel);
/* Says why not, if its scope cannot be edited. */
bool panel_may_edit(struct panel *panel, const struct entry *entry);
bool panel_delete(struct panel *panel, const struct entry *entry);
void panel_review_trust(struct panel *panel);
void panel_free_model(struct panel *panel);
