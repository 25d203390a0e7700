/* model.h: the settings as the panel holds them, and saving with a way back. */
#pragma once

#include "engine/explain/snapshot.h"
#include "engine/settings/save.h"

struct panel;

/* One that is not started yet, with the session's mode and directories. */
struct snapshot *panel_create_snapshot(const struct panel *panel);
/* Loads the settings for the first time. */
bool panel_load(struct panel *panel, struct error *err);
/* Loads them again, and then the view. Either may still be on its way when this returns. */
void panel_refresh(struct panel *panel);
void panel_refresh_view(struct panel *panel);
bool panel_is_refreshing(const struct panel *panel);
/* Tries the kernel's features again. */
void panel_probe(struct panel *panel);
/* Saves, reloads, and says how it went. */
bool panel_save(struct panel *panel, const struct settings_change *change);
bool panel_save_one(struct panel *panel, enum scope scope, struct edit edit);
void panel_next_scope(struct panel *panel);
/* The chosen scope; or the user's, for a key that a repository may not set. */
enum scope panel_scope_for(const struct panel *panel, enum key_id key);
/* Records an answer about these entries of the repository's, and says how it went. */
bool panel_trust(struct panel *panel, const entries *list, bool trusted);
/* Says why not, if its scope cannot be edited. */
bool panel_may_edit(struct panel *panel, const struct entry *entry);
bool panel_delete(struct panel *panel, const struct entry *entry);
void panel_review_trust(struct panel *panel);
void panel_free_model(struct panel *panel);
/* Under the settings and the session's approvals. */
struct verdict panel_judge_host(const struct panel *panel, const struct host *host, uint16_t port);
