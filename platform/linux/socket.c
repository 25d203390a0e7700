/* socket.c: sockets, in the ways that differ between systems. */
#include "platform/socket.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "platform/base/fd.h"
#include "platform/base/text.h"

union rights {
	struct cmsghdr header;
	char space[CMSG_SPACE(sizeof(int) * MAX_PASSED_FDS)];
};

int socket_open_tcp(int family) {
	return socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

int socket_accept(int listener) {
	return accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
}

int socket_option(int socket, int level, int name) {
	int value = -1;

	getsockopt(socket, level, name, &value, &(socklen_t){sizeof(value)});
	return value;
}

void socket_cork(int fd, bool corked) {
	int saved = errno;

	setsockopt(fd, IPPROTO_TCP, TCP_CORK, &(int){corked}, sizeof(int));
	errno = saved;
}

bool channel_open(int ends[2]) {
	return socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0;
}

bool channel_send(int channel, const void *message, size_t size, const int *fds, size_t fd_count) {
	struct iovec data = {(void *)message, size};
	union rights rights = {0};
	size_t used = 0;

	for (size_t i = 0; i < fd_count; i++) {
		if (fds[i] >= 0) {
			memcpy(rights.space + CMSG_LEN(used), &fds[i], sizeof(int));
			used += sizeof(int);
		}
	}
	if (used == 0) /* the proxy worker may not call sendmsg() */
		return TEMP_FAILURE_RETRY(send(channel, message, size, MSG_NOSIGNAL)) >= 0;

	struct msghdr header = {.msg_iov = &data,
				.msg_iovlen = 1,
				.msg_control = &rights,
				.msg_controllen = CMSG_SPACE(used)};
	rights.header.cmsg_len = CMSG_LEN(used);
	rights.header.cmsg_level = SOL_SOCKET;
	rights.header.cmsg_type = SCM_RIGHTS;
	return TEMP_FAILURE_RETRY(sendmsg(channel, &header, MSG_NOSIGNAL)) >= 0;
}

ssize_t channel_receive(int channel, void *message, size_t size, int *fds, size_t fd_count,
			bool wait) {
	struct iovec data = {message, size};
	union rights rights = {0};
	/* CMSG_SPACE() would round up, and let one descriptor too many in. */
	struct msghdr header = {.msg_iov = &data,
				.msg_iovlen = 1,
				.msg_control = &rights,
				.msg_controllen =
					fd_count > 0 ? CMSG_LEN(sizeof(int) * fd_count) : 0};
	ssize_t got;

	/* A peer that closes with messages unread resets us once, ahead of its last words. */
	do
		got = recvmsg(channel, &header, MSG_CMSG_CLOEXEC | (wait ? 0 : MSG_DONTWAIT));
	while (got < 0 && (errno == EINTR || errno == ECONNRESET));
	for (size_t i = 0; i < fd_count; i++) {
		fds[i] = -1;
		if (CMSG_LEN(i * sizeof(int)) < rights.header.cmsg_len)
			memcpy(&fds[i], rights.space + CMSG_LEN(i * sizeof(int)), sizeof(int));
	}
	return got;
}

/* An abstract name belongs to a network namespace, which is what keeps sandboxes out. */
static int open_local(const char *name, struct sockaddr_un *address, socklen_t *size) {
	*address = (struct sockaddr_un){.sun_family = AF_UNIX};
	text_copy(address->sun_path + 1, sizeof(address->sun_path) - 1, name);
	*size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 +
			    strlen(address->sun_path + 1));
	return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static bool peer_is_us(int fd, pid_t *pid) {
	struct ucred peer = {0};
	bool known =
		getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)}) == 0;

	*pid = peer.pid;
	return known && peer.uid == geteuid();
}

int local_socket_listen(const char *name) {
	struct sockaddr_un address;
	socklen_t size;
	auto_close int fd = open_local(name, &address, &size);

	if (fd < 0 || bind(fd, (struct sockaddr *)&address, size) != 0 ||
	    listen(fd, SOMAXCONN) != 0)
		return -1;
	return take_fd(&fd);
}

pid_t local_socket_peer(int fd) {
	pid_t pid;

	peer_is_us(fd, &pid);
	return pid;
}

int local_socket_connect(const char *name) {
	struct sockaddr_un address;
	socklen_t size;
	auto_close int fd = open_local(name, &address, &size);
	pid_t pid;

	if (fd < 0 || connect(fd, (struct sockaddr *)&address, size) != 0 || !peer_is_us(fd, &pid))
		return -1;
	return take_fd(&fd);
}

int local_socket_accept(int listener, pid_t *pid) {
	auto_close int fd = socket_accept(listener);

	if (fd >= 0 && !peer_is_us(fd, pid)) {
		errno = EPERM;
		return -1;
	}
	return take_fd(&fd);
}

/* Listeners come first in these tables, and the rest can be long. */
static void read_listeners(const char *table, struct port_set *ports) {
	static const char reachable[] =
		"00000000 0100007F 00000000000000000000000000000000 "
		"00000000000000000000000001000000 0000000000000000FFFF00000100007F";
	FILE *file = fopen(table, "re");
	char line[256];
	char address[33];
	char digits[5];
	char state[3];

	while (file != NULL && fgets(line, sizeof(line), file) != NULL) {
		if (sscanf(line, "%*[ 0-9]: %32[0-9A-F]:%4s %*s %2s", address, digits, state) != 3)
			continue;
		if (strtoul(state, NULL, 16) != TCP_LISTEN)
			break;

		uint16_t port = (uint16_t)strtoul(digits, NULL, 16);
		if (text_among(address, reachable))
			ports->bits[port / 8] |= (uint8_t)(1 << port % 8);
	}
	if (file != NULL)
		fclose(file);
}

void socket_list_listeners(struct port_set *ports) {
	*ports = (struct port_set){0};
	read_listeners("/proc/self/net/tcp", ports);
	read_listeners("/proc/self/net/tcp6", ports);
}

int unix_socket_connect(const char *path) {
	struct sockaddr_un address = {AF_UNIX};
	auto_close int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (strlen(path) >= sizeof(address.sun_path)) {
		errno = ENAMETOOLONG;
		return -1;
	}
	memcpy(address.sun_path, path, strlen(path));
	return fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0
		       ? take_fd(&fd)
		       : -1;
}
