/* editors.h: the forms that add, edit and check. */
#pragma once

#include "engine/settings/settings.h"

struct panel;

/* KEY_COUNT asks for the key first. */
void open_adder(struct panel *panel, enum key_id key);
void open_editor(struct panel *panel, const struct entry *entry);
void open_directory_adder(struct panel *panel);
void open_checker(struct panel *panel);
