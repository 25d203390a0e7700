/* help.h: the keys, on "?". */
#pragma once

struct panel;

void open_help(struct panel *panel);
