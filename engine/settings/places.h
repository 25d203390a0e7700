/* places.h: the directories that everything else is found from. All are absolute and real. */
#pragma once

#include "engine/git/repository.h"
#include "platform/base/arena.h"
#include "platform/base/error.h"

#define MANAGED_DIRECTORY "/etc/claude-code"

struct places {
	const char *home, *working;
	const char *config; /* as written, since it may be a link */
	struct repository git;
	const char *project; /* the git root, else the working directory */
	const char *project_id;
	const char *outermost; /* the highest checkout of ours around it, below home; or NULL */
	const char *state, *cache, *log, *runs; /* Cordon's own; they may not exist yet */
	const char *local_file, *project_file, *user_file;
};

/* directory may be relative, or NULL for the current one. */
bool places_find(struct arena *arena, struct places *places, const char *directory,
		 struct error *err);

/* The state directory, for a caller that has no project yet. */
const char *places_state(struct arena *arena);
/* Holds the scripts by which agents start Cordon. */
const char *places_launchers(struct arena *arena, const struct places *places);

/* The top of the user's checkout that holds the working directory, or else that directory. */
const char *places_work_tree(struct arena *arena, const struct places *places);
/* For display: relative to the working directory, or else to home. */
const char *places_shorten(struct arena *arena, const struct places *places, const char *path);
void places_copy(struct arena *arena, struct places *copy, const struct places *places);
