/* directory_form.h: the form that adds a writable directory to the session. */
#pragma once

struct panel;

void open_directory_form(struct panel *panel);
