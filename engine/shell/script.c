/* script.c: parsing lists, compound commands, simple commands and redirections. */
#include "engine/shell/script.h"

#include <string.h>

#include "engine/shell/lexer.h"
#include "platform/base/text.h"

static bool read_list(struct lexer *lexer, const char *terminators, const char **terminator);

static void skip_blanks(struct lexer *lexer) {
	for (lexer->at += strspn(lexer->at, " \t"); text_starts(lexer->at, "\\\n");
	     lexer->at += strspn(lexer->at, " \t"))
		lexer->at += 2;
	if (*lexer->at == '#')
		lexer->at += strcspn(lexer->at, "\n");
}

static bool accept(struct lexer *lexer, const char *token) {
	if (!text_starts(lexer->at, token))
		return false;
	lexer->at += strlen(token);
	return true;
}

/* Consumes and returns the next word if it is one of the keywords, unquoted. */
static const char *accept_keyword(struct lexer *lexer, const char *keywords) {
	size_t length = strcspn(lexer->at, " \t\n;&|<>()");
	char word[16] = "";

	if (length == 0 || length >= sizeof(word) ||
	    !text_among(memcpy(word, lexer->at, length), keywords))
		return NULL;
	lexer->at += length;
	return arena_strdup(lexer->arena, word);
}

/* Unless the here-document is literal, backslash-newline joins lines, even in the delimiter. */
static bool read_body_line(struct lexer *lexer, bool literal, struct buffer *line) {
	if (*lexer->at == '\0')
		return false;
	for (; *lexer->at != '\0' && *lexer->at != '\n'; lexer->at++) {
		if (!literal && *lexer->at == '\\' && lexer->at[1] != '\0' && *++lexer->at != '\n')
			buffer_add(line, lexer->at - 1, 2);
		else if (*lexer->at != '\n')
			buffer_add_byte(line, *lexer->at);
	}
	lexer->at += *lexer->at == '\n';
	return true;
}

static bool read_here_documents(struct lexer *lexer) {
	size_t count = lexer->here_document_count;

	lexer->here_document_count = 0;
	for (size_t i = 0; i < count; i++) {
		auto_buffer struct buffer body = {0};
		const char *delimiter = lexer->here_documents[i].delimiter;

		for (;;) {
			auto_buffer struct buffer line = {0};

			if (!read_body_line(lexer, lexer->here_documents[i].literal, &line))
				return false;
			const char *text = buffer_text(&line);
			text += lexer->here_documents[i].strips_tabs ? strspn(text, "\t") : 0;
			if (text_equal(text, delimiter))
				break;
			if (lexer->in_subshell && text_starts(text, delimiter) &&
			    strchr(text, ')') != NULL)
				return false; /* bash may end the here-document at "EOF)" */
			buffer_printf(&body, "%s\n", text);
		}
		if (!lexer->here_documents[i].literal &&
		    !lex_expanding_text(lexer, buffer_text(&body)))
			return false;
	}
	return true;
}

static bool skip_lines(struct lexer *lexer) {
	for (skip_blanks(lexer); accept(lexer, "\n"); skip_blanks(lexer))
		if (!read_here_documents(lexer))
			return false;
	return true;
}

static bool at_redirection(const struct lexer *lexer) {
	const char *sign = lexer->at + strspn(lexer->at, DIGITS);

	return text_starts(lexer->at, "&>") || ((*sign == '<' || *sign == '>') && sign[1] != '(');
}

static bool read_redirection(struct lexer *lexer, struct simple_command *command) {
	static const char *const operators[] = {"<<<", "<<-", "<<", "<>", "<&", "<",
						"&>>", "&>",  ">>", ">|", ">&", ">"};
	struct redirection redirection = {REDIRECT_OUTPUT};
	const char *const *sign = operators;

	lexer->at += strspn(lexer->at, DIGITS);
	while (!accept(lexer, *sign))
		sign++;
	skip_blanks(lexer);
	if (!lex_word(lexer, &redirection.target))
		return false;

	const struct word *target = &redirection.target;
	bool is_number =
		target->text[0] != '\0' && target->text[strspn(target->text, DIGITS)] == '\0';
	if (text_ends(*sign, "&") && (is_number || target->text[0] == '-'))
		redirection.kind = REDIRECT_DUPLICATE;
	else if (text_starts(*sign, "<<"))
		redirection.kind = REDIRECT_HERE;
	else if (text_equal(*sign, "<"))
		redirection.kind = REDIRECT_INPUT;
	/* Bash ends ">&-" at the dash, and expands what follows any other ">&" twice. */
	if (text_ends(*sign, "&") && (redirection.kind != REDIRECT_DUPLICATE ||
				      (target->text[0] == '-' && !text_equal(target->raw, "-"))))
		lexer->script->opaque = true;
	vec_push(lexer->arena, &command->redirections, redirection);
	if (!text_among(*sign, "<< <<-"))
		return true;

	size_t index = lexer->here_document_count++;
	if (index >= MAX_HERE_DOCUMENTS || target->expands || strchr(target->raw, '$') != NULL)
		return false;
	lexer->here_documents[index].delimiter = target->text;
	lexer->here_documents[index].literal = target->quoted;
	lexer->here_documents[index].strips_tabs = text_equal(*sign, "<<-");
	return true;
}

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
	return skip_lines(lexer) && strchr("{(", *lexer->at) != NULL &&
	       read_command(lexer, CONTROL_SEQUENCE);
}

/* NAME=(...) */
static bool read_array(struct lexer *lexer) {
	struct word element;

	lexer->script->opaque = true;
	while (skip_lines(lexer) && !accept(lexer, ")"))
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
	       at_redirection(lexer) && *lexer->at != '&';
}

static bool read_command_word(struct lexer *lexer, struct simple_command *command) {
	bool first = command->words.count == 0;
	struct word word;

	if (!lex_word(lexer, &word))
		return false;
	if (is_assignment(&word) && text_ends(word.raw, "=") && accept(lexer, "(") &&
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
	bool ok = lexer_at_word(lexer) || at_redirection(lexer);

	for (; ok && (lexer_at_word(lexer) || at_redirection(lexer)); skip_blanks(lexer))
		ok = at_redirection(lexer) ? read_redirection(lexer, &command)
					   : read_command_word(lexer, &command);
	if (ok && command.words.count == 1 &&
	    command.assignments.count + command.redirections.count == 0 && accept(lexer, "(")) {
		skip_blanks(lexer);
		return accept(lexer, ")") && read_function_body(lexer);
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

static bool read_for(struct lexer *lexer) {
	const char *terminator;
	struct word word;

	skip_blanks(lexer);
	if (accept(lexer, "((")) {
		if (!lex_arithmetic(lexer))
			return false;
	} else if (!lex_word(lexer, &word) || !skip_lines(lexer)) {
		return false;
	} else {
		/* The loop assigns its variable, which could be PATH or a proxy's. */
		lexer->script->opaque |=
			word.raw[strspn(word.raw, "abcdefghijklmnopqrstuvwxyz0123456789")] !=
				'\0' ||
			text_ends(word.raw, "path");
		if (accept_keyword(lexer, "in") != NULL)
			for (skip_blanks(lexer); lexer_at_word(lexer); skip_blanks(lexer))
				if (!lex_word(lexer, &word))
					return false;
	}
	skip_blanks(lexer);
	accept(lexer, ";");
	return skip_lines(lexer) && accept_keyword(lexer, "do") != NULL &&
	       read_list(lexer, "done", &terminator);
}

static bool read_case(struct lexer *lexer) {
	const char *terminator = ";;";
	struct word word;

	skip_blanks(lexer);
	if (!lex_word(lexer, &word) || !skip_lines(lexer) || accept_keyword(lexer, "in") == NULL)
		return false;
	while (!text_equal(terminator, "esac")) {
		if (!skip_lines(lexer))
			return false;
		if (accept_keyword(lexer, "esac") != NULL)
			return true;
		accept(lexer, "(");
		do {
			skip_blanks(lexer);
			if (!lex_word(lexer, &word))
				return false;
			skip_blanks(lexer);
		} while (accept(lexer, "|"));
		if (!accept(lexer, ")") || !read_list(lexer, ";; esac", &terminator))
			return false;
	}
	return true;
}

/* [[ ... ]], whose operands may be evaluated as arithmetic. */
static bool read_conditional(struct lexer *lexer) {
	struct word word;

	lexer->script->opaque = true;
	while (skip_lines(lexer) && accept_keyword(lexer, "]]") == NULL) {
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
	skip_blanks(lexer);
	if (!lex_word(lexer, &name))
		return false;
	skip_blanks(lexer);
	accept(lexer, "()");
	return read_function_body(lexer);
}

static bool read_command(struct lexer *lexer, enum control_operator before) {
	struct script *script = lexer->script;
	bool was_in_compound = lexer->in_compound;
	bool was_in_loop = lexer->in_loop;
	bool ok;

	for (; accept_keyword(lexer, "!") != NULL; skip_blanks(lexer))
		script->has_compound = true;
	const char *keyword = accept_keyword(lexer, "if while until for case function { [[");
	if (keyword == NULL && *lexer->at != '(')
		return read_simple_command(lexer, before);
	if (++lexer->nesting > MAX_NESTING || text_starts(lexer->at, "(\\"))
		return false;
	if (keyword != NULL) {
		script->has_compound = lexer->in_compound = true;
		lexer->in_loop |= text_among(keyword, "while until for");
		ok = read_compound(lexer, keyword);
	} else if (accept(lexer, "((")) {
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
	for (skip_blanks(lexer); ok && at_redirection(lexer); skip_blanks(lexer))
		ok = read_redirection(lexer, &tail);
	if (tail.redirections.count > 0)
		vec_push(lexer->arena, &script->commands, tail);
	return ok;
}

/* Consumes the end of a list. terminators are keywords, ")", ";;", or "" for the end of text. */
static bool accept_terminator(struct lexer *lexer, const char *terminators,
			      const char **terminator) {
	if (*terminators == '\0')
		*terminator = *lexer->at == '\0' ? "" : NULL;
	else if (text_equal(terminators, ")"))
		*terminator = accept(lexer, ")") ? ")" : NULL;
	else if (text_starts(terminators, ";;") &&
		 (accept(lexer, ";;&") || accept(lexer, ";;") || accept(lexer, ";&")))
		*terminator = ";;";
	else
		*terminator = accept_keyword(lexer, terminators);
	return *terminator != NULL;
}

static bool read_control_operator(struct lexer *lexer, enum control_operator *op) {
	if (accept(lexer, "&&"))
		*op = CONTROL_AND;
	else if (accept(lexer, "||"))
		*op = CONTROL_OR;
	else if (accept(lexer, "|&") || accept(lexer, "|"))
		*op = CONTROL_PIPE;
	else if (accept(lexer, "&"))
		*op = CONTROL_BACKGROUND;
	else if (*lexer->at == '\n' || (!text_starts(lexer->at, ";;") &&
					!text_starts(lexer->at, ";&") && accept(lexer, ";")))
		*op = CONTROL_SEQUENCE;
	else
		return false;
	return true;
}

static bool read_list(struct lexer *lexer, const char *terminators, const char **terminator) {
	struct script *script = lexer->script;

	for (enum control_operator op = CONTROL_SEQUENCE; skip_lines(lexer);) {
		if ((op == CONTROL_SEQUENCE || op == CONTROL_BACKGROUND) &&
		    accept_terminator(lexer, terminators, terminator))
			return true;
		size_t count = script->commands.count;
		if (!read_command(lexer, op))
			return false;
		if (!read_control_operator(lexer, &op))
			return accept_terminator(lexer, terminators, terminator);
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
