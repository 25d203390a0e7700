/* self_check.h: trying a real sandbox, to see that it refuses what it should. */
#pragma once

#include "engine/explain/findings.h"

#define SELF_CHECK_SUBCOMMAND "self-check"

/* Runs that subcommand in a sandbox, and adds what it shows. */
void self_check_run(struct arena *arena, findings *found, const struct paths *paths);
/* The subcommand: prints the errno of creating path, and whether an unlisted name resolved. */
__attribute__((noreturn)) void self_check_inside(const char *path);
