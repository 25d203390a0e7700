/* inherited.h: keeping the descriptors that a command inherits from leading out of the sandbox. */
#pragma once

#include "platform/base/error.h"
#include "platform/plan.h"

enum { MAX_INHERITED_FDS = 67 };

/* The files that were given for reading, and opened again. Zero-initialise it. */
struct reopened_files {
	int tree; /* what they were opened through. While it is open, they keep their paths */
	size_t count;
	struct reopened_file {
		int given, copy;
		off_t start;
	} files[MAX_INHERITED_FDS];
};

/* Refuses what cannot be made safe, and replaces what can. Call in the host's view. */
bool inherited_confine(struct reopened_files *reopened, const int *fds, size_t count,
		       const struct plan_switches *switches, struct error *err);
/* Moves each file that was given to where the command stopped reading, for the next reader. */
void inherited_finish(const struct reopened_files *reopened);
