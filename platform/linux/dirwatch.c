/*
 * dirwatch.c: learning that a name has come or gone in a directory.
 *
 * This prefers the older F_NOTIFY. A user has only 128 inotify instances, which editors need, and
 * closing one takes longer than a whole short run. But only inotify says which name it was.
 */
#include "platform/linux/dirwatch.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/inotify.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "platform/base/path.h"
#include "platform/signals.h"

enum { NO_WATCH = -1, SIGNALS_AT_ONCE = 128 };

bool dirwatch_open(struct dirwatch *dirwatch) {
	/* The kernel sends SIGIO when it cannot queue the signal that we asked for. */
	*dirwatch = (struct dirwatch){signals_open_all((int[]){SIGRTMIN, SIGIO, 0}), -1};
	return dirwatch->signals >= 0;
}

static bool add_with_signal(int fd) {
	return fcntl(fd, F_SETSIG, SIGRTMIN) == 0 &&
	       fcntl(fd, F_NOTIFY, DN_CREATE | DN_DELETE | DN_MULTISHOT) == 0;
}

static bool add_with_inotify(struct dirwatch *dirwatch, int fd) {
	char self[FD_PATH_SIZE];

	if (dirwatch->inotify < 0)
		dirwatch->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	int watch = inotify_add_watch(dirwatch->inotify, path_of_fd(self, fd),
				      IN_CREATE | IN_DELETE | IN_MOVE);
	if (watch < 0)
		return false;
	dirwatch->by_fd.items[fd].watch = watch;
	vec_push(&dirwatch->arena, &dirwatch->with_inotify, fd);
	return true;
}

bool dirwatch_add(struct dirwatch *dirwatch, int fd, void *owner) {
	while (dirwatch->by_fd.count <= (size_t)fd)
		vec_push(&dirwatch->arena, &dirwatch->by_fd, (struct watched){NULL, NO_WATCH});
	dirwatch->by_fd.items[fd] = (struct watched){owner, NO_WATCH};
	return add_with_signal(fd) || add_with_inotify(dirwatch, fd);
}

void dirwatch_want_names(struct dirwatch *dirwatch, int fd) {
	if ((size_t)fd < dirwatch->by_fd.count && dirwatch->by_fd.items[fd].owner != NULL &&
	    dirwatch->by_fd.items[fd].watch == NO_WATCH && add_with_inotify(dirwatch, fd))
		fcntl(fd, F_NOTIFY, 0);
}

void dirwatch_remove(struct dirwatch *dirwatch, int fd) {
	if (fd < 0 || (size_t)fd >= dirwatch->by_fd.count)
		return;

	int watch = dirwatch->by_fd.items[fd].watch;
	bool shared = false; /* one directory under two names has one watch */
	size_t kept = 0;

	dirwatch->by_fd.items[fd] = (struct watched){NULL, NO_WATCH};
	if (watch == NO_WATCH)
		return;
	vec_each (other, &dirwatch->with_inotify) {
		shared |= dirwatch->by_fd.items[*other].watch == watch;
		if (*other != fd)
			dirwatch->with_inotify.items[kept++] = *other;
	}
	dirwatch->with_inotify.count = kept;
	if (!shared)
		inotify_rm_watch(dirwatch->inotify, watch);
}

void dirwatch_poll_on(const struct dirwatch *dirwatch, struct pollfd fds[DIRWATCH_FDS]) {
	fds[0] = (struct pollfd){.fd = dirwatch->signals, .events = POLLIN};
	fds[1] = (struct pollfd){.fd = dirwatch->inotify, .events = POLLIN};
}

/* The command can send these signals too, which costs us a needless look. */
static void read_signals(struct dirwatch *dirwatch, dirwatch_handler *handle, void *context) {
	struct signalfd_siginfo signals[SIGNALS_AT_ONCE];
	ssize_t size = read(dirwatch->signals, signals, sizeof(signals));
	bool lost = false;

	if (size <= 0)
		return;
	for (size_t i = 0; i < (size_t)size / sizeof(*signals); i++) {
		lost |= signals[i].ssi_signo == SIGIO;
		if ((size_t)signals[i].ssi_fd < dirwatch->by_fd.count)
			dirwatch->by_fd.items[signals[i].ssi_fd].changed = true;
	}
	/* By index here and below, since the handler adds and removes watches. */
	for (size_t fd = 0; fd < dirwatch->by_fd.count; fd++) {
		struct watched watched = dirwatch->by_fd.items[fd];

		dirwatch->by_fd.items[fd].changed = false;
		if (watched.owner != NULL && (watched.changed || lost))
			handle(context, watched.owner, NULL);
	}
}

static void read_inotify(struct dirwatch *dirwatch, dirwatch_handler *handle, void *context) {
	union {
		struct inotify_event first;
		char bytes[8192];
	} batch;
	ssize_t size = read(dirwatch->inotify, &batch, sizeof(batch));

	for (ssize_t at = 0; at < size;) {
		const struct inotify_event *event = (void *)(batch.bytes + at);

		for (size_t i = dirwatch->with_inotify.count; i-- > 0;) {
			if (i >= dirwatch->with_inotify.count)
				continue;

			struct watched watched =
				dirwatch->by_fd.items[dirwatch->with_inotify.items[i]];
			if (watched.watch == event->wd || (event->mask & IN_Q_OVERFLOW))
				handle(context, watched.owner, event->len > 0 ? event->name : NULL);
		}
		at += (ssize_t)(sizeof(*event) + event->len);
	}
}

void dirwatch_read(struct dirwatch *dirwatch, dirwatch_handler *handle, void *context) {
	if (dirwatch->inotify >= 0)
		read_inotify(dirwatch, handle, context);
	read_signals(dirwatch, handle, context);
}
