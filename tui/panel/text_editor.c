/* text_editor.c: handing the terminal to the user's editor, while the session goes on. */
#include "tui/panel/text_editor.h"

#include <sys/wait.h>
#include <unistd.h>

#include "engine/launch/editor.h"
#include "platform/base/directory.h"
#include "platform/base/path.h"
#include "tui/panel/frame.h"
#include "tui/panel/model.h"
#include "tui/panel/panel.h"

static void start(struct panel *panel, const char *file, const char *position) {
	struct error err;

	screen_lend();
	panel->text_editor = editor_start(file, position, &err);
	if (panel->text_editor == 0) {
		screen_reclaim();
		panel_say_error(panel, &err);
	}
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
