/* reader.h: running a program that may read files, and print, and nothing else. */
#pragma once

#include "platform/base/buffer.h"
#include "platform/base/error.h"

struct reader {
	strings argv; /* the first is an absolute path */
	strings environment;
	/* In place of a program: runs in a copy of this process, which exits 0 if it succeeds. */
	bool (*function)(void);
	const char *directory;
	int input;
	bool edits;   /* it may write files after all */
	size_t limit; /* on what it prints */
};

enum { READER_SECONDS = 10 };

/*
 * Appends what the program prints, and returns its exit status; or -1 if it could not start, was
 * killed, printed too much or took too long. It cannot change a file, start or signal a process,
 * or open a socket.
 */
int reader_run(const struct reader *reader, struct buffer *output, struct error *err);
