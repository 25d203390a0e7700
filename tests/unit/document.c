/* document.c: scanning settings files, and editing them in place. */
#include "engine/settings/document.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#include "engine/settings/document_edit.h"

static void parse(struct document *document, const char *text) {
	struct error err;

	if (!document_parse(document, text, strlen(text), &err))
		fail_msg("%s in %s", err.text, text);
}

/* action is '=' to set, '+' to append, or '-' to remove that value from what path names. */
static void edit(struct document *document, char action, const char *dotted, const char *json) {
	auto_arena struct arena arena = {0};
	auto_json cJSON *value = cJSON_Parse(json);
	strings path = strings_split(&arena, dotted, ".");
	const struct node *container = document_find(document, &path);
	struct error err;
	bool done;

	if (action == '-') {
		const struct node *child = container->child;

		while (!cJSON_Compare(child->value, value, true))
			child = child->next;
		done = document_remove(document, container, child, &err);
	} else {
		done = (action == '=' ? document_set : document_append)(document, &path, value,
									&err);
	}
	if (!done)
		fail_msg("%s in %s", err.text, buffer_text(&document->text));
}

static void nodes_know_where_their_values_stand(UNUSED void **state) {
	auto_arena struct arena arena = {0};
	auto_document struct document document;

	parse(&document, "/* \" */ {\"é//\": \"\\\"/*\", // {\r\n \"B_c\": [-1.5e3, {},],}");
	const struct node *list = node_member(document.root, "bC");
	assert_string_equal(document.root->child->value->valuestring, "\"/*");
	assert_string_equal(document_position(&arena, &document, list->lead), "2:2");
	assert_string_equal(document_position(&arena, &document, document.root->child->start),
			    "1:17");
	assert_int_equal(list->child->end - list->child->start, strlen("-1.5e3"));
	assert_true(list->child->value->valuedouble == -1500);
	assert_true(document.comments && document.trailing_commas);
}

static void nesting_stops_at_64(UNUSED void **state) {
	for (int depth = MAX_DEPTH; depth <= MAX_DEPTH + 1; depth++) {
		auto_buffer struct buffer text = {0};
		auto_document struct document document;
		struct error err;

		for (int i = 0; i < depth; i++)
			buffer_add_text(&text, "{\"a\":");
		buffer_add_text(&text, "0");
		for (int i = 0; i < depth; i++)
			buffer_add_text(&text, "}");
		assert_int_equal(document_parse(&document, text.data, text.length, &err),
				 depth == MAX_DEPTH);
	}
}

static void a_file_cut_short_anywhere_is_refused(UNUSED void **state) {
	static const char text[] = "{\"a\": [true, null, 12, \"\\u00e9\\\\\"], /* c */ \"b\": {}}";

	for (size_t size = 1; size < sizeof(text); size++) {
		auto_document struct document document;
		struct error err;

		assert_int_equal(document_parse(&document, text, size, &err), size == strlen(text));
	}
}

static void each_encoding_is_written_back_as_it_came(UNUSED void **state) {
	static const char samples[][25] = {
		"\xef\xbb\xbf{\"\xf0\x9f\x94\x91\":1}           ",
		"\xff\xfe{\0\"\0\x3d\xd8\x11\xdd\"\0:\0"
		"1\0}\0 \0 \0 \0",
		"\0{\0\"\xd8\x3d\xdd\x11\0\"\0:\0"
		"1\0}\0 \0 \0 \0 ",
	};

	for (size_t i = 0; i < COUNT(samples); i++) {
		auto_buffer struct buffer bytes = {0};
		auto_document struct document document;
		struct error err;

		assert_true(document_parse(&document, samples[i], 24, &err));
		assert_non_null(node_member(document.root, "🔑"));
		encoding_write(document.encoding, &document.text, &bytes);
		assert_int_equal(bytes.length, 24);
		assert_memory_equal(bytes.data, samples[i], 24);
	}
}

static void edits_follow_the_style_around_them(UNUSED void **state) {
	static const struct {
		const char *before;
		char action;
		const char *path, *value, *after;
	} cases[] = {
		{"", '=', "a.b", "1", "{\n  \"a\": {\n    \"b\": 1\n  }\n}\n"},
		{"// x", '=', "a", "1", "// x\n{\n  \"a\": 1\n}\n"},
		{"{\"A\" :  0 /*x*/}", '=', "a", "1", "{\"A\" :  1 /*x*/}"},
		{"{\"a\": 0}", '+', "b.c", "1", "{\"a\": 0, \"b\": {\"c\": [1]}}"},
		{"{\r\n\t\"a\": 0 // x\r\n}", '=', "b", "1",
		 "{\r\n\t\"a\": 0, // x\r\n\t\"b\": 1\r\n}"},
		{"{\"a\": []}", '+', "a", "1", "{\"a\": [1]}"},
		{"{\"a\": [0,]}", '+', "a", "1", "{\"a\": [0, 1,]}"},
		{"{\"a\": \"x\"}", '+', "a", "1", "{\"a\": [\"x\", 1]}"},
		{"{\"env\": {\"a\": 0}}", '=', "env.A", "1", "{\"env\": {\"a\": 0, \"A\": 1}}"},
		{"{\"_a\": 0}", '=', "a", "1", "{\"_a\": 0, \"a\": 1}"},
		{"{\"a\": [0, 1, 2]}", '-', "a", "0", "{\"a\": [1, 2]}"},
		{"{\"a\": [0, 1, 2]}", '-', "a", "2", "{\"a\": [0, 1]}"},
		{"{\"a\": [\n 0, // x\n 1\n]}", '-', "a", "1", "{\"a\": [\n 0 // x\n]}"},
		{"{\"a\": [\n 0 /* x */ ,\n 1\n]}", '-', "a", "0", "{\"a\": [\n /* x */ \n 1\n]}"},
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		auto_document struct document document;

		parse(&document, cases[i].before);
		edit(&document, cases[i].action, cases[i].path, cases[i].value);
		assert_string_equal(document.text.data, cases[i].after);
	}
}

static size_t remarks_in(const char *text) {
	size_t count = 0;

	for (; (text = strstr(text, "note")) != NULL; text++)
		count++;
	return count;
}

static void write_oddly(struct buffer *text, unsigned *seed, const char *tokens) {
	static const char *const gaps[] = {
		"", "", " ", "\n", "\r\n\t", "/* note, ] */", " // note \"\n", "/* note\n*/"};
	auto_arena struct arena arena = {0};
	strings list = strings_split(&arena, tokens, " ");

	vec_each (token, &list)
		buffer_printf(text, "%s%s", *token, gaps[(size_t)rand_r(seed) % COUNT(gaps)]);
}

static void in_any_layout_edits_give_the_right_values_and_keep_the_comments(UNUSED void **state) {
	auto_json cJSON *wanted = cJSON_Parse("{\"a\": [3, 4], \"o\": {\"k\": [5]}, \"n\": 6}");

	for (unsigned round = 0, seed = 1; round < 2000; round++) {
		auto_buffer struct buffer text = {0};
		auto_document struct document document;

		write_oddly(&text, &seed, "{ \"a\" : [ 0 , 1 , 2");
		write_oddly(&text, &seed, round % 2 ? ", ] ," : "] ,");
		write_oddly(&text, &seed, "\"o\" : { } , \"z\" : 9 }");
		parse(&document, buffer_text(&text));
		edit(&document, '-', "a", "2");
		edit(&document, '+', "a", "3");
		edit(&document, '-', "a", "0");
		edit(&document, '+', "o.k", "5");
		edit(&document, '-', "", "9");
		edit(&document, '-', "a", "1");
		edit(&document, '=', "n", "6");
		edit(&document, '+', "a", "4");
		if (!cJSON_Compare(document.json, wanted, true) ||
		    remarks_in(document.text.data) != remarks_in(buffer_text(&text)))
			fail_msg("%s\nbecame\n%s", text.data, document.text.data);
	}
}

int main(void) {
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nodes_know_where_their_values_stand),
		cmocka_unit_test(nesting_stops_at_64),
		cmocka_unit_test(a_file_cut_short_anywhere_is_refused),
		cmocka_unit_test(each_encoding_is_written_back_as_it_came),
		cmocka_unit_test(edits_follow_the_style_around_them),
		cmocka_unit_test(in_any_layout_edits_give_the_right_values_and_keep_the_comments),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
