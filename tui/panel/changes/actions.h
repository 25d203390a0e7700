/* actions.h: applying, discarding and undoing from the panel, and what is asked first. */
#pragma once

#include "engine/changes/rows.h"

struct panel;

/* These two take the marked rows, or with no mark the selected one. */
void changes_apply(struct panel *panel, const struct change_row *selected);
void changes_discard(struct panel *panel, const struct change_row *selected);
/* As "cordon changes apply" does with no path. */
void changes_apply_plain(struct panel *panel);
void changes_undo(struct panel *panel);
/* Why a row is risky, a line for each place in it. */
strings change_risks(struct arena *arena, const struct review *review,
		     const struct change_row *row);
