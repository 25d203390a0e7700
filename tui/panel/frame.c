/* frame.c: what surrounds every tab: the header, the tab bar and the footer. */
#include "tui/panel/frame.h"

#include <stdio.h>
#include <string.h>

#include "engine/explain/overview.h"
#include "platform/base/path.h"
#include "platform/base/watch.h"
#include "tui/panel/forms.h"
#include "tui/panel/panel.h"
#include "tui/panel/prompts.h"
#include "tui/panel/terminal.h"

enum { MARGIN = 2, KEY_GAP = 2 };
enum {
	FRAME_MS = 30,
	LEAST_WIDTH = 40,
	LEAST_HEIGHT = 10,
	ROWS_ABOVE = 3,
	ROWS_BELOW = 3,
	ROOMY = 80
};

void panel_redraw_soon(struct panel *panel) {
	if (!panel->done && !alarm_is_set(panel->frame))
		alarm_set(panel->frame, FRAME_MS);
}

void panel_invalidate_tab(struct panel *panel, enum tab_id tab) {
	panel->stale[tab] = true;
	panel_redraw_soon(panel);
}

void panel_show_tab(struct panel *panel, enum tab_id tab) {
	list_free(&panel->pane.list);
	panel->pane = (struct pane){.stale = true};
	panel->tab = tab;
	panel->filtering = false;
	if (tab == TAB_TERMINAL)
		shell_enter(panel);
}

void panel_say(struct panel *panel, enum style style, const char *format, ...) {
	va_list args;

	va_start(args, format);
	vsnprintf(panel->status, sizeof(panel->status), format, args);
	va_end(args);
	panel->status_style = style;
	panel_redraw_soon(panel);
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

static void draw_header(const struct panel *panel, struct arena *arena, int width) {
	const struct settings *settings = panel->settings;
	const struct session *session = panel->session;
	strings states = overview_mode(arena, settings);
	struct error err;

	if (!settings_usable(settings, &err))
		states = strings_split(arena, "settings are broken", ",");
	else if (!settings_sandbox_enabled(settings))
		states.items[0] = "sandbox off for agents";
	if (width < ROOMY && session->command_count > 0)
		states.count = 1;
	if (session->command_count > 0)
		vec_push(arena, &states,
			 arena_printf(arena, "%zu running", session->command_count));
	if (session->prompt_count > 0)
		vec_push(arena, &states, arena_printf(arena, "%zu waiting", session->prompt_count));

	const char *state = strings_join(arena, &states, " · ");
	int state_x = width - 1 - text_width(state);
	enum style style = session->prompt_count > 0 || !settings_sandbox_enabled(settings)
				   ? STYLE_CAUTION
				   : STYLE_GOOD;
	draw_text(1, 0, width, STYLE_HEADING, "cordon");
	draw_shortened(9, 0, state_x - 11, STYLE_PLAIN,
		       path_abbreviate(arena, settings->places.working, settings->places.home));
	draw_text(state_x, 0, width, settings_usable(settings, &err) ? style : STYLE_FAULT, state);
}

/* In a narrow window the labels take two rows, the second on the rule, so that each stays whole. */
static void draw_tab_bar(struct panel *panel, struct arena *arena, int width) {
	const char *labels[TAB_COUNT];
	int needed = 1;

	for (enum tab_id tab = 0; tab < TAB_COUNT; tab++) {
		labels[tab] = arena_printf(arena, tab == panel->tab ? "[%d %s]" : " %d %s ",
					   tab + 1, tabs[tab]->title);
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
		at.x += at.width + gap;
	}
}

/* Drops keys from the middle until the rest fit, since the last ones lead to help and out. */
static void draw_keys(struct arena *arena, const char *own, const char *last, int y, int width) {
	strings keys_shown = {0};
	int room = width - MARGIN - text_width(last);

	for (const char *next; *own != '\0'; own = next + strspn(next, " ")) {
		next = strstr(own, "  ") ?: strchr(own, '\0');
		const char *key = arena_strndup(arena, own, (size_t)(next - own));
		if ((room -= text_width(key) + KEY_GAP) < 0)
			break;
		vec_push(arena, &keys_shown, key);
	}
	if (*last != '\0') {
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
	const struct prompt *prompt = panel->asked ?: panel->confirming;
	const struct form *form = panel->form;
	const char *own;

	if (prompt != NULL)
		own = prompt->text.options.count > 2 ? "y yes  a always  n no  Enter choose"
						     : "y yes  n no  Enter choose";
	else if (form != NULL && form->submit != NULL)
		own = arena_printf(arena, "Enter %s  Esc close%s", form->action,
				   form->complete != NULL ? "  Tab complete" : "");
	else if (form != NULL)
		own = "Esc close  PgUp/PgDn scroll";
	else
		own = pane_keys(panel, arena);
	bool modal = prompt != NULL || form != NULL || panel->filtering || shell_has_keys(panel);
	draw_keys(arena, own, modal ? "" : "? help  q quit", whole.height - 1, whole.width);
}

/* A long message grows upward over the list: an error must be readable to its end. */
static void draw_status(const struct panel *panel, struct arena *arena, struct area whole) {
	strings lines = text_wrap(arena, panel->status, whole.width - 3);
	int y = whole.height - 1 - (int)lines.count;

	draw_fill((struct area){0, y - 1, whole.width, (int)lines.count + 1}, STYLE_PLAIN);
	draw_rule(1, y - 1, whole.width - 2);
	vec_each (line, &lines)
		draw_text(2, y++, whole.width - 3, panel->status_style, *line);
}

static void draw_tab(struct panel *panel, struct arena *arena, struct area whole) {
	struct list *list = panel_list(panel);
	const struct row *row = pane_active_row(panel);
	const char *detail = row != NULL ? row->detail : NULL;
	enum style style = STYLE_MUTED;
	int y = whole.height - 2;

	if (row != NULL && tabs[panel->tab]->detail != NULL)
		detail = tabs[panel->tab]->detail(panel, arena, row);
	draw_rule(1, ROWS_ABOVE - 1, whole.width - 2);
	draw_rule(1, y - 1, whole.width - 2);
	draw_tab_bar(panel, arena, whole.width);
	if (list != NULL) {
		pane_draw(panel,
			  panel->asked != NULL || panel->confirming != NULL || panel->form != NULL);
	} else {
		detail = shell_draw(panel, arena, &style);
	}
	if (panel->filtering) {
		draw_text(2, y, 1, STYLE_ACCENT, "/");
		input_draw(&panel->filter, 3, y, whole.width - 4);
	} else if (panel->status[0] != '\0') {
		draw_status(panel, arena, whole);
	} else if (detail != NULL) {
		draw_text(2, y, whole.width - 3, style, detail);
	}
	draw_footer_keys(panel, arena, whole);
}

void panel_draw(struct panel *panel) {
	auto_arena struct arena arena = {0};
	struct prompt *prompt = panel->asked ?: panel->confirming;

	if (panel->done)
		return;
	alarm_cancel(panel->frame);
	struct area whole = screen_begin();
	struct area above_keys = {0, 0, whole.width, whole.height - 1};
	struct area below_tabs = {0, ROWS_ABOVE - 1, whole.width, whole.height - ROWS_ABOVE};
	if (whole.width < LEAST_WIDTH || whole.height < LEAST_HEIGHT) {
		draw_text(0, 0, whole.width, STYLE_CAUTION, "Too small: Cordon needs 60x16");
		/* The prompt is not drawn, so no key may answer it. */
		if (prompt != NULL)
			prompt->input.ignore_until = UINT64_MAX;
	} else {
		panel->body = (struct area){0, ROWS_ABOVE, whole.width,
					    whole.height - ROWS_ABOVE - ROWS_BELOW};
		draw_header(panel, &arena, whole.width);
		draw_tab(panel, &arena, whole);
		if (prompt != NULL)
			prompt_draw(prompt, above_keys);
		else if (panel->form != NULL)
			form_draw(panel->form, below_tabs);
	}
	screen_end();
}
