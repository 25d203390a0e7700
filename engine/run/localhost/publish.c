/* publish.c: ports of the host's loopback that lead to a command's servers. */
#include "engine/run/localhost/publish.h"

#include <string.h>
#include <sys/queue.h>

#include "engine/settings/entry_host.h"
#include "platform/base/fd.h"
#include "platform/base/text.h"
#include "platform/base/watch.h"
#include "platform/net/address.h"
#include "platform/socket.h"

enum { MAX_COMPLAINTS = 5, MAX_OTHER_PORTS = 20 };

enum { LOW_PORT_OFFSET = 8000 }; /* 80 becomes 8080, which needs no privilege */

/* One address of a published port. */
struct endpoint {
	LIST_ENTRY(endpoint) link;
	struct publisher *publisher;
	uint16_t outer, inner;
	bool named; /* by the settings, and so held for the whole run */
	int fd;
	struct watch *watch; /* while it accepts */
};

struct publisher {
	uv_loop_t *loop;
	struct publisher_hooks hooks;
	LIST_HEAD(, endpoint) endpoints;
	bool automatic, quiet, stopped;
	size_t complaints;
	uint16_t last_complaint;
};

static void set_reusable(int fd, bool reusable) {
	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){reusable}, sizeof(int));
}

static void on_client(void *context, UNUSED int events) {
	const struct endpoint *endpoint = context;
	const struct publisher_hooks *hooks = &endpoint->publisher->hooks;
	auto_close int fd = socket_accept(endpoint->fd);

	if (fd >= 0 && !fd_is_scarce(fd))
		hooks->client(hooks->context, endpoint->inner, take_fd(&fd));
}

static bool start_accepting(struct endpoint *endpoint) {
	set_reusable(endpoint->fd, true);
	if (listen(endpoint->fd, SOMAXCONN) != 0)
		return false;
	endpoint->watch =
		endpoint->watch
			?: watch_open(endpoint->publisher->loop, endpoint->fd, on_client, endpoint);
	return true;
}

/* It stays bound. Were it still reusable, anybody could take a port that does not listen. */
static void stop_accepting(struct endpoint *endpoint) {
	watch_close(&endpoint->watch);
	set_reusable(endpoint->fd, false);
	shutdown(endpoint->fd, SHUT_RD);
}

static void remove_endpoint(struct endpoint *endpoint) {
	LIST_REMOVE(endpoint, link);
	watch_close(&endpoint->watch);
	fd_close(&endpoint->fd);
	free(endpoint);
}

static bool add_endpoint(struct endpoint model, const struct in6_addr *address) {
	struct sockaddr_storage place;
	socklen_t size = address_to_socket(&place, address, model.outer);
	struct endpoint *endpoint = xcalloc(1, sizeof(*endpoint));

	*endpoint = model;
	endpoint->fd = socket_open_tcp(place.ss_family);
	LIST_INSERT_HEAD(&model.publisher->endpoints, endpoint, link);
	set_reusable(endpoint->fd, true);
	if (endpoint->fd < 0 || fd_is_scarce(endpoint->fd))
		errno = EMFILE;
	else if (bind(endpoint->fd, (struct sockaddr *)&place, size) == 0 &&
		 start_accepting(endpoint))
		return true;
	remove_endpoint(endpoint);
	return false;
}

/* A machine may well lack ::1. */
static bool add_endpoints(struct endpoint model) {
	struct in6_addr four = address_mapped(htonl(INADDR_LOOPBACK));

	if (!add_endpoint(model, &four))
		return false;
	add_endpoint(model, &in6addr_loopback);
	return true;
}

static bool claim(struct publisher *publisher, const char *text, bool follows, struct error *err) {
	struct endpoint model = {.publisher = publisher, .named = true};

	if (text_equal(text, PUBLISH_AUTO)) {
		publisher->automatic = follows;
		if (follows)
			return true;
		error_set(err, 0, "cannot publish ports automatically without the connect broker");
		return error_cure(err, "name the port, as in --publish 8000");
	}
	port_pair_parse(text, &model.outer, &model.inner);
	if (add_endpoints(model))
		return true;
	error_set(err, errno, "cannot publish port %u", model.outer);
	return error_cure(err, "stop what listens there, or choose another: --publish OTHER:%u",
			  model.inner);
}

struct publisher *publisher_create(uv_loop_t *loop, const struct settings *settings, bool follows,
				   bool quiet, const struct publisher_hooks *hooks,
				   struct error *err) {
	auto_arena struct arena arena = {0};
	struct publisher *publisher = xcalloc(1, sizeof(*publisher));
	strings texts = {0};
	struct endpoint *endpoint;

	*publisher = (struct publisher){.loop = loop, .hooks = *hooks, .quiet = quiet};
	settings_each (entry, settings, KEY_PUBLISH_PORTS)
		strings_add(&arena, &texts, entry->text);
	vec_each (text, &texts) {
		if (claim(publisher, *text, follows, err))
			continue;
		/* A port in the settings is for every command, and only one of them can have it. */
		if (strings_contain(&settings->options->published_ports, *text)) {
			publisher_destroy(publisher);
			return NULL;
		}
		say_unless(quiet, "%s; this command runs without it", err->text);
	}
	LIST_FOREACH (endpoint, &publisher->endpoints, link)
		if (follows)
			stop_accepting(endpoint);
	return publisher;
}

bool publisher_names(const struct publisher *publisher, uint16_t inner) {
	const struct endpoint *endpoint;

	LIST_FOREACH (endpoint, &publisher->endpoints, link)
		if (endpoint->named && endpoint->inner == inner)
			return true;
	return false;
}

bool publisher_covers(const struct publisher *publisher, uint16_t inner) {
	return publisher->automatic || publisher_names(publisher, inner);
}

uint16_t publisher_outer(const struct publisher *publisher, uint16_t inner) {
	const struct endpoint *endpoint;

	LIST_FOREACH (endpoint, &publisher->endpoints, link)
		if (endpoint->inner == inner && endpoint->watch != NULL)
			return endpoint->outer;
	return 0;
}

void publisher_add(struct publisher *publisher, uint16_t inner) {
	struct endpoint model = {.publisher = publisher, .inner = inner, .named = true};
	unsigned first = inner < IPPORT_RESERVED ? LOW_PORT_OFFSET + inner : inner;

	if (publisher->stopped || publisher_outer(publisher, inner) != 0)
		return;
	for (unsigned outer = first; outer <= first + MAX_OTHER_PORTS && outer <= UINT16_MAX;
	     outer++) {
		model.outer = (uint16_t)outer;
		if (add_endpoints(model))
			return;
	}
}

void publisher_withdraw(struct publisher *publisher, uint16_t inner) {
	for (struct endpoint *endpoint = LIST_FIRST(&publisher->endpoints), *next; endpoint != NULL;
	     endpoint = next) {
		next = LIST_NEXT(endpoint, link);
		if (endpoint->inner == inner)
			remove_endpoint(endpoint);
	}
}

/* Servers often try a port before they use it, hence the memory of the last one. */
static void complain(struct publisher *publisher, uint16_t outer, uint16_t inner) {
	if (outer != publisher->last_complaint && publisher->complaints++ < MAX_COMPLAINTS)
		say_unless(publisher->quiet,
			   "cannot publish port %u: %s; stop what listens there, or choose "
			   "another: --publish OTHER:%u",
			   outer, strerror(errno), inner);
	publisher->last_complaint = outer;
}

void publisher_open(struct publisher *publisher, uint16_t inner) {
	struct endpoint *endpoint;

	if (publisher->stopped)
		return;

	LIST_FOREACH (endpoint, &publisher->endpoints, link)
		if (endpoint->inner == inner && !start_accepting(endpoint))
			complain(publisher, endpoint->outer, inner);
	if (publisher->automatic && !publisher_names(publisher, inner) &&
	    !add_endpoints(
		    (struct endpoint){.publisher = publisher, .outer = inner, .inner = inner}))
		complain(publisher, inner, inner);
}

void publisher_close(struct publisher *publisher, uint16_t inner) {
	for (struct endpoint *endpoint = LIST_FIRST(&publisher->endpoints), *next; endpoint != NULL;
	     endpoint = next) {
		next = LIST_NEXT(endpoint, link);
		if (endpoint->inner == inner)
			(endpoint->named ? stop_accepting : remove_endpoint)(endpoint);
	}
}

void publisher_stop(struct publisher *publisher) {
	struct endpoint *endpoint;

	publisher->stopped = true;
	LIST_FOREACH (endpoint, &publisher->endpoints, link)
		stop_accepting(endpoint);
}

void publisher_destroy(struct publisher *publisher) {
	if (publisher == NULL)
		return;
	for (struct endpoint *endpoint = LIST_FIRST(&publisher->endpoints), *next; endpoint != NULL;
	     endpoint = next) {
		next = LIST_NEXT(endpoint, link);
		remove_endpoint(endpoint);
	}
	free(publisher);
}
