/* unixsock.h: telling a command's own Unix sockets, and the allowed ones, from the host's. */
#pragma once

#include "platform/linux/caller.h"
#include "platform/linux/outbox.h"

/* Opens the socket file that path names for the caller, if it may connect to it; or sets errno. */
int unix_socket_open(const struct caller *caller, const char *path, const struct plan *plan,
		     struct outbox *outbox);
/* Whether the kernel can list a namespace's Unix sockets. */
bool unix_sockets_listable(void);
