/* interfaces.c: the kernel's news about this machine's addresses. */
#include "platform/interfaces.h"

#include <errno.h>
#include <linux/rtnetlink.h>
#include <sys/socket.h>

#include "platform/base/fd.h"

bool interfaces_may_have_changed(void) {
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
