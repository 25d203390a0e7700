/* editor.h: starting the user's text editor, outside the sandbox. */
#pragma once

#include "platform/base/error.h"

/* On our terminal, at position, which is LINE or LINE:COLUMN. Returns 0 if it fails. */
pid_t editor_start(const char *file, const char *position, struct error *err);
