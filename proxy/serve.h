/* serve.h: the worker's loop, and its end of the channel. */
#pragma once

#include "proxy/protocol.h"

/* Returns once the parent has no more use for it. */
bool proxy_serve(const struct proxy_setup *setup, struct error *err);
