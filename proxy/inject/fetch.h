/* fetch.h: getting a host's secrets from the parent. */
#pragma once

#include "proxy/connection.h"
#include "proxy/inject/rewrite.h"

struct fetched_secrets;

/* As rewrite_begin(), with what the connection's host may have now. */
struct rewrite *fetched_secrets_rewrite(struct connection *connection, struct http_head *head,
					const char **fault);
/* Wipes them, and sets *secrets to NULL. */
void fetched_secrets_free(struct fetched_secrets **secrets);
