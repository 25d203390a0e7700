/* pty_shell.c: "cordon shell" on a pty of its own, for a terminal inside the panel. */
#include "engine/launch/pty_shell.h"

#include <string.h>
#include <sys/wait.h>

#include "engine/policy/hosts.h"
#include "engine/session/arguments.h"
#include "platform/base/fd.h"
#include "platform/base/text.h"
#include "platform/base/watch.h"
#include "platform/inspect.h"
#include "platform/process.h"
#include "platform/terminal.h"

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

bool pty_shell_is_outdated(const struct pty_shell *shell, const struct settings *settings) {
	return shell->rules != digest_of_rules(settings);
}

void pty_shell_send(struct pty_shell *shell) {
	struct buffer *waiting = &shell->keys;
	ssize_t written =
		waiting->length > 0 ? write(shell->master, waiting->data, waiting->length) : 0;

	if (written >= 0 || errno != EAGAIN)
		buffer_consume(waiting, written >= 0 ? (size_t)written : waiting->length);
	watch_set(shell->watch, waiting->length > 0 ? UV_READABLE | UV_WRITABLE : UV_READABLE);
}

static bool pass_output(struct pty_shell *shell) {
	char bytes[4096];
	ssize_t got = read(shell->master, bytes, sizeof(bytes));

	if (got > 0)
		shell->output(shell->context, bytes, (size_t)got);
	else if (got == 0 || errno != EAGAIN)
		watch_close(&shell->watch);
	return got > 0;
}

static void on_ready(void *context, UNUSED int events) {
	pass_output(context);
	pty_shell_send(context);
}

void pty_shell_resize(const struct pty_shell *shell, int width, int height) {
	if (shell->pid != 0)
		terminal_set_size(shell->master, width, height);
}

/* Closing the master hangs it up, as closing a terminal's window would. */
static void hang_up(struct pty_shell *shell) {
	watch_close(&shell->watch);
	if (shell->pid != 0)
		fd_close(&shell->master);
	buffer_free(&shell->keys);
	shell->pid = 0;
}

/* Ours, less what describes the outer terminal. */
static strings make_environment(struct arena *arena) {
	strings environment = {0};

	vec_push(arena, &environment, "TERM=xterm-256color");
	for (char **variable = environ; *variable != NULL; variable++)
		if (!text_among(arena_strndup(arena, *variable, strcspn(*variable, "=")),
				"TERM LINES COLUMNS TMUX TMUX_PANE STY"))
			vec_push(arena, &environment, *variable);
	return environment;
}

bool pty_shell_start(struct pty_shell *shell, const char *session, const struct settings *settings,
		     int width, int height, struct error *err) {
	auto_arena struct arena arena = {0};
	strings argv = strings_split(&arena, "cordon shell", " ");
	auto_close int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
	auto_close int slave = master >= 0 && unlockpt(master) == 0
				       ? open(ptsname(master), O_RDWR | O_NOCTTY | O_CLOEXEC)
				       : -1;

	if (slave < 0)
		return error_set(err, errno, "cannot open a terminal for the shell");
	hang_up(shell);
	terminal_set_size(master, width, height);
	session_add_arguments(&arena, &argv, session, settings);

	pid_t pid = process_spawn_self(&argv, (int[]){slave, slave, slave}, 3,
				       (char **)make_environment(&arena).items, err);
	if (pid <= 0)
		return false;
	shell->pid = pid;
	shell->master = take_fd(&master);
	shell->rules = digest_of_rules(settings);
	shell->watch = watch_open(shell->loop, shell->master, on_ready, shell);
	vec_push(&shell->arena, &shell->unreaped, pid);
	return true;
}

/* Cordon's own processes come first, and then the shell. */
const char *pty_shell_job(struct arena *arena, const struct pty_shell *shell) {
	strings names = shell->pid != 0 ? inspect_descendants(arena, shell->pid) : (strings){0};
	size_t others = 0;

	vec_each (name, &names)
		if (!text_starts(*name, "cordon") && others++ > 0)
			return *name;
	return NULL;
}

/* Only our own: other threads wait for theirs. */
void pty_shell_reap(struct pty_shell *shell) {
	size_t kept = 0;

	vec_each (pid, &shell->unreaped) {
		if (waitpid(*pid, NULL, WNOHANG) == 0) {
			shell->unreaped.items[kept++] = *pid;
		} else if (*pid == shell->pid) {
			while (pass_output(shell))
				continue;
			hang_up(shell);
		}
	}
	shell->unreaped.count = kept;
}

void pty_shell_free(struct pty_shell *shell) {
	hang_up(shell);
	arena_free(&shell->arena);
}
