/* signals.h: signals, read from a descriptor. */
#pragma once

#include <stdbool.h>

/* Blocks the signals (ending with 0) and returns a descriptor for them. Ignored ones stay so. */
int signals_open(const int *signals);
/* The same with the ignored ones too, to pass them on to a process that has its own say. */
int signals_open_all(const int *signals);
/* The next pending one, or 0. *from_terminal may be NULL. */
int signals_next(int fd, bool *from_terminal);
