/* wire.c: the messages between Cordon and its init. */
#include "platform/linux/wire.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "platform/base/fd.h"

union rights {
	struct cmsghdr header;
	char space[CMSG_SPACE(sizeof(int) * WIRE_MAX_FDS)];
};

static size_t size_on_wire(const struct wire_message *message) {
	if (message->kind == WIRE_EVENT)
		return offsetof(struct wire_message, event.path) + strlen(message->event.path) + 1;
	return offsetof(struct wire_message, error) +
	       (message->kind == WIRE_FAILED ? sizeof(message->error) : 0);
}

bool wire_send(int channel, const struct wire_message *message) {
	struct iovec data = {(void *)message, size_on_wire(message)};
	struct msghdr header = {.msg_iov = &data, .msg_iovlen = 1};
	union rights rights = {0};
	size_t size = 0;

	for (size_t i = 0; i < message->fd_count; i++) {
		if (message->fds[i] >= 0) {
			memcpy(rights.space + CMSG_LEN(size), &message->fds[i], sizeof(int));
			size += sizeof(int);
		}
	}
	if (size > 0) {
		rights.header.cmsg_len = CMSG_LEN(size);
		rights.header.cmsg_level = SOL_SOCKET;
		rights.header.cmsg_type = SCM_RIGHTS;
		header.msg_control = &rights;
		header.msg_controllen = CMSG_SPACE(size);
	}
	return TEMP_FAILURE_RETRY(sendmsg(channel, &header, MSG_NOSIGNAL)) >= 0;
}

bool wire_send_event(int channel, const struct sandbox_event *event) {
	struct wire_message message = {.kind = WIRE_EVENT, .event = *event};

	if (event->kind == SANDBOX_SOCKETS) {
		message.fd_count = COUNT(event->sockets);
		memcpy(message.fds, event->sockets, sizeof(event->sockets));
	}
	return wire_send(channel, &message);
}

int wire_receive(int channel, struct wire_message *message, bool wait) {
	struct iovec data = {message, sizeof(*message)};
	union rights rights = {0};
	struct msghdr header = {.msg_iov = &data,
				.msg_iovlen = 1,
				.msg_control = &rights,
				.msg_controllen = sizeof(rights)};
	ssize_t size;

	/* A peer that closes with messages unread resets us once, ahead of its last words. */
	do
		size = recvmsg(channel, &header, MSG_CMSG_CLOEXEC | (wait ? 0 : MSG_DONTWAIT));
	while (size < 0 && (errno == EINTR || errno == ECONNRESET));
	if (size <= 0)
		return size < 0 && errno == EAGAIN ? -1 : 0;

	/* Fewer arrive than were sent when this process is out of descriptors. */
	size_t at = CMSG_LEN(0);
	for (size_t i = 0; i < message->fd_count; i++) {
		if (message->fds[i] < 0 || at >= rights.header.cmsg_len) {
			message->fds[i] = -1;
		} else {
			memcpy(&message->fds[i], rights.space + at, sizeof(int));
			at += sizeof(int);
		}
	}
	return 1;
}

/* One description of the plan serves both directions, so they cannot drift apart. */
struct codec {
	struct buffer bytes;
	struct arena *arena; /* set when unpacking */
};

static void code_bytes(struct codec *codec, void *value, size_t size) {
	if (codec->arena == NULL) {
		buffer_add(&codec->bytes, value, size);
		return;
	}
	if (size > codec->bytes.length)
		abort();
	memcpy(value, buffer_text(&codec->bytes), size);
	buffer_consume(&codec->bytes, size);
}

static void code_block(struct codec *codec, const char **block, size_t size) {
	if (codec->arena != NULL)
		*block = arena_alloc(codec->arena, size + 1);
	code_bytes(codec, (char *)*block, size);
}

static void code_string(struct codec *codec, const char **text) {
	size_t length = codec->arena == NULL ? strlen(*text) : 0;

	code_bytes(codec, &length, sizeof(length));
	code_block(codec, text, length);
}

/* Copies the elements as they are; the caller then codes what they point to. */
#define code_vector(codec, vec)                                                                    \
	do {                                                                                       \
		code_bytes(codec, &(vec)->count, sizeof((vec)->count));                            \
		size_t each = sizeof(*(vec)->items);                                               \
		if ((codec)->arena != NULL)                                                        \
			(vec)->items = arena_alloc((codec)->arena, ((vec)->count + 1) * each);     \
		code_bytes(codec, (vec)->items, (vec)->count *each);                               \
	} while (0)

static void code_strings(struct codec *codec, strings *list) {
	code_vector(codec, list);
	vec_each (text, list)
		code_string(codec, text);
}

static void code_plan(struct codec *codec, struct plan *plan) {
	code_bytes(codec, &plan->switches, sizeof(plan->switches));
	code_strings(codec, &plan->argv);
	code_strings(codec, &plan->environment);
	code_string(codec, &plan->directory);
	code_vector(codec, &plan->mounts);
	vec_each (mount, &plan->mounts) {
		code_string(codec, &mount->path);
		code_block(codec, &mount->content, mount->content_size);
	}
	code_vector(codec, &plan->pins);
	vec_each (pin, &plan->pins)
		code_string(codec, &pin->path);
	code_strings(codec, &plan->quarantine);
	code_strings(codec, &plan->unix_sockets);
}

int wire_pack_plan(const struct plan *plan) {
	auto_close int fd = memfd_create("plan", MFD_CLOEXEC);
	struct codec codec = {0};

	code_plan(&codec, (struct plan *)plan);
	bool written = fd >= 0 && fd_write(fd, codec.bytes.data, codec.bytes.length) &&
		       lseek(fd, 0, SEEK_SET) == 0;
	buffer_free(&codec.bytes);
	return written ? take_fd(&fd) : -1;
}

bool wire_unpack_plan(struct arena *arena, int fd, struct plan *plan) {
	struct codec codec = {.arena = arena};
	bool whole = fd_read_all(fd, &codec.bytes, SIZE_MAX - 1);

	if (whole)
		code_plan(&codec, plan);
	buffer_free(&codec.bytes);
	return whole;
}
