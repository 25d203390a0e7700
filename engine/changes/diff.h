/* diff.h: the unified diff between two versions of a file. */
#pragma once

#include <sys/types.h>

#include "engine/changes/change.h"

struct version {
	mode_t mode; /* 0 where nothing is */
	uint64_t size;
	struct buffer content; /* a link's text; empty if the file is too large to show */
};

/* Follows no link. The caller frees the content. */
bool version_read(struct version *version, const char *path, struct error *err);
void diff_versions(const struct review *review, const char *path, const struct version *old,
		   const struct version *new, struct buffer *out);
/* For a change that is barred, says so in place of a diff: the file may be hidden. */
bool diff_withheld(const struct review *review, const struct pending_change *change,
		   struct buffer *out);
/* Between what the host has at the change's path and the file at source, which may be NULL. */
bool diff_with_file(const struct review *review, const struct pending_change *change,
		    const char *source, struct buffer *out, struct error *err);
