/*
 * proxy.c: the connections' state machine, with clients and servers that do anything at any time.
 *
 * Whatever they do, the worker keeps to the protocol, a secret reaches only its own host, and
 * nothing is left open. Steps are separated by "|": a letter, a digit for the peer, then bytes.
 */
#include <signal.h>

#include "platform/base/fd.h"
#include "platform/socket.h"
#include "proxy/connection.h"
#include "proxy/http2/bridge.h"
#include "proxy/tls/session.h"
#include "tests/fuzz/parent.h"

enum { PEERS = 4, PUBLISHED = LISTENER_HOST_PORT + 1, LISTENERS, MAX_QUEUED = 256 };

static struct {
	struct monitor *monitor;
	struct proxy *proxy;
	const char *listeners[LISTENERS];
	int clients[PEERS], servers[PEERS];
	bool awaits_first_request[PEERS]; /* a server with rules */
	bool may_see_secret[PEERS], input_has_secret;
	struct message {
		struct reply reply;
		int fd;
	} queue[MAX_QUEUED], answer;
	size_t queued;
} world;

static void on_send(UNUSED void *context, const struct reply *reply, int fd) {
	if (world.queued < MAX_QUEUED)
		world.queue[world.queued++] = (struct message){*reply, fd};
	else
		fd_close(&fd);
}

static void on_answer(UNUSED void *context, const struct reply *reply, int fd) {
	world.answer = (struct message){*reply, fd};
}

static void tell(const struct request *request) {
	require(monitor_take_request(world.monitor, request, sizeof(*request)) == NULL);
}

static struct reply call(const struct request *request, int *fd) {
	tell(request);
	*fd = world.answer.fd;
	return world.answer.reply;
}

static void receive(int fd, bool may_see_secret) {
	auto_buffer struct buffer bytes = {0};

	while (fd >= 0 && fd_read_some(fd, &bytes, 65536) > 0)
		continue;
	require(may_see_secret || world.input_has_secret ||
		memmem(buffer_text(&bytes), bytes.length, SECRET, strlen(SECRET)) == NULL);
}

/* Whatever first reaches a host with rules is a request that they allow. */
static void check_first_request(size_t peer) {
	enum { TLS_HANDSHAKE = 22 };
	char line[128] = "";

	if (!world.awaits_first_request[peer] ||
	    recv(world.servers[peer], line, sizeof(line) - 1, MSG_PEEK) <= 0)
		return;
	world.awaits_first_request[peer] = false;

	const char *target = strchrnul(line, ' ');
	if (line[0] != TLS_HANDSHAKE && strcspn(line, " ") < 100)
		require(text_starts(target, " /open") || text_starts(target, " /ask"));
}

static void settle(bool deliver) {
	for (int round = 0; round < 3; round++) {
		for (size_t i = 0; deliver && i < world.queued; i++)
			proxy_take_reply(world.proxy, &world.queue[i].reply, world.queue[i].fd);
		world.queued = deliver ? 0 : world.queued;
		uv_run(uv_default_loop(), UV_RUN_NOWAIT);
	}
	for (size_t i = 0; i < PEERS; i++) {
		check_first_request(i);
		receive(world.clients[i], false);
		receive(world.servers[i], world.may_see_secret[i]);
	}
}

static void time_out(size_t skipped) {
	struct connection *connection;

	TAILQ_FOREACH (connection, &world.proxy->connections, link) {
		if (skipped-- == 0 && uv_is_active((uv_handle_t *)&connection->timer)) {
			connection->timed_out = true;
			connection_run(connection);
			return;
		}
	}
}

static int connect_from_outside(void) {
	int ends[2];

	require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
	proxy_take_reply(world.proxy, &(struct reply){ORDER_SERVE, .port = PUBLISHED_PORT},
			 ends[0]);
	return ends[1];
}

static void take_step(char letter, size_t peer, const uint8_t *bytes, size_t size) {
	int *fd = letter >= 'a' ? &world.clients[peer] : &world.servers[peer];
	uint8_t choice = size > 0 ? bytes[0] : 0;

	if (letter == 'w' || letter == 'W') {
		send(*fd, bytes, size, MSG_NOSIGNAL);
	} else if (letter == 'h' || letter == 'H') {
		shutdown(*fd, SHUT_WR);
	} else if (letter == 'P') {
		change_policy(world.monitor, choice);
	} else if (letter == 'R') {
		monitor_reset(world.monitor, is_any, NULL);
	} else if (letter == 'T') {
		time_out(peer);
	} else {
		fd_close(fd);
		monitor_supply_sockets(world.monitor, (int[]){-1, -1});
		if (letter == 'o' && world.listeners[choice % LISTENERS] != NULL)
			*fd = local_socket_connect(world.listeners[choice % LISTENERS]);
		else if (letter == 'o' && choice % LISTENERS == PUBLISHED)
			*fd = connect_from_outside();
		else if (letter == 'D' || letter == 'F')
			*fd = end_dial(letter == 'D', &world.may_see_secret[peer]);
		if (letter < 'a')
			world.awaits_first_request[peer] =
				letter == 'D' && parent.dialled_ruled_host;
	}
	settle(letter != 'h'); /* so a verdict may also come late */
}

static void listen_all(struct arena *arena) {
	static const uint16_t ports[LISTENERS] = {PORT_HTTP_PROXY, PORT_SOCKS_PROXY, PORT_BROKERED,
						  0, 80};

	for (enum listener_kind kind = 0; kind <= LISTENER_HOST_PORT; kind++) {
		struct reply order = {ORDER_LISTEN, .listener = kind, .port = ports[kind],
				      .text = "a.test"};

		if (kind == LISTENER_DNS) /* it has a target of its own */
			continue;
		world.listeners[kind] = arena_printf(arena, "fuzz/%d/%d", getpid(), kind);
		proxy_take_reply(world.proxy, &order, local_socket_listen(world.listeners[kind]));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
	static const struct proxy_parent link = {tell, call};
	static bool prepared;
	auto_arena struct arena arena = {0};
	struct proxy_setup setup = {
		.custom_socks = size % 8 == 0, .max_terminated = 2, .handshake_timeout_ms = 10000};
	uint64_t sent;
	struct error err;

	require(prepared || (prepared = tls_prepare("", &err)));
	signal(SIGPIPE, SIG_IGN);
	memset(&world, 0, sizeof(world));
	memset(world.clients, -1, sizeof(world.clients));
	memset(world.servers, -1, sizeof(world.servers));
	world.input_has_secret = memmem(data, size, "made", 4) != NULL; /* the fuzzer learns it */
	world.monitor = create_monitor(on_send, on_answer);
	world.proxy = proxy_create(uv_default_loop(), &setup, &link);

	int descriptors = count_descriptors();
	listen_all(&arena);
	for (size_t at = 0, length; at < size; at += length + 1)
		if ((length = fuzz_span(data + at, size - at, '|')) >= 2)
			take_step((char)data[at], data[at + 1] % PEERS, data + at + 2, length - 2);

	proxy_is_sending(world.proxy, &sent);
	proxy_report_progress(world.proxy);
	proxy_destroy(world.proxy);
	uv_run(uv_default_loop(), UV_RUN_NOWAIT);
	require(bridges_busy() == 0);
	require(end_dial(true, &(bool){0}) < 0); /* the parent was told of every end */
	monitor_destroy(world.monitor);
	for (size_t i = 0; i < world.queued; i++)
		fd_close(&world.queue[i].fd);
	for (size_t i = 0; i < PEERS; i++) {
		fd_close(&world.clients[i]);
		fd_close(&world.servers[i]);
	}
	require(count_descriptors() <= descriptors);
	return 0;
}
