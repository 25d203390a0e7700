/* socket.h: sockets, in the ways that differ between systems. All close on exec. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum { MAX_PASSED_FDS = 253 };

/* These two give a socket that does not block, or -1. */
int socket_open_tcp(int family);
int socket_accept(int listener);
/* An integer one, or -1. */
int socket_option(int socket, int level, int name);
/* While corked, small writes wait to leave together. Keeps errno. */
void socket_cork(int fd, bool corked);

/* A channel between two processes of ours. It keeps messages apart, and carries descriptors. */
bool channel_open(int ends[2]);
/*
 * Negative descriptors are left out. Sending any fails while more than the user's open-file limit
 * are on their way.
 */
bool channel_send(int channel, const void *message, size_t size, const int *fds, size_t fd_count);
/*
 * Returns as recv() does. Fills fds with those that came, then with -1; any more are dropped, as
 * they are when this process is out of descriptors.
 */
ssize_t channel_receive(int channel, void *message, size_t size, int *fds, size_t fd_count,
			bool wait);

/* Sockets with a name that no sandbox can reach. Both ends accept only this user. */
int local_socket_listen(const char *name);
/* Fails with EAGAIN if the listener has too many connections waiting already. */
int local_socket_connect(const char *name);
/* The same for a socket in the file system, whoever listens there. */
int unix_socket_connect(const char *path);
/* The process at the other end. */
pid_t local_socket_peer(int fd);
int local_socket_accept(int listener, pid_t *pid);

/* A set of TCP ports. */
struct port_set {
	uint8_t bits[(UINT16_MAX + 1) / 8];
};

static inline bool port_set_has(const struct port_set *set, uint16_t port) {
	return set->bits[port / 8] & 1 << port % 8;
}

/* The ports where "localhost" has a listener, in the caller's network. Disturbs none of them. */
void socket_list_listeners(struct port_set *ports);
