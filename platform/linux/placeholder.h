/* placeholder.h: what stands on the host where a denied path is absent. */
#pragma once

#include <stdbool.h>

struct placeholder {
	int lock;   /* holds it until closed. Of a directory, this is the directory itself */
	int socket; /* -1 for a directory */
};

/*
 * Creates or joins the placeholder called name in the directory parent. One that is there already
 * may be of either kind. Fails with EEXIST if something real has that name, and with EBUSY if
 * another process has it locked, at once or after a wait.
 */
bool placeholder_hold(int parent, const char *name, bool as_file, bool wait,
		      struct placeholder *held);

/* As is_placeholder() and placeholder_sweep(), for a name in a directory. */
bool is_placeholder_at(int parent, const char *name);
void placeholder_sweep_at(int parent, const char *name);
