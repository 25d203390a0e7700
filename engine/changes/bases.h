/* bases.h: what the host had at each staged path, by which a conflict is told. */
#pragma once

#include <sys/stat.h>

#include "platform/base/error.h"
#include "platform/base/map.h"

/* Zero-initialise one, and set its file. */
struct bases {
	struct arena arena;
	const char *file;
	int64_t since; /* when the use of the stage began that the file does not have yet */
	struct map by_path;
	bool read;
};

/* Nanoseconds since 1970. */
int64_t bases_now(void);
/* As stage_host_changed() and stage_rebase(). */
bool bases_differ(struct bases *bases, const char *path, const struct stat *host);
void bases_renew(struct bases *bases, const char *path);
/*
 * Saves a base for each path of the trees that upper has, and for no other. Removes the directories
 * there that say nothing.
 */
bool bases_save(struct bases *bases, const char *upper, const strings *trees, struct error *err);
