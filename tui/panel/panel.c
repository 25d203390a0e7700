/* panel.c: one project's panel: opening it, and who gets each key. */
#include "tui/panel/panel.h"

#include "engine/settings/trust.h"
#include "platform/base/watch.h"
#include "tui/panel/activity/model.h"
#include "tui/panel/approvals.h"
#include "tui/panel/changes/model.h"
#include "tui/panel/checker.h"
#include "tui/panel/files/tree.h"
#include "tui/panel/forms.h"
#include "tui/panel/frame.h"
#include "tui/panel/help.h"
#include "tui/panel/model.h"
#include "tui/panel/project_picker.h"
#include "tui/panel/projects.h"
#include "tui/panel/prompts.h"
#include "tui/panel/terminal.h"
#include "tui/panel/text_editor.h"
#include "tui/panel/trust.h"
#include "tui/widgets/draw.h"

const struct tab *const tabs[TAB_COUNT] = {&mode_tab,	      &overrides_tab, &config_tab,
					   &dependencies_tab, &activity_tab,  &terminal_tab,
					   &files_tab,	      &changes_tab};

static bool press_tab_label(struct panel *panel, const struct press *press) {
	for (enum tab_id tab = 0; press->key == PRESS_CLICK && tab < TAB_COUNT; tab++) {
		if (area_holds(panel->tab_labels[tab], press->x, press->y)) {
			panel_show_tab(panel, tab);
			return true;
		}
	}
	return false;
}

static void press_global_key(struct panel *panel, uint32_t key) {
	if (key >= '1' && key < '1' + TAB_COUNT)
		panel_show_tab(panel, key - '1');
	else if (key == PRESS_TAB || key == PRESS_RIGHT)
		panel_pass_tab(panel, (panel->tab + 1) % TAB_COUNT);
	else if (key == PRESS_BACK_TAB || key == PRESS_LEFT)
		panel_pass_tab(panel, (panel->tab + TAB_COUNT - 1) % TAB_COUNT);
	else if (key == 'q' || key == CONTROL('c'))
		shell_confirm_quit(panel);
	else if (key == '?')
		open_help(panel);
	else if (key == 'u')
		panel_undo(panel);
	else if (key == '!')
		approvals_resume(panel);
	else if (key == 'P')
		open_project_picker(panel);
	else if (key == 's')
		panel_next_scope(panel);
	else if (key == 'E')
		text_editor_open(panel);
	else if (key == 'c')
		open_checker(panel);
	else if (key == CONTROL('l'))
		screen_repaint();
	else if (key == CONTROL('z'))
		screen_suspend();
}

bool panel_field_has_keys(const struct panel *panel) {
	return panel->form != NULL ? panel->form->submit != NULL : panel->filtering != NULL;
}

void panel_press(struct panel *panel, struct press *press) {
	bool typing = panel_field_has_keys(panel) || (panel->form == NULL && shell_has_keys(panel));

	if (press->key == PRESS_PASTE_START || press->key == PRESS_PASTE_END)
		panel->pasting = press->key == PRESS_PASTE_START;
	/* Pasted text is never a command to the panel. */
	if (press->key == PRESS_OTHER_MOUSE ||
	    (panel->pasting && !shell_has_keys(panel) && (!typing || press->key < ' ')))
		return;
	panel->status[0] = '\0';
	if (panel->form != NULL) {
		form_press(panel, press);
		return;
	}
	if (press_tab_label(panel, press))
		return;

	bool taken = panel_list(panel) != NULL && !typing
			     ? pane_press(panel, press)
			     : tabs[panel->tab]->press(panel, pane_active_row(panel), press);
	if (!taken)
		press_global_key(panel, press->key);
}

static void on_frame(void *context) {
	panel_draw(context);
}

static void on_commands_changed(void *context) {
	activity_follow_session(context);
	panel_redraw_soon(context); /* the header counts them */
}

static void on_prompt_opened(void *context, const struct session_prompt *prompt) {
	approvals_announce(context, prompt);
}

static void on_prompt_closed(void *context, UNUSED const struct session_prompt *prompt) {
	/* These show the session's hosts. */
	panel_invalidate_tab(context, TAB_CONFIG);
	panel_invalidate_tab(context, TAB_MODE);
}

static void on_event(void *context, const struct event *event) {
	activity_take_event(context, event);
}

static void choose_first_view(struct panel *panel) {
	auto_arena struct arena arena = {0};
	entries pending = trust_pending(&arena, panel->settings);
	struct error err;

	if (!findings_pass(&panel->kernel))
		panel->tab = TAB_DEPENDENCIES;
	else if (!findings_pass(&panel->findings) || !settings_usable(panel->settings, &err))
		panel->tab = TAB_CONFIG;
	if (panel != panel->projects->panels.items[0])
		panel_say(panel, STYLE_ACCENT,
			  "This project has its own approvals and mode; P switches");
	else if (!panel->session->owns_project)
		panel_say(panel, STYLE_CAUTION,
			  "Another session has this project: only Terminal asks here");
	else if (panel->tab == TAB_MODE)
		panel_say(panel, STYLE_ACCENT,
			  "New here? Press 6 for a sandboxed shell, and try curl.");

	if (trust_has_news(&pending))
		panel_review_trust(panel);
}

struct panel *panel_open(struct projects *projects, const char *guest_directory,
			 struct error *err) {
	struct panel *panel = xcalloc(1, sizeof(*panel));
	struct session_hooks hooks = {panel, on_commands_changed, on_prompt_opened,
				      on_prompt_closed, on_event};

	*panel = (struct panel){projects->loop, projects, projects->options,
				.undo = &projects->undo, .scope = SCOPE_LOCAL};
	if (guest_directory != NULL) {
		struct settings_options *plain = arena_new(&panel->arena, struct settings_options);

		plain->directory = arena_strdup(&panel->arena, guest_directory);
		panel->given_options = plain;
	}
	panel->frame = alarm_open(panel->loop, on_frame, panel);
	if (panel_load(panel, err))
		panel->session = (guest_directory != NULL ? session_open_guest : session_open)(
			panel->loop, panel->settings, &hooks, err);
	if (panel->session == NULL) {
		panel_close(panel);
		panel_free(panel);
		return NULL;
	}
	panel->session->state.where = projects->where;
	shared_state_copy(&panel->recorded_state, &panel->session->state);
	activity_open(panel);
	return panel;
}

void panel_start(struct panel *panel) {
	panel->started = true;
	panel_probe(panel);
	panel_refresh_view(panel);
	changes_open(panel);
	choose_first_view(panel);
}

void panel_close(struct panel *panel) {
	panel->done = true;
	session_close(panel->session);
	prompt_close(&panel->asked);
	prompt_close(&panel->confirming);
	form_close(panel);
	shell_free(panel->shell);
}

void panel_free(struct panel *panel) {
	activity_close(&panel->activity);
	files_close(panel);
	changes_close(panel);
	panel_free_model(panel);
	for (enum tab_id tab = 0; tab < TAB_COUNT; tab++)
		list_free(&panel->lists[tab]);
	list_free(&panel->pane.list);
	alarm_close(&panel->frame);

	arena_free(&panel->recorded_state.arena);
	arena_free(&panel->arena);
	free(panel);
}
