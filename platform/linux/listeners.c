/*
 * listeners.c: the TCP ports that a command listens on, as init knows them.
 *
 * The filter traps listen(), but trapping close() would slow every program, and a copy of the
 * socket would keep it open. An epoll set holds no reference: a socket drops out of it, silently,
 * with its last close(). So that set is the truth, and the kernel's news of destroyed sockets only
 * wakes us.
 */
#include "platform/linux/listeners.h"

#include <linux/filter.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/linux/outbox.h"

enum { FEW_LISTENERS = 32 };

struct listener {
	ino_t inode;
	uint16_t port;
	bool used, alive;
};

static void report(const struct listeners *listeners, enum port_news news, uint16_t port) {
	outbox_post(
		listeners->outbox,
		&(struct sandbox_event){.kind = SANDBOX_PORT, .number = (int)news, .port = port});
}

/* Only of sockets that have a port and never had a peer, so that no connection wakes us. */
static int subscribe_to_closings(void) {
	enum { ID = NLMSG_HDRLEN + offsetof(struct inet_diag_msg, id) };
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_H | BPF_ABS,
			 ID + offsetof(struct inet_diag_sockid, idiag_dport)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 0, 3),
		BPF_STMT(BPF_LD | BPF_H | BPF_ABS,
			 ID + offsetof(struct inet_diag_sockid, idiag_sport)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, NLMSG_HDRLEN),
		BPF_STMT(BPF_RET | BPF_K, 0),
	};
	struct sock_fprog filter = {COUNT(steps), steps};
	struct sockaddr_nl groups = {.nl_family = AF_NETLINK,
				     .nl_groups = 1 << (SKNLGRP_INET_TCP_DESTROY - 1) |
						  1 << (SKNLGRP_INET6_TCP_DESTROY - 1)};
	auto_close int fd =
		socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter)) != 0 ||
	    bind(fd, (struct sockaddr *)&groups, sizeof(groups)) != 0)
		return -1;
	return take_fd(&fd);
}

/* Without the kernel's news, an end is noticed at the next listen() or connect(). */
static void open_poller(struct listeners *listeners) {
	listeners->poller = epoll_create1(EPOLL_CLOEXEC);
	listeners->closings = subscribe_to_closings();
	epoll_ctl(listeners->poller, EPOLL_CTL_ADD, listeners->closings,
		  &(struct epoll_event){.events = EPOLLIN});
}

static struct listener *find_port(const struct listeners *listeners, uint16_t port) {
	vec_each (each, &listeners->sockets)
		if (each->port == port)
			return each;
	return NULL;
}

static struct listener *find_socket(const struct listeners *listeners, ino_t inode) {
	vec_each (each, &listeners->sockets)
		if (each->inode == inode)
			return each;
	return NULL;
}

static void set_alive(const struct listeners *listeners, ino_t inode, bool alive) {
	struct listener *listener = find_socket(listeners, inode);

	if (listener != NULL)
		listener->alive = alive;
}

/* Those that are still in the poller are open, and those that it reports were shut down. */
static void find_survivors(const struct listeners *listeners) {
	auto_arena struct arena arena = {0};
	const char *text = file_text(
		&arena, arena_printf(&arena, "/proc/self/fdinfo/%d", listeners->poller), 1 << 20);
	struct epoll_event event;

	vec_each (each, &listeners->sockets)
		each->alive = text == NULL;
	for (const char *at = text ?: ""; (at = strstr(at, "data:")) != NULL; at++)
		set_alive(listeners, strtoull(at + strlen("data:"), NULL, 16), true);
	for (size_t i = 0; i < MAX_LISTENERS && epoll_wait(listeners->poller, &event, 1, 0) == 1;
	     i++) {
		if (event.data.u64 != 0)
			set_alive(listeners, event.data.u64, false);
		else
			(void)!recv(listeners->closings, &(char){0}, 1, 0);
	}
}

void listeners_refresh(struct listeners *listeners) {
	if (listeners->poller < 0)
		return;
	find_survivors(listeners);
	for (size_t i = listeners->sockets.count; i-- > 0;) {
		struct listener *each = &listeners->sockets.items[i];
		uint16_t port = each->port;

		if (each->alive)
			continue;
		*each = listeners->sockets.items[--listeners->sockets.count];
		if (find_port(listeners, port) == NULL)
			report(listeners, PORT_CLOSED, port);
	}
}

/* The kernel's news of a close() lags, so look for ourselves while that is cheap. */
static void catch_up(struct listeners *listeners) {
	if (listeners->sockets.count <= FEW_LISTENERS || listeners->closings < 0)
		listeners_refresh(listeners);
}

uint16_t listeners_add(struct listeners *listeners, int socket) {
	struct sockaddr_in6 address = {0}; /* IPv4 has its port in the same place */
	struct stat info;

	if (listeners->poller < 0)
		open_poller(listeners);
	catch_up(listeners);
	if (fstat(socket, &info) != 0 || find_socket(listeners, info.st_ino) != NULL ||
	    getsockname(socket, (struct sockaddr *)&address, &(socklen_t){sizeof(address)}) != 0)
		return 0;
	if (listeners->sockets.count == MAX_LISTENERS || outbox_is_full(listeners->outbox)) {
		if (!listeners->overflowed)
			report(listeners, PORT_OVERFLOW, 0);
		listeners->overflowed = true;
		return 0;
	}

	/* With no event asked for, only the hang-up of a shutdown() is reported, and no client. */
	struct epoll_event wanted = {.events = EPOLLONESHOT, .data.u64 = info.st_ino};
	if (epoll_ctl(listeners->poller, EPOLL_CTL_ADD, socket, &wanted) != 0 &&
	    epoll_ctl(listeners->poller, EPOLL_CTL_MOD, socket, &wanted) != 0)
		return 0;

	uint16_t port = ntohs(address.sin6_port);
	bool is_new = find_port(listeners, port) == NULL;
	vec_push(&listeners->arena, &listeners->sockets, (struct listener){info.st_ino, port});
	return is_new ? port : 0;
}

bool listeners_visit(struct listeners *listeners, uint16_t port) {
	if (find_port(listeners, port) != NULL)
		catch_up(listeners);

	struct listener *listener = find_port(listeners, port);
	if (listener == NULL)
		return false;
	if (!listener->used)
		report(listeners, PORT_USED, port);
	return listener->used = true;
}
