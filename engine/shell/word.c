/* word.c: one shell word: its quotes and its expansions. */
#include "engine/shell/word.h"

#include <string.h>

#include "engine/shell/lexer.h"
#include "platform/base/buffer.h"
#include "platform/base/text.h"

#define LETTERS "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

struct builder {
	struct lexer *lexer;
	struct word *word;
	struct buffer text; /* the whole word so far */
	struct buffer part; /* the characters of its unfinished last part */
	bool part_is_quoted, after_dot;
	bool seen_bracket, seen_brace, seen_list; /* an unquoted "[", "{", and "," or ".." */
};

size_t word_name_length(const char *text) {
	return strspn(text, LETTERS) > 0 ? strspn(text, LETTERS DIGITS) : 0;
}

static void builder_free(struct builder *builder) {
	buffer_free(&builder->text);
	buffer_free(&builder->part);
}

static void end_part(struct builder *builder) {
	struct arena *arena = builder->lexer->arena;

	if (builder->part.length > 0)
		vec_push(arena, &builder->word->parts,
			 (struct word_part){builder->part_is_quoted ? PART_QUOTED : PART_UNQUOTED,
					    buffer_copy(arena, &builder->part)});
	buffer_truncate(&builder->part, 0);
}

static void add_character(struct builder *builder, char character, bool quoted) {
	if (quoted != builder->part_is_quoted)
		end_part(builder);
	builder->part_is_quoted = quoted;
	buffer_add_byte(&builder->part, character);
	buffer_add_byte(&builder->text, character);
}

/* Adds the expansion whose source runs from start to the lexer's position. */
static bool add_expansion(struct builder *builder, const char *start, struct word_part part) {
	end_part(builder);
	vec_push(builder->lexer->arena, &builder->word->parts, part);
	buffer_add(&builder->text, start, (size_t)(builder->lexer->at - start));
	builder->word->expands = true;
	return true;
}

/* $(...), <(...) and >(...) */
static bool read_substitution(struct builder *builder) {
	struct lexer *lexer = builder->lexer;
	const char *start = lexer->at;

	lexer->at += 2;
	lexer->script->has_substitution = true;
	return lex_subshell(lexer, &lexer->at, true) &&
	       add_expansion(builder, start,
			     (struct word_part){PART_SUBSTITUTION,
						arena_strndup(lexer->arena, start + 2,
							      (size_t)(lexer->at - start) - 3)});
}

static bool read_backticks(struct builder *builder, bool in_quotes) {
	auto_buffer struct buffer inner = {0};
	struct lexer *lexer = builder->lexer;
	const char *start = lexer->at++;

	for (; *lexer->at != '`'; lexer->at++) {
		if (*lexer->at == '\0' || text_starts(lexer->at, "\\\n"))
			return false;
		if (*lexer->at == '\\' && lexer->at[1] != '\0' &&
		    strchr(in_quotes ? "$`\\\"" : "$`\\", lexer->at[1]) != NULL)
			lexer->at++;
		buffer_add_byte(&inner, *lexer->at);
	}
	lexer->at++;
	lexer->script->has_substitution = true;

	const char *source = buffer_copy(lexer->arena, &inner);
	struct word_part part = {PART_SUBSTITUTION, source};
	return lex_subshell(lexer, &source, false) && add_expansion(builder, start, part);
}

bool lex_arithmetic(struct lexer *lexer) {
	const char *start = lexer->at;

	for (int open = 0; open > 0 || *lexer->at != ')'; lexer->at++) {
		if (strchr("'\"\\#", *lexer->at) != NULL) /* or the end of the text */
			return false;
		open += (*lexer->at == '(') - (*lexer->at == ')');
	}
	const char *expression = arena_strndup(lexer->arena, start, (size_t)(lexer->at - start));
	if (lexer->at[1] != ')')
		return false;
	lexer->at += 2;
	/* Arithmetic evaluates a variable's value in turn, with any substitution in it. */
	lexer->script->opaque |=
		expression[strspn(expression, DIGITS " \t+-*/%()<>=!&|^~?:")] != '\0';
	return lex_expanding_text(lexer, expression);
}

static size_t parameter_length(const char *text, bool braced) {
	if (word_name_length(text) > 0)
		return word_name_length(text);
	if (braced && strspn(text, DIGITS) > 0)
		return strspn(text, DIGITS);
	return *text != '\0' && strchr(DIGITS "@*#?-$!", *text) != NULL;
}

static bool read_dollar(struct builder *builder, bool in_quotes);
static bool read_double_quoted(struct builder *builder, char close);

/* What follows the operator in ${NAME:-...}. Only its substitutions matter to us. */
static bool skip_operand(struct lexer *lexer) {
	struct word unused = {0};
	struct builder operand = {lexer, &unused};
	bool ok = true;

	while (ok && *lexer->at != '}') {
		char next = *lexer->at;

		/* Their meaning varies with the operator, outer quotes and bash version. */
		if (next == '\0' || next == '\'' || next == '`' || next == '{' || next == '(' ||
		    text_starts(lexer->at, "\\\n")) {
			ok = false;
		} else if (next == '$') {
			ok = read_dollar(&operand, true);
		} else if (next == '"') {
			lexer->at++;
			ok = read_double_quoted(&operand, '"');
		} else {
			lexer->at += next == '\\' && lexer->at[1] != '\0' ? 2 : 1;
		}
	}
	builder_free(&operand);
	return ok;
}

static bool read_braced_variable(struct builder *builder) {
	struct lexer *lexer = builder->lexer;
	const char *start = lexer->at;
	const char *name = start + 2 + (start[2] == '#' && word_name_length(start + 3) > 0);
	size_t length = parameter_length(name, true);
	const char *rest = name + length;
	const char *sign = rest + (*rest == ':');
	struct word_part part = {PART_VARIABLE, arena_strndup(lexer->arena, name, length)};

	if (length == 0 || ++lexer->nesting > MAX_NESTING)
		return false;
	part.never_empty = *rest == ':' && (*sign == '?' || (*sign == '-' && sign[1] != '}'));
	part.modified = name != start + 2 || (*rest != '}' && *sign != '?');
	/* Assignment, indirection, subscripts, offsets and @P can set variables or run code. */
	if (*rest != '}' &&
	    (*sign == '\0' || strchr(*rest == ':' ? "-+?" : "-+?#%/^,", *sign) == NULL ||
	     *name == '!'))
		lexer->script->opaque = true;
	lexer->at = rest;
	if (!skip_operand(lexer))
		return false;
	lexer->at++;
	lexer->nesting--;
	return add_expansion(builder, start, part);
}

/* $'...' */
static bool read_dollar_quoted(struct builder *builder) {
	static const char names[] = "ntrabfve\\'\"";
	static const char meanings[] = "\n\t\r\a\b\f\v\033\\'\"";
	struct lexer *lexer = builder->lexer;

	builder->word->quoted = true;
	for (lexer->at += 2; *lexer->at != '\''; lexer->at++) {
		char character = *lexer->at;

		if (character == '\0' || (character == '\\' && lexer->at[1] == '\0'))
			return false;
		if (character == '\\') {
			const char *known = strchr(names, *++lexer->at);

			lexer->script->opaque |= known == NULL; /* \x41 can spell anything */
			character = (char)(known != NULL ? meanings[known - names] : '?');
		}
		add_character(builder, character, true);
	}
	lexer->at++;
	return true;
}

static bool read_dollar(struct builder *builder, bool in_quotes) {
	struct lexer *lexer = builder->lexer;
	const char *start = lexer->at;
	size_t length = parameter_length(start + 1, false);

	if (text_starts(start, "$((")) {
		lexer->at += 3;
		return lex_arithmetic(lexer) &&
		       add_expansion(builder, start,
				     (struct word_part){PART_VARIABLE, "", true, true});
	}
	if (start[1] == '(')
		return read_substitution(builder);
	if (start[1] == '{')
		return read_braced_variable(builder);
	if (start[1] == '\'' && !in_quotes)
		return read_dollar_quoted(builder);
	if (start[1] == '[' || (start[1] == '"' && !in_quotes) ||
	    text_starts(start + 1 + length, "\\\n"))
		return false;
	lexer->at += 1 + length;
	if (length > 0) {
		lexer->script->opaque |= *lexer->at == '['; /* a subscript, in zsh */
		return add_expansion(
			builder, start,
			(struct word_part){PART_VARIABLE,
					   arena_strndup(lexer->arena, start + 1, length)});
	}
	lexer->script->opaque |=
		start[1] != '\0' && strchr("~=^+", start[1]) != NULL; /* zsh's $~x, $=x, $^x, $+x */
	add_character(builder, '$', true);
	return true;
}

/* From just inside the quotes to past close, which is NUL for a here-document. */
static bool read_double_quoted(struct builder *builder, char close) {
	struct lexer *lexer = builder->lexer;

	builder->word->quoted = true;
	while (*lexer->at != close) {
		const char *here = lexer->at;

		if (*here == '\0')
			return false;
		if (*here == '$' || *here == '`') {
			if (!(*here == '$' ? read_dollar(builder, true)
					   : read_backticks(builder, close == '"')))
				return false;
			continue;
		}
		if (*here == '\\' && here[1] != '\0' && strchr("$`\"\\\n", here[1]) != NULL)
			lexer->at++;
		if (lexer->at == here || *lexer->at != '\n')
			add_character(builder, *lexer->at, true);
		lexer->at++;
	}
	lexer->at += close != '\0';
	return true;
}

bool lex_expanding_text(struct lexer *lexer, const char *text) {
	struct word unused = {0};
	struct builder builder = {lexer, &unused};
	const char *resume = lexer->at;

	lexer->at = text;
	bool ok = ++lexer->nesting <= MAX_NESTING && read_double_quoted(&builder, '\0');
	lexer->nesting--;
	lexer->at = resume;
	builder_free(&builder);
	return ok;
}

static bool at_process_substitution(const char *text) {
	return (text[0] == '<' || text[0] == '>') && text[1] == '(';
}

bool lexer_at_word(const struct lexer *lexer) {
	return strchr(" \t\n;&|<>()", *lexer->at) == NULL || at_process_substitution(lexer->at);
}

static bool read_single_quoted(struct builder *builder) {
	struct lexer *lexer = builder->lexer;

	builder->word->quoted = true;
	for (lexer->at++; *lexer->at != '\''; lexer->at++) {
		if (*lexer->at == '\0')
			return false;
		add_character(builder, *lexer->at, true);
	}
	lexer->at++;
	return true;
}

static bool read_unquoted(struct builder *builder) {
	struct lexer *lexer = builder->lexer;
	struct word *word = builder->word;
	char character = *lexer->at++;

	if (character != '\\') {
		word->globs |= character == '*' || character == '?' ||
			       (character == ']' && builder->seen_bracket);
		word->braces |= character == '}' && builder->seen_brace && builder->seen_list;
		builder->seen_bracket |= character == '[';
		builder->seen_brace |= character == '{';
		builder->seen_list |= character == ',' || (character == '.' && builder->after_dot);
		builder->after_dot = character == '.';
		add_character(builder, character, false);
		return true;
	}
	if (*lexer->at == '\0')
		return false;
	if (*lexer->at != '\n') {
		add_character(builder, *lexer->at, true);
		word->quoted = true;
	}
	lexer->at++;
	return true;
}

bool lex_word(struct lexer *lexer, struct word *word) {
	struct builder builder = {lexer, word};
	const char *start = lexer->at;
	bool ok = lexer_at_word(lexer);

	*word = (struct word){0};
	while (ok && lexer_at_word(lexer)) {
		if (at_process_substitution(lexer->at)) {
			ok = read_substitution(&builder);
		} else if (*lexer->at == '\'') {
			ok = read_single_quoted(&builder);
		} else if (*lexer->at == '"') {
			lexer->at++;
			ok = read_double_quoted(&builder, '"');
		} else if (*lexer->at == '$' || *lexer->at == '`') {
			ok = *lexer->at == '$' ? read_dollar(&builder, false)
					       : read_backticks(&builder, false);
		} else {
			ok = read_unquoted(&builder);
		}
	}
	end_part(&builder);
	word->text = buffer_copy(lexer->arena, &builder.text);
	word->raw = word->quoted || word->expands
			    ? arena_strndup(lexer->arena, start, (size_t)(lexer->at - start))
			    : word->text;
	builder_free(&builder);
	return ok;
}

bool word_is_literal(const struct word *word) {
	return !word->expands && !word->globs && !word->braces;
}

bool word_is_null_device(const struct word *word) {
	return text_equal(word->text, "/dev/null");
}

const char *words_join(struct arena *arena, const struct word *first, size_t count, bool unquoted) {
	strings texts = {0};

	for (size_t i = 0; i < count; i++)
		vec_push(arena, &texts, unquoted ? first[i].text : first[i].raw);
	return strings_join(arena, &texts, " ");
}
