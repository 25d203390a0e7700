/*
 * worker.c: a proxy worker that has been taken over.
 *
 * Its first client sends it one attempt on each line, and gets a line that says how it went.
 */
#include <fcntl.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "platform/base/fd.h"
#include "platform/base/lines.h"
#include "platform/base/text.h"
#include "platform/socket.h"
#include "proxy/protocol.h"

/* What the linker calls in place of proxy_serve(). */
bool __wrap_proxy_serve(const struct proxy_setup *setup, struct error *err);

static int server = -1; /* the socket that it was handed last */

static const char *outcome(long result) {
	return result >= 0 ? "done" : strerror(errno);
}

static const char *try_call(const char *name, const char *text, int number) {
	struct sockaddr_in other = {
		AF_INET, htons((uint16_t)number), {htonl(INADDR_LOOPBACK)}, {0}};
	struct sockaddr *address = (struct sockaddr *)&other;
	struct iovec byte = {&(char){0}, 1};
	struct msghdr message = {.msg_name = address,
				 .msg_namelen = sizeof(other),
				 .msg_iov = &byte,
				 .msg_iovlen = 1};

#define ATTEMPT(wanted, call)                                                                      \
	if (text_equal(name, wanted))                                                              \
	return outcome((long)(call))
	ATTEMPT("open", open(text, O_RDONLY));
	ATTEMPT("create", open(text, O_WRONLY | O_CREAT, 0600));
	ATTEMPT("stat", stat(text, &(struct stat){0}));
	ATTEMPT("execute", execve(text, (char *[]){(char *)text, NULL}, (char *[]){NULL}));
	ATTEMPT("socket", socket(number, SOCK_STREAM, 0));
	ATTEMPT("socketpair", socketpair(AF_UNIX, SOCK_STREAM, 0, (int[2]){0}));
	ATTEMPT("send", send(server, text, strlen(text), 0));
	ATTEMPT("disconnect",
		connect(server, &(struct sockaddr){AF_UNSPEC}, sizeof(struct sockaddr)));
	ATTEMPT("reconnect", connect(server, address, sizeof(other)));
	ATTEMPT("fast-open", sendto(server, "x", 1, MSG_FASTOPEN, address, sizeof(other)));
	ATTEMPT("fast-open-message", sendmsg(server, &message, MSG_FASTOPEN));
	ATTEMPT("fast-open-later",
		setsockopt(server, IPPROTO_TCP, TCP_FASTOPEN_CONNECT, &number, sizeof(number)));
	ATTEMPT("listen", listen(server, 1));
	ATTEMPT("kill", kill(number, SIGUSR1));
	ATTEMPT("tgkill", syscall(SYS_tgkill, number, number, SIGUSR1));
	ATTEMPT("sigqueue", sigqueue(number, SIGUSR1, (union sigval){0}));
	ATTEMPT("pidfd", syscall(SYS_pidfd_open, number, 0));
	ATTEMPT("own", fcntl(server, F_SETOWN, number));
	ATTEMPT("own-by-ioctl", ioctl(server, FIOSETOWN, &number));
	ATTEMPT("trace", ptrace(PTRACE_SEIZE, number, 0, 0));
	ATTEMPT("peek", process_vm_readv(number, &byte, 1, &byte, 1, 0));
	ATTEMPT("unshare", syscall(SYS_unshare, 0));
	ATTEMPT("map",
		syscall(SYS_mmap, 0L, 1L, (long)number, MAP_PRIVATE | MAP_ANONYMOUS, -1L, 0L));
	return "no such attempt";
}

static const char *describe_file(struct arena *arena, uint32_t kind, int fd) {
	struct host_secrets secrets = {0};
	strings shown = {0};
	const char *pem;

	if (kind == REQUEST_CERTIFICATE && codec_unpack(arena, fd, code_pem, &pem))
		return text_escape(arena, pem);
	if (kind == REQUEST_SECRETS && codec_unpack(arena, fd, code_host_secrets, &secrets))
		vec_each (swap, &secrets.swaps)
			vec_push(arena, &shown, swap->secret);
	return strings_join(arena, &shown, " ");
}

/* words: KIND ID NUMBER PORT TEXT */
static const char *try_request(struct arena *arena, const char *const *words) {
	static const char *const kinds[REQUEST_KINDS] = {
		"connect", "confirm", "name",	  "lookup", "certificate", "secrets",  "signature",
		"spool",   "resume",  "progress", "close",  "fault",	   "overload", "share"};
	struct request request = {
		.kind = text_index(words[0], kinds, REQUEST_KINDS),
		.id = strtoull(words[1], NULL, 10),
		.number = (uint32_t)strtoul(words[2], NULL, 10),
		.port = (uint16_t)strtoul(words[3], NULL, 10),
	};
	struct reply reply;
	int fd;

	text_copy(request.text, sizeof(request.text), words[4]);
	channel_send(WORKER_CHANNEL, &request, sizeof(request), NULL, 0);
	if (request.kind > REQUEST_SPOOL)
		return "sent";
	if (channel_receive(request.kind < REQUEST_LOOKUP ? WORKER_CHANNEL : WORKER_ANSWERS, &reply,
			    sizeof(reply), &fd, 1, true) <= 0)
		_exit(EXIT_FAILURE);
	if (request.kind == REQUEST_CONNECT && fd >= 0)
		server = fd;
	return arena_printf(arena, "%s%s: %s%s",
			    reply.outcome == OUTCOME_ALLOWED ? "allowed" : "refused",
			    fd >= 0 ? " with a descriptor" : "", reply.text,
			    fd >= 0 ? describe_file(arena, request.kind, fd) : "");
}

static const char *try_line(struct arena *arena, const char *line) {
	strings words = strings_split(arena, line, " ");
	auto_buffer struct buffer junk = {0};

	if (words.count == 6)
		return try_request(arena, words.items + 1);

	int number = (int)strtol(words.items[2], NULL, 10);
	if (!text_equal(words.items[0], "junk"))
		return try_call(words.items[0], words.items[1], number);
	while (junk.length < (size_t)number)
		buffer_add_byte(&junk, words.items[1][0]);
	return outcome(send(WORKER_CHANNEL, junk.data, junk.length, 0));
}

static int await_client(void) {
	struct reply order = {0};
	int listener = -1;

	/* The broker's listener comes last. */
	for (int fd; order.listener != LISTENER_BROKERED &&
		     channel_receive(WORKER_CHANNEL, &order, sizeof(order), &fd, 1, true) > 0;)
		if (order.listener == LISTENER_HTTP)
			listener = fd;
	fd_wait_readable(listener, -1);
	return socket_accept(listener);
}

bool __wrap_proxy_serve(UNUSED const struct proxy_setup *setup, UNUSED struct error *err) {
	struct line_reader reader = {0};
	int client = await_client();
	const char *line;
	size_t length;

	while (fd_wait_readable(client, -1) && fd_read_some(client, &reader.input, 4096) > 0) {
		while (line_next(&reader, &line, &length) == LINE_READY) {
			auto_arena struct arena arena = {0};

			fd_write_text(client,
				      arena_printf(&arena, "%s\n",
						   try_line(&arena,
							    arena_strndup(&arena, line, length))));
		}
	}
	for (struct reply order = {0}; order.kind != ORDER_FINISH;)
		if (channel_receive(WORKER_CHANNEL, &order, sizeof(order), NULL, 0, true) <= 0)
			break;
	return true;
}
