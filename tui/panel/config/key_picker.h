/* key_picker.h: finding a setting by its name or by what it does. */
#pragma once

struct panel;

/* Goes on to the form that adds to the chosen one. */
void open_key_picker(struct panel *panel, const char *search);
