/* value_form.h: the form that adds or edits one value. */
#pragma once

#include "engine/settings/settings.h"

struct panel;

/* KEY_COUNT asks for the key first. */
void open_add_form(struct panel *panel, enum key_id key);
void open_edit_form(struct panel *panel, const struct entry *entry);
