/* key_presses.c: keys, pastes and mouse reports, from the bytes that a terminal sends. */
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#include "platform/base/alloc.h"
#include "tui/widgets/keyboard.h"

static void each_spelling_is_one_press(UNUSED void **state) {
	static const struct {
		const char *bytes;
		uint32_t key;
	} cases[] = {
		{"q", 'q'},
		{"日", 0x65e5},
		{"\n", PRESS_ENTER},
		{"\b", PRESS_BACKSPACE},
		{"\033", PRESS_ESCAPE},
		{"\033[A", PRESS_UP},
		{"\033OD", PRESS_LEFT},
		{"\033[6~", PRESS_PAGE_DOWN},
		{"\033[200~", PRESS_PASTE_START},
		{"\033[<0;3;4M", PRESS_CLICK},
		{"\033[<0;3;4m", PRESS_OTHER_MOUSE},
		{"\033[<65;3;4M", PRESS_WHEEL_DOWN},
		{"\033[<0;2147483648;4M", PRESS_OTHER_MOUSE},
		{"\033[M qq", PRESS_OTHER},
		{"\033[?1;2c", PRESS_OTHER},
		{"\033]11;rgb:1/2/3\033\\", PRESS_OTHER},
		{"\033q", PRESS_OTHER},
		{"\x80", PRESS_OTHER},
	};
	struct press press;

	for (size_t i = 0; i < COUNT(cases); i++) {
		assert_true(press_read(&press, cases[i].bytes, strlen(cases[i].bytes)));
		assert_int_equal(press.key, cases[i].key);
		assert_int_equal(press.size, strlen(cases[i].bytes));
	}
	assert_true(press_read(&press, "\033[<0;3;4M", 9));
	assert_true(press.x == 2 && press.y == 3);
}

static void a_beginning_waits_for_its_end_and_a_stray_byte_does_not(UNUSED void **state) {
	static const char *const beginnings[] = {"", "\033[", "\033[<0;3", "\033[M ", "\xe6\x97"};
	struct press press;

	for (size_t i = 0; i < COUNT(beginnings); i++)
		assert_false(press_read(&press, beginnings[i], strlen(beginnings[i])));
	assert_true(press_read(&press, "\xf0q", 2));
	assert_int_equal(press.size, 1);
}

static void noise_is_consumed_within_its_bounds(UNUSED void **state) {
	static const char alphabet[] = "\033\033\033[[<;0129MmO]P~A\a\\\xe6\x97\xf0";
	unsigned seed = 1;

	for (int round = 0; round < 20000; round++) {
		size_t size = 1 + (size_t)rand_r(&seed) % 24;
		auto_free char *bytes = xcalloc(size + 1, 1);
		struct press press;
		size_t at = 0;

		for (size_t i = 0; i < size; i++)
			bytes[i] = alphabet[(size_t)rand_r(&seed) % sizeof(alphabet)];
		for (; press_read(&press, bytes + at, size - at); at += press.size)
			assert_in_range(press.size, 1, size - at);
		assert_true(at == size || bytes[at] == '\033' || size - at < 4);
	}
}

int main(void) {
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_spelling_is_one_press),
		cmocka_unit_test(a_beginning_waits_for_its_end_and_a_stray_byte_does_not),
		cmocka_unit_test(noise_is_consumed_within_its_bounds),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
