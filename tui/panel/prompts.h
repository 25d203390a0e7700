/* prompts.h: prompts over the panel, from a command or from the panel itself. */
#pragma once

#include "engine/session/prompt_input.h"
#include "tui/widgets/dialog.h"
#include "tui/widgets/screen.h"

struct panel;

/* A question on the screen: a command's, or one of the panel's own. */
struct prompt {
	struct panel *panel;
	struct arena arena;
	struct prompt_text text;
	struct prompt_input input;
	struct dialog_view view;
	struct approval *approval; /* a command's; in the arena */
	void (*answered)(struct panel *panel, struct prompt *prompt, bool yes);
	const void *data; /* in the arena */
};

/* The caller fills in its text. answered gets the prompt. */
struct prompt *prompt_open(struct panel *panel, void (*answered)(void *, enum answer));
/* Asks one of the panel's own questions. */
struct prompt *panel_confirm(struct panel *panel, struct question question,
			     void (*answered)(struct panel *, struct prompt *, bool yes));
/* The one that gets the keys, or NULL. */
struct prompt *prompt_on_top(const struct panel *panel);
void prompt_feed(struct prompt *prompt, const char *bytes, size_t size);
/* dialog holds what is to be shown besides the prompt's own text. */
void prompt_draw(struct prompt *prompt, struct dialog dialog, struct area within);
void prompt_close(struct prompt **owner);
