/* panel.c: cordon, with no subcommand: the loop, and who gets each key. */
#include "tui/panel/panel.h"

#include "engine/settings/trust.h"
#include "platform/base/fd.h"
#include "platform/base/task.h"
#include "platform/base/watch.h"
#include "platform/process.h"
#include "platform/signals.h"
#include "tui/cli/subcommands.h"
#include "tui/panel/activity_model.h"
#include "tui/panel/changes_model.h"
#include "tui/panel/checker.h"
#include "tui/panel/file_tree.h"
#include "tui/panel/forms.h"
#include "tui/panel/frame.h"
#include "tui/panel/help.h"
#include "tui/panel/model.h"
#include "tui/panel/prompts.h"
#include "tui/panel/terminal.h"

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

static void quit(struct panel *panel) {
	panel->done = true;
}

static void press_global_key(struct panel *panel, uint32_t key) {
	if (key >= '1' && key < '1' + TAB_COUNT)
		panel_show_tab(panel, key - '1');
	else if (key == PRESS_TAB || key == PRESS_RIGHT)
		panel_pass_tab(panel, (panel->tab + 1) % TAB_COUNT);
	else if (key == PRESS_BACK_TAB || key == PRESS_LEFT)
		panel_pass_tab(panel, (panel->tab + TAB_COUNT - 1) % TAB_COUNT);
	else if (key == 'q' || key == CONTROL('c'))
		shell_confirm_end(panel, "quit", quit);
	else if (key == '?')
		open_help(panel);
	else if (key == 'u')
		panel_undo(panel);
	else if (key == 'c')
		open_checker(panel);
	else if (key == CONTROL('l'))
		screen_repaint();
	else if (key == CONTROL('z'))
		screen_suspend();
}

static void take_press(struct panel *panel, struct press *press) {
	bool typing = panel->form != NULL ? panel->form->submit != NULL
					  : panel->filtering || shell_has_keys(panel);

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

static void on_keyboard(void *context, UNUSED int events) {
	struct panel *panel = context;
	struct buffer *input = &panel->keyboard;
	ssize_t got = fd_read_some(STDIN_FILENO, input, 4096);
	struct press press;

	panel->done |= got == 0 || (got < 0 && errno != EAGAIN);
	session_note_input(panel->session);
	while (!panel->done && input->length > 0) {
		struct prompt *prompt = panel->asked ?: panel->confirming;

		if (prompt != NULL) {
			prompt_feed(prompt, input->data, input->length);
			buffer_truncate(input, 0);
		} else if (press_read(&press, input->data, input->length)) {
			take_press(panel, &press);
			undo_end_step(panel);
			buffer_consume(input, press.size);
		} else {
			break;
		}
	}
	panel_draw(panel);
}

static void on_signal(void *context, UNUSED int events) {
	struct panel *panel = context;

	for (int number; (number = signals_next(panel->signals, NULL)) != 0;) {
		if (number == SIGWINCH)
			screen_resize();
		else if (number == SIGTSTP)
			screen_suspend();
		else if (number == SIGCHLD)
			shell_reap(panel);
		else
			panel->done = true;
	}
	panel_redraw_soon(panel);
}

static void on_frame(void *context) {
	panel_draw(context);
}

static void on_commands_changed(void *context) {
	activity_follow_session(context);
	panel_redraw_soon(context); /* the header counts them */
}

static void on_prompts_changed(void *context, UNUSED const struct session_prompt *prompt) {
	prompts_follow_session(context);
	panel_invalidate_tab(context, TAB_CONFIG); /* it lists the session's hosts */
}

static void on_event(void *context, const struct event *event) {
	activity_take_event(context, event);
}

static void choose_first_view(struct panel *panel) {
	auto_arena struct arena arena = {0};
	entries pending = trust_pending(&arena, panel->settings);
	struct error err;

	panel->tab = !findings_pass(&panel->kernel) ? TAB_DEPENDENCIES
		     : !findings_pass(&panel->findings) || !settings_usable(panel->settings, &err)
			     ? TAB_CONFIG
			     : TAB_MODE;
	if (!panel->session->owns_project)
		panel_say(panel, STYLE_CAUTION,
			  "Another session has this project: only Terminal asks here");
	else if (panel->tab == TAB_MODE)
		panel_say(panel, STYLE_ACCENT,
			  "New here? Press 6 for a sandboxed shell, and try curl.");

	if (trust_has_news(&pending))
		panel_review_trust(panel);
}

static void event_loop(struct panel *panel) {
	struct watch *signal_watch = watch_open(panel->loop, panel->signals, on_signal, panel);
	struct watch *keyboard = watch_open(panel->loop, STDIN_FILENO, on_keyboard, panel);

	/* Undo watch_open()'s O_NONBLOCK: the user's shell and curses' output share that flag. */
	fd_set_blocking(STDIN_FILENO, true);
	shared_state_copy(&panel->recorded_state, &panel->session->state);
	panel_refresh_view(panel);
	changes_open(panel);
	activity_open(panel);
	choose_first_view(panel);
	panel_draw(panel);
	while (!panel->done)
		loop_step(panel->loop);
	watch_close(&keyboard);
	watch_close(&signal_watch);
	screen_close();
}

static void release(struct panel *panel) {
	panel->done = true;
	changes_finish(panel);
	session_close(panel->session);
	prompt_close(&panel->asked);
	prompt_close(&panel->confirming);
	form_close(panel);
	shell_free(panel->shell);
	if (tasks_pending() > 0) /* a walk is going on, which exit() would wait for */
		process_exit_like(0);
	activity_close(&panel->activity);
	files_close(panel);
	changes_close(panel);
	panel_free_model(panel);
	for (enum tab_id tab = 0; tab < TAB_COUNT; tab++)
		list_free(&panel->lists[tab]);
	list_free(&panel->pane.list);
	alarm_close(&panel->frame);
	fd_close(&panel->signals);
	buffer_free(&panel->keyboard);
	undo_free(panel->undo);
	arena_free(&panel->recorded_state.arena);
	arena_free(&panel->arena);
	uv_run(panel->loop, UV_RUN_NOWAIT);
}

static int panel_main(struct invocation *invocation) {
	struct panel panel = {.loop = uv_default_loop(),
			      .given_options = &invocation->settings,
			      .undo = &(struct undo_log){.arena = {0}},
			      .scope = SCOPE_LOCAL};
	struct session_hooks hooks = {&panel, on_commands_changed, on_prompts_changed,
				      on_prompts_changed, on_event};
	struct error err;

	if (invocation->operands.count > 0)
		return usage_error(invocation,
				   "options go after the subcommand, as in: cordon %s OPTION",
				   invocation->operands.items[0]);
	panel.frame = alarm_open(panel.loop, on_frame, &panel);
	if (panel_load(&panel, &err))
		panel.session = session_open(panel.loop, panel.settings, &hooks, &err);

	process_raise_own_fd_limit(); /* each command that joins takes one */
	panel.signals = signals_open(
		(int[]){SIGWINCH, SIGTSTP, SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGQUIT, 0});
	if (panel.session != NULL)
		panel_probe(&panel);
	bool opened = panel.session != NULL && screen_open(&err);
	if (opened)
		event_loop(&panel);
	else
		say_error(&err);
	release(&panel);
	return opened ? 0 : EXIT_FAILURE;
}

const struct subcommand panel_command = {"",
					 "open the panel: edit the policy, approve hosts, watch",
					 "cordon [OPTION...]",
					 FOR_ALL,
					 EXIT_USAGE,
					 panel_main};
