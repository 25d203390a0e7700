/* panel.h: one project's panel: the state that its tabs share. */
#pragma once

#include "engine/explain/snapshot.h"
#include "engine/session/server.h"
#include "tui/panel/activity/model.h"
#include "tui/panel/pane.h"
#include "tui/panel/projects.h"
#include "tui/panel/saving.h"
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
	struct projects *projects;		      /* this one and the others */
	const struct settings_options *given_options; /* a guest gets none from the command line */
	struct session *session;
	struct arena arena; /* for what lasts as long as the panel */

	/* model.c. The view comes later than the settings, since it expands every glob. */
	struct snapshot_slot loaded, view;
	const struct settings *settings; /* those of loaded */
	findings findings;		 /* in the view */
	VEC(struct recent_save) recent_saves;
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
	struct input *filtering; /* the filter that has the keys, or NULL */
	char status[600];
	enum style status_style;
	struct form *form;
	struct prompt *asked;	   /* a command's question, which lies on top */
	struct prompt *confirming; /* one of the panel's own */
	struct {
		struct input filter;
		unsigned only_scopes; /* the one that it shows, as a mask; 0: all */
	} config;
	struct activity activity;
	struct file_tree *files;
	struct changes_model *changes;
	struct shell *shell;
	bool checking; /* the checker's answer is on its way */

	struct alarm *frame;
	bool started;	       /* it has been shown */
	bool has_new_settings; /* which may settle a prompt */
	pid_t text_editor;     /* while it has the terminal */
	bool pasting, done;
};

/* Loads a project's settings and opens its session. A guest's commands come from a lobby. */
struct panel *panel_open(struct projects *projects, const char *guest_directory, struct error *err);
/* Before it is first shown: begins the work that only its tabs need. */
void panel_start(struct panel *panel);
/* Whether a line is being typed, in a form or a filter. */
bool panel_field_has_keys(const struct panel *panel);
void panel_press(struct panel *panel, struct press *press);
/* Ends what must not outlive the screen. */
void panel_close(struct panel *panel);
/* After panel_close(), when no task of its own is pending. */
void panel_free(struct panel *panel);
