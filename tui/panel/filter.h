/* filter.h: the line that narrows a tab's list. */
#pragma once

#include "tui/widgets/input.h"

struct panel;

/* Takes "/", Esc, and every key while the filter is being typed. Returns whether it did. */
bool filter_press(struct panel *panel, struct input *filter, const struct press *press);
