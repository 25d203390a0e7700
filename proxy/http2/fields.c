/* fields.c: one message's head, as HTTP/2 has it and as HTTP/1.1 has it. */
#include "proxy/http2/fields.h"

#include <string.h>
#include <strings.h>

void http2_block_to_head(struct arena *arena, struct http_head *block) {
	const char *authority = http_get(block, ":authority");
	const char *status = http_get(block, ":status");
	strings cookies = {0};
	size_t kept = 0;

	block->method = http_get(block, ":method");
	block->target = http_get(block, ":path") ?: authority; /* CONNECT has no path */
	block->status = status != NULL ? (int)strtol(status, NULL, 10) : 0;
	block->phrase = "";
	block->minor_version = 1;
	vec_each (field, &block->headers) {
		/* A Host that differs stays, and HTTP/1.1 refuses a request with two. */
		bool repeats = authority != NULL && strcmp(field->name, "host") == 0 &&
			       strcasecmp(field->value, authority) == 0;

		if (strcmp(field->name, "cookie") == 0)
			vec_push(arena, &cookies, field->value);
		else if (field->value == authority)
			block->headers.items[kept++] = (struct http_header){"Host", authority};
		else if (field->name[0] != ':' && !repeats)
			block->headers.items[kept++] = *field;
	}
	block->headers.count = kept;
	if (cookies.count > 0)
		http_add(arena, block, "cookie", strings_join(arena, &cookies, "; "));
}

/* nghttp2 copies both, and brings the name to lower case. */
static void add(struct arena *arena, http2_fields *fields, const char *name, const char *value) {
	vec_push(arena, fields,
		 (nghttp2_nv){(uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value)});
}

http2_fields http2_fields_of(struct arena *arena, const struct http_head *head) {
	static const char *const not_in_http2[] = {"Connection",	"Host",
						   "Keep-Alive",	"Proxy-Connection",
						   "Transfer-Encoding", "Upgrade"};
	bool may_have_length = head->method != NULL || (head->status >= 200 && head->status != 204);
	http2_fields fields = {0};

	if (head->method != NULL) {
		add(arena, &fields, ":method", head->method);
		add(arena, &fields, ":scheme", "https");
		add(arena, &fields, ":authority", http_get(head, "Host") ?: "");
		add(arena, &fields, ":path", head->target);
	} else if (head->status != 0) {
		add(arena, &fields, ":status", arena_printf(arena, "%d", head->status));
	}
	vec_each (header, &head->headers)
		if (!http_name_among(header->name, not_in_http2, COUNT(not_in_http2)) &&
		    (may_have_length || strcasecmp(header->name, "Content-Length") != 0))
			add(arena, &fields, header->name, header->value);
	return fields;
}
