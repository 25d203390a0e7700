/* streams.c: how a stream with TLS ends. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cmocka.h>

#include "engine/secrets/authority.h"
#include "proxy/stream.h"
#include "proxy/tls/session.h"

static void ignore(UNUSED void *owner) {
}

static void trust(const struct tls_authority *authority) {
	auto_buffer struct buffer pem = {0};
	struct error err;

	tls_authority_export(authority, &pem);
	assert_true(tls_prepare(pem.data, &err));
}

static const char *issue(void *authority, struct arena *arena) {
	auto_buffer struct buffer pem = {0};

	assert_true(tls_authority_issue(authority, &(struct host){"api.test"}, &pem));
	return buffer_copy(arena, &pem);
}

static void shake_hands(struct stream *client, struct stream *server,
			struct tls_authority *authority) {
	struct error err = {0};
	struct host host;
	bool done = false;

	host_parse(&host, "api.test", strlen("api.test"));
	assert_true(tls_connect(client, &host, &err));
	assert_int_equal(tls_handshake(client, &err), TLS_WAITING);
	server->readable = true;
	assert_true(stream_fill(server, STREAM_BATCH));
	assert_true(tls_accept(server, &host, issue, authority, &err));
	for (int round = 0; round < 10 && !done; round++) {
		done = tls_handshake(server, &err) == TLS_DONE;
		done &= tls_handshake(client, &err) == TLS_DONE;
	}
	assert_true(done);
}

static void the_end_is_announced_once_a_full_socket_has_room(UNUSED void **state) {
	struct error err = {0};
	struct tls_authority *authority = tls_authority_create(NULL, NULL, &err);
	char filler[512] = {0};
	uv_loop_t loop;
	int fds[2];

	assert_non_null(authority);
	trust(authority);
	uv_loop_init(&loop);
	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds), 0);
	struct stream *client = stream_open(&loop, fds[0], ignore, NULL);
	struct stream *server = stream_open(&loop, fds[1], ignore, NULL);
	shake_hands(client, server, authority);

	while (send(client->fd, filler, sizeof(filler), 0) > 0)
		continue;
	assert_false(stream_finish(client));
	assert_true(client->wanted & UV_WRITABLE);
	while (recv(server->fd, filler, sizeof(filler), 0) > 0)
		continue;
	assert_true(stream_finish(client) && client->shut);
	assert_true(recv(server->fd, filler, 1, MSG_PEEK) > 0);
	assert_int_equal(tls_read(server, filler, sizeof(filler)), 0);

	stream_close(&client, false);
	stream_close(&server, false);
	uv_run(&loop, UV_RUN_DEFAULT);
	uv_loop_close(&loop);
	tls_authority_destroy(authority);
}

int main(void) {
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_end_is_announced_once_a_full_socket_has_room),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
