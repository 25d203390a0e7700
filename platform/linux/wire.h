/* wire.h: the messages between Cordon and its init. Both ends are the same running binary. */
#pragma once

#include "platform/linux/layout.h"
#include "platform/sandbox.h"

enum wire_kind {
	/* from init */
	WIRE_READY, /* number: errno of mounting a fresh /proc, or 0 */
	WIRE_FAILED,
	WIRE_HANDLES, /* with the descriptors of struct sandbox_handles */
	WIRE_STARTED,
	WIRE_EVENT,
	/* to init */
	WIRE_PLAN, /* with a file that holds it */
	WIRE_SIGNAL,
	WIRE_RESUME,
	WIRE_FINISH_CONNECT,
	WIRE_ANSWER_PORT, /* number: whether there is a host */
	WIRE_WANT_SOCKETS,
};

enum { WIRE_MAX_FDS = sizeof(struct sandbox_handles) / sizeof(int) };

struct wire_message {
	enum wire_kind kind;
	int number;
	uint32_t ticket;
	struct in6_addr host;
	size_t fd_count;
	int fds[WIRE_MAX_FDS]; /* negative ones are not sent, and arrive as -1 */
	union {
		struct error error;
		struct sandbox_event event;
	};
};

bool wire_send(int channel, const struct wire_message *message);
bool wire_send_event(int channel, const struct sandbox_event *event);
/* Returns 1, 0 if the other end is gone, or -1 if nothing is waiting and wait is false. */
int wire_receive(int channel, struct wire_message *message, bool wait);

/* Returns a file that holds the plan, or -1. */
int wire_pack_plan(const struct plan *plan, const struct layout *layout);
bool wire_unpack_plan(struct arena *arena, int fd, struct plan *plan, struct layout *layout);
