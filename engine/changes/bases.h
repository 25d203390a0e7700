/* bases.h: what the host had at each staged path, by which a conflict is told. */
#pragma once

#include <sys/stat.h>

#include "platform/base/error.h"
#include "platform/base/map.h"

/* Zero-initialise one, and set its file. */
struct bases {
	struct arena arena;
	const char *file;
	const char *work_tree; /* of the project's repository, or NULL */
	int64_t since;	       /* the start of the earliest use that the file does not record */
	struct map by_path;
	bool read;
};

/* Nanoseconds since 1970. */
int64_t bases_now(void);
/*
 * Whether the host has changed path since the run that staged it began. host is what lstat() says
 * of it now, or NULL if nothing is there. A directory has changed only if it came, went or was
 * replaced, so to remove one, ask about each path in it too.
 */
bool bases_differ(struct bases *bases, const char *path, const struct stat *host);
/* Whether an entry of upper/ is as an earlier use, which came to its end, has left it. */
bool bases_predate(const struct bases *bases, const struct stat *staged);
/* Takes what the host has at path now as its base: for a change that was put back into upper/. */
void bases_renew(struct bases *bases, const char *path);
/* Makes path, and all below it, a conflict from now on. */
void bases_spoil(struct bases *bases, const char *path);
/* For a path that was staged only as a part of its directory, and now gets an entry of its own. */
void bases_inherit(struct bases *bases, const char *path);
/* Whether the host's directory had this mode when it was staged. */
bool bases_had_mode(struct bases *bases, const char *path, mode_t mode);
/*
 * Saves a base for each path of the trees that upper has, and for no other. Removes the directories
 * there that say nothing.
 */
bool bases_save(struct bases *bases, const char *upper, const strings *trees, struct error *err);
