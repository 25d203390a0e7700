/* filter.h: the system call filter. Every variant is compiled at build time, by filtergen.c. */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>

enum filter_option {
	FILTER_BROKER = 1,
	FILTER_TRACE = 2,
	FILTER_ALL_UNIX_SOCKETS = 4,
	FILTER_NESTED_NAMESPACES = 8,
	FILTER_VARIANTS = 16,
};

extern const struct sock_fprog filter_programs[FILTER_VARIANTS];

struct filter_listener {
	int fd;		    /* -1 if the variant traps nothing */
	bool interruptible; /* before Linux 5.19, a signal can restart a call that we are serving */
};

/* Confines the caller, who must have set no_new_privs. */
bool filter_install(unsigned options, struct filter_listener *listener);
