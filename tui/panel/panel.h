/* panel.h: the panel's state, which its tabs share. */
#pragma once

#include "engine/explain/findings.h"
#include "engine/session/server.h"
#include "engine/settings/save.h"
#include "engine/settings/watch.h"
#include "tui/panel/history.h"
#include "tui/panel/tabs.h"
#include "tui/widgets/input.h"

struct panel {
	uv_loop_t *loop;
	const struct settings_options *given_options; /* from the command line */
	struct session *session;
	struct arena arena; /* for what lasts as long as the panel */

	/* model.c: replaced by each reload. */
	struct arena model_arena;
	struct settings_options options;
	struct settings *settings;
	struct preview preview;
	findings findings;
	struct arena kernel_arena;
	findings kernel;
	struct settings_watch *settings_watch;
	VEC(struct change) undo;
	enum scope scope;

	enum tab_id tab;
	struct list lists[TAB_COUNT];
	bool stale[TAB_COUNT]; /* its rows must be made again */
	struct area body, tab_labels[TAB_COUNT];
	struct input filter;
	bool filtering;
	char status[600];
	enum style status_style;
	struct form *form;
	struct prompt *asked;	   /* a command's question, which lies on top */
	struct prompt *confirming; /* one of the panel's own */
	struct history history;
	struct shell *shell;

	struct buffer keyboard;
	int signals;
	struct alarm *frame;
	bool pasting, done;
};
