/* terminal_output.c: what a sandboxed program prints, through the filter and into the emulator. */
#include <locale.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#include "platform/base/error.h"
#include "platform/base/text.h"
#include "tui/widgets/emulator.h"
#include "tui/widgets/escape_filter.h"

static unsigned seed;

static int below(int limit) {
	return rand_r(&seed) % limit;
}

#define ANY(array) (array)[below(COUNT(array))]

static void add_control_sequence(struct buffer *out) {
	static const char *const numbers[] = {
		"",   "0",  "1",  "2",	"3",  "4",    "5",    "6",    "7",    "9",	    "20",
		"38", "48", "69", "80", "47", "1047", "1048", "1049", "9999", "99999999999"};
	static const char *const leaders[] = {"", "", "", "?", "?", ">"};
	static const char *const middles[] = {"", "", "", "", "", "", " ", "'", "$", "\"", "!"};
	static const char likely[] = "hhhlrrssHbmLM@PX}~";

	buffer_add_text(out, "\033[");
	buffer_add_text(out, ANY(leaders));
	for (int left = below(20) == 0 ? below(30) : below(3); left > 0; left--) {
		buffer_add_text(out, ANY(numbers));
		if (left > 1)
			buffer_add_byte(out, below(8) == 0 ? ':' : ';');
	}
	buffer_add_text(out, ANY(middles));
	buffer_add_byte(out, below(2) == 0 ? likely[below(sizeof(likely) - 1)] : '@' + below(63));
}

static void add_noise(struct buffer *out, int pieces) {
	static const char *const texts[] = {"x",	 "a longer line of text",
					    "日本語",	 "🔑",
					    "\u0301",	 "\u200b",
					    "\u3099",	 "\u302e\033[99b",
					    "\xc2\x9b",	 "\xc2\x85",
					    "\r\n",	 "\t",
					    "\b",	 "\0337",
					    "\0338",	 "\033M",
					    "\033H",	 "\033#6",
					    "\033(0",	 "\033]0;",
					    "\033P$q",	 "\033\\",
					    "\016",	 "\017",
					    "\033[?69h", "\033[?6h"};

	while (pieces-- > 0) {
		int kind = below(8);

		if (kind < 3)
			add_control_sequence(out);
		else if (kind < 6)
			buffer_add_text(out, ANY(texts));
		else if (kind == 6)
			buffer_add_byte(out, below(256));
		else
			buffer_add(out, (char[]){'\033', (char)('0' + below(79))}, 2);
	}
}

static void only_tame_sequences_pass(UNUSED void **state) {
	static const char *const cases[][2] = {
		{"a\033[1;31mé\033(0q\033[?1049h\r\n", "a\033[1;31mé\033(0q\033[?1049h\r\n"},
		{"a\033]0;title\ab\033P$qm\033\\c", "abc"},
		{"日\033[2b", "日日日"},
		{"a\033[99999Lb\033#6c", "abc"},
		{"a\033[1;2;3;4;5;6;7;8;9;1;2;3;4;5;6;7;8mb", "ab"},
		{"a\033[12\030b", "ab"},
		{"a\xc2\x9b"
		 "b",
		 "ab"},
		{"a\xe6\x97z\xff!", "a\ufffdz\ufffd!"},
		{"a\u3099\033[99b", "a\u3099\u3099\u3099\u3099"},
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		auto_buffer struct buffer out = {0};

		escape_filter_pass(&(struct escape_filter){0}, cases[i][0], strlen(cases[i][0]),
				   &out);
		assert_string_equal(out.data, cases[i][1]);
	}
}

static void where_reads_end_makes_no_difference(UNUSED void **state) {
	auto_buffer struct buffer noise = {0};
	auto_buffer struct buffer whole = {0};
	auto_buffer struct buffer pieced = {0};
	struct escape_filter filter = {0};

	seed = 1;
	add_noise(&noise, 20000);
	escape_filter_pass(&(struct escape_filter){0}, noise.data, noise.length, &whole);
	for (size_t i = 0; i < noise.length; i++)
		escape_filter_pass(&filter, noise.data + i, 1, &pieced);
	assert_int_equal(whole.length, pieced.length);
	assert_memory_equal(whole.data, pieced.data, whole.length);
}

/* It must still say where its cursor is, and that must be on the screen. */
static void check_cursor(struct emulator *emulator, struct buffer *replies, int width, int height) {
	static const char query[] = "\030\033[6n";
	char *next;

	buffer_truncate(replies, 0);
	emulator_show(emulator, query, strlen(query));
	assert_true(text_starts(replies->data, "\033["));
	assert_in_range(strtol(replies->data + 2, &next, 10), 1, height);
	assert_in_range(strtol(next + 1, NULL, 10), 1, width);
}

static void noise_and_resizes_leave_the_emulator_working(UNUSED void **state) {
	unsigned rounds = (unsigned)strtoul(getenv("ROUNDS") ?: "60", NULL, 10);

	for (unsigned round = 0; round < rounds; round++) {
		auto_buffer struct buffer replies = {0};
		struct error err;
		int width = 80;
		int height = 18;
		struct emulator *emulator = emulator_create(width, height, &replies, &err);

		assert_non_null(emulator);
		seed = round;
		for (int step = 0; step < 200; step++) {
			auto_buffer struct buffer noise = {0};

			add_noise(&noise, 1 + below(20));
			emulator_show(emulator, noise.data, noise.length);
			if (below(10) == 0) {
				width = 40 + below(100);
				height = 4 + below(30);
				emulator_resize(emulator, width, height);
			}
			if (below(2) == 0)
				check_cursor(emulator, &replies, width, height);
		}
		emulator_free(emulator);
	}
}

int main(void) {
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_tame_sequences_pass),
		cmocka_unit_test(where_reads_end_makes_no_difference),
		cmocka_unit_test(noise_and_resizes_leave_the_emulator_working),
	};

	setlocale(LC_CTYPE, "C.UTF-8");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
