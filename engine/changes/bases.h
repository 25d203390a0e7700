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
	int64_t since;	       /* when the use of the stage began that the file does not have yet */
	struct map by_path;
	bool read;
};

/* Nanoseconds since 1970. */
int64_t bases_now(void);
/* As stage_host_changed() and stage_rebase(). */
bool bases_differ(struct bases *bases, const char *path, const struct stat *host);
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
