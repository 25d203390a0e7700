/* tab.c: the Changes tab: what waits for review, with its diff. */

#include <string.h>

#include "engine/changes/stage.h"
#include "platform/base/text.h"
#include "tui/cli/change_list.h"
#include "tui/panel/changes/actions.h"
#include "tui/panel/changes/model.h"
#include "tui/panel/frame.h"
#include "tui/panel/panel.h"

enum { MAX_ROWS = 3000, MAX_DIFF_ROWS = 3000, MAX_RISKS = 100 };

static const struct review *review_of(const struct panel *panel) {
	return panel->changes->listed != NULL ? panel->changes->listed->review : NULL;
}

static size_t rows_shown(const struct panel *panel) {
	return changes_count(panel) < MAX_ROWS ? changes_count(panel) : MAX_ROWS;
}

static const char *note_of(struct arena *arena, const struct change_row *row) {
	const struct pending_change *whole = &row->whole;
	strings parts = {0};

	if (whole->barred != NULL)
		vec_push(arena, &parts, "never applied");
	else if (whole->risk != NULL)
		vec_push(arena, &parts, "risky");
	if (whole->conflict)
		vec_push(arena, &parts, "conflict");
	if (!whole->source->in_bulk)
		vec_push(arena, &parts, whole->source->name);
	else if (whole->fold != NULL && row->files > 0)
		vec_push(arena, &parts, count_text(arena, row->files, "file"));
	return strings_join(arena, &parts, " · ");
}

static void add_row(const struct changes_model *model, struct list *list, size_t index) {
	const struct change_row *row = &model->listed->rows.items[index];
	const struct pending_change *whole = &row->whole;
	const char *name = change_label(&list->arena, model->listed->review, whole);
	bool stuck = whole->conflict || whole->barred != NULL;

	list_add(list, (struct row){
			       .text = arena_printf(&list->arena, "[%c] %-8s %s",
						    model->marks[index] ? 'x' : ' ',
						    change_kind_names[whole->kind], name),
			       .note = note_of(&list->arena, row),
			       .detail = whole->barred ?: whole->risk,
			       .style = model->marks[index] ? STYLE_BOLD : STYLE_PLAIN,
			       .note_style = stuck		   ? STYLE_FAULT
					     : whole->risk != NULL ? STYLE_CAUTION
								   : STYLE_MUTED,
			       .selectable = true,
			       .id = text_hash(name, strlen(name)) + (uintptr_t)whole->source,
			       .value = (int)index,
			       .data = row,
		       });
}

static void fill(struct panel *panel, struct list *list) {
	const struct changes_model *model = panel->changes;
	const struct review *review = review_of(panel);
	struct arena *arena = &list->arena;

	if (model->listed == NULL) {
		list_add_paragraph(list, 0, STYLE_MUTED, "Looking for changes.");
		return;
	}
	if (model->listed->failed) {
		list_add_paragraph(list, 0, STYLE_FAULT, model->listed->err.text);
		list_add_paragraph(list, 0, STYLE_PLAIN, model->listed->err.cure);
		return;
	}
	if (model->stage != NULL)
		list_add_heading(list, arena_printf(arena, "The stage \"%s\"", model->stage));
	vec_each (note, review != NULL ? &review->notes : &(const strings){0})
		list_add_paragraph(list, 0, STYLE_CAUTION, *note);
	if (review != NULL && review->other_stages.count > 0)
		list_add_paragraph(list, 0, STYLE_ACCENT,
				   arena_printf(arena, "Other stages: %s. n shows the next.",
						strings_name_some(arena, &review->other_stages)));
	for (size_t i = 0; i < rows_shown(panel); i++)
		add_row(model, list, i);
	if (changes_count(panel) > MAX_ROWS)
		list_add_paragraph(list, 0, STYLE_MUTED,
				   arena_printf(arena, "and %zu more, which `cordon changes` lists",
						changes_count(panel) - MAX_ROWS));
	if (changes_count(panel) == 0)
		list_add_paragraph(list, 0, STYLE_PLAIN, "Nothing waits for review.");
}

/* A cut could hide what matters, so a long line is wrapped, and its rest indented. */
static void add_diff_line(struct list *pane, char *line, enum style style) {
	auto_arena struct arena arena = {0};
	strings pieces = {0};
	size_t first = pane->rows.count;

	while (line != NULL)
		vec_push(&arena, &pieces, strsep(&line, "\t"));
	list_add_paragraph(pane, 2, style, strings_join(&arena, &pieces, "    "));
	pane->rows.items[first].indent = 0;
}

static enum style style_of(const char *line, const char *next) {
	if (text_starts(line, "--- ") && next != NULL && text_starts(next, "+++ "))
		return STYLE_BOLD;
	return line[0] == '+'	? STYLE_GOOD
	       : line[0] == '-' ? STYLE_REMOVED
	       : line[0] == '@' ? STYLE_ACCENT
				: STYLE_PLAIN;
}

static void add_diff(struct list *pane, const struct row_diff *diff) {
	char *rest = arena_strdup(&pane->arena, diff->text.data ?: "");
	enum style style = STYLE_PLAIN;

	if (diff->failed)
		list_add_paragraph(pane, 0, STYLE_FAULT, diff->err.text);
	while (rest != NULL && *rest != '\0' && pane->rows.count < MAX_DIFF_ROWS) {
		char *line = strsep(&rest, "\n");

		style = style == STYLE_BOLD && text_starts(line, "+++ ") ? style
									 : style_of(line, rest);
		add_diff_line(pane, line, style);
	}
	if (!diff->complete || (rest != NULL && *rest != '\0'))
		list_add_paragraph(pane, 0, STYLE_CAUTION,
				   "The diff goes on. For all of it: cordon changes diff PATH");
}

static void explain_tab(struct list *pane) {
	static const char *const sources[] = {
		"stage: all that a command wrote under `cordon run --stage`",
		"git-config: keys that a command set and the host's git would obey",
		"git-checkout: protected files that a checkout had to leave",
		"quarantine: protected files that appeared during a run",
	};

	list_add_heading(pane, "What comes here");
	for (size_t i = 0; i < COUNT(sources); i++)
		list_add_paragraph(pane, 0, STYLE_PLAIN, sources[i]);
}

static void describe(struct panel *panel, const struct row *selected, struct list *pane) {
	struct arena *arena = &pane->arena;

	if (selected == NULL) {
		explain_tab(pane);
		return;
	}
	const struct change_row *row = selected->data;
	const struct pending_change *whole = &row->whole;
	strings risks = change_risks(arena, review_of(panel), row);
	const struct row_diff *diff = changes_diff(panel, row);

	list_add_paragraph(pane, 0, STYLE_HEADING,
			   arena_printf(arena, "%s · %s",
					change_label(arena, review_of(panel), whole),
					change_kind_names[whole->kind]));
	if (whole->fold != NULL && row->files > 0)
		list_add_field(pane, "holds", STYLE_PLAIN,
			       arena_printf(arena, "%s, %s", count_text(arena, row->files, "file"),
					    size_text(arena, whole->size)));
	for (size_t i = 0; i < risks.count && i < MAX_RISKS; i++)
		list_add_field(pane, "risky", STYLE_CAUTION, risks.items[i]);
	if (risks.count > MAX_RISKS)
		list_add_field(pane, "risky", STYLE_CAUTION,
			       arena_printf(arena, "and %zu more", risks.count - MAX_RISKS));
	if (whole->barred != NULL)
		list_add_field(pane, "barred", STYLE_FAULT, whole->barred);
	else if (whole->conflict)
		list_add_field(pane, "conflict", STYLE_FAULT, "it has changed on the host since");
	list_add(pane, (struct row){""});
	if (diff != NULL)
		add_diff(pane, diff);
	else
		list_add_paragraph(pane, 0, STYLE_MUTED, "Comparing…");
}

static size_t count_marks(const struct panel *panel) {
	size_t count = 0;

	for (size_t i = 0; i < rows_shown(panel); i++)
		count += panel->changes->marks[i];
	return count;
}

static void show_next_stage(struct panel *panel) {
	auto_arena struct arena arena = {0};
	struct changes_model *model = panel->changes;
	strings names = stage_names(&arena, &panel->settings->places);
	const char *next = NULL;

	strings_add(&arena, &names, STAGE_DEFAULT_NAME);
	strings_sort(&names);
	vec_each (name, &names)
		if (next == NULL && strcmp(*name, model->stage ?: STAGE_DEFAULT_NAME) > 0)
			next = *name;
	next = next ?: names.items[0];
	free(model->stage);
	model->stage = text_equal(next, STAGE_DEFAULT_NAME) ? NULL : xstrdup(next);
	changes_refresh(panel);
}

static bool press_on_row(struct panel *panel, const struct row *row, uint32_t key) {
	bool *marks = panel->changes->marks;

	if (key == ' ') {
		marks[row->value] = !marks[row->value];
		list_move(panel_list(panel), 1);
		panel_invalidate_tab(panel, TAB_CHANGES);
	} else if (key == '*') {
		memset(marks, count_marks(panel) == 0, rows_shown(panel) * sizeof(*marks));
		panel_invalidate_tab(panel, TAB_CHANGES);
	} else if (key == 'a') {
		changes_apply(panel, row->data);
	} else if (key == 'A') {
		changes_apply_plain(panel);
	} else if (key == 'd') {
		changes_discard(panel, row->data);
	} else {
		return false;
	}
	return true;
}

static bool can_undo(const struct panel *panel) {
	return review_of(panel) != NULL && review_of(panel)->journal != NULL;
}

static bool press(struct panel *panel, const struct row *row, const struct press *press) {
	uint32_t key = press->key;

	if (panel->changes->action != NULL &&
	    (key == 'a' || key == 'A' || key == 'd' || key == 'u' || key == 'n'))
		panel_say(panel, STYLE_CAUTION, "Still working on the last one");
	else if (key == 'u' && can_undo(panel))
		changes_undo(panel);
	else if (key == 'u')
		panel_say(panel, STYLE_MUTED, "There is no apply to undo");
	else if (key == 'n')
		show_next_stage(panel);
	else if (key == 'r')
		changes_refresh(panel);
	else
		return row != NULL && press_on_row(panel, row, key);
	return true;
}

static const char *key_hints(struct panel *panel, struct arena *arena, const struct row *row) {
	const char *undo = can_undo(panel) ? "u undo  " : "";
	size_t marked = count_marks(panel);

	if (row == NULL)
		return arena_printf(arena, "%sr look again", undo);
	return arena_printf(
		arena, "%sSpace mark  a apply%s  d discard  %sA apply all that is safe  * mark all",
		panel->pane.focused	? ""
		: pane_is_beside(panel) ? "J/K scroll  "
					: "Enter diff  ",
		marked > 0 ? arena_printf(arena, " %zu", marked) : "", undo);
}

const struct tab changes_tab = {"Changes",
				fill,
				press,
				key_hints,
				.describe = describe,
				.list_percent = 42,
				.enter = changes_refresh};
