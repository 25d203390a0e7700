/* panel.h: what the panel's tabs share. For tui/panel/ alone. */
#pragma once

#include "engine/explain/findings.h"
#include "engine/session/prompt_input.h"
#include "engine/session/server.h"
#include "engine/settings/save.h"
#include "engine/settings/watch.h"
#include "tui/cli/cli.h"
#include "tui/panel/history.h"
#include "tui/widgets/dialog.h"
#include "tui/widgets/list.h"

enum tab_id {
	TAB_MODE,
	TAB_OVERRIDES,
	TAB_CONFIG,
	TAB_DEPENDENCIES,
	TAB_ACTIVITY,
	TAB_TERMINAL,
	TAB_COUNT
};

struct panel;

struct tab {
	const char *title, *short_title;
	/* Adds the rows to an empty list. NULL for a tab that draws itself. */
	void (*fill)(struct panel *panel, struct list *list);
	/* row is the selected one, or NULL. A row that is chosen comes as PRESS_ENTER. */
	bool (*press)(struct panel *panel, const struct row *row, const struct press *press);
	/* The keys that apply, as "KEY action", two spaces apart, the most useful first. */
	const char *(*keys)(struct panel *panel, struct arena *arena, const struct row *row);
	/* For a tab with too many rows to give each its detail beforehand. May be NULL. */
	const char *(*detail)(const struct panel *panel, struct arena *arena,
			      const struct row *row);
};

extern const struct tab mode_tab, overrides_tab, config_tab, dependencies_tab, activity_tab,
	terminal_tab;
extern const struct tab *const tabs[TAB_COUNT];

/* A dialog that reads a line, or with no submit merely shows its notes. */
struct form {
	struct arena arena;
	const char *title;
	struct input input;
	struct dialog_view view;
	struct arena notes_arena;
	dialog_lines notes;
	/* review writes the notes after each key. submit returns whether the form is done. */
	void (*review)(struct panel *panel, struct form *form);
	bool (*submit)(struct panel *panel, struct form *form);
	strings (*complete)(struct panel *panel, struct form *form, struct arena *arena);
	const char *action; /* what Enter does */

	/* For a form that edits a setting. */
	enum key_id key;
	struct change replacing; /* takes the old entry out, and says where the new one goes */
};

/* A question on the screen: a command's, or one of the panel's own. */
struct prompt {
	struct panel *panel;
	struct arena arena;
	struct prompt_text text;
	struct prompt_input input;
	struct dialog_view view;
	uint64_t prompt_id;
	void (*answered)(struct panel *panel, struct prompt *prompt, bool yes);
	const void *data; /* in the arena */
};

struct panel {
	uv_loop_t *loop;
	struct invocation *invocation;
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
	struct prompt *asked, *confirming; /* the first lies on top */
	struct history history;
	struct shell *shell;

	struct buffer keyboard;
	struct alarm *frame;
	bool pasting, done;
};

/* frame.c */
void panel_draw(struct panel *panel);
/* Draws soon: many changes make one frame. */
void panel_touch(struct panel *panel);
void panel_touch_tab(struct panel *panel, enum tab_id tab);
void panel_show_tab(struct panel *panel, enum tab_id tab);
/* The current tab's rows, made again if need be. */
struct list *panel_list(struct panel *panel);
/* Shown below the list until the next key. */
void panel_say(struct panel *panel, enum style style, const char *format, ...) PRINTF(3, 4);
void panel_say_error(struct panel *panel, const struct error *err);

/* model.c */
bool panel_reload(struct panel *panel, struct error *err);
void panel_refresh(struct panel *panel);
void panel_probe(struct panel *panel);
/* Saves, reloads, and says how it went. */
bool panel_save(struct panel *panel, const struct change *change);
bool panel_save_one(struct panel *panel, enum scope scope, struct edit edit);
void panel_undo(struct panel *panel);
/* Says why not, if its scope cannot be edited. */
bool panel_may_edit(struct panel *panel, const struct entry *entry);
bool panel_delete(struct panel *panel, const struct entry *entry);
void panel_review_trust(struct panel *panel);
void panel_free_model(struct panel *panel);

/* forms.c */
struct form *form_open(struct panel *panel, const char *title);
void form_note(struct form *form, enum style style, const char *format, ...) PRINTF(3, 4);
void form_review(struct panel *panel);
void form_close(struct panel *panel);
void form_press(struct panel *panel, const struct press *press);
void form_draw(struct panel *panel, struct area within);
strings complete_path(struct panel *panel, struct form *form, struct arena *arena);

/* editors.c. KEY_COUNT asks for the key first. */
void open_adder(struct panel *panel, enum key_id key);
void open_editor(struct panel *panel, const struct entry *entry);
void open_directory_adder(struct panel *panel);
void open_checker(struct panel *panel);
/* help.c */
void open_help(struct panel *panel);

/* questions.c */
void prompts_follow_session(struct panel *panel);

struct prompt *panel_confirm(struct panel *panel, struct question question,
			     void (*answered)(struct panel *, struct prompt *, bool yes));
void prompt_feed(struct prompt *prompt, const char *bytes, size_t size);
void prompt_draw(struct prompt *prompt, struct area within);
void prompt_close(struct prompt **owner);

/* mode.c, for Overrides too. Adds the error if a stronger scope sets the key, and says whether it
 * does. */
bool add_lock_notice(const struct panel *panel, struct list *list, enum key_id key);
void add_choice(struct list *list, const char *label, bool chosen, int kind, int value,
		const char *meaning);
#define AGENT_SCOPE_NOTE                                                                           \
	"These govern an agent's calls (gate, hook, serve, Claude Code). `cordon run` and "        \
	"Terminal are always sandboxed."

/* activity.c */
void activity_add(struct panel *panel, const struct event *event);

/* terminal.c */
void shell_enter(struct panel *panel);
bool shell_has_keys(const struct panel *panel);
/* Returns the line to show below it. */
const char *shell_draw(struct panel *panel, struct arena *arena, enum style *style);
void shell_reap(struct panel *panel);
void shell_free(struct shell *shell);
