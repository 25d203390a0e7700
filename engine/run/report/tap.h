/* tap.h: reading along with what a command prints to pipes, sockets and files. */
#pragma once

#include <uv.h>

#include "engine/run/report/excerpts.h"

struct tap;

/*
 * Puts pipes of our own in place of stdout and stderr, where it must, for a sandbox to inherit.
 * keep_fds are what else it will inherit. Call tap_restore() once it has.
 */
struct tap *tap_open(struct excerpts *excerpts, const int *keep_fds, size_t keep_count);

/* The rest take NULL. */
void tap_restore(struct tap *tap);
void tap_start(struct tap *tap, uv_loop_t *loop);
/* Once the command has ended. Passes on its last output, and sets *tap to NULL. */
void tap_close(struct tap **tap);
