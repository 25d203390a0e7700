/* connect.c: a client of the proxy, for use inside the sandbox. */
#include "proxy/connect.h"

#include <netinet/in.h>
#include <signal.h>

#include "platform/base/fd.h"
#include "platform/plan.h"
#include "proxy/http/head.h"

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

bool connect_through_proxy(const char *target, struct error *err) {
	auto_buffer struct buffer input = {0};
	auto_close int fd = socket(AF_INET, SOCK_STREAM, 0);

	if (!open_tunnel(fd, target, &input, err))
		return false;

	/* A process for each direction, so that neither can hold up the other. */
	pid_t sender = fork();
	if (sender == 0) {
		close(STDOUT_FILENO);
		copy(STDIN_FILENO, fd);
		shutdown(fd, SHUT_WR);
		_exit(0);
	}
	if (sender < 0)
		return error_set(err, errno, "cannot start a process");
	if (fd_write(STDOUT_FILENO, input.data, input.length))
		copy(fd, STDOUT_FILENO);
	kill(sender, SIGKILL);
	return true;
}
