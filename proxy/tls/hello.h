/* hello.h: reading a TLS ClientHello without taking part in the handshake. */
#pragma once

#include "platform/net/host.h"

enum { MAX_HELLO = 65536 };

enum hello_result { HELLO_INCOMPLETE, HELLO_NOT_TLS, HELLO_MALFORMED, HELLO_COMPLETE };

struct hello {
	bool has_name, name_malformed;
	struct host name;
	bool speaks_http1; /* it offers HTTP/1, or names no protocol at all */
	bool speaks_http2;
};

enum hello_result hello_parse(const unsigned char *bytes, size_t size, struct hello *hello);
