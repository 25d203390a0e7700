/* fetch.c: getting a host's secrets from the parent. */
#include "proxy/inject/fetch.h"

#include <string.h>

#include "platform/base/fd.h"
#include "platform/base/text.h"

struct fetched_secrets {
	struct arena arena;
	struct host_secrets secrets;
	struct rewrite_services services;
	struct destination to; /* they are good for this host and port, ... */
	unsigned epoch;	       /* ... under this policy */
};

static int open_spool(void *context) {
	return connection_fetch_file(context, REQUEST_SPOOL);
}

static const char *sign(void *context, struct arena *arena, const struct aws_key *key,
			const char *scope, const char *date, const char *hash) {
	const struct connection *connection = context;
	struct request request = {connection->id, .kind = REQUEST_SIGNATURE, .number = key->number};
	auto_close int none = -1;

	if (strlen(scope) >= sizeof(request.text) || strlen(date) >= sizeof(request.date))
		return NULL;
	text_copy(request.text, sizeof(request.text), scope);
	text_copy(request.date, sizeof(request.date), date);
	text_copy(request.hash, sizeof(request.hash), hash);

	struct reply reply = connection->proxy->parent->call(&request, &none);
	return reply.outcome == OUTCOME_ALLOWED ? arena_strdup(arena, reply.text) : NULL;
}

void fetched_secrets_free(struct fetched_secrets **secrets) {
	if (*secrets != NULL)
		arena_free(&(*secrets)->arena);
	free(*secrets);
	*secrets = NULL;
}

static struct fetched_secrets *fetch(struct connection *connection) {
	auto_close int file = connection_fetch_file(connection, REQUEST_SECRETS);
	struct fetched_secrets *fetched = xcalloc(1, sizeof(*fetched));

	*fetched = (struct fetched_secrets){.services = {connection, open_spool, sign},
					    .to = connection->to,
					    .epoch = connection->epoch};
	if (file < 0 || !codec_unpack(&fetched->arena, file, code_host_secrets, &fetched->secrets))
		fetched_secrets_free(&fetched);
	return fetched;
}

struct rewrite *fetched_secrets_rewrite(struct connection *connection, struct http_head *head,
					const char **fault) {
	const struct fetched_secrets *old = connection->secrets;

	if (old == NULL || old->epoch != connection->epoch || old->to.port != connection->to.port ||
	    !text_equal(old->to.host.name, connection->to.host.name)) {
		fetched_secrets_free(&connection->secrets);
		connection->secrets = fetch(connection);
	}
	if (connection->secrets == NULL) {
		*fault = "the secrets for this host could not be fetched; try again";
		return NULL;
	}
	return rewrite_begin(&connection->secrets->secrets, &connection->secrets->services, head,
			     fault);
}
