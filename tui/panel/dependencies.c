/* dependencies.c: the Dependencies tab: what the kernel allows, and what doctor would warn of. */
#include "tui/panel/frame.h"
#include "tui/panel/model.h"
#include "tui/panel/panel.h"

static const enum style styles[] = {
	[FINDING_OK] = STYLE_GOOD, [FINDING_WARN] = STYLE_CAUTION, [FINDING_FAIL] = STYLE_FAULT};

static void add_finding(struct list *list, const struct finding *finding) {
	bool fine = finding->status == FINDING_OK;

	list_add(list,
		 (struct row){arena_printf(&list->arena, "%-4s  %s",
					   finding_status_name(finding->status), finding->name),
			      fine ? finding->detail : NULL, fine ? finding->detail : NULL,
			      styles[finding->status], .indent = 2, .selectable = true,
			      .data = finding});
	if (!fine)
		list_add_paragraph(list, 8, STYLE_PLAIN, finding->detail);
	if (finding->cure[0] != '\0')
		list_add_paragraph(list, 8, STYLE_ACCENT, finding->cure);
}

static void fill(struct panel *panel, struct list *list) {
	static const struct finding no_warnings = {"No warnings", FINDING_OK, "", ""};

	list_add_heading(list, "Kernel features, each really tried");
	vec_each (finding, &panel->kernel)
		add_finding(list, finding);
	list_add_paragraph(list, 2, STYLE_MUTED, "Cordon needs no other program but git.");
	list_add_heading(list, "Settings");
	vec_each (finding, &panel->findings)
		add_finding(list, finding);
	if (panel_is_refreshing(panel))
		list_add_paragraph(list, 2, STYLE_CAUTION, "Looking at the disk.");
	else if (panel->findings.count == 0)
		add_finding(list, &no_warnings);
}

static void describe(UNUSED struct panel *panel, const struct row *row, struct list *pane) {
	const struct finding *finding = row->data;

	list_add_paragraph(pane, 0, STYLE_HEADING, finding->name);
	list_add_field(pane, "result", styles[finding->status],
		       finding_status_name(finding->status));
	if (finding->detail[0] != '\0')
		list_add_field(pane, "found", STYLE_PLAIN, finding->detail);
	if (finding->cure[0] != '\0')
		list_add_field(pane, "remedy", STYLE_ACCENT, finding->cure);
}

static bool press(struct panel *panel, UNUSED const struct row *row, const struct press *press) {
	if (press->key != 'r')
		return false;
	panel_probe(panel);
	panel_refresh(panel);
	panel_say(panel, STYLE_GOOD, "Probed again");
	return true;
}

static const char *key_hints(UNUSED struct panel *panel, UNUSED struct arena *arena,
			     UNUSED const struct row *row) {
	return "r probe again  Enter details  j/k move";
}

const struct tab dependencies_tab = {
	"Dependencies", fill, press, key_hints, .describe = describe, .list_percent = 65};
