/* pipe.h: pipes, and moving bytes through them without a copy. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* Both ends close on exec. */
bool pipe_open(int ends[2]);
/* The same, for pipe_splice(): it does not block, and holds size bytes if the system agrees. */
bool pipe_open_sized(int ends[2], int size);
/* Moves up to size bytes between a pipe and a socket. Never blocks; returns as read() does. */
ssize_t pipe_splice(int from, int to, size_t size);
