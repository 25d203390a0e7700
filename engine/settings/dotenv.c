/* dotenv.c: a .env file, as python-dotenv reads it. */
#include "engine/settings/dotenv.h"

#include <string.h>

#include "platform/base/buffer.h"
#include "platform/base/map.h"
#include "platform/base/text.h"

enum { MAX_SUBSTITUTED = 2 << 20 }; /* in all, since each line can double the last */

struct parser {
	struct arena *arena;
	const char *at;
	struct map values;
	size_t substituted;
};

static void skip_blanks(struct parser *parser) {
	parser->at += strspn(parser->at, " \t\f\v");
}

static const char *read_name(struct parser *parser) {
	bool quoted = parser->at[0] == '\'';
	const char *start = parser->at + quoted;
	size_t length = strcspn(start, quoted ? "'\r\n" : "=#: \t\r\n");

	parser->at = start + length + (quoted && start[length] == '\'');
	return arena_strndup(parser->arena, start, length);
}

/* It may span lines. NULL, with nothing consumed, if it is not closed. */
static const char *read_quoted(struct parser *parser) {
	static const char letters[] = "\\'\"abfnrtv";
	static const char meanings[] = "\\'\"\a\b\f\n\r\t\v";
	auto_buffer struct buffer value = {0};
	char quote = parser->at[0];
	size_t escapes = quote == '"' ? sizeof(letters) - 1 : 2; /* the first two work in both */
	const char *at = parser->at + 1;

	for (; *at != quote; at++) {
		if (*at == '\0')
			return NULL;
		const char *escape = *at == '\\' ? memchr(letters, at[1], escapes) : NULL;

		buffer_add_byte(&value, escape != NULL ? meanings[escape - letters] : *at);
		at += escape != NULL;
	}
	parser->at = at + 1;
	return buffer_copy(parser->arena, &value);
}

/* NULL if the line is malformed. */
static const char *read_value(struct parser *parser) {
	skip_blanks(parser);
	if (parser->at[0] != '=')
		return NULL;
	parser->at++;
	skip_blanks(parser);

	const char *start = parser->at;
	if (*start == '"' || *start == '\'') {
		const char *value = read_quoted(parser);

		skip_blanks(parser);
		return strchr("#\r\n", parser->at[0]) != NULL ? value : NULL;
	}
	while (strchr("\r\n", parser->at[0]) == NULL &&
	       !(parser->at[0] == '#' && strchr(" \t", parser->at[-1]) != NULL))
		parser->at++;
	return text_trim(parser->arena,
			 arena_strndup(parser->arena, start, (size_t)(parser->at - start)));
}

/* ${NAME} and ${NAME:-DEFAULT}, whatever the quotes were. NULL past the limit. */
static const char *substitute(struct parser *parser, const char *text) {
	auto_buffer struct buffer value = {0};

	for (const char *open, *close;
	     (open = strstr(text, "${")) != NULL && (close = strchr(open, '}')) != NULL;
	     text = close + 1) {
		char *name = arena_strndup(parser->arena, open + 2, (size_t)(close - open - 2));
		char *colon = strchrnul(name, ':');
		const char *fallback = text_starts(colon, ":-") ? colon + 2 : "";

		if (*colon != '\0' && colon[1] != '-') {
			buffer_add(&value, text, (size_t)(close + 1 - text));
			continue;
		}
		*colon = '\0';
		const char *known = map_get(&parser->values, name) ?: getenv(name);
		if (parser->substituted > MAX_SUBSTITUTED)
			return NULL;
		parser->substituted += strlen(known ?: fallback);
		buffer_add(&value, text, (size_t)(open - text));
		buffer_add_text(&value, known ?: fallback);
	}
	buffer_add_text(&value, text);
	return buffer_copy(parser->arena, &value);
}

bindings dotenv_parse(struct arena *arena, const char *text) {
	struct parser parser = {arena, text};
	bindings all = {0};

	for (; *(parser.at += strspn(parser.at, " \t\f\v\r\n")) != '\0';
	     parser.at += strcspn(parser.at, "\r\n")) {
		if (text_starts(parser.at, "export ") || text_starts(parser.at, "export\t"))
			parser.at += strlen("export");
		skip_blanks(&parser);

		struct binding binding = {.offset = (size_t)(parser.at - text)};
		binding.name = read_name(&parser);
		if (binding.name[0] == '\0')
			continue;
		const char *value = read_value(&parser);
		if (value == NULL)
			binding.fault = "needs an = and closed quotes, with nothing after them";
		else if ((binding.value = substitute(&parser, value)) == NULL)
			binding.fault = "comes after 2 MiB of ${NAME} substitutions";
		else
			map_put(arena, &parser.values, binding.name, (void *)binding.value);
		vec_push(arena, &all, binding);
	}
	return all;
}
