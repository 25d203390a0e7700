/* siblings.h: the servers of a project's other commands, and ours for them. */
#pragma once

#include <uv.h>

#include "engine/settings/places.h"
#include "platform/sandbox.h"

struct siblings;

/* Unless shares, they can learn that the command listens on a port, but not connect to it. */
struct siblings *siblings_create(uv_loop_t *loop, struct sandbox *sandbox,
				 const struct places *places, bool shares);
/* The command has begun, or ceased, to listen on port. Fails with errno set. */
bool siblings_advertise(struct siblings *siblings, uint16_t port);
void siblings_withdraw(struct siblings *siblings, uint16_t port);
/* Takes the two sockets that sandbox_request_sockets() asked for, if it waits for any. */
bool siblings_supply_sockets(struct siblings *siblings, const int sockets[2]);

/* A channel for dial_sibling(), or -1 unless both commands share. Closing it disturbs no server. */
int siblings_reach(const struct siblings *siblings, uint16_t port);
/* Whether another command listens on port, be it shared or not. */
bool siblings_listen_on(const struct siblings *siblings, uint16_t port);
void siblings_destroy(struct siblings *siblings);
