/* outbox.c: init's events, queued so that init never waits for Cordon to read them. */
#include "platform/linux/outbox.h"

#include <string.h>

#include "platform/base/fd.h"
#include "platform/base/text.h"
#include "platform/linux/wire.h"

enum { MAX_QUEUED_BYTES = 256 << 10 };
enum { HEAD_SIZE = offsetof(struct sandbox_event, path) };

bool outbox_is_empty(const struct outbox *outbox) {
	return outbox->queue.length == 0;
}

bool outbox_is_full(const struct outbox *outbox) {
	return outbox->queue.length >= MAX_QUEUED_BYTES;
}

void outbox_flush(struct outbox *outbox) {
	while (!outbox_is_empty(outbox)) {
		size_t size = HEAD_SIZE + strlen(outbox->queue.data + HEAD_SIZE) + 1;
		struct sandbox_event event;

		memcpy(&event, outbox->queue.data, size);
		if (!wire_send_event(outbox->channel, &event) && errno == EAGAIN)
			return;
		buffer_consume(&outbox->queue, size);
		outbox->stops -= event.kind == SANDBOX_STOPPED;
		for (size_t i = 0; event.kind == SANDBOX_SOCKETS && i < COUNT(event.sockets); i++)
			fd_close(&event.sockets[i]);
	}
}

static bool may_drop(const struct outbox *outbox, enum sandbox_event_kind kind) {
	return kind == SANDBOX_SOCKET_REFUSED || (kind == SANDBOX_STOPPED && outbox->stops > 0);
}

void outbox_post(struct outbox *outbox, const struct sandbox_event *event) {
	bool waiting = !outbox_is_empty(outbox);

	if (outbox_is_full(outbox) && may_drop(outbox, event->kind))
		return;
	buffer_add(&outbox->queue, event, HEAD_SIZE + strlen(event->path) + 1);
	outbox->stops += event->kind == SANDBOX_STOPPED;
	if (!waiting)
		outbox_flush(outbox);
}

void outbox_report(struct outbox *outbox, enum sandbox_event_kind kind, const char *path,
		   int number) {
	struct sandbox_event event = {.kind = kind, .number = number};

	text_copy(event.path, sizeof(event.path), path);
	if (outbox != NULL)
		outbox_post(outbox, &event);
}
