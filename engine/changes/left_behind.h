/* left_behind.h: the files that a checkout could not update, as a source of changes. */
#pragma once

#include "engine/changes/change.h"

extern const struct change_source checkout_source;

/* A version is git's mode and object with a space between them, or "" for no file. */
struct left_file {
	const char *name; /* below the checkout's root */
	const char *wanted;
	strings replaced; /* the versions that may be overwritten unasked */
};
typedef VEC(struct left_file) left_files;

bool left_behind_record(const struct places *places, const char *root, const left_files *files,
			struct error *err);
/* "git WORDS -- NAME" for a file below root, as a line that works from where the user is. */
const char *left_behind_command(struct arena *arena, const struct places *places, const char *root,
				const char *words, const char *name);
