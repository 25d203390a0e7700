/* prompts.h: prompts over the panel, from a command or from the panel itself. */
#pragma once

#include "engine/session/prompt_input.h"
#include "tui/widgets/dialog.h"

struct panel;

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

/* Shows the session's first prompt, or takes it down. */
void prompts_follow_session(struct panel *panel);
/* Asks one of the panel's own questions. */
struct prompt *panel_confirm(struct panel *panel, struct question question,
			     void (*answered)(struct panel *, struct prompt *, bool yes));
void prompt_feed(struct prompt *prompt, const char *bytes, size_t size);
void prompt_draw(struct prompt *prompt, struct area within);
void prompt_close(struct prompt **owner);
