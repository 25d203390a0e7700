/* bot_env.h: a chat bot's .env file, as flag-scope settings. */
#pragma once

#include "engine/settings/settings.h"

/* The text of a settings file that means the same, or NULL. */
const char *bot_env_translate(struct settings *settings, const struct source *source,
			      struct error *err);
