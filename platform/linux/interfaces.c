/* interfaces.c: the kernel's news about this machine's addresses. */
#include "platform/interfaces.h"

#include <errno.h>
#include <ifaddrs.h>
#include <linux/rtnetlink.h>
#include <sys/socket.h>

#include "platform/base/fd.h"
#include "platform/net/address.h"

/* False only if no address has come or gone since the last call. Far cheaper than listing them. */
static bool addresses_may_have_changed(void) {
	static int news = -1;
	struct sockaddr_nl topics = {.nl_family = AF_NETLINK,
				     .nl_groups = RTMGRP_IPV4_IFADDR | RTMGRP_IPV6_IFADDR};
	char byte;

	if (news >= 0 && recv(news, &byte, 1, MSG_DONTWAIT) < 0 && errno == EAGAIN)
		return false;
	fd_close(&news); /* and with it whatever else is queued */
	news = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
	if (bind(news, (struct sockaddr *)&topics, sizeof(topics)) != 0)
		fd_close(&news);
	return true;
}

bool interfaces_have_address(const struct in6_addr *address) {
	static struct ifaddrs *all;
	struct in6_addr assigned;

	if (addresses_may_have_changed() && all != NULL) {
		freeifaddrs(all);
		all = NULL;
	}
	if (all == NULL && getifaddrs(&all) != 0) {
		all = NULL;
		return true;
	}
	for (const struct ifaddrs *each = all; each != NULL; each = each->ifa_next)
		if (address_from_socket(&assigned, each->ifa_addr) &&
		    IN6_ARE_ADDR_EQUAL(&assigned, address))
			return true;
	return false;
}
