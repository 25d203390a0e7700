/* hello.c: reading a TLS ClientHello (RFC 8446, section 4.1.2). */
#include "proxy/tls/hello.h"

#include <string.h>

#include "platform/base/buffer.h"

enum { HANDSHAKE = 22, CLIENT_HELLO = 1, SERVER_NAME = 0, APPLICATION_PROTOCOLS = 16 };

/* Reading past the end sets *overrun and yields nothing. */
struct reader {
	const unsigned char *next;
	size_t left;
	bool *overrun;
};

static struct reader take(struct reader *reader, size_t size) {
	if (size > reader->left) {
		*reader->overrun = true;
		size = reader->left = 0;
	}
	reader->next += size;
	reader->left -= size;
	return (struct reader){reader->next - size, size, reader->overrun};
}

static size_t take_number(struct reader *reader, size_t width) {
	struct reader bytes = take(reader, width);
	size_t number = 0;

	for (size_t i = 0; i < bytes.left; i++)
		number = number << 8 | bytes.next[i];
	return number;
}

static struct reader take_vector(struct reader *reader, size_t width) {
	return take(reader, take_number(reader, width));
}

static bool parse_body(struct reader body, struct hello *hello) {
	take(&body, 2 + 32);   /* version, random */
	take_vector(&body, 1); /* session */
	take_vector(&body, 2); /* cipher suites */
	take_vector(&body, 1); /* compression */
	if (body.left == 0)
		return true;

	for (struct reader extensions = take_vector(&body, 2); extensions.left > 0;) {
		size_t type = take_number(&extensions, 2);
		struct reader data = take_vector(&extensions, 2);

		if (type != SERVER_NAME && type != APPLICATION_PROTOCOLS)
			continue;
		struct reader list = take_vector(&data, 2);
		if (type == SERVER_NAME) {
			take(&list, 1);
			struct reader name = take_vector(&list, 2);
			/* With two names, we and the server might each read a different one. */
			if (hello->has_name || list.left > 0 || data.left > 0)
				return false;
			hello->has_name = true;
			hello->name_malformed =
				!host_parse(&hello->name, (const char *)name.next, name.left);
			continue;
		}
		for (hello->speaks_http1 = false; list.left > 0;) {
			struct reader protocol = take_vector(&list, 1);

			hello->speaks_http1 |=
				protocol.left == 8 && memcmp(protocol.next, "http/1.", 7) == 0;
			hello->speaks_http2 |=
				protocol.left == 2 && memcmp(protocol.next, "h2", 2) == 0;
		}
	}
	return body.left == 0;
}

enum hello_result hello_parse(const unsigned char *bytes, size_t size, struct hello *hello) {
	auto_buffer struct buffer joined = {0};
	bool overrun = false;
	struct reader records = {bytes, size, &overrun};

	*hello = (struct hello){.speaks_http1 = true};
	if ((size > 0 && bytes[0] != HANDSHAKE) || (size > 1 && bytes[1] != 3))
		return HELLO_NOT_TLS;

	/* A hello may be cut into any number of records. */
	for (;;) {
		size_t type = take_number(&records, 1);
		take(&records, 2);
		struct reader fragment = take_vector(&records, 2);

		if (overrun)
			return size < MAX_HELLO ? HELLO_INCOMPLETE : HELLO_MALFORMED;
		if (type != HANDSHAKE)
			return HELLO_MALFORMED;
		buffer_add(&joined, fragment.next, fragment.left);

		struct reader message = {(const unsigned char *)buffer_text(&joined), joined.length,
					 &overrun};
		type = take_number(&message, 1);
		struct reader body = take_vector(&message, 3);
		if (!overrun)
			return type == CLIENT_HELLO && parse_body(body, hello) && !overrun
				       ? HELLO_COMPLETE
				       : HELLO_MALFORMED;
		overrun = false;
	}
}
