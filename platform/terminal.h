/* terminal.h: the user's terminal, as Cordon borrows it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>
#include <termios.h>

/* The first of descriptors 0-2 that is a terminal, or -1. */
int terminal_find(void);
/*
 * Opens that terminal again, so that our O_NONBLOCK does not reach the shell. Where that is not
 * allowed it duplicates fd and sets *shared; such a descriptor must stay blocking.
 */
int terminal_reopen(int fd, bool *shared);
/* If fd is a terminal, puts such a descriptor in its place. */
void terminal_unblock(int fd);
/* Whether we may read keys from it without being stopped. */
bool terminal_is_foreground(int fd);

enum terminal_mode {
	TERMINAL_RAW_INPUT, /* other programs print there too, so line ends are still translated */
	TERMINAL_KEYS,	    /* single keys without echo; Ctrl-C still interrupts */
};

struct terminal_loan {
	bool taken;
	struct termios before, ours;
};

void terminal_take(struct terminal_loan *loan, int fd, enum terminal_mode mode);
/* Leaves the modes alone if another program has set its own in the meantime. */
void terminal_give_back(struct terminal_loan *loan, int fd);
void terminal_set_size(int fd, int width, int height);
void terminal_copy_size(int from, int to);
/* The same, less one column; or two, if that is the size that it has. */
void terminal_copy_narrower(int from, int to);
void terminal_copy_modes(int from, int to);
/* Whether both descriptors lead to one terminal, also if one was opened as /dev/tty. */
bool terminal_same(int a, int b);

/* Whether it puts a carriage return before each line feed. */
bool terminal_translates_line_ends(int fd);
/* One write() with all such translation off. */
ssize_t terminal_write_verbatim(int fd, const void *bytes, size_t size);
