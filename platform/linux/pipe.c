/* pipe.c: pipes, and moving bytes through them without a copy. */
#include "platform/pipe.h"

#include <fcntl.h>
#include <unistd.h>

bool pipe_open(int ends[2]) {
	return pipe2(ends, O_CLOEXEC) == 0;
}

bool pipe_open_sized(int ends[2], int size) {
	if (pipe2(ends, O_NONBLOCK | O_CLOEXEC) != 0)
		return false;
	fcntl(ends[1], F_SETPIPE_SZ, size);
	return true;
}

ssize_t pipe_splice(int from, int to, size_t size) {
	return splice(from, NULL, to, NULL, size, SPLICE_F_NONBLOCK);
}
