/* forward.h: reading a client's HTTP request, and settling where it goes. */
#pragma once

#include "proxy/connection.h"

/* The first phase of a client that speaks to an HTTP proxy. */
bool http_read_request(struct connection *connection);
bool http_await_next_request(struct connection *connection);
/* Answers in plain text and closes. */
bool http_reject(struct connection *connection, int status, const char *text);
