/* install.h: putting Cordon into an agent's settings, and taking it out again. */
#pragma once

#include "engine/agents/site.h"
#include "engine/settings/settings.h"

/* The hook gets the profiles that the settings were loaded with. */
bool hook_install(const struct settings *settings, const struct site *site, struct error *err);
/* *found says whether there was anything to take out. */
bool hook_uninstall(const struct settings *settings, const struct site *site, bool *found,
		    struct error *err);
