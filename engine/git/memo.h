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
 * Gives the answer from the state directory, or else from source.
 * One that is absent, or that git could not open either, has an empty answer. With no state,
 * nothing is remembered.
 */
enum git_result git_recall(const char *state, const char *path, const struct git_source *source,
			   struct buffer *answer, struct error *err);
