/* self_check.h: trying a real sandbox, to see that it refuses what it should. */
#pragma once

#include "engine/explain/findings.h"

#define SELF_CHECK_SUBCOMMAND "self-check"

/* Runs that subcommand in a sandbox, and adds what it shows. */
void self_check_run(struct arena *arena, findings *found, const struct paths *paths);
/* The subcommand: prints the errno of creating path, and whether an unlisted name resolved. */
__attribute__((noreturn)) void self_check_inside(const char *path);

/* Doctor changes nothing, so the runs that it starts keep their state in a new directory. */
struct scratch {
	const char *path;
	const char *earlier[2]; /* the values of the variables that now lead there */
};

bool scratch_enter(struct arena *arena, struct scratch *scratch);
void scratch_leave(const struct scratch *scratch);
