/* connect.c: cordon connect HOST PORT: ssh's ProxyCommand inside a sandbox that has no broker. */
#include <string.h>

#include "platform/base/fd.h"
#include "proxy/http/head.h"
#include "tui/cli/options.h"
#include "tui/cli/subcommands.h"

static bool open_tunnel(int fd, const char *target, struct buffer *input, struct error *err) {
	auto_arena struct arena arena = {0};
	struct sockaddr_in proxy = {AF_INET, htons(PORT_HTTP_PROXY), {htonl(INADDR_LOOPBACK)}, {0}};
	struct http_head head;
	size_t size;

	if (connect(fd, (struct sockaddr *)&proxy, sizeof(proxy)) != 0 ||
	    !fd_write_text(fd, arena_printf(&arena, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n\r\n",
					    target, target)))
		return error_set(err, errno, "cannot reach the sandbox's proxy");
	while ((size = http_head_size(input)) == 0)
		if (input->length >= HTTP_MAX_HEAD || fd_read_some(fd, input, 4096) <= 0)
			return error_set(err, 0, "the proxy gave no answer for %s", target);
	if (http_parse_response(&arena, &head, input->data, size, "CONNECT") != NULL ||
	    head.status != 200)
		return error_set(err, 0, "cannot connect to %s: %d %s", target, head.status,
				 head.phrase ?: "");
	buffer_consume(input, size);
	return true;
}

static void copy(int from, int to) {
	char bytes[65536];

	for (ssize_t size;
	     (size = read(from, bytes, sizeof(bytes))) > 0 && fd_write(to, bytes, (size_t)size);)
		continue;
}

static int connect_main(struct invocation *invocation) {
	auto_buffer struct buffer input = {0};
	auto_close int fd = socket(AF_INET, SOCK_STREAM, 0);
	const char *const *words = invocation->operands.items;
	struct error err;
	struct host host;
	uint16_t port;

	if (invocation->operands.count != 2 || !host_parse(&host, words[0], strlen(words[0])) ||
	    !port_parse(words[1], &port)) {
		say("usage: %s", connect_command.usage);
		return EXIT_USAGE;
	}
	if (!open_tunnel(fd, host_format(&invocation->arena, &host, port), &input, &err)) {
		say_error(&err);
		return EXIT_FAILURE;
	}
	/* A process for each direction, so that neither can hold up the other. */
	pid_t sender = fork();
	if (sender == 0) {
		close(STDOUT_FILENO);
		copy(STDIN_FILENO, fd);
		shutdown(fd, SHUT_WR);
		_exit(0);
	}
	if (sender < 0)
		return EXIT_FAILURE;
	if (fd_write(STDOUT_FILENO, input.data, input.length))
		copy(fd, STDOUT_FILENO);
	kill(sender, SIGKILL);
	return 0;
}

const struct subcommand connect_command = {"connect", NULL,	  "cordon connect HOST PORT",
					   0,	      EXIT_USAGE, connect_main};
