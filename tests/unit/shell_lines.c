/* shell_lines.c: the commands that the lexer finds in a line, and what it admits not to know. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "engine/shell/script.h"
#include "platform/base/buffer.h"

/* The words without their quotes: "," between words and "|" between commands. */
static const char *outline(struct arena *arena, const struct script *script) {
	strings commands = {0};

	vec_each (command, &script->commands) {
		strings texts = {0};

		vec_each (word, &command->words)
			vec_push(arena, &texts, word->text);
		vec_push(arena, &commands, strings_join(arena, &texts, ","));
	}
	return strings_join(arena, &commands, "|");
}

static void a_line_splits_into_its_commands_in_running_order(UNUSED void **state) {
	static const char *const cases[][2] = {
		{"a 1 && b || c; d | e |& f & g\nh", "a,1|b|c|d|e|f|g|h"},
		{"a 'x; y' \"z|\" \\& $'\\t' ''", "a,x; y,z|,&,\t,"},
		{"a $(b `c`) <(d)", "c|b,`c`|d|a,$(b `c`),<(d)"},
		{"X=1 a Y=2 2>&1 >out <in", "a,Y=2"},
		{"a b#c # d; e", "a,b#c"},
		{"a \\\n b\\\nc", "a,bc"},
		{"a <<E; b\n$(c)\nE\nd", "a|b|c|d"},
		{"a <<-'E'\n$(c)\n\tE\nd", "a|d"},
		{"if a; then b; elif c; then d; else e; fi", "a|b|c|d|e"},
		{"case $(a) in x|y) b;; *) c;; esac", "a|b|c"},
		{"while a; do { b; (c); }; done", "a|b|c"},
	};
	auto_arena struct arena arena = {0};

	for (size_t i = 0; i < COUNT(cases); i++) {
		struct script script = script_parse(&arena, cases[i][0]);

		assert_string_equal(outline(&arena, &script), cases[i][1]);
		assert_true(script.parsed && !script.opaque);
	}
}

static void unfinished_text_does_not_parse(UNUSED void **state) {
	static const char *const lines[] = {"a '",	"a \"",		"a `",	 "a $(b", "a ${b",
					    "a \\",	"a &&",		"| a",	 "a )",	  "a >",
					    "a <<E\nb", "if a; then b", "{ a }", "a;;",	  "done"};
	auto_arena struct arena arena = {0};

	for (size_t i = 0; i < COUNT(lines); i++)
		if (script_parse(&arena, lines[i]).parsed)
			fail_msg("%s parsed", lines[i]);
}

static void what_could_hide_a_command_is_opaque(UNUSED void **state) {
	static const char *const lines[] = {"$a",	"a*",	      "{a,b}",	 "f() { a; }",
					    "a $((x))", "a ${x@P}",   "a ${!x}", "[[ a ]]",
					    "x=(a)",	"a $'\\x41'", "a >&$x",	 "a {fd}>x"};
	auto_arena struct arena arena = {0};

	for (size_t i = 0; i < COUNT(lines); i++)
		if (!script_parse(&arena, lines[i]).opaque)
			fail_msg("%s is not opaque", lines[i]);
}

static void a_word_says_how_the_shell_will_change_it(UNUSED void **state) {
	static const struct {
		const char *text;
		bool expands, globs, braces;
	} cases[] = {
		{"'$a*{b,c}'"},
		{"{}"},
		{"a]"},
		{"{a.b.c}"},
		{"\"$a\"", .expands = true},
		{"a?", .globs = true},
		{"['a']", .globs = true},
		{"{a,'b'}", .braces = true},
		{"{1..3}", .braces = true},
	};
	auto_arena struct arena arena = {0};

	for (size_t i = 0; i < COUNT(cases); i++) {
		struct script script = script_parse(&arena, cases[i].text);
		const struct word *word = script.commands.items[0].words.items;

		assert_int_equal(word->expands, cases[i].expands);
		assert_int_equal(word->globs, cases[i].globs);
		assert_int_equal(word->braces, cases[i].braces);
	}
}

static void endless_nesting_is_refused_before_the_stack_ends(UNUSED void **state) {
	static const char *const openers[] = {"( ", "$(", "{ ", "\"${a:-", "if ", "f() { ", "<("};

	for (size_t i = 0; i < COUNT(openers); i++) {
		auto_arena struct arena arena = {0};
		auto_buffer struct buffer line = {0};

		while (line.length < 1 << 20)
			buffer_add_text(&line, openers[i]);
		assert_false(script_parse(&arena, buffer_text(&line)).parsed);
	}
}

int main(void) {
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_line_splits_into_its_commands_in_running_order),
		cmocka_unit_test(unfinished_text_does_not_parse),
		cmocka_unit_test(what_could_hide_a_command_is_opaque),
		cmocka_unit_test(a_word_says_how_the_shell_will_change_it),
		cmocka_unit_test(endless_nesting_is_refused_before_the_stack_ends),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
