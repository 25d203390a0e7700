/* repository.h: what a command left, unprotected, for the host's git to run. */
#pragma once

#include "engine/policy/paths.h"
#include "engine/run/report/report.h"

/* How things stood before the command. */
struct repository_marks {
	struct timespec start;
	struct map steps; /* of paused rebases */
};

/* Call before the paths are worked out: if the line adds a worktree in .claude, makes room. */
void repositories_expect_worktree(const struct places *places, const char *line);
/* The same, whatever the command is. */
void repositories_make_room_for_worktrees(const struct places *places);
/* Call before the command starts. marks lives in the arena of paths. */
void repositories_prepare(struct report *report, struct paths *paths,
			  struct repository_marks *marks);
/* Call once it has ended: names new repositories' hooks and keys, and a rebase's new commands. */
void repositories_inspect(struct report *report, const struct paths *paths,
			  const struct repository_marks *marks);
