/* install.h: putting Cordon's hook into the local settings, and taking it out again. */
#pragma once

#include "engine/settings/settings.h"

/* command is the shell line that runs the hook. */
bool hook_install(const struct settings *settings, const char *command, struct error *err);
bool hook_uninstall(const struct settings *settings, const char *command, struct error *err);
