/* check.c: having one request judged by the parent. */
#include "proxy/http/check.h"

#include <string.h>
#include <strings.h>

#include "platform/base/text.h"
#include "platform/net/url_glob.h"
#include "platform/net/url_path.h"
#include "proxy/server.h"

/* Servers behind CGI cannot tell "-", "_" and "." apart in a header's name. */
static int fold(char byte) {
	if (byte == '_' || byte == '.')
		return '-';
	return byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte;
}

static bool is_named(const struct http_header *header, const char *names) {
	for (size_t length; *names != '\0'; names += length + (names[length] == ' ')) {
		size_t same = 0;

		length = strcspn(names, " ");
		while (same < length && fold(header->name[same]) == fold(names[same]))
			same++;
		if (same == length && header->name[same] == '\0')
			return true;
	}
	return false;
}

static bool has_header(const struct http_head *head, const char *names) {
	vec_each (header, &head->headers)
		if (is_named(header, names))
			return true;
	return false;
}

static bool is_misdirected(const struct connection *connection, const struct http_head *head) {
	const char *authority = http_get(head, "Host");
	bool exact = connection->proxy->setup->exact_host;
	uint16_t port = !exact ? connection->to.port : connection_uses_tls(connection) ? 443 : 80;
	struct host host;

	if (exact && connection->name_allowed)
		return true;
	if (authority == NULL)
		return false;
	return !host_parse_authority(&host, &port, authority, strlen(authority)) ||
	       !text_equal(host.name, connection->to.host.name) ||
	       (port != connection->to.port && (exact || connection->handling.has_rules));
}

static struct request_summary summarize(const struct connection *connection, struct arena *arena,
					const struct http_head *head, bool has_body) {
	size_t length = strcspn(head->target, "?");
	const char *upgrade = head->upgrade ? http_get(head, "Upgrade") : NULL;
	struct request_summary request = {
		head->method,
		arena_strndup(arena, head->target, length > MAX_URL_PATH ? 64 : length),
		request_query_traits(head->target + length)};

	request.traits |=
		(connection_uses_tls(connection) ? TRAIT_SECURE : 0) | (has_body ? TRAIT_BODY : 0);
	if (head->upgrade ||
	    has_header(head, "x-http-method-override x-http-method x-method-override x-method"))
		request.traits |= TRAIT_DISGUISED;
	if (is_misdirected(connection, head))
		request.defect = DEFECT_MISDIRECTED;
	else if (length > MAX_URL_PATH)
		request.defect = DEFECT_LONG_PATH;
	else if (has_header(head, "x-original-url x-rewrite-url x-forwarded-host"))
		request.defect = DEFECT_REROUTED;
	else if (upgrade != NULL && strcasecmp(upgrade, "websocket") != 0)
		request.defect = DEFECT_UPGRADE;
	return request;
}

static void ask(struct request_check *check, const struct request_summary *summary) {
	struct proxy *proxy = check->connection->proxy;
	struct request request = {.kind = REQUEST_PATH};
	const char *path = summary->path;

	for (size_t room = sizeof(request.text) - 1; strlen(path) > room; path += room) {
		text_copy(request.text, sizeof(request.text), path);
		proxy->parent->tell(&request);
	}
	check->state = CHECK_WAITING;
	check->number = ++proxy->last_check;
	TAILQ_INSERT_TAIL(&proxy->checks, check, link);
	request = (struct request){check->connection->id, .kind = REQUEST_CHECK,
				   .number = check->number, .port = (uint16_t)summary->defect,
				   .flag = (uint16_t)summary->traits};
	text_copy(request.method, sizeof(request.method), summary->method);
	text_copy(request.text, sizeof(request.text), path);
	proxy->parent->tell(&request);
}

static void refuse(struct request_check *check, struct rejection rejection) {
	check->state = CHECK_REFUSED;
	check->rejection = rejection;
}

static const char *normalize(struct arena *arena, const char *target) {
	size_t length = strcspn(target, "?");

	return arena_printf(arena, "%s%s",
			    url_path_normalize(arena, arena_strndup(arena, target, length)),
			    target + length);
}

void request_check_begin(struct request_check *check, struct connection *connection,
			 struct arena *arena, struct http_head *head, bool has_body) {
	const char *upgrade = http_get(head, "Upgrade");

	check->connection = connection;
	check->arena = arena;
	check->state = CHECK_ALLOWED;
	/* A fragment is no part of a request, and servers differ in what they make of one. */
	if (strchr(head->target, '#') != NULL)
		head->target = arena_strndup(arena, head->target, strcspn(head->target, "#"));
	/* It is only an offer, so the request can go on without it. */
	if (connection->handling.has_rules && upgrade != NULL &&
	    (!head->upgrade || strcasecmp(upgrade, "h2c") == 0)) {
		http_set(arena, head, "Upgrade", NULL);
		head->upgrade = false;
	}
	if (!connection->handling.check_each && is_misdirected(connection, head)) {
		connection_report_fault(connection, FAULT_REQUEST, "Host names another host");
		refuse(check, (struct rejection){
				      421, "The request names another host than the connection"});
	} else if (connection->handling.check_each || !server_verdict_is_fresh(connection)) {
		struct request_summary summary = summarize(connection, arena, head, has_body);

		ask(check, &summary);
	}
	/* The parent sees the spelling, and refuses it where a rule would judge another path. */
	if (connection->proxy->setup->normalize_paths)
		head->target = normalize(arena, head->target);
}

void request_check_tunnel(struct request_check *check, struct connection *connection,
			  struct arena *arena, enum request_defect defect) {
	check->connection = connection;
	check->arena = arena;
	ask(check, &(struct request_summary){"", "", .defect = defect});
}

static void take_verdict(struct request_check *check, const struct reply *verdict) {
	check->watched = verdict->watched;
	if (verdict->outcome == OUTCOME_ALLOWED) {
		check->state = CHECK_ALLOWED;
		server_confirm(check->connection, verdict);
	} else if (verdict->outcome == OUTCOME_REFUSED) {
		refuse(check, REJECTION_OF_HOST);
	} else {
		const char *text =
			arena_printf(check->arena, "Request blocked: %s\n", verdict->text);
		const char *error = verdict->outcome == OUTCOME_AMBIGUOUS
					    ? "ambiguous-request-target"
					    : ERROR_BLOCKED;

		refuse(check, (struct rejection){verdict->code, text, error});
	}
}

void request_check_take_verdict(struct proxy *proxy, const struct reply *verdict) {
	struct request_check *check;

	TAILQ_FOREACH (check, &proxy->checks, link)
		if (check->number == verdict->number)
			break;
	if (check == NULL) /* withdrawn meanwhile */
		return;

	struct connection *connection = check->connection;
	TAILQ_REMOVE(&proxy->checks, check, link);
	take_verdict(check, verdict);
	connection_run(connection);
}

static void report_status(struct request_check *check, int status) {
	check->watched = false;
	check->connection->proxy->parent->tell(
		&(struct request){check->connection->id, .kind = REQUEST_STATUS,
				  .number = check->number, .port = (uint16_t)status});
}

void strip_response_headers(const struct proxy_setup *setup, struct http_head *response) {
	size_t kept = 0;

	if (setup->stripped_headers == NULL)
		return;
	vec_each (header, &response->headers)
		if (!is_named(header, setup->stripped_headers) ||
		    is_named(header, "content-length transfer-encoding"))
			response->headers.items[kept++] = *header;
	response->headers.count = kept;
}

void request_check_response(struct request_check *check, struct http_head *response) {
	if (check->watched && (response->status >= 200 || response->status == 101))
		report_status(check, response->status);
	strip_response_headers(check->connection->proxy->setup, response);
}

void request_check_end(struct request_check *check) {
	if (check->connection == NULL) /* it never began */
		return;
	if (check->state == CHECK_WAITING)
		TAILQ_REMOVE(&check->connection->proxy->checks, check, link);
	if (check->state == CHECK_WAITING || check->watched)
		report_status(check, 0);
	check->connection = NULL;
}
