/* outgoing.h: the half of a bridge that makes frames of HTTP/1.1. */
#pragma once

#include "proxy/http2/bridge.h"

/* Sends on what has been written to its stream. False if that message can never be whole. */
bool outgoing_send(struct bridge *bridge);
