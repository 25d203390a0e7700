/* value_form.h: the forms that add and edit. */
#pragma once

#include "engine/settings/settings.h"

struct panel;

/* KEY_COUNT asks for the key first. */
void open_adder(struct panel *panel, enum key_id key);
void open_editor(struct panel *panel, const struct entry *entry);
void open_directory_adder(struct panel *panel);
/* Once the view is fresh: says why what was just saved does nothing, or offers to create it. */
void follow_up_save(struct panel *panel);
