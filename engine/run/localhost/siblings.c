/*
 * siblings.c: the servers of a project's other commands, and ours for them.
 *
 * While its command listens on a port, a run listens on a local socket named after the project and
 * the port. So there is no registry to keep or to go stale, and no session is needed. Another run
 * connects and sends one byte; it gets one back, with a socket that is connected to the server.
 */
#include "engine/run/localhost/siblings.h"

#include <sys/queue.h>

#include "engine/run/proxy/dial.h"
#include "engine/session/protocol.h"
#include "platform/base/fd.h"
#include "platform/base/watch.h"
#include "platform/socket.h"

enum { SLOTS = 4 }; /* how many commands can advertise the same port */

struct advert {
	LIST_ENTRY(advert) link;
	struct siblings *siblings;
	uint16_t port;
	int fd;
	struct watch *watch;
};

/* Another run, on its channel to us. */
struct visitor {
	TAILQ_ENTRY(visitor) link;
	struct siblings *siblings;
	uint16_t port;
	int channel;
	struct watch *watch; /* until it has asked */
	struct dial *dial;
};

struct siblings {
	struct arena arena;
	struct dialler dialler;
	struct sandbox *sandbox;
	const char *prefix;
	bool shares;
	LIST_HEAD(, advert) adverts;
	TAILQ_HEAD(, visitor) visitors;
};

/* Calls use() on each of the port's names until one works. */
static int open_slot(const struct siblings *siblings, uint16_t port, bool shared,
		     int (*use)(const char *name)) {
	auto_arena struct arena arena = {0};
	int fd = -1;

	for (int slot = 0; slot < SLOTS && fd < 0; slot++)
		fd = use(arena_printf(&arena, "%s/ports-v1/%s/%u/%d", siblings->prefix,
				      shared ? "shared" : "private", port, slot));
	return fd;
}

static void dismiss(struct visitor *visitor) {
	TAILQ_REMOVE(&visitor->siblings->visitors, visitor, link);
	dial_cancel(&visitor->dial);
	watch_close(&visitor->watch);
	fd_close(&visitor->channel);
	free(visitor);
}

static void on_dialled(void *owner, const struct dial_result *result) {
	struct visitor *visitor = owner;
	auto_close int fd = result->fd;

	channel_send(visitor->channel, "", 1, &fd, 1);
	dismiss(visitor);
}

static void on_request(void *context, UNUSED int events) {
	struct visitor *visitor = context;
	ssize_t size = channel_receive(visitor->channel, &(char){0}, 1, NULL, 0, false);

	if (size > 0) {
		watch_close(&visitor->watch);
		sandbox_request_sockets(visitor->siblings->sandbox);
	} else if (size == 0 || errno != EAGAIN) {
		dismiss(visitor);
	}
}

static void on_visitor(void *context, UNUSED int events) {
	const struct advert *advert = context;
	struct siblings *siblings = advert->siblings;
	auto_close int fd = local_socket_accept(advert->fd, &(pid_t){0});

	if (fd < 0 || !siblings->shares || fd_is_scarce(fd))
		return;

	struct visitor *visitor = xcalloc(1, sizeof(*visitor));
	*visitor = (struct visitor){
		.siblings = siblings, .port = advert->port, .channel = take_fd(&fd)};
	visitor->watch = watch_open(siblings->dialler.loop, visitor->channel, on_request, visitor);
	TAILQ_INSERT_TAIL(&siblings->visitors, visitor, link);
}

bool siblings_supply_sockets(struct siblings *siblings, const int sockets[2]) {
	struct visitor *visitor;

	TAILQ_FOREACH (visitor, &siblings->visitors, link) {
		if (visitor->watch == NULL && visitor->dial == NULL) {
			dial_inside(&visitor->dial, &siblings->dialler, visitor, sockets,
				    &in6addr_loopback, visitor->port);
			return true;
		}
	}
	return false;
}

struct siblings *siblings_create(uv_loop_t *loop, struct sandbox *sandbox,
				 const struct places *places, bool shares) {
	struct siblings *siblings = xcalloc(1, sizeof(*siblings));

	*siblings = (struct siblings){.dialler = {.loop = loop, .done = on_dialled},
				      .sandbox = sandbox,
				      .shares = shares};
	siblings->prefix = session_name(&siblings->arena, places);
	TAILQ_INIT(&siblings->visitors);
	return siblings;
}

bool siblings_advertise(struct siblings *siblings, uint16_t port) {
	auto_close int fd = open_slot(siblings, port, siblings->shares, local_socket_listen);

	if (fd < 0)
		return false;
	if (fd_is_scarce(fd)) {
		errno = EMFILE;
		return false;
	}

	struct advert *advert = xcalloc(1, sizeof(*advert));
	*advert = (struct advert){.siblings = siblings, .port = port, .fd = take_fd(&fd)};
	advert->watch = watch_open(siblings->dialler.loop, advert->fd, on_visitor, advert);
	LIST_INSERT_HEAD(&siblings->adverts, advert, link);
	return true;
}

static void remove_advert(struct advert *advert) {
	LIST_REMOVE(advert, link);
	watch_close(&advert->watch);
	fd_close(&advert->fd);
	free(advert);
}

void siblings_withdraw(struct siblings *siblings, uint16_t port) {
	struct advert *advert;

	LIST_FOREACH (advert, &siblings->adverts, link) {
		if (advert->port == port) {
			remove_advert(advert);
			return;
		}
	}
}

int siblings_reach(const struct siblings *siblings, uint16_t port) {
	return siblings->shares ? open_slot(siblings, port, true, local_socket_connect) : -1;
}

bool siblings_listen_on(const struct siblings *siblings, uint16_t port) {
	auto_close int private = open_slot(siblings, port, false, local_socket_connect);
	auto_close int shared = open_slot(siblings, port, true, local_socket_connect);

	return private >= 0 || shared >= 0;
}

void siblings_destroy(struct siblings *siblings) {
	if (siblings == NULL)
		return;
	for (struct advert *each = LIST_FIRST(&siblings->adverts), *next; each != NULL;
	     each = next) {
		next = LIST_NEXT(each, link);
		remove_advert(each);
	}
	for (struct visitor *each = TAILQ_FIRST(&siblings->visitors), *next; each != NULL;
	     each = next) {
		next = TAILQ_NEXT(each, link);
		dismiss(each);
	}
	arena_free(&siblings->arena);
	free(siblings);
}
