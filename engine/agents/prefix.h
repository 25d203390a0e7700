/* prefix.h: being the program through which an agent starts its shell commands. */
#pragma once

#include "engine/run/run.h"

/* Each ends this process as the command ends, or returns the status of a failure. */

/* cordon-prefix: confines whatever it is given. */
int prefix_confine(struct settings_options *settings, struct run_options *options,
		   const char *text);
/* Claude Code's installed prefix. settings->directory is where it was installed, or NULL. */
int prefix_run_claude(struct settings_options *settings, struct run_options *options,
		      const char *text);
/* The shell that is installed in opencode. The same holds for the directory. */
int prefix_run_opencode(struct settings_options *settings, struct run_options *options,
			const char *text);

/* If the text is Claude Code starting Cordon's own hook: its words from "hook" on. */
strings prefix_find_own_hook(struct arena *arena, const char *text);
