/* filter.h: the system call filter. Every variant is compiled at build time, by filtergen.c. */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>

enum filter_option {
	FILTER_BROKER = 1,
	FILTER_TRACE = 2,
	FILTER_ALL_UNIX_SOCKETS = 4,
	FILTER_NESTED_NAMESPACES = 8,
	FILTER_STAGED = 16,
	FILTER_VARIANTS = 32,
};

extern const struct sock_fprog filter_programs[FILTER_VARIANTS];

/* Cordon's own processes may make only the calls that they need. */
enum allow_list {
	ALLOW_LIST_INIT,
	ALLOW_LIST_PROXY,
	ALLOW_LIST_READER,
	ALLOW_LIST_EDITOR,
	ALLOW_LISTS
};

extern const struct sock_fprog allow_list_programs[ALLOW_LISTS];

struct filter_listener {
	int fd;		    /* -1 if the variant traps nothing */
	bool interruptible; /* before Linux 5.19, a signal can restart a call that we are serving */
};

/* Each confines the caller, who must have set no_new_privs. */
bool filter_install(unsigned options, struct filter_listener *listener);
bool filter_allow_only(enum allow_list list);
