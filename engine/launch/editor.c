/* editor.c: starting the user's text editor, outside the sandbox. */
#include "engine/launch/editor.h"

#include <signal.h>
#include <spawn.h>
#include <unistd.h>

/* $1 is the file and $2 the line. The variables hold a line for the shell, as they do for git. */
static const char script[] =
	"editor=${VISUAL:-${EDITOR:-vi}}; program=${editor%% *}; case ${program##*/} in "
	"code|codium|cursor) set -- -g \"$1:$2\";; subl|zed) set -- \"$1:$2\";; "
	"*) set -- \"+$2\" \"$1\";; esac; eval \"$editor\" '\"$@\"'";

pid_t editor_start(const char *file, const char *position, struct error *err) {
	auto_free char *line = xprintf("%lu", strtoul(position, NULL, 10) ?: 1);
	const char *argv[] = {"sh", "-c", script, "sh", file, line, NULL};
	posix_spawnattr_t attributes;
	sigset_t none;
	pid_t pid;

	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

	int code = posix_spawn(&pid, "/bin/sh", NULL, &attributes, (char *const *)argv, environ);

	posix_spawnattr_destroy(&attributes);
	if (code == 0)
		return pid;
	error_format(err, code, "cannot start your editor");
	return 0;
}
