/* text_editor.h: handing the terminal to the user's editor, while the session goes on. */
#pragma once

#include "engine/settings/settings.h"

struct panel;

/* At the first fault of the settings; without one, the file of the chosen scope. */
void text_editor_open(struct panel *panel);
void text_editor_open_entry(struct panel *panel, const struct entry *entry);
/* For a signal that comes while the editor runs. Returns whether that is all there is to do. */
bool text_editor_take_signal(struct panel *panel, int number);
