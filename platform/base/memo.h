/* memo.h: answers that are remembered in the state directory, which no command can reach. */
#pragma once

#include "platform/base/buffer.h"

struct memo_kind {
	const char *directory; /* in the state directory */
	int version;
	size_t max_size, max_count;
};

struct memo {
	const struct memo_kind *kind;
	const char *state;
	const char *name;  /* of its file */
	const char *stamp; /* it counts only for the very text that it was saved with */
};

/* Fills answer, which must be empty. False if the memo is absent, out of date or damaged. */
bool memo_load(const struct memo *memo, struct buffer *answer);
/* A failure only costs a later start some time. The state directory is a run's to create. */
void memo_save(const struct memo *memo, const struct buffer *answer);
