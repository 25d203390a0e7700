/* error.h: what failed, why, and what to do; and Cordon's own lines on stderr. */
#pragma once

#include <errno.h>

#include "platform/base/alloc.h"

struct error {
	int code; /* an errno value, or 0 */
	char text[1024];
	char cure[512];
};

void error_format(struct error *err, int code, const char *format, ...) PRINTF(3, 4);
void error_format_cure(struct error *err, const char *format, ...) PRINTF(2, 3);

/* Both are false, so that a function can fail in one line. A code adds its description. */
#define error_set(...)                                                                             \
	({                                                                                         \
		error_format(__VA_ARGS__);                                                         \
		false;                                                                             \
	})
#define error_cure(...)                                                                            \
	({                                                                                         \
		error_format_cure(__VA_ARGS__);                                                    \
		false;                                                                             \
	})

/* Prints "cordon: " and the line, with control characters escaped. */
void say(const char *format, ...) PRINTF(1, 2);
#define say_unless(quiet, ...) ((quiet) ? (void)0 : say(__VA_ARGS__))
void say_error(const struct error *err);

/* Whether output to fd may use colour. */
bool colour_wanted(int fd);
