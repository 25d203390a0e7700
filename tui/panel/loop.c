/* loop.c: cordon, with no subcommand: the keyboard, signals and the loop. */
#include "engine/session/queue.h"
#include "platform/base/fd.h"
#include "platform/base/task.h"
#include "platform/base/watch.h"
#include "platform/process.h"
#include "platform/signals.h"
#include "tui/cli/subcommands.h"
#include "tui/panel/frame.h"
#include "tui/panel/panel.h"
#include "tui/panel/projects.h"
#include "tui/panel/prompts.h"
#include "tui/panel/terminal.h"
#include "tui/panel/text_editor.h"

struct program {
	struct projects projects;
	struct buffer keyboard;
	int signals;
};

static void on_keyboard(void *context, UNUSED int events) {
	struct program *program = context;
	struct projects *projects = &program->projects;
	struct buffer *input = &program->keyboard;
	ssize_t got = fd_read_some(STDIN_FILENO, input, 4096);
	struct press press;

	projects->shown->done |= got == 0 || (got < 0 && errno != EAGAIN);
	vec_each (panel, &projects->panels)
		session_note_input((*panel)->session);
	while (!projects->shown->done && input->length > 0) {
		struct panel *panel = projects->shown;
		struct prompt *prompt = prompt_on_top(panel);

		if (prompt != NULL) {
			prompt_feed(prompt, input->data, input->length);
			buffer_truncate(input, 0);
		} else if (press_read(&press, input->data, input->length)) {
			panel_press(panel, &press);
			undo_end_step(panel);
			/* What was typed after E is not for the panel. */
			buffer_consume(input, panel->text_editor != 0 ? input->length : press.size);
		} else {
			break;
		}
	}
	panel_draw(projects->shown);
}

static void on_signal(void *context, UNUSED int events) {
	struct program *program = context;
	struct projects *projects = &program->projects;

	for (int number; (number = signals_next(program->signals, NULL)) != 0;) {
		if (text_editor_take_signal(projects->shown, number))
			continue;
		if (number == SIGWINCH)
			screen_resize();
		else if (number == SIGTSTP)
			screen_suspend();
		else if (number != SIGCHLD)
			projects->shown->done = true;
	}
	vec_each (panel, &projects->panels)
		shell_reap(*panel);
	panel_redraw_soon(projects->shown);
}

static void event_loop(struct program *program) {
	struct projects *projects = &program->projects;
	struct watch *signal_watch =
		watch_open(projects->loop, program->signals, on_signal, program);
	struct watch *keyboard = watch_open(projects->loop, STDIN_FILENO, on_keyboard, program);

	/* Undo watch_open()'s O_NONBLOCK: the user's shell and curses' output share that flag. */
	fd_set_blocking(STDIN_FILENO, true);
	panel_draw(projects->shown);
	while (!projects->shown->done) {
		watch_set(keyboard, projects->shown->text_editor == 0 ? UV_READABLE : 0);
		loop_step(projects->loop);
	}
	watch_close(&keyboard);
	watch_close(&signal_watch);
	screen_close();
}

static int panel_main(struct command_line *command_line) {
	struct program program = {{uv_default_loop(), &command_line->settings}};
	struct projects *projects = &program.projects;
	struct error err;

	if (command_line->operands.count > 0)
		return usage_error(command_line,
				   "options go after the subcommand, as in: cordon %s OPTION",
				   command_line->operands.items[0]);
	bool opened = projects_open(projects, command_line->all, &err);

	process_raise_own_fd_limit(); /* each command that joins takes one */
	program.signals = signals_open(
		(int[]){SIGWINCH, SIGTSTP, SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGQUIT, 0});
	opened = opened && screen_open(&err);
	if (opened) {
		panel_start(projects->shown);
		event_loop(&program);
	} else {
		say_error(&err);
	}
	projects_close(projects);
	if (tasks_pending() > 0) /* a walk is going on, which exit() would wait for */
		process_exit_like(0);
	projects_free(projects);
	fd_close(&program.signals);
	buffer_free(&program.keyboard);
	uv_run(projects->loop, UV_RUN_NOWAIT);
	return opened ? 0 : EXIT_FAILURE;
}

const struct subcommand panel_command = {"",
					 "open the panel: edit the policy, approve hosts, watch",
					 "cordon [OPTION...]",
					 FOR_ALL | FOR_PANEL,
					 EXIT_USAGE,
					 panel_main};
