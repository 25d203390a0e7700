/* claude.h: reading what Claude Code gives its shell prefix, and its command line. */
#pragma once

#include "engine/settings/settings.h"

/* A call's text is: SET-UP && eval COMMAND && pwd -P >| FILE */
struct claude_call {
	const char *head;	    /* up to the end of the eval */
	const char *command;	    /* the model's own; NULL if it cannot be told */
	const char *directory_file; /* where Claude Code reads the next call's directory */
};

/* False unless the text has that shape. */
bool claude_call_parse(struct arena *arena, const char *text, struct claude_call *call);
/*
 * Whether Claude Code runs the text for itself, not for the model: a hook, the status line or an
 * MCP server. In doubt, it does not.
 */
bool claude_is_own_command(const char *text);
/* Adds those of the running Claude Code's options that its own sandbox would obey. */
void claude_add_options(struct arena *arena, struct settings_options *options);
