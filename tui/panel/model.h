/* model.h: the settings as the panel holds them, and loading them again. */
#pragma once

#include "engine/explain/snapshot.h"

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

void panel_free_model(struct panel *panel);
