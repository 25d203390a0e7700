/* publish.h: ports of the host's loopback that lead to a command's servers. */
#pragma once

#include <uv.h>

#include "engine/settings/settings.h"

struct publisher_hooks {
	void *context;
	/* Takes fd, a client for that port inside. */
	void (*client)(void *context, uint16_t inner, int fd);
};

struct publisher;

/*
 * Claims the ports that the settings name. With follows, the caller says when the command listens,
 * and only then does a port accept; otherwise it always does.
 */
struct publisher *publisher_create(uv_loop_t *loop, const struct settings *settings, bool follows,
				   bool quiet, const struct publisher_hooks *hooks,
				   struct error *err);
/* Whether the settings name that port inside. */
bool publisher_names(const struct publisher *publisher, uint16_t inner);
/* The same, or they say "auto". */
bool publisher_covers(const struct publisher *publisher, uint16_t inner);

/* The host's port that leads there now, or 0. */
uint16_t publisher_outer(const struct publisher *publisher, uint16_t inner);

/* As if the settings named that port, which listens. If the host's is taken, the next serves. */
void publisher_add(struct publisher *publisher, uint16_t inner);
/* Gives up the host's ports that lead there. Open connections go on. */
void publisher_withdraw(struct publisher *publisher, uint16_t inner);

/* The command has begun, or ceased, to listen there. */
void publisher_open(struct publisher *publisher, uint16_t inner);
void publisher_close(struct publisher *publisher, uint16_t inner);
/* From now on no port accepts. */
void publisher_stop(struct publisher *publisher);
void publisher_destroy(struct publisher *publisher);
