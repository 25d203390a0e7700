/* detail.h: the pane that describes a row of Config. */
#pragma once

#include "tui/widgets/list.h"

struct panel;

/* The row's data is a struct overview_row, and its value the key of its section. */
void config_describe(struct panel *panel, const struct row *selected, struct list *pane);
