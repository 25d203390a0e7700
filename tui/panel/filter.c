/* filter.c: the line that narrows a tab's list. */

#include "tui/panel/filter.h"

#include "tui/panel/frame.h"
#include "tui/panel/panel.h"

bool filter_press(struct panel *panel, struct input *filter, const struct press *press) {
	uint32_t key = press->key;

	if (panel->filtering == NULL && key != '/' && key != PRESS_ESCAPE)
		return false;
	if (key == PRESS_ESCAPE || key == CONTROL('c')) {
		input_set(filter, "");
		panel->filtering = NULL;
	} else if (panel->filtering == NULL) {
		panel->filtering = filter;
	} else if (key == PRESS_ENTER || key == PRESS_DOWN || key == PRESS_UP) {
		panel->filtering = NULL;
	} else if (input_press(filter, press)) {
		panel->lists[panel->tab].moved = false;
	}
	panel->pane.focused = false;
	panel_invalidate_tab(panel, panel->tab);
	return true;
}
