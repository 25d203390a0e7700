/* progress.c: showing that long work on changes goes on. */
#include "tui/cli/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "platform/base/clock.h"

enum { QUIET_MS = 1000, TERMINAL_MS = 200, PIPE_MS = 5000 };

static uint64_t next_at;
static bool on_screen;

void progress_begin(void) {
	next_at = now_ms() + QUIET_MS;
}

void progress_show(enum review_work work, size_t done, size_t total) {
	static const char *const names[] = {[WORK_LISTING] = "looking",
					    [WORK_APPLYING] = "applying",
					    [WORK_UNDOING] = "undoing"};
	char of[32] = "";

	if (now_ms() < next_at)
		return;
	on_screen = isatty(STDERR_FILENO);
	next_at = now_ms() + (on_screen ? TERMINAL_MS : PIPE_MS);
	if (total > 0)
		snprintf(of, sizeof(of), " of %zu", total);
	fprintf(stderr, "cordon: %s: %zu%s%s", names[work], done, of,
		on_screen ? "\033[K\r" : "\n");
}

void progress_clear(void) {
	if (on_screen)
		fputs("\033[K", stderr);
	on_screen = false;
}
