/* config.h: letting a command's git save its configuration, to a stand-in. */
#pragma once

#include "engine/policy/paths.h"
#include "engine/run/report/report.h"

struct git_configs;

/*
 * Adds the stand-ins to plan. The result lives in the arena of paths. It is NULL if the settings
 * allow no stand-in; the other functions accept that.
 */
struct git_configs *git_configs_prepare(struct plan *plan, struct paths *paths);
/* Takes over the sandbox's directory of copies. */
void git_configs_start(struct git_configs *configs, int copies);
/* Saves or holds what the command has changed, and shows it what others have. */
void git_configs_sync(struct git_configs *configs, struct report *report);
/* The first of those once more, after the command's end; and names what was held. */
void git_configs_finish(struct git_configs *configs, struct report *report);
