/*
 * stage.h: where a project's staged writes are kept.
 *
 * A stage is the directory STATE/stages/PROJECT_ID/NAME, which no command sees. Version 1 has:
 *   version  "1\n"
 *   lock     flock()ed by whoever uses the stage, who writes "TIME PID LABEL" there and empties it
 *            when done. TIME is in nanoseconds since 1970
 *   trees    each host directory that has been staged, with a NUL after it
 *   upper/   what was written, by absolute path: /home/a/f is upper/home/a/f. Only what lies in a
 *            tree counts. As in overlayfs, a character device 0:0 means that the path was removed,
 *            and a directory with user.overlay.opaque=y replaces the host's instead of adding to
 *            it: see platform/overlay.h. Attributes named user.overlay.* are no part of a file
 *   bases    for each path in upper/, "TIME INODE CTIME PATH" and a NUL: when the run that first
 *            staged it began, and what the host had there at its end (0 0: nothing)
 *   indexes  for each of the host's git indexes, "DIGEST PATH" and a NUL: see staged_git.h
 *   working  a link to the directory that its commands ran in, whose policy judges its changes
 *   scratch/ like upper/, for the temp directory and tool caches. It is never applied
 *   work/    overlayfs's own. A sandbox locks it for as long as a command could write
 * Other names in the directory are free for whoever holds the lock.
 *
 * A command chose every name, link, mode (0 too) and byte below upper/. An entry there may equal
 * the host's: a file was opened for writing, or a directory lies on the way to a change.
 */
#pragma once

#include <sys/stat.h>

#include "engine/changes/bases.h"
#include "engine/settings/places.h"

#define STAGE_DEFAULT_NAME "default"

enum stage_use {
	STAGE_READ,   /* takes no lock, so a command may be writing */
	STAGE_CHANGE, /* takes the lock */
	STAGE_CREATE, /* the same, and creates the stage if there is none */
};

struct stage {
	struct arena arena;
	const char *name, *directory;
	const char *upper; /* a host path's staged version is at this text followed by that path */
	strings trees;	   /* real paths, sorted; none lies in another */
	const char *user;  /* for STAGE_READ: who has the lock, in words; or NULL */

	int lock;
	struct bases bases;
};

/* Letters, digits, '.', '_' and '-'; at most 64, and the first is a letter or a digit. */
bool stage_check_name(const char *name, struct error *err);
/* Where the project's stages lie. It may not exist yet. */
const char *stages_directory(struct arena *arena, const struct places *places);
/* The project's stages, sorted. */
strings stage_names(struct arena *arena, const struct places *places);

/* Whether one has no change, and no command that could make one. */
bool stage_is_idle(const struct places *places, const char *name);
/*
 * What is writable depends on the working directory. Judged from a subdirectory, all that a command
 * did above it would be risky. Returns the directory to judge from instead, or NULL. A NULL name is
 * the default stage's.
 */
const char *stage_judging_directory(struct arena *arena, const struct places *places,
				    const char *name);

/*
 * label is what to call us if another is refused. On failure err->code is ENOENT if there is no
 * such stage, and EBUSY if it is in use.
 */
struct stage *stage_open(const struct places *places, const char *name, enum stage_use use,
			 const char *label, struct error *err);
/* With the lock, first brings bases into line with upper/. Accepts NULL. */
void stage_close(struct stage *stage);
/* Instead of closing: removes the stage with all that is in its directory. Needs the lock. */
bool stage_remove(struct stage *stage, struct error *err);

/* Where the staged version of a host's path is. */
const char *stage_path(struct arena *arena, const struct stage *stage, const char *path);
/* Keeps the earlier one, if that holds this one and its changes still wait. */
void stage_note_working_directory(struct stage *stage, const struct places *places);
bool stage_add_trees(struct stage *stage, const strings *roots, struct error *err);
