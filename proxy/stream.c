/* stream.c: one non-blocking socket, with or without TLS. */
#include "proxy/stream.h"

#include <netinet/tcp.h>

#include "platform/base/fd.h"
#include "proxy/tls/session.h"

enum { SMALL_WRITE = 4096, MAX_UNSENT = 256 * 1024 };

struct stream *stream_open(uv_loop_t *loop, int fd, void (*wake)(void *), void *owner) {
	struct stream *stream = xcalloc(1, sizeof(*stream));

	*stream = (struct stream){.fd = fd, .writable = true, .wake = wake, .owner = owner};
	if (fd < 0 || uv_poll_init(loop, &stream->poll, fd) != 0) {
		fd_close(&fd);
		free(stream);
		return NULL;
	}
	stream->poll.data = stream;
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
	/* Or the kernel queues megabytes for an idle reader. It limits nothing in flight. */
	setsockopt(fd, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){MAX_UNSENT}, sizeof(int));
	return stream;
}

struct stream *stream_open_memory(uv_loop_t *loop, void *owner) {
	struct stream *stream = xcalloc(1, sizeof(*stream));

	/* It is never readable or writable, so no call is made on its descriptor. */
	*stream = (struct stream){.fd = -1, .owner = owner};
	uv_idle_init(loop, &stream->unused);
	stream->unused.data = stream;
	return stream;
}

static void release(uv_handle_t *handle) {
	free(handle->data);
}

void stream_close(struct stream **link, bool reset) {
	struct stream *stream = *link;

	if (stream == NULL)
		return;
	*link = NULL;
	uv_close((uv_handle_t *)&stream->poll, release);
	if (stream->far != NULL)
		stream->on_change(stream->far, true);
	if (stream->tls != NULL)
		tls_close(stream);
	if (reset && stream->fd >= 0)
		setsockopt(stream->fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1},
			   sizeof(struct linger));
	fd_close(&stream->fd);
	buffer_free(&stream->in);
	buffer_free(&stream->out);
}

static void on_ready(uv_poll_t *poll, int status, int events) {
	struct stream *stream = poll->data;

	if (status < 0) { /* libuv has stopped watching; the next read or write names the error */
		stream->watched = 0;
		stream->gone = true;
		stream->shut |= stream->ended;
		events = UV_READABLE | UV_WRITABLE;
	}
	stream->alerted |= stream->gone || (events & UV_PRIORITIZED) != 0;
	stream->readable |= (events & UV_READABLE) != 0;
	stream->writable |= (events & UV_WRITABLE) != 0;
	stream->wake(stream->owner);
}

void stream_watch(struct stream *stream) {
	if (stream != NULL && stream->far != NULL)
		stream->on_change(stream->far, false);
	if (stream == NULL || stream->fd < 0)
		return;
	/*
	 * epoll reports a reset only for a socket that it watches, and libuv watches none without
	 * an event. So an owner that waits for nothing still watches for input, which it will
	 * mostly want next. If unread input waits, that would fire without end: then we watch for
	 * urgent data, which hardly any peer sends, and stop once that or a reset has come.
	 */
	if (stream->wanted == 0 && !stream->alerted)
		stream->wanted = stream->readable || stream->ended ? UV_PRIORITIZED : UV_READABLE;
	if (stream->wanted != stream->watched)
		uv_poll_start(&stream->poll, stream->wanted, on_ready); /* no events: stops */
	stream->watched = stream->wanted;
	stream->wanted = 0;
}

bool stream_note_read(struct stream *stream, ssize_t result) {
	/* One read for each wake-up: it spares a failing call, and others get their turn. */
	stream->readable = false;
	if (result > 0 && stream->bytes_read != NULL)
		*stream->bytes_read += (uint64_t)result;
	if (result < 0 && errno == EAGAIN) {
		stream->wanted |= UV_READABLE;
		return false;
	}
	if (result < 0)
		stream->failure = errno;
	stream->ended = result <= 0;
	return true;
}

bool stream_note_write(struct stream *stream, ssize_t result) {
	if (result > 0 && stream->bytes_written != NULL)
		*stream->bytes_written += (uint64_t)result;
	if (result < 0 && errno == EAGAIN) {
		stream->writable = false;
		stream->wanted |= UV_WRITABLE;
		return false;
	}
	if (result < 0) { /* what the peer sent before it left can still be read */
		stream->shut = true;
		buffer_free(&stream->out);
	}
	return true;
}

bool stream_fill(struct stream *stream, size_t limit) {
	static char batch[STREAM_BATCH];

	if (stream->ended || stream->in.length >= limit)
		return false;
	if (!stream->readable) {
		stream->wanted |= UV_READABLE;
		return false;
	}
	/* Only a buffer that has grown is read into directly, so that quiet streams stay small. */
	bool direct = stream->in.capacity > STREAM_BATCH / 4;
	char *room = direct ? buffer_reserve(&stream->in, STREAM_BATCH) : batch;
	ssize_t size = stream->tls != NULL ? tls_read(stream, room, STREAM_BATCH)
					   : recv(stream->fd, room, STREAM_BATCH, 0);
	bool changed = stream_note_read(stream, size);

	if (direct)
		buffer_commit(&stream->in, size > 0 ? (size_t)size : 0);
	else if (size > 0)
		buffer_add(&stream->in, batch, (size_t)size);
	stream->readable = size > 0 && stream->tls != NULL && tls_has_more(stream);
	return changed;
}

static ssize_t write_some(struct stream *stream, const char *bytes, size_t size) {
	return stream->tls != NULL ? tls_write(stream, bytes, size)
				   : send(stream->fd, bytes, size, MSG_NOSIGNAL);
}

bool stream_flush(struct stream *stream) {
	if (stream->shut)
		buffer_free(&stream->out);
	if (stream->out.length == 0)
		return false;
	if (!stream->writable) {
		stream->wanted |= UV_WRITABLE;
		return false;
	}
	ssize_t size = write_some(stream, stream->out.data, stream->out.length);
	if (size > 0)
		buffer_consume(&stream->out, (size_t)size);
	return stream_note_write(stream, size);
}

bool stream_finish(struct stream *stream) {
	stream->finishing = true;
	if (stream->out.length > 0 || stream->shut)
		return stream_flush(stream);
	if (stream->tls != NULL && !stream->ends_cut && !tls_finish(stream))
		return stream_note_write(stream, -1);
	if (stream->fd >= 0)
		shutdown(stream->fd, SHUT_WR);
	stream->shut = true;
	return true;
}

bool stream_copy_end(const struct stream *from, struct stream *to) {
	to->ends_cut = from->cut;
	return from->failure == 0 && (!from->cut || to->tls != NULL);
}

void stream_send(struct stream *stream, const char *bytes, size_t size) {
	ssize_t written = 0;

	if (size > SMALL_WRITE && stream->out.length == 0 && stream->writable && !stream->shut) {
		written = write_some(stream, bytes, size);
		stream_note_write(stream, written);
	}
	written = written > 0 ? written : 0;
	if (!stream->shut)
		buffer_add(&stream->out, bytes + written, size - (size_t)written);
}

void stream_trim(struct stream *stream) {
	if (stream->in.length == 0)
		buffer_free(&stream->in);
	if (stream->out.length == 0)
		buffer_free(&stream->out);
}
