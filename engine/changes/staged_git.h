/* staged_git.h: git directories in a stage. */
#pragma once

#include "engine/changes/stage.h"
#include "engine/git/survey.h"

/*
 * A digest of the entries that each of the host's indexes had when the stage took its copy.
 * Zero-initialise one, with its stage.
 */
struct index_bases {
	struct stage *stage;
	strings paths;
	struct map digests;
	bool read, changed;
};

/* 0 if it is not known. */
uint64_t index_base(struct index_bases *bases, const char *path);
void index_base_set(struct index_bases *bases, const char *path, uint64_t digest);
/* Without them a refreshed index is a conflict, so a failure costs no data. */
void index_bases_save(struct index_bases *bases);
/* Before a command runs, since the host's editor may refresh an index at any time. */
void index_bases_note(struct stage *stage, const struct git_survey *survey);

/* Whether git would take it for a repository, with what either of the two holds. One may be -1. */
bool staged_is_git_directory(int staged, int host);
