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
struct peer {
	TAILQ_ENTRY(peer) link;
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
	TAILQ_HEAD(, peer) peers;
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

static void remove_peer(struct peer *peer) {
	TAILQ_REMOVE(&peer->siblings->peers, peer, link);
	dial_cancel(&peer->dial);
	watch_close(&peer->watch);
	fd_close(&peer->channel);
	free(peer);
}

static void on_dialled(void *owner, const struct dial_result *result) {
	struct peer *peer = owner;
	auto_close int fd = result->fd;

	channel_send(peer->channel, "", 1, &fd, 1);
	remove_peer(peer);
}

static void on_request(void *context, UNUSED int events) {
	struct peer *peer = context;
	ssize_t size = channel_receive(peer->channel, &(char){0}, 1, NULL, 0, false);

	if (size > 0) {
		watch_close(&peer->watch);
		sandbox_request_sockets(peer->siblings->sandbox);
	} else if (size == 0 || errno != EAGAIN) {
		remove_peer(peer);
	}
}

static void on_peer(void *context, UNUSED int events) {
	const struct advert *advert = context;
	struct siblings *siblings = advert->siblings;
	auto_close int fd = local_socket_accept(advert->fd, &(pid_t){0});

	if (fd < 0 || !siblings->shares || fd_is_scarce(fd))
		return;

	struct peer *peer = xcalloc(1, sizeof(*peer));
	*peer = (struct peer){.siblings = siblings, .port = advert->port, .channel = take_fd(&fd)};
	peer->watch = watch_open(siblings->dialler.loop, peer->channel, on_request, peer);
	TAILQ_INSERT_TAIL(&siblings->peers, peer, link);
}

bool siblings_supply_sockets(struct siblings *siblings, const int sockets[2]) {
	struct peer *peer;

	TAILQ_FOREACH (peer, &siblings->peers, link) {
		if (peer->watch == NULL && peer->dial == NULL) {
			dial_inside(&peer->dial, &siblings->dialler, peer, sockets,
				    &in6addr_loopback, peer->port);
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
	TAILQ_INIT(&siblings->peers);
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
	advert->watch = watch_open(siblings->dialler.loop, advert->fd, on_peer, advert);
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
	for (struct peer *each = TAILQ_FIRST(&siblings->peers), *next; each != NULL; each = next) {
		next = TAILQ_NEXT(each, link);
		remove_peer(each);
	}
	arena_free(&siblings->arena);
	free(siblings);
}
