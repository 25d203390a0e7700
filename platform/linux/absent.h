/* absent.h: keeping an absent path from being created, and what a command sees in its place. */
#pragma once

#include "platform/linux/mounts.h"

enum hold_result {
	HOLD_DONE,
	HOLD_NEEDLESS,	 /* the command cannot create the name */
	HOLD_IMPOSSIBLE, /* its file system cannot keep a placeholder */
	HOLD_FAILED,	 /* errno is as placeholder_hold() leaves it */
};

/* Puts the covers for placeholders into the scratch space. */
bool absent_prepare(int scratch);
/* Keeps an absent name from being created, for as long as hold->fd stays open. */
enum hold_result absent_hold(struct mounts *mounts, int parent, const char *name, bool as_file,
			     struct hold *hold);
/*
 * The same for a mount of the layout, while the view is built. Fails with EEXIST if the path turns
 * out to be real. Leaves a missing parent to the guard.
 */
bool absent_hold_mount(struct mounts *mounts, const struct mount *mount, struct hold *hold);
/* While the view is built: covers a made-up name as if it were a placeholder. */
bool absent_cover(struct mounts *mounts, const char *path);
