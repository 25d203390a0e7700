/* script.c: parsing lists, compound commands and simple commands. */
#include "engine/shell/script.h"

#include <string.h>

#include "engine/shell/lexer.h"
#include "platform/base/text.h"

static bool read_list(struct lexer *lexer, const char *terminators, const char **terminator);

static bool is_assignment(const struct word *word) {
	const char *start = word->parts.count > 0 && word->parts.items[0].kind == PART_UNQUOTED
				    ? word->parts.items[0].text
				    : "";
	const char *sign = start + word_name_length(start);

	return sign > start && (*sign == '=' || text_starts(sign, "+="));
}

static struct simple_command new_command(const struct lexer *lexer, enum control_operator before) {
	return (struct simple_command){.before = before,
				       .subshell = lexer->subshell,
				       .in_compound = lexer->in_compound,
				       .in_loop = lexer->in_loop};
}

static bool read_command(struct lexer *lexer, enum control_operator before);

static bool read_function_body(struct lexer *lexer) {
	lexer->script->opaque = true; /* any name may mean something else now */
	return lex_newlines(lexer) && strchr("{(", *lexer->at) != NULL &&
	       read_command(lexer, CONTROL_SEQUENCE);
}

/* NAME=(...) */
static bool read_array(struct lexer *lexer) {
	struct word element;

	lexer->script->opaque = true;
	while (lex_newlines(lexer) && !lex_token(lexer, ")"))
		if (*lexer->at == '[' || !lex_word(lexer, &element))
			return false;
	return !lexer_at_word(lexer);
}

/* A misplaced keyword, or "NAME[": bash reads that up to the "]", across blanks and operators. */
static bool cannot_start_command(const struct word *word) {
	size_t length = word_name_length(word->text);

	if (length > 0 && word->text[length] == '[')
		return true;
	return !word->quoted && !word->expands &&
	       text_among(word->text, "if then elif else fi while until for select do done "
				      "case esac function coproc { } [[ ]] !");
}

/* Bash takes "{NAME}>" for a redirection, and also "2>" split by a backslash-newline. */
static bool may_start_redirection(const struct lexer *lexer, const struct word *word) {
	return !word->quoted && strchr("{" DIGITS, word->text[0]) != NULL &&
	       lexer_at_redirection(lexer) && *lexer->at != '&';
}

static bool read_command_word(struct lexer *lexer, struct simple_command *command) {
	bool first = command->words.count == 0;
	struct word word;

	if (!lex_word(lexer, &word))
		return false;
	if (is_assignment(&word) && text_ends(word.raw, "=") && lex_token(lexer, "(") &&
	    !read_array(lexer))
		return false;
	if (first && is_assignment(&word)) {
		vec_push(lexer->arena, &command->assignments, word);
		return true;
	}
	if (first && cannot_start_command(&word))
		return false;

	bool expanded = word.expands || word.globs || word.braces || word.text[0] == '=';
	lexer->script->opaque |= (first && expanded) || may_start_redirection(lexer, &word);
	vec_push(lexer->arena, &command->words, word);
	return true;
}

static bool read_simple_command(struct lexer *lexer, enum control_operator before) {
	struct simple_command command = new_command(lexer, before);
	bool ok = lexer_at_word(lexer) || lexer_at_redirection(lexer);

	for (; ok && (lexer_at_word(lexer) || lexer_at_redirection(lexer)); lex_blanks(lexer))
		ok = lexer_at_redirection(lexer) ? lex_redirection(lexer, &command)
						 : read_command_word(lexer, &command);
	if (ok && command.words.count == 1 &&
	    command.assignments.count + command.redirections.count == 0 && lex_token(lexer, "(")) {
		lex_blanks(lexer);
		return lex_token(lexer, ")") && read_function_body(lexer);
	}
	vec_push(lexer->arena, &lexer->script->commands, command);
	return ok;
}

static bool read_if(struct lexer *lexer) {
	const char *terminator = "elif";

	while (text_equal(terminator, "elif"))
		if (!read_list(lexer, "then", &terminator) ||
		    !read_list(lexer, "elif else fi", &terminator))
			return false;
	return text_equal(terminator, "fi") || read_list(lexer, "fi", &terminator);
}

/* A loop assigns its variable, which could be PATH, zsh's path or a proxy's. */
static bool is_harmless_variable(const char *name) {
	return name[strspn(name, "abcdefghijklmnopqrstuvwxyz" DIGITS)] == '\0' &&
	       !text_ends(name, "path");
}

static bool read_for(struct lexer *lexer) {
	const char *terminator;
	struct word word;

	lex_blanks(lexer);
	if (lex_token(lexer, "((")) {
		if (!lex_arithmetic(lexer))
			return false;
	} else if (!lex_word(lexer, &word) || !lex_newlines(lexer)) {
		return false;
	} else {
		lexer->script->opaque |= !is_harmless_variable(word.raw);
		if (lex_keyword(lexer, "in") != NULL)
			for (lex_blanks(lexer); lexer_at_word(lexer); lex_blanks(lexer))
				if (!lex_word(lexer, &word))
					return false;
	}
	lex_blanks(lexer);
	lex_token(lexer, ";");
	return lex_newlines(lexer) && lex_keyword(lexer, "do") != NULL &&
	       read_list(lexer, "done", &terminator);
}

static bool read_case(struct lexer *lexer) {
	const char *terminator = ";;";
	struct word word;

	lex_blanks(lexer);
	if (!lex_word(lexer, &word) || !lex_newlines(lexer) || lex_keyword(lexer, "in") == NULL)
		return false;
	while (!text_equal(terminator, "esac")) {
		if (!lex_newlines(lexer))
			return false;
		if (lex_keyword(lexer, "esac") != NULL)
			return true;
		lex_token(lexer, "(");
		do {
			lex_blanks(lexer);
			if (!lex_word(lexer, &word))
				return false;
			lex_blanks(lexer);
		} while (lex_token(lexer, "|"));
		if (!lex_token(lexer, ")") || !read_list(lexer, ";; esac", &terminator))
			return false;
	}
	return true;
}

/* [[ ... ]], whose operands may be evaluated as arithmetic. */
static bool read_conditional(struct lexer *lexer) {
	struct word word;

	lexer->script->opaque = true;
	while (lex_newlines(lexer) && lex_keyword(lexer, "]]") == NULL) {
		if (!lexer_at_word(lexer) && *lexer->at != '\0' &&
		    strchr("&|<>()", *lexer->at) != NULL && lexer->at[1] != '#')
			lexer->at++;
		else if (!lex_word(lexer, &word))
			return false;
	}
	return true;
}

static bool read_compound(struct lexer *lexer, const char *keyword) {
	const char *terminator;
	struct word name;

	if (text_equal(keyword, "if"))
		return read_if(lexer);
	if (text_equal(keyword, "for"))
		return read_for(lexer);
	if (text_equal(keyword, "case"))
		return read_case(lexer);
	if (text_equal(keyword, "[["))
		return read_conditional(lexer);
	if (text_equal(keyword, "{"))
		return read_list(lexer, "}", &terminator);
	if (!text_equal(keyword, "function"))
		return read_list(lexer, "do", &terminator) && read_list(lexer, "done", &terminator);
	lex_blanks(lexer);
	if (!lex_word(lexer, &name))
		return false;
	lex_blanks(lexer);
	lex_token(lexer, "()");
	return read_function_body(lexer);
}

static bool read_command(struct lexer *lexer, enum control_operator before) {
	struct script *script = lexer->script;
	bool was_in_compound = lexer->in_compound;
	bool was_in_loop = lexer->in_loop;
	bool ok;

	for (; lex_keyword(lexer, "!") != NULL; lex_blanks(lexer))
		script->has_compound = true;
	const char *keyword = lex_keyword(lexer, "if while until for case function { [[");
	if (keyword == NULL && *lexer->at != '(')
		return read_simple_command(lexer, before);
	if (++lexer->nesting > MAX_NESTING || text_starts(lexer->at, "(\\"))
		return false;
	if (keyword != NULL) {
		script->has_compound = lexer->in_compound = true;
		lexer->in_loop |= text_among(keyword, "while until for");
		ok = read_compound(lexer, keyword);
	} else if (lex_token(lexer, "((")) {
		script->has_compound = true;
		ok = lex_arithmetic(lexer);
	} else {
		lexer->at++;
		script->has_subshell = true;
		ok = lex_subshell(lexer, &lexer->at, true);
	}
	lexer->nesting--;
	lexer->in_compound = was_in_compound;
	lexer->in_loop = was_in_loop;

	struct simple_command tail = new_command(lexer, before);
	for (lex_blanks(lexer); ok && lexer_at_redirection(lexer); lex_blanks(lexer))
		ok = lex_redirection(lexer, &tail);
	if (tail.redirections.count > 0)
		vec_push(lexer->arena, &script->commands, tail);
	return ok;
}

/* Consumes the end of a list. terminators are keywords, ")", ";;", or "" for the end of text. */
static bool read_terminator(struct lexer *lexer, const char *terminators, const char **terminator) {
	if (*terminators == '\0')
		*terminator = *lexer->at == '\0' ? "" : NULL;
	else if (text_equal(terminators, ")"))
		*terminator = lex_token(lexer, ")") ? ")" : NULL;
	else if (text_starts(terminators, ";;") &&
		 (lex_token(lexer, ";;&") || lex_token(lexer, ";;") || lex_token(lexer, ";&")))
		*terminator = ";;";
	else
		*terminator = lex_keyword(lexer, terminators);
	return *terminator != NULL;
}

static bool read_control_operator(struct lexer *lexer, enum control_operator *op) {
	if (lex_token(lexer, "&&"))
		*op = CONTROL_AND;
	else if (lex_token(lexer, "||"))
		*op = CONTROL_OR;
	else if (lex_token(lexer, "|&") || lex_token(lexer, "|"))
		*op = CONTROL_PIPE;
	else if (lex_token(lexer, "&"))
		*op = CONTROL_BACKGROUND;
	else if (*lexer->at == '\n' || (!text_starts(lexer->at, ";;") &&
					!text_starts(lexer->at, ";&") && lex_token(lexer, ";")))
		*op = CONTROL_SEQUENCE;
	else
		return false;
	return true;
}

static bool read_list(struct lexer *lexer, const char *terminators, const char **terminator) {
	struct script *script = lexer->script;

	for (enum control_operator op = CONTROL_SEQUENCE; lex_newlines(lexer);) {
		if ((op == CONTROL_SEQUENCE || op == CONTROL_BACKGROUND) &&
		    read_terminator(lexer, terminators, terminator))
			return true;
		size_t count = script->commands.count;
		if (!read_command(lexer, op))
			return false;
		if (!read_control_operator(lexer, &op))
			return read_terminator(lexer, terminators, terminator);
		if (script->commands.count > count &&
		    script->commands.items[script->commands.count - 1].subshell == lexer->subshell)
			script->commands.items[script->commands.count - 1].after = op;
	}
	return false;
}

bool lex_subshell(struct lexer *outer, const char **text, bool parenthesised) {
	struct script *script = outer->script;
	struct lexer inner = {
		outer->arena,	    script, *text, outer->nesting + 1, script->parent_shells.count,
		.in_subshell = true};
	const char *terminator;

	vec_push(outer->arena, &script->parent_shells, outer->subshell);
	if (inner.nesting > MAX_NESTING ||
	    !read_list(&inner, parenthesised ? ")" : "", &terminator))
		return false;
	/* With a here-document pending, a newline in the subshell might start its body: give up. */
	bool ambiguous = outer->here_document_count > 0 &&
			 memchr(*text, '\n', (size_t)(inner.at - *text)) != NULL;
	*text = inner.at;
	return inner.here_document_count == 0 && !ambiguous;
}

struct script script_parse(struct arena *arena, const char *text) {
	struct script script = {0};
	struct lexer lexer = {arena, &script, text};
	const char *terminator;

	vec_push(arena, &script.parent_shells, 0);
	script.parsed = read_list(&lexer, "", &terminator) && lexer.here_document_count == 0;
	return script;
}

bool script_is_flat(const struct script *script) {
	return script->parsed && !script->opaque && !script->has_subshell &&
	       !script->has_substitution;
}

bool redirection_opens_file(const struct redirection *redirection) {
	return redirection->kind == REDIRECT_INPUT || redirection->kind == REDIRECT_OUTPUT;
}
