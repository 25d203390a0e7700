/* socks.c: SOCKS5 CONNECT (RFC 1928). */
#include "proxy/socks.h"

#include <string.h>

#include "platform/net/address.h"
#include "proxy/connection.h"
#include "proxy/http/forward.h"
#include "proxy/opening.h"
#include "proxy/server.h"
#include "proxy/stream.h"

enum { VERSION = 5, CONNECT = 1, NO_AUTHENTICATION = 0, NO_METHOD_ACCEPTED = 0xff };
enum { IPV4 = 1, NAME = 3, IPV6 = 4 };
enum { MAX_MESSAGE = 512 };

enum socks_reply socks_parse_request(const unsigned char *bytes, size_t size,
				     struct destination *to, size_t *used) {
	if (size > 0 && bytes[0] != VERSION)
		return SOCKS_FAILURE;
	if (size < 5)
		return SOCKS_INCOMPLETE;

	unsigned type = bytes[3];
	if (type != IPV4 && type != NAME && type != IPV6)
		return SOCKS_BAD_ADDRESS_TYPE;
	size_t length = type == IPV4 ? 4 : type == IPV6 ? 16 : 1 + (size_t)bytes[4];
	*used = 4 + length + 2;
	if (size < *used)
		return SOCKS_INCOMPLETE;
	if (bytes[1] != CONNECT)
		return SOCKS_BAD_COMMAND;

	to->port = (uint16_t)(bytes[4 + length] << 8 | bytes[5 + length]);
	to->malformed = to->port == 0;
	if (type == NAME) {
		to->malformed |= !host_parse(&to->host, (const char *)bytes + 5, length - 1);
	} else {
		struct in6_addr address = address_mapped(0);

		memcpy(address.s6_addr + sizeof(address) - length, bytes + 4, length);
		host_from_address(&to->host, &address);
	}
	return SOCKS_OK;
}

static bool reply(struct connection *connection, enum socks_reply code) {
	char message[10] = {VERSION, (char)code, 0, IPV4};

	buffer_add(&connection->client->out, message, sizeof(message));
	return code == SOCKS_OK ? opening_begin(connection) : connection_shutdown(connection);
}

static void answer_request(struct connection *connection, enum outcome outcome,
			   UNUSED const char *reason, int code) {
	if (outcome == OUTCOME_ALLOWED && connection->handling.tls_only) {
		connection_report_fault(connection, FAULT_REQUEST, REASON_OPAQUE);
		outcome = OUTCOME_REFUSED;
	}
	if (outcome == OUTCOME_FAILED)
		reply(connection,
		      code == ECONNREFUSED ? SOCKS_CONNECTION_REFUSED : SOCKS_HOST_UNREACHABLE);
	else
		reply(connection, outcome == OUTCOME_ALLOWED ? SOCKS_OK : SOCKS_NOT_ALLOWED);
}

static bool read_request(struct connection *connection) {
	struct buffer *in = &connection->client->in;
	size_t used = 0;
	enum socks_reply result = socks_parse_request((const unsigned char *)buffer_text(in),
						      in->length, &connection->to, &used);

	if (result == SOCKS_INCOMPLETE)
		return connection_read_more(connection, MAX_MESSAGE);
	if (result != SOCKS_OK)
		return reply(connection, result);
	buffer_consume(in, used);
	return server_open(connection, answer_request);
}

bool socks_begin(struct connection *connection) {
	struct buffer *in = &connection->client->in;
	const unsigned char *bytes = (const unsigned char *)buffer_text(in);
	bool foreign = in->length > 0 && bytes[0] != VERSION;

	/* $RSYNC_PROXY names this port, and rsync speaks HTTP to it. */
	if (foreign && bytes[0] == 'C' && !connection->proxy->setup->custom_http)
		return connection_enter(connection, http_read_request, GREETING_TIMEOUT_MS);
	if (!foreign && (in->length < 2 || in->length < 2 + (size_t)bytes[1]))
		return connection_read_more(connection, MAX_MESSAGE);

	bool agreed = !foreign && memchr(bytes + 2, NO_AUTHENTICATION, bytes[1]) != NULL;
	buffer_add_byte(&connection->client->out, VERSION);
	buffer_add_byte(&connection->client->out, agreed ? NO_AUTHENTICATION : NO_METHOD_ACCEPTED);
	if (!agreed)
		return connection_shutdown(connection);
	buffer_consume(in, 2 + (size_t)bytes[1]);
	stream_flush(connection->client);
	return connection_enter(connection, read_request, GREETING_TIMEOUT_MS);
}
