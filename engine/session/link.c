/* link.c: the stream between a session and one command: a message on each line. */
#include "engine/session/link.h"

#include "platform/base/fd.h"
#include "platform/base/lines.h"
#include "platform/base/watch.h"

enum { CONGESTED = 256 * 1024, MAX_QUEUED = 16 << 20, READ_SIZE = 16384 };

struct link {
	int fd;
	struct watch *watch;
	struct line_reader reader;
	struct buffer output;
	void (*receive)(void *, const struct message *);
	void *context;
	bool *closed; /* set while messages are being handed out */
};

static void flush(struct link *link) {
	ssize_t sent = send(link->fd, buffer_text(&link->output), link->output.length,
			    MSG_NOSIGNAL | MSG_DONTWAIT);

	if (sent > 0 || (sent < 0 && errno != EAGAIN))
		buffer_consume(&link->output, sent > 0 ? (size_t)sent : link->output.length);
	watch_set(link->watch, link->output.length > 0 ? UV_READABLE | UV_WRITABLE : UV_READABLE);
}

static void on_ready(void *context, int events) {
	struct link *link = context;
	bool closed = false;
	const char *line;
	size_t length;

	if (events & UV_WRITABLE)
		flush(link);
	ssize_t got = fd_read_some(link->fd, &link->reader.input, READ_SIZE);
	bool broken = got == 0 || (got < 0 && errno != EAGAIN);

	link->closed = &closed;
	for (enum line_result result;
	     (result = line_next(&link->reader, &line, &length)) != LINE_NONE;) {
		auto_arena struct arena arena = {0};
		auto_json cJSON *json = result == LINE_READY ? json_parse(line, length) : NULL;
		struct message message;

		if (!message_from_json(&arena, json, &message)) {
			broken = true;
			break;
		}
		link->receive(link->context, &message);
		if (closed)
			return;
	}
	link->closed = NULL;
	if (broken)
		link->receive(link->context, NULL);
}

struct link *link_open(uv_loop_t *loop, int fd, void (*receive)(void *, const struct message *),
		       void *context) {
	struct link *link = xcalloc(1, sizeof(*link));

	*link = (struct link){.fd = fd, .receive = receive, .context = context};
	link->watch = watch_open(loop, fd, on_ready, link);
	return link;
}

void link_close(struct link **owner) {
	struct link *link = *owner;

	if (link == NULL)
		return;
	*owner = NULL;
	if (link->closed != NULL)
		*link->closed = true;
	if (link->output.length > 0)
		flush(link);
	watch_close(&link->watch);
	close(link->fd);
	buffer_free(&link->reader.input);
	buffer_free(&link->output);
	free(link);
}

void link_send(struct link *link, const struct message *message) {
	bool idle = link->output.length == 0;

	if (link->output.length > MAX_QUEUED) {
		shutdown(link->fd, SHUT_RDWR); /* both ends will find it gone */
		return;
	}
	auto_json cJSON *json = message_to_json(message);
	json_add_line(&link->output, json);
	if (idle)
		flush(link);
}

bool link_is_congested(const struct link *link) {
	return link->output.length > CONGESTED;
}

bool link_receive_now(struct link *link, int timeout_ms) {
	if (!fd_wait_readable(link->fd, timeout_ms))
		return false;
	on_ready(link, UV_READABLE);
	return true;
}
