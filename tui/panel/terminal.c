/* terminal.c: the Terminal tab: a sandboxed shell on an emulated screen. */

#include "tui/panel/terminal.h"

#include "engine/launch/pty_shell.h"
#include "tui/panel/frame.h"
#include "tui/panel/panel.h"
#include "tui/panel/prompts.h"
#include "tui/widgets/draw.h"
#include "tui/widgets/emulator.h"

struct shell {
	struct pty_shell process;
	struct emulator *emulator; /* NULL until a shell has started */
	bool focused;
};

static bool is_running(const struct shell *shell) {
	return shell != NULL && shell->process.pid != 0;
}

static void on_output(void *context, const char *bytes, size_t size) {
	struct panel *panel = context;

	emulator_show(panel->shell->emulator, bytes, size);
	if (panel->tab == TAB_TERMINAL)
		panel_redraw_soon(panel);
}

void shell_free(struct shell *shell) {
	if (shell == NULL)
		return;
	pty_shell_free(&shell->process);
	emulator_free(shell->emulator);
	free(shell);
}

static void restart(struct panel *panel) {
	struct shell *shell = panel->shell ?: xcalloc(1, sizeof(*shell));
	struct area body = panel->body;
	struct error err;

	if (panel->shell == NULL)
		shell->process = (struct pty_shell){panel->loop, on_output, panel};
	panel->shell = shell;

	struct emulator *emulator =
		emulator_create(body.width, body.height, &shell->process.keys, &err);
	if (emulator == NULL || !pty_shell_start(&shell->process, panel->session->name,
						 panel->settings, body.width, body.height, &err)) {
		emulator_free(emulator);
		panel_say_error(panel, &err);
		return;
	}
	emulator_free(shell->emulator);
	shell->emulator = emulator;
	shell->focused = true;
}

static bool has_screen(const struct shell *shell) {
	return shell != NULL && shell->emulator != NULL;
}

void shell_enter(struct panel *panel) {
	if (has_screen(panel->shell))
		panel->shell->focused = true;
	else if (panel->body.height > 0)
		restart(panel);
}

void shell_leave(struct panel *panel) {
	if (panel->shell != NULL)
		panel->shell->focused = false;
}

bool shell_has_keys(const struct panel *panel) {
	return panel->tab == TAB_TERMINAL && is_running(panel->shell) && panel->shell->focused;
}

void shell_reap(struct panel *panel) {
	if (panel->shell != NULL)
		pty_shell_reap(&panel->shell->process);
}

bool shell_is_process(const struct panel *panel, pid_t pid) {
	return is_running(panel->shell) && panel->shell->process.pid == pid;
}

/* Names a program that ending the shell would end, or is NULL. */
static const char *find_job(struct arena *arena, const struct panel *panel) {
	const struct shell *shell = panel->shell;

	if (!is_running(shell))
		return NULL;
	return pty_shell_job(arena, &shell->process)
		       ?: emulator_is_full_screen(shell->emulator) ? "a full-screen program"
								   : NULL;
}

/* Asks only if there is a job. */
static void confirm_end(struct panel *panel, const char *job, const char *question,
			void (*answered)(struct panel *, struct prompt *, bool yes)) {
	auto_arena struct arena arena = {0};
	strings lines = {0};

	if (job == NULL) {
		answered(panel, NULL, true);
		return;
	}
	vec_push(&arena, &lines,
		 arena_printf(&arena, "This ends %s, and what it has not saved.", job));
	panel_confirm(panel, question_confirm("Terminal is busy", lines, question), answered);
}

static void on_restart_answer(struct panel *panel, UNUSED struct prompt *prompt, bool yes) {
	if (yes)
		restart(panel);
}

static void on_quit_answer(struct panel *panel, UNUSED struct prompt *prompt, bool yes) {
	panel->done |= yes;
}

void shell_confirm_quit(struct panel *panel) {
	auto_arena struct arena arena = {0};
	const char *job = find_job(&arena, panel);

	vec_each (other, &panel->projects->panels)
		if (job == NULL && (job = find_job(&arena, *other)) != NULL)
			job = arena_printf(&arena, "%s in %s", job, project_name(&arena, *other));
	confirm_end(panel, job, "Do you want to quit?", on_quit_answer);
}

const char *shell_draw(struct panel *panel, struct arena *arena, enum style *style) {
	struct shell *shell = panel->shell;

	if (!has_screen(shell))
		return "Enter starts a sandboxed shell";
	if (emulator_resize(shell->emulator, panel->body.width, panel->body.height))
		pty_shell_resize(&shell->process, panel->body.width, panel->body.height);
	emulator_draw(shell->emulator, panel->body, shell_has_keys(panel));

	int scrolled = emulator_scroll(shell->emulator, 0);
	if (scrolled > 0)
		return arena_printf(arena, "%d line%s back", scrolled, scrolled == 1 ? "" : "s");
	if (is_running(shell) && !pty_shell_is_outdated(&shell->process, panel->settings))
		return "Sandboxed. Try `touch ~/x`, or `curl example.com`.";
	*style = STYLE_CAUTION;
	if (!is_running(shell))
		return "The shell has ended. Enter starts a new one.";
	return shell->focused ? "Running under older path rules: Ctrl-] then r restarts."
			      : "Running under older path rules: r restarts the shell.";
}

static int lines_for(uint32_t key, int page) {
	switch (key) {
	case PRESS_UP:
	case PRESS_WHEEL_UP:
	case 'k':
		return 1;
	case PRESS_DOWN:
	case PRESS_WHEEL_DOWN:
	case 'j':
		return -1;
	case PRESS_PAGE_UP:
	case PRESS_SHIFT_PAGE_UP:
		return page;
	case PRESS_PAGE_DOWN:
	case PRESS_SHIFT_PAGE_DOWN:
		return -page;
	default:
		return 0;
	}
}

static bool press(struct panel *panel, UNUSED const struct row *row, const struct press *press) {
	auto_arena struct arena arena = {0};
	struct shell *shell = panel->shell;
	bool enters = press->key == PRESS_ENTER || press->key == CONTROL(']') ||
		      (press->key == PRESS_CLICK && area_holds(panel->body, press->x, press->y));
	bool shifted = press->key == PRESS_SHIFT_PAGE_UP || press->key == PRESS_SHIFT_PAGE_DOWN;
	int lines = lines_for(press->key, panel->body.height - 1);

	if (shell_has_keys(panel) && press->key == CONTROL(']') && !panel->pasting) {
		shell->focused = false;
	} else if (shell_has_keys(panel) && !shifted) {
		emulator_press(shell->emulator, press);
		pty_shell_send(&shell->process);
	} else if (press->key == 'r' || (enters && !is_running(shell))) {
		confirm_end(panel, find_job(&arena, panel), "Do you want to restart the shell?",
			    on_restart_answer);
	} else if (enters) {
		shell->focused = true;
	} else if (has_screen(shell) && lines != 0) {
		emulator_scroll(shell->emulator, lines);
	} else {
		return false;
	}
	return true;
}

static const char *key_hints(struct panel *panel, UNUSED struct arena *arena,
			     UNUSED const struct row *row) {
	return shell_has_keys(panel) ? "Ctrl-] back to the panel's keys  Shift-PgUp scroll"
				     : "Enter type  1-8 tabs  r restart  PgUp/PgDn scroll";
}

const struct tab terminal_tab = {"Terminal", NULL, press, key_hints};
