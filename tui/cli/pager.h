/* pager.h: long output, through the user's pager. */
#pragma once

#include <stdio.h>

/* Where to write: a pager if stdout is a terminal and there is one, else stdout. */
FILE *pager_open(void);
/* Waits until the user has left it. */
void pager_close(FILE *out);
