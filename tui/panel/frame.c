/* frame.c: drawing the panel: the tab bar, the status line and the footer around a tab. */
#include "tui/panel/frame.h"

#include <stdio.h>
#include <string.h>

#include "platform/base/watch.h"
#include "tui/panel/approvals.h"
#include "tui/panel/changes/model.h"
#include "tui/panel/files/tree.h"
#include "tui/panel/forms.h"
#include "tui/panel/header.h"
#include "tui/panel/panel.h"
#include "tui/panel/prompts.h"
#include "tui/panel/terminal.h"
#include "tui/widgets/draw.h"

enum { MARGIN = 2, KEY_GAP = 2 };
enum { FRAME_MS = 30, LEAST_WIDTH = 40, LEAST_HEIGHT = 10, ROWS_ABOVE = 3, ROWS_BELOW = 3 };

void panel_redraw_soon(struct panel *panel) {
	if (!panel->done && !alarm_is_set(panel->frame))
		alarm_set(panel->frame, FRAME_MS);
}

void panel_invalidate_tab(struct panel *panel, enum tab_id tab) {
	panel->stale[tab] = true;
	panel_redraw_soon(panel);
}

void panel_pass_tab(struct panel *panel, enum tab_id tab) {
	list_free(&panel->pane.list);
	panel->pane = (struct pane){.stale = true};
	panel->tab = tab;
	panel->filtering = NULL;
	shell_leave(panel);
	if (tabs[tab]->enter != NULL)
		tabs[tab]->enter(panel);
}

void panel_show_tab(struct panel *panel, enum tab_id tab) {
	panel_pass_tab(panel, tab);
	if (tab == TAB_TERMINAL)
		shell_enter(panel);
}

void panel_say(struct panel *panel, enum style style, const char *format, ...) {
	auto_arena struct arena arena = {0};
	struct panel *shown = panel->projects->shown;
	va_list args;

	va_start(args, format);
	const char *text = arena_vprintf(&arena, format, args);
	va_end(args);
	if (panel != shown)
		text = arena_printf(&arena, "In %s: %s", project_name(&arena, panel), text);
	snprintf(shown->status, sizeof(shown->status), "%s", text);
	shown->status_style = style;
	panel_redraw_soon(shown);
}

void panel_say_error(struct panel *panel, const struct error *err) {
	panel_say(panel, STYLE_FAULT, "%s%s%s", err->text, err->cure[0] != '\0' ? "; " : "",
		  err->cure);
}

struct list *panel_list(struct panel *panel) {
	struct list *list = &panel->lists[panel->tab];
	int width = pane_list_area(panel).width;

	if (tabs[panel->tab]->fill == NULL)
		return NULL;
	if (panel->stale[panel->tab] || list->area.width != width) {
		panel->pane.stale = true;
		list_clear(list, width);
		tabs[panel->tab]->fill(panel, list);
		list_settle(list);
		panel->stale[panel->tab] = false;
	}
	return list;
}

/* In a narrow window the labels take two rows, the second on the rule, so that each stays whole. */
static void draw_tab_bar(struct panel *panel, struct arena *arena, int width) {
	const char *labels[TAB_COUNT];
	int needed = 1;

	for (enum tab_id tab = 0; tab < TAB_COUNT; tab++) {
		size_t count = tab == TAB_CHANGES ? changes_count(panel) : 0;

		labels[tab] = arena_printf(arena, tab == panel->tab ? "[%d %s%s]" : " %d %s%s ",
					   tab + 1, tabs[tab]->title,
					   count > 0 ? arena_printf(arena, " (%zu)", count) : "");
		needed += text_width(labels[tab]);
	}

	int gap = needed + TAB_COUNT <= width;
	struct area at = {1, 1, 0, 1};
	for (enum tab_id tab = 0; tab < TAB_COUNT; tab++) {
		if (tab == TAB_ACTIVITY && needed > width)
			at = (struct area){1, 2, 0, 1};
		at.width = draw_text(at.x, at.y, width - at.x,
				     tab == panel->tab ? STYLE_HEADING : STYLE_PLAIN, labels[tab]);
		panel->tab_labels[tab] = at;
		draw_text(at.x + at.width, at.y, width - at.x - at.width, STYLE_PLAIN, " ");
		at.x += at.width + gap;
	}
}

/* As many of the hints as fit. Those for help and for quitting, if wanted, always do. */
static void draw_keys(struct arena *arena, const char *own, bool with_help, int y, int width) {
	strings keys_shown = {0};
	int room = width - MARGIN - (with_help ? text_width("? help  q quit") : 0);

	for (const char *next; *own != '\0'; own = next + strspn(next, " ")) {
		next = strstr(own, "  ") ?: strchr(own, '\0');
		const char *key = arena_strndup(arena, own, (size_t)(next - own));
		if ((room -= text_width(key) + KEY_GAP) < 0)
			break;
		vec_push(arena, &keys_shown, key);
	}
	if (with_help) {
		vec_push(arena, &keys_shown, "? help");
		vec_push(arena, &keys_shown, "q quit");
	}

	int x = MARGIN;
	vec_each (key, &keys_shown) {
		const char *action = strchrnul(*key, ' ');

		x += draw_text(x, y, width - x, STYLE_ACCENT,
			       arena_strndup(arena, *key, (size_t)(action - *key)));
		x += draw_text(x, y, width - x, STYLE_PLAIN, action) + KEY_GAP;
	}
}

static void draw_footer_keys(struct panel *panel, struct arena *arena, struct area whole) {
	const struct prompt *prompt = prompt_on_top(panel);
	const struct form *form = panel->form;
	const char *own;

	if (prompt != NULL)
		own = prompt->text.offers_rule ? "y yes  a always  n no  Enter choose"
					       : "y yes  n no  Enter choose";
	else if (form != NULL && form->submit != NULL)
		own = arena_printf(arena, "Enter %s  Esc close%s%s", form->action,
				   form->option_count > 1 ? "  Up/Down choose" : "",
				   form->complete != NULL ? "  Tab complete" : "");
	else if (form != NULL)
		own = "Esc close  PgUp/PgDn scroll";
	else if (panel->filtering != NULL)
		own = "Enter keep the filter  Esc clear it";
	else
		own = pane_keys(panel, arena);
	bool modal =
		prompt != NULL || form != NULL || panel->filtering != NULL || shell_has_keys(panel);
	draw_keys(arena, own, !modal, whole.height - 1, whole.width);
}

/* It grows upward over the list, so that an error is whole. Returns the row of its rule. */
static int draw_status(const struct panel *panel, struct arena *arena, struct area whole) {
	strings lines = text_wrap(arena, panel->status, whole.width - 3);
	int y = whole.height - 1 - (int)lines.count;

	draw_fill((struct area){0, y - 1, whole.width, (int)lines.count + 1}, STYLE_PLAIN);
	draw_rule(1, y - 1, whole.width - 2);
	for (size_t i = 0; i < lines.count; i++)
		draw_text(2, y + (int)i, whole.width - 3, panel->status_style, lines.items[i]);
	return y - 1;
}

static void draw_tab(struct panel *panel, struct arena *arena, struct area whole) {
	struct list *list = panel_list(panel);
	const struct row *row = pane_active_row(panel);
	const char *detail = row != NULL ? row->detail : NULL;
	enum style style = STYLE_MUTED;
	int y = whole.height - 2;
	int rule = y - 1;

	if (row != NULL && tabs[panel->tab]->detail != NULL)
		detail = tabs[panel->tab]->detail(panel, arena, row);
	draw_rule(1, ROWS_ABOVE - 1, whole.width - 2);
	draw_rule(1, y - 1, whole.width - 2);
	draw_tab_bar(panel, arena, whole.width);
	if (list != NULL) {
		pane_draw(panel, prompt_on_top(panel) != NULL || panel->form != NULL);
	} else {
		detail = shell_draw(panel, arena, &style);
	}
	if (panel->filtering != NULL) {
		draw_text(2, y, 1, STYLE_ACCENT, "/");
		input_draw(panel->filtering, 3, y, whole.width - 4);
	} else if (panel->status[0] != '\0') {
		rule = draw_status(panel, arena, whole);
	} else if (detail != NULL && !pane_is_only_read(panel)) {
		draw_text(2, y, whole.width - 3, style, detail);
	}
	header_draw(panel, whole.width, rule);
	draw_footer_keys(panel, arena, whole);
}

void panel_draw(struct panel *panel) {
	auto_arena struct arena arena = {0};

	panel = panel->projects->shown;
	if (panel->done)
		return;
	approvals_update(panel);
	alarm_cancel(panel->frame);

	struct prompt *prompt = prompt_on_top(panel);
	if (panel->text_editor != 0) {
		if (prompt != NULL)
			prompt_input_hide(&prompt->input);
		return;
	}
	struct area whole = screen_begin();
	struct area over_tab = {0, 1, whole.width, whole.height - 2};
	struct area below_tabs = {0, ROWS_ABOVE - 1, whole.width, whole.height - ROWS_ABOVE};
	if (whole.width < LEAST_WIDTH || whole.height < LEAST_HEIGHT) {
		draw_text(0, 0, whole.width, STYLE_CAUTION, "Too small: Cordon needs 60x16");

		if (prompt != NULL)
			prompt_input_hide(&prompt->input);
	} else {
		/* Activity has other rows beside a pane, even at the same width. */
		panel->stale[TAB_ACTIVITY] |= panel->body.width != whole.width;
		panel->body = (struct area){0, ROWS_ABOVE, whole.width,
					    whole.height - ROWS_ABOVE - ROWS_BELOW};

		draw_tab(panel, &arena, whole);
		if (panel->asked != NULL)
			approvals_draw(panel, over_tab);
		else if (prompt != NULL)
			prompt_draw(prompt, (struct dialog){0}, over_tab);
		else if (panel->form != NULL)
			form_draw(panel->form, below_tabs);
	}
	screen_end();
}
