/* exchange.h: one request and its response. */
#pragma once

#include "proxy/connection.h"
#include "proxy/http/body.h"
#include "proxy/http/check.h"
#include "proxy/http/head.h"
#include "proxy/inject/rewrite.h"

struct exchange {
	struct arena arena;
	struct http_head request;
	struct request_check check;
	struct http_body request_body, response_body;
	struct rewrite *rewrite; /* NULL where no secret may go */
	bool spooled;		 /* the request's body now comes from the rewrite */
	bool request_sent, responding, reused_server, keep_server, keep_client;
};

/* Sends the request to the connected server, and relays until the response has ended. */
bool exchange_begin(struct connection *connection);

void exchange_free(struct connection *connection);
