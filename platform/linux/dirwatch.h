/* dirwatch.h: learning that a name has come or gone in a directory. */
#pragma once

#include <poll.h>

#include "platform/base/arena.h"

enum { DIRWATCH_FDS = 2 };

struct dirwatch {
	int signals, inotify;
	struct arena arena;
	VEC(struct watched {
		void *owner;
		int watch;
		bool changed;
	}) by_fd;
	VEC(int) with_inotify;
};

/* name is NULL if any may have changed. */
typedef void dirwatch_handler(void *context, void *owner, const char *name);

bool dirwatch_open(struct dirwatch *dirwatch);
/* Watches the directory that fd is open for reading. */
bool dirwatch_add(struct dirwatch *dirwatch, int fd, void *owner);
/* From now on, names what changes in fd if it can. That adds milliseconds to the process's exit. */
void dirwatch_want_names(struct dirwatch *dirwatch, int fd);
/* Call before closing fd. */
void dirwatch_remove(struct dirwatch *dirwatch, int fd);

void dirwatch_poll_on(const struct dirwatch *dirwatch, struct pollfd fds[DIRWATCH_FDS]);
/* Hands on a bounded number of changes, and never waits. */
void dirwatch_read(struct dirwatch *dirwatch, dirwatch_handler *handle, void *context);
