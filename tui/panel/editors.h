/* editors.h: the forms that add and edit. */
#pragma once

#include "engine/settings/settings.h"

struct panel;

/* KEY_COUNT asks for the key first. */
void open_adder(struct panel *panel, enum key_id key);
void open_editor(struct panel *panel, const struct entry *entry);
void open_directory_adder(struct panel *panel);
/* Asks about the panel's path_to_offer, once the view shows that it is missing. */
void offer_to_create(struct panel *panel);
