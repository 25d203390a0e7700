/*
 * dial.c: reaching a server. A name is resolved once, and only addresses that passed the check
 * are dialled. A slow address gets a rival after a moment, so a dead IPv6 route costs little.
 */
#include "engine/run/proxy/dial.h"

#include <string.h>

#include "platform/base/fd.h"
#include "platform/base/text.h"
#include "platform/base/watch.h"
#include "platform/net/address.h"
#include "platform/socket.h"

enum { DIAL_TIMEOUT_MS = 30000, RIVAL_AFTER_MS = 250, LOOKUP_MEMORY_MS = 1000 };

struct attempt {
	struct dial *dial;
	struct in6_addr address;
	int fd;
	struct watch *watch;
};

struct dial {
	struct dial **slot; /* NULL once cancelled */
	struct dialler *dialler;
	void *owner;
	struct host host;
	uint16_t port;
	bool inside;
	int given_sockets[2];

	uv_getaddrinfo_t lookup;
	bool resolving;
	struct alarm *alarm;
	uint64_t deadline;
	struct attempt attempts[MAX_ADDRESSES];
	size_t count, started, pending;
	int last_code;
};

static void end_attempt(struct attempt *attempt) {
	attempt->dial->pending -= attempt->watch != NULL;
	watch_close(&attempt->watch);
	fd_close(&attempt->fd);
}

void dial_cancel(struct dial **slot) {
	struct dial *dial = *slot;

	if (dial == NULL)
		return;
	*slot = NULL;
	dial->slot = NULL;
	for (size_t i = 0; i < dial->started; i++)
		end_attempt(&dial->attempts[i]);
	alarm_close(&dial->alarm);
	fd_close(&dial->given_sockets[0]);
	fd_close(&dial->given_sockets[1]);
	if (dial->resolving)
		uv_cancel((uv_req_t *)&dial->lookup); /* its callback frees the dial */
	else
		free(dial);
}

static void finish(struct dial *dial, struct dial_result result) {
	struct dialler *dialler = dial->dialler;
	void *owner = dial->owner;

	dial_cancel(dial->slot);
	dialler->done(owner, &result);
}

static void fail(struct dial *dial, int code, const char *reason) {
	finish(dial, (struct dial_result){-1, code, reason ?: strerror(code)});
}

/* Returns 0 once connected, EINPROGRESS, or why it failed. Calling it again tells the news. */
static int try_connect(const struct attempt *attempt) {
	struct sockaddr_storage address;
	socklen_t size = address_to_socket(&address, &attempt->address, attempt->dial->port);

	if (connect(attempt->fd, (struct sockaddr *)&address, size) == 0 || errno == EISCONN)
		return 0;
	return errno == EALREADY ? EINPROGRESS : errno;
}

static void start_next(struct dial *dial);

static void conclude(struct attempt *attempt, int code) {
	struct dial *dial = attempt->dial;

	if (code == 0) {
		watch_close(&attempt->watch);
		finish(dial,
		       (struct dial_result){take_fd(&attempt->fd), .address = attempt->address});
		return;
	}
	if (dial->last_code != ECONNREFUSED) /* that says more than a missing IPv6 route */
		dial->last_code = code;
	end_attempt(attempt);
	if (dial->pending == 0)
		start_next(dial);
}

static void on_writable(void *context, UNUSED int events) {
	int code = try_connect(context);

	if (code != EINPROGRESS)
		conclude(context, code);
}

static void on_alarm(void *context) {
	struct dial *dial = context;

	if (dial->resolving)
		fail(dial, ETIMEDOUT, "the name lookup timed out");
	else
		start_next(dial);
}

static void wait_for(struct dial *dial, uint64_t delay_ms) {
	dial->alarm = dial->alarm ?: alarm_open(dial->dialler->loop, on_alarm, dial);
	alarm_set(dial->alarm, delay_ms);
}

/* Returns 0 or an errno value. */
static int open_socket(struct attempt *attempt) {
	struct dial *dial = attempt->dial;
	bool four = IN6_IS_ADDR_V4MAPPED(&attempt->address);

	errno = EAFNOSUPPORT;
	attempt->fd = dial->inside ? take_fd(&dial->given_sockets[!four])
				   : socket_open_tcp(four ? AF_INET : AF_INET6);
	/* However many dials wait, settings must still be read and addresses checked. */
	return attempt->fd < 0 ? errno : fd_is_scarce(attempt->fd) ? EMFILE : 0;
}

static void start_next(struct dial *dial) {
	uint64_t now = uv_now(dial->dialler->loop);

	if (dial->started == dial->count || now >= dial->deadline) {
		fail(dial, dial->pending > 0 || dial->last_code == 0 ? ETIMEDOUT : dial->last_code,
		     NULL);
		return;
	}

	struct attempt *attempt = &dial->attempts[dial->started++];
	int code = open_socket(attempt) ?: try_connect(attempt);

	if (code == EINPROGRESS)
		code = try_connect(attempt); /* on loopback it is done by now */
	if (code != EINPROGRESS && (code == 0 || dial->pending == 0)) {
		conclude(attempt, code);
		return;
	}
	if (code == EINPROGRESS) {
		attempt->watch = watch_open(dial->dialler->loop, attempt->fd, on_writable, attempt);
		watch_set(attempt->watch, UV_WRITABLE);
		dial->pending++;
	} else {
		end_attempt(attempt);
	}
	wait_for(dial, dial->started < dial->count ? RIVAL_AFTER_MS : dial->deadline - now);
}

static void add_address(struct dial *dial, const struct in6_addr *address) {
	dial->attempts[dial->count++] = (struct attempt){dial, *address, -1};
}

/* Gives the second try to the other family, in case all of the first one is out of reach. */
static void mix_families(struct dial *dial) {
	bool four = IN6_IS_ADDR_V4MAPPED(&dial->attempts[0].address);

	for (size_t i = 1; i < dial->count; i++) {
		struct attempt other = dial->attempts[i];

		if (IN6_IS_ADDR_V4MAPPED(&other.address) != four) {
			dial->attempts[i] = dial->attempts[1];
			dial->attempts[1] = other;
			return;
		}
	}
}

/* Keeps the addresses that may be dialled, and starts the race. */
static void use_addresses(struct dial *dial, const struct in6_addr *found, size_t count) {
	auto_arena struct arena arena = {0};
	const char *first_class = NULL;

	for (size_t i = 0; i < count; i++) {
		const char *class = dial->dialler->forbid(dial->owner, &found[i]);

		if (class == NULL)
			add_address(dial, &found[i]);
		first_class = first_class ?: class;
	}
	mix_families(dial);
	if (dial->count > 0)
		start_next(dial);
	else
		finish(dial,
		       (struct dial_result){-1, ECONNREFUSED,
					    arena_printf(&arena, "resolved to %s", first_class),
					    &found[0]});
}

static void use_loopback(struct dial *dial) {
	struct in6_addr both[] = {address_mapped(htonl(INADDR_LOOPBACK)), IN6ADDR_LOOPBACK_INIT};

	use_addresses(dial, both, COUNT(both));
}

static void on_resolved(uv_getaddrinfo_t *lookup, int status, struct addrinfo *results) {
	struct dial *dial = lookup->data;
	struct last_lookup fresh = {dial->host,
				    .good_until = uv_now(lookup->loop) + LOOKUP_MEMORY_MS};

	for (const struct addrinfo *each = results; each != NULL && fresh.count < MAX_ADDRESSES;
	     each = each->ai_next)
		fresh.count += address_from_socket(&fresh.found[fresh.count], each->ai_addr);
	uv_freeaddrinfo(results);
	dial->resolving = false;
	if (dial->slot == NULL) {
		free(dial);
		return;
	}
	dial->dialler->last = fresh;
	if (fresh.count > 0)
		use_addresses(dial, fresh.found, fresh.count);
	else if (host_is_localhost(&dial->host))
		use_loopback(dial);
	else
		fail(dial, EHOSTUNREACH,
		     status == UV_EAI_AGAIN ? "the name server did not answer"
					    : "the name does not resolve");
}

static void resolve(struct dial *dial) {
	static const struct addrinfo tcp = {.ai_socktype = SOCK_STREAM};

	dial->lookup.data = dial;
	dial->resolving = uv_getaddrinfo(dial->dialler->loop, &dial->lookup, on_resolved,
					 dial->host.name, NULL, &tcp) == 0;
	if (dial->resolving)
		wait_for(dial, DIAL_TIMEOUT_MS);
	else
		fail(dial, EHOSTUNREACH, "the name does not resolve");
}

static struct dial *create(struct dial **slot, struct dialler *dialler, void *owner,
			   uint16_t port) {
	*slot = xcalloc(1, sizeof(**slot));
	**slot = (struct dial){slot,
			       dialler,
			       owner,
			       .port = port,
			       .given_sockets = {-1, -1},
			       .deadline = uv_now(dialler->loop) + DIAL_TIMEOUT_MS};
	return *slot;
}

void dial_host(struct dial **slot, struct dialler *dialler, void *owner, const struct host *host,
	       uint16_t port) {
	struct dial *dial = create(slot, dialler, owner, port);
	const struct last_lookup *last = &dialler->last;

	dial->host = *host;
	if (host->is_address) { /* it was judged as it stands */
		add_address(dial, &host->address);
		start_next(dial);
	} else if (text_equal(host->name, "localhost")) {
		use_loopback(dial);
	} else if (last->count > 0 && uv_now(dialler->loop) < last->good_until &&
		   text_equal(last->name.name, host->name)) {
		use_addresses(dial, last->found, last->count);
	} else {
		resolve(dial);
	}
}

void dial_inside(struct dial **slot, struct dialler *dialler, void *owner, const int sockets[2],
		 const struct in6_addr *address, uint16_t port) {
	struct dial *dial = create(slot, dialler, owner, port);
	struct in6_addr four = address_mapped(htonl(INADDR_LOOPBACK));

	dial->inside = true;
	memcpy(dial->given_sockets, sockets, sizeof(dial->given_sockets));
	add_address(dial, IN6_IS_ADDR_V4MAPPED(address) ? address : &four);
	add_address(dial, &in6addr_loopback);
	start_next(dial);
}

static void on_sibling_reply(void *context, UNUSED int events) {
	const struct attempt *attempt = context;
	int fd;

	if (channel_receive(attempt->fd, &(char){0}, 1, &fd, 1, false) < 0 && errno == EAGAIN)
		return;
	if (fd >= 0)
		finish(attempt->dial, (struct dial_result){fd});
	else
		fail(attempt->dial, ECONNREFUSED, NULL);
}

void dial_sibling(struct dial **slot, struct dialler *dialler, void *owner, int channel) {
	struct dial *dial = create(slot, dialler, owner, 0);
	struct attempt *attempt = &dial->attempts[0];

	*attempt = (struct attempt){dial, .fd = channel};
	dial->count = dial->started = 1;
	if (!channel_send(channel, "", 1, NULL, 0)) {
		fail(dial, ECONNREFUSED, NULL);
		return;
	}
	attempt->watch = watch_open(dialler->loop, channel, on_sibling_reply, attempt);
	dial->pending++;
	wait_for(dial, DIAL_TIMEOUT_MS);
}

void dial_unix(struct dial **slot, struct dialler *dialler, void *owner, const char *path) {
	struct dial *dial = create(slot, dialler, owner, 0);
	int fd = unix_socket_connect(path);

	if (fd < 0)
		fail(dial, errno, NULL);
	else
		finish(dial, (struct dial_result){fd});
}
