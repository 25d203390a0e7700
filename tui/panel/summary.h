/* summary.h: what is protected now and what to do next, for someone who is new. */
#pragma once

#include "engine/settings/settings.h"
#include "tui/widgets/list.h"

struct panel;

/* What stronger settings have taken out of the user's hands, as in "the list of hosts". */
strings summary_locks(struct arena *arena, const struct settings *settings);
/* How many findings in Dependencies are not fine. */
size_t summary_warnings(const struct panel *panel);
void summary_add_protection(const struct panel *panel, struct list *list);
/* What is locked, and what to do next. */
void summary_add_steps(const struct panel *panel, struct list *list);
/* The same, as a tab's pane. */
void summary_describe(struct panel *panel, const struct row *row, struct list *pane);
