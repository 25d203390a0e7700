/* head.c: the heads of HTTP/1.1 messages (RFC 9112). */
#include "proxy/http/head.h"

#include <string.h>
#include <strings.h>

#include "platform/base/text.h"

/* Not strspn(), which builds such a table for every call. */
static size_t token_length(const char *text) {
	static const bool in_token[256] = {
		['a' ... 'z'] = 1, ['A' ... 'Z'] = 1, ['0' ... '9'] = 1, ['#' ... '\''] = 1,
		['^' ... '`'] = 1, ['!'] = 1,	      ['*'] = 1,	 ['+'] = 1,
		['-'] = 1,	   ['.'] = 1,	      ['|'] = 1,	 ['~'] = 1};
	size_t length = 0;

	while (in_token[(unsigned char)text[length]])
		length++;
	return length;
}

/* Most names differ in their first letter. */
static bool same_name(const char *a, const char *b) {
	return (*a | ' ') == (*b | ' ') && strcasecmp(a, b) == 0;
}

size_t http_head_size(const struct buffer *input) {
	const char *start = buffer_text(input);
	const char *end = start + (input->length < HTTP_MAX_HEAD ? input->length : HTTP_MAX_HEAD);

	for (const char *at = start; (at = memchr(at, '\n', (size_t)(end - at))) != NULL;) {
		at++;
		const char *next = at < end && *at == '\r' ? at + 1 : at;
		if (next < end && *next == '\n')
			return (size_t)(next + 1 - start);
	}
	return 0;
}

bool http_may_be_request(const struct buffer *input) {
	const char *text = buffer_text(input);
	size_t method = token_length(text);

	return method == input->length || (method > 0 && text[method] == ' ');
}

bool http_value_is_clean(const char *value, size_t length) {
	for (size_t i = 0; i < length; i++)
		if (((unsigned char)value[i] < ' ' && value[i] != '\t') || value[i] == 0x7f)
			return false;
	return true;
}

/* Cuts the next line out of *text. NULL if it holds a control character. */
static char *next_line(char **text, bool strict) {
	char *line = *text;
	char *end = strchr(line, '\n');

	if (end == NULL)
		return NULL;
	*text = end + 1;
	if (end > line && end[-1] == '\r')
		end--;
	else if (strict)
		return NULL;
	*end = '\0';
	return http_value_is_clean(line, (size_t)(end - line)) ? line : NULL;
}

static const char *parse_headers(struct arena *arena, struct http_head *head, char *text,
				 bool strict) {
	for (char *line; (line = next_line(&text, strict)) != NULL;) {
		size_t name = token_length(line);
		/* A space before the colon is refused in a request, and dropped elsewhere. */
		size_t colon = strict ? name : name + strspn(line + name, " \t");

		if (*line == '\0')
			return NULL;
		if (name == 0 || line[colon] != ':')
			return "malformed header name";
		line[name] = '\0';

		char *value = line + colon + 1 + strspn(line + colon + 1, " \t");
		for (char *end = value + strlen(value);
		     end > value && (end[-1] == ' ' || end[-1] == '\t');)
			*--end = '\0';
		vec_push(arena, &head->headers, (struct http_header){line, value});
	}
	return "control character or bare line feed in a header";
}

static size_t count_headers(const struct http_head *head, const char *name) {
	size_t count = 0;

	vec_each (header, &head->headers)
		count += same_name(header->name, name);
	return count;
}

const char *http_get(const struct http_head *head, const char *name) {
	vec_each (header, &head->headers)
		if (same_name(header->name, name))
			return header->value;
	return NULL;
}

static bool list_has(const char *list, const char *word) {
	size_t length = strlen(word);

	while (*(list += strspn(list, ", \t")) != '\0') {
		size_t each = strcspn(list, ", \t");

		if (each == length && strncasecmp(list, word, length) == 0)
			return true;
		list += each;
	}
	return false;
}

static bool any_lists(const struct http_head *head, const char *name, const char *word) {
	vec_each (header, &head->headers)
		if (same_name(header->name, name) && list_has(header->value, word))
			return true;
	return false;
}

static bool is_connection_header(const char *name) {
	return same_name(name, "Connection") || same_name(name, "Proxy-Connection");
}

static const char *settle_framing(struct http_head *head, enum http_framing otherwise) {
	const char *coding = http_get(head, "Transfer-Encoding");
	const char *length = http_get(head, "Content-Length");
	bool closing = false;

	head->keep_alive = head->minor_version > 0;
	vec_each (header, &head->headers) {
		if (is_connection_header(header->name)) {
			closing |= list_has(header->value, "close");
			head->keep_alive |= list_has(header->value, "keep-alive");
			head->upgrade |= list_has(header->value, "upgrade");
		}
	}
	head->keep_alive &= !closing;
	/* After a switch to HTTP/2, further requests would pass unread. The offer is declined. */
	head->upgrade = head->upgrade && http_get(head, "Upgrade") != NULL &&
			!any_lists(head, "Upgrade", "h2c") && !any_lists(head, "Upgrade", "h2");
	head->framing = coding != NULL ? BODY_CHUNKED : length != NULL ? BODY_LENGTH : otherwise;

	if (count_headers(head, "Transfer-Encoding") + count_headers(head, "Content-Length") > 1)
		return "more than one Content-Length or Transfer-Encoding";
	if (coding != NULL && (strcasecmp(coding, "chunked") != 0 || head->minor_version == 0))
		return "unsupported Transfer-Encoding";
	if (length != NULL && !text_number(length, INT64_MAX, &head->length))
		return "malformed Content-Length";
	return NULL;
}

static bool parse_version(struct http_head *head, const char *text) {
	if (!text_starts(text, "HTTP/1.") || (text[7] != '0' && text[7] != '1'))
		return false;
	head->minor_version = text[7] - '0';
	return true;
}

const char *http_parse_request(struct arena *arena, struct http_head *head, const char *bytes,
			       size_t size) {
	char *text = arena_strndup(arena, bytes, size);
	char *line = next_line(&text, true);
	size_t method = line != NULL ? token_length(line) : 0;

	*head = (struct http_head){.method = "", .target = ""};
	if (method == 0 || line[method] != ' ')
		return "malformed request line";
	char *target = line + method + 1;
	char *version = target + strcspn(target, " \t");
	if (version == target || *version != ' ' || !parse_version(head, version + 1) ||
	    version[9] != '\0')
		return "malformed request line";
	line[method] = *version = '\0';
	head->method = line;
	head->target = target;

	const char *fault = parse_headers(arena, head, text, true);
	if (fault == NULL && count_headers(head, "Host") > 1)
		fault = "more than one Host";
	return fault != NULL ? fault : settle_framing(head, BODY_NONE);
}

const char *http_parse_response(struct arena *arena, struct http_head *head, const char *bytes,
				size_t size, const char *method) {
	char *text = arena_strndup(arena, bytes, size);
	const char *line = next_line(&text, false);

	*head = (struct http_head){0};
	if (line == NULL || !parse_version(head, line) || line[8] != ' ' || line[9] == '0' ||
	    strspn(line + 9, "0123456789") != 3 || (line[12] != ' ' && line[12] != '\0'))
		return "malformed status line";
	head->status = (int)strtol(line + 9, NULL, 10);
	head->phrase = line[12] == ' ' ? line + 13 : "";

	const char *fault = parse_headers(arena, head, text, false);
	if (head->status / 100 == 2 && text_equal(method, "CONNECT"))
		return fault; /* a tunnel follows, whatever length is stated */
	if (fault == NULL)
		fault = settle_framing(head, BODY_UNTIL_CLOSE);
	if (head->status < 200 || head->status == 204 || head->status == 304 ||
	    text_equal(method, "HEAD"))
		head->framing = BODY_NONE;
	return fault;
}

const char *http_parse_fields(struct arena *arena, struct http_head *head,
			      const struct buffer *lines) {
	*head = (struct http_head){0};
	return parse_headers(arena, head, arena_printf(arena, "%s\r\n", buffer_text(lines)), true);
}

bool http_name_among(const char *name, const char *const *names, size_t count) {
	for (size_t i = 0; i < count; i++)
		if (same_name(name, names[i]))
			return true;
	return false;
}

void http_add(struct arena *arena, struct http_head *head, const char *name, const char *value) {
	vec_push(arena, &head->headers, (struct http_header){name, value});
}

void http_set(struct arena *arena, struct http_head *head, const char *name, const char *value) {
	size_t kept = 0;

	vec_each (header, &head->headers) {
		if (!same_name(header->name, name)) {
			head->headers.items[kept++] = *header;
		} else if (value != NULL) {
			head->headers.items[kept++] = (struct http_header){header->name, value};
			value = NULL;
		}
	}
	head->headers.count = kept;
	if (value != NULL)
		http_add(arena, head, name, value);
}

/* What the Connection headers name, as one list. It is searched for every header, so it is cut. */
static const char *connection_options(struct arena *arena, const struct http_head *head) {
	enum { MAX_LENGTH = 256 };
	strings lists = {0};
	size_t length = 0;

	vec_each (header, &head->headers) {
		if (same_name(header->name, "Connection") && length < MAX_LENGTH) {
			size_t size = strnlen(header->value, MAX_LENGTH);

			vec_push(arena, &lists, arena_strndup(arena, header->value, size));
			length += size + 1;
		}
	}
	return strings_join(arena, &lists, ",");
}

void http_strip_hop(struct arena *arena, struct http_head *head) {
	/* Naming one of these in Connection must not change how the next hop reads the message. */
	static const char essential[] = "Host Content-Length Transfer-Encoding Upgrade";
	static const char *const always[] = {"Connection",	   "Proxy-Connection",
					     "Keep-Alive",	   "Proxy-Authorization",
					     "Proxy-Authenticate", "TE",
					     "HTTP2-Settings"};
	const char *named = connection_options(arena, head);
	bool request = head->method != NULL;
	bool takes_trailers = request && any_lists(head, "TE", "trailers");
	size_t kept = 0;

	vec_each (header, &head->headers)
		if (!http_name_among(header->name, always, COUNT(always)) &&
		    (*named == '\0' || !list_has(named, header->name) ||
		     list_has(essential, header->name)))
			head->headers.items[kept++] = *header;
	head->headers.count = kept;
	if (head->upgrade)
		http_add(arena, head, "Connection", "Upgrade");
	else if (request)
		http_set(arena, head, "Upgrade", NULL);
	/* We pass trailers on, but know no transfer coding beside chunked. */
	if (takes_trailers) {
		http_add(arena, head, "TE", "trailers");
		http_add(arena, head, "Connection", "TE");
	}
}

static void add_pieces(struct buffer *out, const char *const *pieces) {
	for (; *pieces != NULL; pieces++)
		buffer_add_text(out, *pieces);
}

void http_write_fields(struct buffer *out, const struct http_head *head) {
	vec_each (header, &head->headers) {
		char *line = buffer_reserve(out, strlen(header->name) + strlen(header->value) + 4);
		char *end = stpcpy(stpcpy(stpcpy(stpcpy(line, header->name), ": "), header->value),
				   "\r\n");

		buffer_commit(out, (size_t)(end - line));
	}
}

void http_write_head(struct buffer *out, const struct http_head *head) {
	const char *version = head->minor_version > 0 ? "HTTP/1.1" : "HTTP/1.0";
	char status[] = {' ',
			 (char)('0' + head->status / 100),
			 (char)('0' + head->status / 10 % 10),
			 (char)('0' + head->status % 10),
			 ' ',
			 '\0'};

	if (head->method != NULL)
		add_pieces(out,
			   (const char *[]){head->method, " ", head->target, " ", version, NULL});
	else
		add_pieces(out, (const char *[]){version, status, head->phrase, NULL});
	buffer_add_text(out, "\r\n");
	http_write_fields(out, head);
	buffer_add_text(out, "\r\n");
}
