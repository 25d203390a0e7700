/* listener.h: the listeners, and which phase each new connection starts in. */
#pragma once

#include "proxy/connection.h"

/* Takes fd, which came with an ORDER_LISTEN. */
void listener_add(struct proxy *proxy, const struct reply *order, int fd);
/* Whether one of the command's connections has not been accepted yet. */
bool listeners_have_clients(const struct proxy *proxy);
void listeners_close(struct proxy *proxy);

/* Takes fd: a client from outside, which the parent has accepted for that port inside. */
void listener_serve_published(struct proxy *proxy, uint16_t port, int fd);
