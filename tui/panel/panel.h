/* panel.h: the panel's state, which its tabs share. */
#pragma once

#include "engine/explain/snapshot.h"
#include "engine/session/server.h"
#include "engine/settings/save.h"
#include "tui/panel/activity_model.h"
#include "tui/panel/pane.h"
#include "tui/panel/tabs.h"
#include "tui/panel/undo.h"
#include "tui/widgets/input.h"

/* The latest complete snapshot. One more at most is on its way. */
struct snapshot_slot {
	struct snapshot *latest; /* or NULL */
	bool busy;
	bool outdated; /* the one on its way is, so another must follow */
};

struct panel {
	uv_loop_t *loop;
	const struct settings_options *given_options; /* from the command line */
	struct session *session;
	struct arena arena; /* for what lasts as long as the panel */

	/* model.c. The view comes later than the settings, since it expands every glob. */
	struct snapshot_slot loaded, view;
	const struct settings *settings; /* those of loaded */
	findings findings;		 /* in the view */
	struct change just_saved;	 /* until the next view shows what became of it */
	struct arena kernel_arena;
	findings kernel;
	struct directory_watch *settings_watch;
	struct undo_log *undo;
	struct shared_state recorded_state; /* the session's, as far as the undo log knows */
	enum scope scope;

	enum tab_id tab;
	struct list lists[TAB_COUNT];
	bool stale[TAB_COUNT]; /* its rows must be made again */
	struct pane pane;
	struct area body, tab_labels[TAB_COUNT];
	struct input filter;
	bool filtering;
	char status[600];
	enum style status_style;
	struct form *form;
	struct prompt *asked;	   /* a command's question, which lies on top */
	struct prompt *confirming; /* one of the panel's own */
	struct activity activity;
	struct file_tree *files;
	struct changes_model *changes;
	struct shell *shell;
	bool checking; /* the checker's answer is on its way */

	struct buffer keyboard;
	int signals;
	struct alarm *frame;
	bool pasting, done;
};
