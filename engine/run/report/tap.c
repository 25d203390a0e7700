/*
 * tap.c: reading along with what a command prints to pipes, sockets and files.
 *
 * A file stays the command's own, and we read it afterwards. A pipe or a socket cannot be read
 * twice, so there the command gets a pipe of ours. If stdout and stderr lead to one place they get
 * the same one, which keeps their order. Whatever cannot be tapped is left as it is.
 */
#include "engine/run/report/tap.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/watch.h"
#include "platform/pipe.h"

enum { CHUNK = 65536 };
enum { FILE_END_SIZE = 4 << 20 }; /* of a long file, we read this much at each end */

struct stream {
	struct excerpt_finder finder;
	int source;  /* our pipe or the file; -1 if there is none */
	int target;  /* the caller's pipe or socket; -1 for a file */
	off_t start; /* of the command's part of the file */
	bool is_socket, may_block;
	struct buffer pending; /* that the target has not taken */
	struct watch *source_watch, *target_watch;
};

struct tap {
	struct stream streams[2];
	int originals[2]; /* of stdout and stderr, while they are replaced */
};

static bool leads_to(int fd, const struct stat *place) {
	struct stat info;

	return fstat(fd, &info) == 0 && same_file(&info, place);
}

/* What was in the file before is none of the command's business, nor of its report's. */
static void tap_file(struct stream *stream, int fd, const struct stat *info) {
	char path[FD_PATH_SIZE];

	stream->start = info->st_size;
	stream->source = open(path_of_fd(path, fd), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

/* The sandbox must get to see a datagram socket, and refuse it. */
static bool can_relay(int fd, const struct stat *info) {
	struct pollfd state = {.fd = fd};
	int type = 0;

	if ((fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY || poll(&state, 1, 0) != 0)
		return false; /* the first write must fail, as it would without us */
	return S_ISFIFO(info->st_mode) ||
	       (getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof(type)}) == 0 &&
		type == SOCK_STREAM);
}

/* Returns the end for the command, or -1. */
static int tap_pipe(struct stream *stream, int fd, const struct stat *info) {
	char path[FD_PATH_SIZE];
	int ends[2];

	if (!can_relay(fd, info))
		return -1;
	/* Others share the caller's descriptor, so it must stay blocking. */
	stream->is_socket = S_ISSOCK(info->st_mode);
	stream->target = open(path_of_fd(path, fd), O_WRONLY | O_NONBLOCK | O_CLOEXEC);
	stream->may_block = stream->target < 0 && !stream->is_socket;
	if (stream->target < 0)
		stream->target = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (stream->target < 0 || !pipe_open(ends)) {
		fd_close(&stream->target);
		return -1;
	}
	stream->source = ends[0];
	return ends[1];
}

static void replace(struct tap *tap, int fd, int with) {
	int *original = &tap->originals[fd - STDOUT_FILENO];

	if (with >= 0 && (*original = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) >= 0)
		dup2(with, fd);
}

struct tap *tap_open(struct excerpts *excerpts, const int *keep_fds, size_t keep_count) {
	struct tap *tap = xcalloc(1, sizeof(*tap));

	for (size_t i = 0; i < COUNT(tap->streams); i++) {
		tap->streams[i] = (struct stream){{excerpts}, -1, -1};
		tap->originals[i] = -1;
	}
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
		struct stream *stream = &tap->streams[fd - STDOUT_FILENO];
		struct stat info;

		if (fstat(fd, &info) != 0)
			continue;
		bool both = fd == STDOUT_FILENO && leads_to(STDERR_FILENO, &info);
		bool bypassed = leads_to(STDIN_FILENO, &info); /* such writes would overtake ours */
		for (size_t i = 0; i < keep_count; i++)
			bypassed |= leads_to(keep_fds[i], &info);

		if (S_ISREG(info.st_mode)) {
			tap_file(stream, fd, &info);
		} else if (!bypassed) {
			auto_close int end = tap_pipe(stream, fd, &info);

			replace(tap, fd, end);
			if (both)
				replace(tap, STDERR_FILENO, end);
		}
		if (both)
			break;
	}
	return tap;
}

void tap_restore(struct tap *tap) {
	for (int i = 0; tap != NULL && i < (int)COUNT(tap->originals); i++) {
		if (tap->originals[i] >= 0)
			dup2(tap->originals[i], STDOUT_FILENO + i);
		fd_close(&tap->originals[i]);
	}
}

/* The reader then sees the end, and a writer gets SIGPIPE. */
static void disconnect(struct stream *stream) {
	watch_close(&stream->source_watch);
	watch_close(&stream->target_watch);
	fd_close(&stream->source);
	fd_close(&stream->target);
	buffer_free(&stream->pending);
}

static void send_some(struct stream *stream) {
	struct buffer *pending = &stream->pending;
	/* Once a blocking pipe has room, PIPE_BUF bytes fit. */
	size_t size = stream->may_block && pending->length > PIPE_BUF ? PIPE_BUF : pending->length;
	ssize_t sent = stream->is_socket ? send(stream->target, pending->data, size, MSG_DONTWAIT)
					 : write(stream->target, pending->data, size);

	if (sent >= 0)
		buffer_consume(pending, (size_t)sent);
	else if (errno != EAGAIN && errno != EINTR)
		disconnect(stream);
}

static ssize_t fetch(struct stream *stream, size_t size) {
	struct buffer *pending = &stream->pending;
	ssize_t got = fd_read_some(stream->source, pending, size);

	if (got > 0)
		excerpt_finder_feed(&stream->finder, pending->data + pending->length - got,
				    (size_t)got);
	return got;
}

static void update(struct stream *stream) {
	bool waiting = stream->pending.length > 0;
	int when_idle = stream->is_socket ? 0 : UV_DISCONNECT; /* a reader that has left */

	watch_set(stream->source_watch, waiting ? 0 : UV_READABLE);
	watch_set(stream->target_watch, waiting ? UV_WRITABLE : when_idle);
}

static void on_source(void *context, UNUSED int events) {
	struct stream *stream = context;
	ssize_t got = fetch(stream, CHUNK);

	if (got == 0)
		disconnect(stream);
	else if (got > 0 && !stream->may_block)
		send_some(stream);
	update(stream);
}

static void on_target(void *context, int events) {
	struct stream *stream = context;

	if (events & UV_DISCONNECT)
		disconnect(stream);
	else if (stream->pending.length > 0)
		send_some(stream);
	update(stream);
}

void tap_start(struct tap *tap, uv_loop_t *loop) {
	for (size_t i = 0; tap != NULL && i < COUNT(tap->streams); i++) {
		struct stream *stream = &tap->streams[i];

		if (stream->target < 0)
			continue;
		bool blocking = !(fcntl(stream->target, F_GETFL) & O_NONBLOCK);
		stream->source_watch = watch_open(loop, stream->source, on_source, stream);
		stream->target_watch = watch_open(loop, stream->target, on_target, stream);
		fd_set_blocking(stream->target, blocking);
		update(stream);
	}
}

/* Only what is there now: the command may have passed its end to a process that lives on. */
static void drain_pipe(struct stream *stream) {
	int size = 0;

	if (ioctl(stream->source, FIONREAD, &size) == 0 && size > 0)
		fetch(stream, (size_t)size);
	while (stream->pending.length > 0 && fd_wait_writable(stream->target))
		send_some(stream);
}

static void read_part(struct stream *stream, off_t from, off_t end) {
	char bytes[CHUNK];

	for (ssize_t got; from < end && (got = pread(stream->source, bytes, CHUNK, from)) > 0;
	     from += got)
		excerpt_finder_feed(&stream->finder, bytes, (size_t)got);
	excerpt_finder_finish(&stream->finder);
}

static void read_file(struct stream *stream) {
	off_t end = lseek(stream->source, 0, SEEK_END);
	off_t from = stream->start;

	if (end - from > (off_t)2 * FILE_END_SIZE) {
		read_part(stream, from, from + FILE_END_SIZE);
		from = end - FILE_END_SIZE;
	}
	read_part(stream, from, end);
}

void tap_close(struct tap **tap) {
	for (size_t i = 0; *tap != NULL && i < COUNT((*tap)->streams); i++) {
		struct stream *stream = &(*tap)->streams[i];

		if (stream->target >= 0)
			drain_pipe(stream);
		else if (stream->source >= 0)
			read_file(stream);
		disconnect(stream);
		excerpt_finder_finish(&stream->finder);
	}
	free(*tap);
	*tap = NULL;
}
