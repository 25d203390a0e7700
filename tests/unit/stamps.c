/* stamps.c: a file's stamp never outlasts a change, however soon that follows. */
#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>

#include <cmocka.h>

#include "platform/base/clock.h"
#include "platform/base/fd.h"
#include "platform/stamp.h"

static void a_file_has_no_stamp_until_its_clock_has_moved_on(UNUSED void **state) {
	auto_arena struct arena arena = {0};
	auto_close int fd = open("file", O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	unlink("file");
	for (int i = 0; i < 100; i++) {
		uint64_t began = now_ms();

		assert_int_equal(write(fd, "x", 1), 1);
		assert_true(file_stamp(&arena, fd) == NULL || now_ms() - began >= 10);
	}
	usleep(50000);

	const char *settled = file_stamp(&arena, fd);
	if (settled == NULL)
		skip(); /* this file system has whole seconds, or is not local */
	assert_string_equal(settled, file_stamp(&arena, fd));
	assert_int_equal(write(fd, "x", 1), 1);
	usleep(50000);
	assert_string_not_equal(settled, file_stamp(&arena, fd));
}

int main(void) {
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_has_no_stamp_until_its_clock_has_moved_on),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
