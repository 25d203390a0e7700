/* handover.h: what Claude Code's hook tells its prefix, through the hidden state directory. */
#pragma once

#include "platform/base/arena.h"
#include "platform/base/error.h"

/* The hook's word on one call. */
struct handover {
	const char *command; /* as the prefix will get it */
	const char *project, *mode, *reason;
	const char *subagent; /* NULL for the main one */
	bool outside, background;
};

/* The command under a comment that nobody can guess, so that a handover fits no other call. */
const char *handover_mark(struct arena *arena, const char *command);
/* The command without that comment, if it has one. */
const char *handover_unmark(const char *command);

bool handover_put(const struct handover *handover, struct error *err);
/* Each can be taken once. */
bool handover_take(struct arena *arena, const char *command, struct handover *handover);
/* Drops those of calls that did not run: of that subagent (NULL: the main one), or of all. */
void handover_expire(const char *subagent, bool all);

/* Directories that the user has added to the running Claude Code. */
bool handover_add_directory(const char *path, struct error *err);
void handover_list_directories(struct arena *arena, strings *directories);

/* Removes what was kept for those that have ended. */
void handover_sweep(void);
