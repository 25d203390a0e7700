/* alloc.c: heap allocation that cannot fail. */
#include "platform/base/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

void *must(void *allocation) {
	if (allocation == NULL) {
		fputs("cordon: out of memory; close other programs and try again\n", stderr);
		_exit(EXIT_CORDON);
	}
	return allocation;
}

void *xcalloc(size_t count, size_t size) {
	return must(calloc(count > 0 ? count : 1, size > 0 ? size : 1));
}

char *xstrdup(const char *text) {
	return must(strdup(text));
}

char *xprintf(const char *format, ...) {
	va_list args;
	char *text = NULL;

	va_start(args, format);
	int length = vasprintf(&text, format, args);
	va_end(args);
	return must(length < 0 ? NULL : text);
}

void check_for_leaks(void) {
#ifdef __SANITIZE_ADDRESS__
	__lsan_do_leak_check();
#endif
}
