/* terminal.c: the Terminal tab: "cordon shell" on a pty of ours. */
#include "tui/panel/terminal.h"

#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include "engine/session/arguments.h"
#include "platform/base/fd.h"
#include "platform/base/text.h"
#include "platform/base/watch.h"
#include "platform/process.h"
#include "tui/panel/frame.h"
#include "tui/panel/panel.h"
#include "tui/widgets/emulator.h"

struct shell {
	struct panel *panel;
	struct emulator *emulator;
	pid_t pid; /* 0 once it has ended */
	int master;
	struct watch *watch;
	struct buffer keys; /* on their way to it */
	bool focused;
	uint64_t rules; /* a digest of the settings that it started under */
};

/* Covers the settings that are fixed when a command starts, which is all but its hosts. */
static uint64_t digest_of_rules(const struct settings *settings) {
	bool broker = settings_flag(settings, KEY_CONNECT_BROKER);
	uint64_t digest = 0;

	for (enum key_id list = 0; list < KEY_COUNT; list++)
		settings_each (entry, settings, list)
			if (!(keys[list].flags & GATE_ONLY) && keys[list].type != TYPE_REQUEST &&
			    (keys[list].type != TYPE_HOST ||
			     (!broker && entry_is_host_port(entry))))
				digest = digest * 31 + list +
					 text_hash(entry->text, strlen(entry->text));
	return digest;
}

static void send_keys(struct shell *shell) {
	ssize_t written = shell->keys.length > 0
				  ? write(shell->master, shell->keys.data, shell->keys.length)
				  : 0;

	if (written >= 0 || errno != EAGAIN)
		buffer_consume(&shell->keys, written >= 0 ? (size_t)written : shell->keys.length);
	watch_set(shell->watch, shell->keys.length > 0 ? UV_READABLE | UV_WRITABLE : UV_READABLE);
}

static bool show_output(struct shell *shell) {
	char bytes[4096];
	ssize_t got = read(shell->master, bytes, sizeof(bytes));

	if (got > 0)
		emulator_show(shell->emulator, bytes, (size_t)got);
	else if (got == 0 || errno != EAGAIN)
		watch_close(&shell->watch);
	return got > 0;
}

static void on_ready(void *context, UNUSED int events) {
	struct shell *shell = context;

	if (show_output(shell) && shell->panel->tab == TAB_TERMINAL)
		panel_redraw_soon(shell->panel);
	send_keys(shell);
}

static void set_pty_size(const struct shell *shell, struct area area) {
	ioctl(shell->master, TIOCSWINSZ,
	      &(struct winsize){(unsigned short)area.height, (unsigned short)area.width, 0, 0});
}

static bool spawn(struct shell *shell, struct error *err) {
	auto_arena struct arena arena = {0};
	const struct panel *panel = shell->panel;
	strings argv = strings_split(&arena, "cordon shell", " ");
	strings environment = {0};

	shell->master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
	auto_close int slave = shell->master >= 0 && unlockpt(shell->master) == 0
				       ? open(ptsname(shell->master), O_RDWR | O_NOCTTY | O_CLOEXEC)
				       : -1;
	if (slave < 0)
		return error_set(err, errno, "cannot open a terminal for the shell");
	set_pty_size(shell, panel->body);

	session_add_arguments(&arena, &argv, panel->session->name, panel->settings);
	vec_push(&arena, &environment, "TERM=xterm-256color");
	for (char **variable = environ; *variable != NULL; variable++)
		if (!text_among(arena_strndup(&arena, *variable, strcspn(*variable, "=")),
				"TERM LINES COLUMNS TMUX TMUX_PANE STY"))
			vec_push(&arena, &environment, *variable);
	shell->pid = process_spawn_self(&argv, (int[]){slave, slave, slave}, 3,
					(char **)environment.items, err);
	return shell->pid > 0;
}

/* Closing the master hangs it up, as closing a terminal's window would. */
static void hang_up(struct shell *shell) {
	watch_close(&shell->watch);
	fd_close(&shell->master);
	buffer_free(&shell->keys);
	shell->pid = 0;
	shell->focused = false;
}

void shell_free(struct shell *shell) {
	if (shell == NULL)
		return;
	hang_up(shell);
	emulator_free(shell->emulator);
	free(shell);
}

static void restart(struct panel *panel) {
	struct shell *shell = xcalloc(1, sizeof(*shell));
	struct error err;

	shell_free(panel->shell);
	*shell = (struct shell){panel, .master = -1, .focused = true,
				.rules = digest_of_rules(panel->settings)};
	shell->emulator =
		emulator_create(panel->body.width, panel->body.height, &shell->keys, &err);
	panel->shell = shell;
	if (shell->emulator != NULL && spawn(shell, &err)) {
		vec_push(&panel->arena, &panel->shell_pids, shell->pid);
		shell->watch = watch_open(panel->loop, shell->master, on_ready, shell);
		return;
	}
	panel_say_error(panel, &err);
	shell_free(shell);
	panel->shell = NULL;
}

void shell_enter(struct panel *panel) {
	if (panel->shell != NULL)
		panel->shell->focused = panel->shell->pid != 0;
	else if (panel->body.height > 0)
		restart(panel);
}

bool shell_has_keys(const struct panel *panel) {
	return panel->tab == TAB_TERMINAL && panel->shell != NULL && panel->shell->focused;
}

/* Only our own: other threads wait for theirs. */
void shell_reap(struct panel *panel) {
	struct shell *shell = panel->shell;
	size_t kept = 0;

	vec_each (pid, &panel->shell_pids) {
		if (waitpid(*pid, NULL, WNOHANG) == 0) {
			panel->shell_pids.items[kept++] = *pid;
		} else if (shell != NULL && *pid == shell->pid) {
			while (show_output(shell))
				continue;
			hang_up(shell);
		}
	}
	panel->shell_pids.count = kept;
}

const char *shell_draw(struct panel *panel, struct arena *arena, enum style *style) {
	struct shell *shell = panel->shell;

	if (shell == NULL)
		return "Enter starts a sandboxed shell";
	if (emulator_resize(shell->emulator, panel->body.width, panel->body.height))
		set_pty_size(shell, panel->body);
	emulator_draw(shell->emulator, panel->body, shell->focused);

	int scrolled = emulator_scroll(shell->emulator, 0);
	if (scrolled > 0)
		return arena_printf(arena, "%d lines back", scrolled);
	if (shell->pid != 0 && shell->rules == digest_of_rules(panel->settings))
		return "Sandboxed. Try `touch ~/x`, or `curl example.com`.";
	*style = STYLE_CAUTION;
	if (shell->pid == 0)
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
	default:
		return key == PRESS_PAGE_UP ? page : key == PRESS_PAGE_DOWN ? -page : 0;
	}
}

static bool press(struct panel *panel, UNUSED const struct row *row, const struct press *press) {
	struct shell *shell = panel->shell;
	bool enters = press->key == PRESS_ENTER || press->key == CONTROL(']') ||
		      (press->key == PRESS_CLICK && area_holds(panel->body, press->x, press->y));
	int lines = lines_for(press->key, panel->body.height - 1);

	if (shell_has_keys(panel) && press->key == CONTROL(']') && !panel->pasting) {
		shell->focused = false;
	} else if (shell_has_keys(panel)) {
		emulator_press(shell->emulator, press);
		send_keys(shell);
	} else if (press->key == 'r' || (enters && (shell == NULL || shell->pid == 0))) {
		restart(panel);
	} else if (enters) {
		shell->focused = true;
	} else if (shell != NULL && lines != 0) {
		emulator_scroll(shell->emulator, lines);
	} else {
		return false;
	}
	return true;
}

static const char *key_hints(struct panel *panel, UNUSED struct arena *arena,
			     UNUSED const struct row *row) {
	return shell_has_keys(panel) ? "Ctrl-] back to the panel's keys"
				     : "Enter type  1-8 tabs  r restart  PgUp/PgDn scroll";
}

const struct tab terminal_tab = {"Terminal", NULL, press, key_hints};
