/* arguments.h: the options that pass settings and a session on to a new Cordon process. */
#pragma once

#include "engine/settings/settings.h"

/* The options that give a new Cordon process these settings, and the session of that name. */
void session_add_arguments(struct arena *arena, strings *argv, const char *name,
			   const struct settings *settings);
/* Those of them that choose which settings are loaded. */
void settings_add_arguments(struct arena *arena, strings *argv,
			    const struct settings_options *options);
