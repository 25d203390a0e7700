/* library.h: loading nghttp2. */
#pragma once

#include "platform/base/error.h"

/* Must succeed before any session is opened. */
bool http2_load(struct error *err);
