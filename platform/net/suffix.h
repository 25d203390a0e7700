/* suffix.h: the Public Suffix List. */
#pragma once

#include "platform/net/host.h"

/*
 * The name without its first label, if all names below that have one owner: so never "com" or
 * "github.io". NULL otherwise, for an address, and if the list cannot be loaded.
 */
const char *host_parent_domain(const struct host *host);
