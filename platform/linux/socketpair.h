/* socketpair.h: a pair of packet sockets for a command that asks for a pair of datagram sockets. */
#pragma once

#include "platform/linux/caller.h"

/* Answers a trapped socketpair(). Returns false if it is another kind of call. */
bool socketpair_serve(const struct caller *caller);
