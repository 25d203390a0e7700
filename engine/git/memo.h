/* memo.h: what git said of a file, remembered until the file changes. */
#pragma once

#include "engine/git/ask.h"

struct git_source {
	const char *name; /* of the question */
	/* Asks git about the open file, and appends what is worth remembering. */
	enum git_result (*ask)(int fd, const void *context, struct buffer *answer,
			       struct error *err);
	const void *context;
};

/*
 * Gives the answer about the file at path from the state directory, or else from source. A file
 * that is absent, or that git could not open either, has an empty one. With a NULL state, nothing
 * is remembered.
 */
enum git_result git_recall(const char *state, const char *path, const struct git_source *source,
			   struct buffer *answer, struct error *err);
