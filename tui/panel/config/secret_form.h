/* secret_form.h: the form that masks or hides a variable or a file. */
#pragma once

#include "engine/settings/settings.h"

struct panel;

/* With a path, the form is for masking that file, and starts at the hosts. */
void open_secret_form(struct panel *panel, const char *path);
void open_secret_edit_form(struct panel *panel, const struct entry *entry);
