/* srt.h: the settings file of srt, the sandbox runtime. */
#pragma once

#include "engine/settings/dialect.h"

extern const struct dialect srt_dialect;
