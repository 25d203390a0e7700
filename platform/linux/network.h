/* network.h: the sandbox's network, which is loopback and the proxy's listeners. */
#pragma once

#include "platform/sandbox.h"

/* Brings loopback up and opens the proxy's listeners: the part that needs no plan. */
bool network_prepare(struct sandbox_handles *handles, struct error *err);
bool network_build(struct sandbox_handles *handles, const struct plan *plan, struct error *err);
