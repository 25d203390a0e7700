/* forward.h: reading a client's HTTP request, and settling where it goes. */
#pragma once

#include "proxy/connection.h"

/* The first stage of a client that speaks to an HTTP proxy. */
bool http_begin(struct connection *connection);
bool http_await_next_request(struct connection *connection);
/* Answers in plain text and closes. headers are whole lines, or "". */
bool http_reject(struct connection *connection, int status, const char *phrase, const char *headers,
		 const char *text);
