/* pager.c: long output, through the user's pager. */
#include "tui/cli/pager.h"

#include <signal.h>
#include <unistd.h>

FILE *pager_open(void) {
	/* As git has less behave: keep colours, and do not wait where one screen is enough. */
	static const char line[] =
		"export LESS=\"${LESS-FRX}\"; set -- ${PAGER-less}; "
		"command -v \"$1\" >/dev/null || exec cat; eval \"${PAGER-less}\"";

	fflush(stdout);
	/* NOLINTNEXTLINE(cert-env33-c): PAGER is a line for the shell */
	FILE *pager = isatty(STDOUT_FILENO) ? popen(line, "we") : NULL;
	if (pager == NULL)
		return stdout;
	/* The pager has the keys, and may leave before the end. */
	signal(SIGINT, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
	return pager;
}

void pager_close(FILE *out) {
	if (out == stdout)
		return;
	pclose(out);
	signal(SIGINT, SIG_DFL);
	signal(SIGPIPE, SIG_DFL);
}
