/* network.c: the sandbox's network, which is loopback and the proxy's listeners. */
#include "platform/linux/network.h"

#include <net/if.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "platform/base/fd.h"

static struct sockaddr_in ipv4(in_addr_t address, uint16_t port) {
	return (struct sockaddr_in){
		.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(address)}};
}

static bool loopback_up(void) {
	auto_close int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct ifreq up = {.ifr_name = "lo", .ifr_flags = IFF_UP};
	/* With 127.0.0.1 alone, getaddrinfo(AI_ADDRCONFIG) believes that there is no IPv4. */
	struct ifreq alias = {.ifr_name = "lo:1"};
	struct sockaddr_in second = ipv4(INADDR_LOOPBACK + 1, 0);

	memcpy(&alias.ifr_addr, &second, sizeof(second));
	return fd >= 0 && ioctl(fd, SIOCSIFFLAGS, &up) == 0 && ioctl(fd, SIOCSIFADDR, &alias) == 0;
}

/* On every address, since loopback is all there is. */
static int listen_on(uint16_t port) {
	struct sockaddr_in6 both = {.sin6_family = AF_INET6, .sin6_port = htons(port)};
	struct sockaddr_in four = ipv4(INADDR_ANY, port);
	int type = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC;
	auto_close int fd = socket(AF_INET6, type, 0);
	int bound;

	if (fd >= 0) {
		bound = bind(fd, (struct sockaddr *)&both, sizeof(both));
	} else {
		fd = socket(AF_INET, type, 0);
		bound = bind(fd, (struct sockaddr *)&four, sizeof(four));
	}
	return bound == 0 && listen(fd, SOMAXCONN) == 0 ? take_fd(&fd) : -1;
}

bool network_prepare(struct sandbox_handles *handles, struct error *err) {
	memset(handles, -1, sizeof(*handles));
	if (!loopback_up())
		return error_set(err, errno, "cannot bring up loopback in the sandbox");
	handles->http = listen_on(PORT_HTTP_PROXY);
	handles->socks = listen_on(PORT_SOCKS_PROXY);
	handles->brokered = listen_on(PORT_BROKERED);
	if (handles->http < 0 || handles->socks < 0 || handles->brokered < 0)
		return error_set(err, errno, "cannot open the proxy's ports in the sandbox");
	return true;
}

bool network_build(struct sandbox_handles *handles, const struct plan *plan, struct error *err) {
	const struct plan_switches *switches = &plan->switches;

	for (size_t i = 0; i < switches->host_port_count; i++) {
		handles->host_ports[i] = listen_on(switches->host_ports[i]);
		if (handles->host_ports[i] < 0 && errno != EADDRINUSE)
			return error_set(err, errno, "cannot open port %u in the sandbox",
					 switches->host_ports[i]);
	}
	if (!switches->broker) {
		fd_close(&handles->brokered);
		return true;
	}
	struct sockaddr_in address = ipv4(INADDR_LOOPBACK, 53);
	handles->dns = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (bind(handles->dns, (struct sockaddr *)&address, sizeof(address)) != 0)
		return error_set(err, errno, "cannot open the name server's port in the sandbox");
	return true;
}
