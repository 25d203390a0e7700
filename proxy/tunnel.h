/* tunnel.h: relaying bytes both ways. */
#pragma once

#include "proxy/connection.h"

/* Passes on what the server says first. Returns whether that has ended the connection. */
bool tunnel_pass_greeting(struct connection *connection);
bool tunnel_begin(struct connection *connection);
void tunnel_free(struct connection *connection);
