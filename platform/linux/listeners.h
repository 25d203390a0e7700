/* listeners.h: the TCP ports that a command listens on, as init knows them. */
#pragma once

#include "platform/base/arena.h"

/* Start one with its outbox and both descriptors at -1. They are opened by the first listen(). */
struct listeners {
	struct outbox *outbox;
	int poller;   /* readable when one may have ended: then call listeners_refresh() */
	int closings; /* the kernel's news of destroyed sockets */
	struct arena arena;
	VEC(struct listener) sockets;
	bool overflowed;
};

/* Takes note of a socket that listens. Returns its port if that is a new one, or else 0. */
uint16_t listeners_add(struct listeners *listeners, int socket);
/* Forgets those that have ended, and reports each port that has none left. */
void listeners_refresh(struct listeners *listeners);
/* Whether the command listens on port. If so, it counts as having used it. */
bool listeners_visit(struct listeners *listeners, uint16_t port);
