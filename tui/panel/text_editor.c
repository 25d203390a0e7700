/* text_editor.c: handing the terminal to the user's editor, while the session goes on. */
#include "tui/panel/text_editor.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "platform/base/file.h"
#include "platform/base/path.h"
#include "tui/panel/frame.h"
#include "tui/panel/model.h"
#include "tui/panel/panel.h"

/* $1 is the file and $2 the line. The variables hold a line for the shell, as they do for git. */
static const char script[] =
	"editor=${VISUAL:-${EDITOR:-vi}}; program=${editor%% *}; case ${program##*/} in "
	"code|codium|cursor) set -- -g \"$1:$2\";; subl|zed) set -- \"$1:$2\";; "
	"*) set -- \"+$2\" \"$1\";; esac; eval \"$editor\" '\"$@\"'";

static void start(struct panel *panel, const char *file, const char *position) {
	auto_arena struct arena arena = {0};
	const char *line = arena_printf(&arena, "%lu", strtoul(position, NULL, 10) ?: 1);
	const char *argv[] = {"sh", "-c", script, "sh", file, line, NULL};
	posix_spawnattr_t attributes;
	sigset_t none;

	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	screen_lend();

	int code = posix_spawn(&panel->text_editor, "/bin/sh", NULL, &attributes,
			       (char *const *)argv, environ);
	posix_spawnattr_destroy(&attributes);
	if (code == 0)
		return;
	panel->text_editor = 0;
	screen_reclaim();
	panel_say(panel, STYLE_FAULT, "cannot start your editor: %s", strerror(code));
}

void text_editor_open(struct panel *panel) {
	auto_arena struct arena arena = {0};
	const char *file = settings_file(panel->settings, panel->scope);

	vec_each (source, &panel->settings->sources) {
		if ((*source)->fault != NULL) {
			start(panel, (*source)->file, (*source)->fault);
			return;
		}
	}
	vec_each (notice, &panel->settings->notices) {
		if (notice->level == NOTICE_FATAL && notice->file != NULL &&
		    notice->file[0] == '/') {
			start(panel, notice->file, notice->position ?: "1");
			return;
		}
	}
	make_directories(path_parent(&arena, file), 0777);
	start(panel, file, "1");
}

void text_editor_open_entry(struct panel *panel, const struct entry *entry) {
	auto_arena struct arena arena = {0};

	start(panel, entry->source->file,
	      document_position(&arena, &entry->source->document, entry->node->lead));
}

static void reap(struct panel *panel) {
	int status = 0;

	if (waitpid(panel->text_editor, &status, WNOHANG) == 0)
		return;
	panel->text_editor = 0;
	screen_reclaim();
	panel_refresh(panel);
	if (status != 0)
		panel_say(panel, STYLE_CAUTION,
			  "Your editor failed or was not found: set VISUAL or EDITOR");
}

/* The editor is in our process group, so what is typed at it signals us too. */
bool text_editor_take_signal(struct panel *panel, int number) {
	if (panel->text_editor == 0)
		return false;
	if (number == SIGCHLD)
		reap(panel);
	else if (number == SIGTSTP)
		raise(SIGSTOP);
	return number == SIGINT || number == SIGQUIT || number == SIGTSTP || number == SIGWINCH;
}
