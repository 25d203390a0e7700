/* script.c: the simple commands in a line of shell text: lists, blocks and redirections. */
#include "engine/shell/script.h"

#include <string.h>

#include "engine/shell/lexer.h"
#include "platform/base/text.h"

static bool read_list(struct lexer *lexer, const char *closers, const char **closer);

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

/* Steps over the next word if it is one of these, unquoted, and returns it. */
static const char *accept_keyword(struct lexer *lexer, const char *keywords) {
	size_t length = strcspn(lexer->at, " \t\n;&|<>()");
	char word[16] = "";

	if (length == 0 || length >= sizeof(word) ||
	    !text_among(memcpy(word, lexer->at, length), keywords))
		return NULL;
	lexer->at += length;
	return arena_strdup(lexer->arena, word);
}

/* In a body that expands, a backslash at the end joins the next line, also for the delimiter. */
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
			if (lexer->in_substitution && text_starts(text, delimiter) &&
			    strchr(text, ')') != NULL)
				return false; /* bash may take that for the end */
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
	const char *sign = lexer->at + strspn(lexer->at, "0123456789");

	return text_starts(lexer->at, "&>") || ((*sign == '<' || *sign == '>') && sign[1] != '(');
}

static bool read_redirection(struct lexer *lexer, struct part *part) {
	static const char *const operators[] = {"<<<", "<<-", "<<", "<>", "<&", "<",
						"&>>", "&>",  ">>", ">|", ">&", ">"};
	struct redirection redirection = {REDIRECT_OUTPUT};
	const char *const *sign = operators;

	lexer->at += strspn(lexer->at, "0123456789");
	while (!accept(lexer, *sign))
		sign++;
	skip_blanks(lexer);
	if (!lex_word(lexer, &redirection.target))
		return false;

	const struct word *target = &redirection.target;
	bool is_number =
		target->text[0] != '\0' && target->text[strspn(target->text, "0123456789")] == '\0';
	if (text_ends(*sign, "&") && (is_number || target->text[0] == '-'))
		redirection.kind = REDIRECT_COPY;
	else if (text_starts(*sign, "<<"))
		redirection.kind = REDIRECT_TEXT;
	else if (text_equal(*sign, "<"))
		redirection.kind = REDIRECT_INPUT;
	/* Bash ends ">&-" at the dash, and expands what follows any other ">&" twice. */
	if (text_ends(*sign, "&") && (redirection.kind != REDIRECT_COPY ||
				      (target->text[0] == '-' && !text_equal(target->raw, "-"))))
		lexer->script->opaque = true;
	vec_push(lexer->arena, &part->redirections, redirection);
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
	const char *start = word->pieces.count > 0 && word->pieces.items[0].kind == PIECE_PLAIN
				    ? word->pieces.items[0].text
				    : "";
	const char *sign = start + name_length(start);

	return sign > start && (*sign == '=' || text_starts(sign, "+="));
}

static struct part new_part(const struct lexer *lexer, enum joint before) {
	return (struct part){.before = before,
			     .subshell = lexer->subshell,
			     .in_block = lexer->in_block,
			     .in_loop = lexer->in_loop};
}

static bool read_command(struct lexer *lexer, enum joint before);

static bool read_function_body(struct lexer *lexer) {
	lexer->script->opaque = true; /* any name may mean something else now */
	return skip_lines(lexer) && strchr("{(", *lexer->at) != NULL &&
	       read_command(lexer, JOINT_SEQUENCE);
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

/* A keyword out of place; or NAME[, after which bash reads on to the ], whatever is between. */
static bool cannot_start_command(const struct word *word) {
	size_t length = name_length(word->text);

	if (length > 0 && word->text[length] == '[')
		return true;
	return !word->quoted && !word->expands &&
	       text_among(word->text, "if then elif else fi while until for select do done "
				      "case esac function coproc { } [[ ]] !");
}

/* To bash, {NAME}> and a 2> with a continued line in it are redirections. */
static bool may_start_redirection(const struct lexer *lexer, const struct word *word) {
	return !word->quoted && strchr("{0123456789", word->text[0]) != NULL &&
	       at_redirection(lexer) && *lexer->at != '&';
}

static bool take_word(struct lexer *lexer, struct part *part) {
	bool first = part->words.count == 0;
	struct word word;

	if (!lex_word(lexer, &word))
		return false;
	if (is_assignment(&word) && text_ends(word.raw, "=") && accept(lexer, "(") &&
	    !read_array(lexer))
		return false;
	if (first && is_assignment(&word)) {
		vec_push(lexer->arena, &part->assignments, word);
		return true;
	}
	if (first && cannot_start_command(&word))
		return false;

	bool unreadable = word.expands || word.globs || word.braces || word.text[0] == '=';
	lexer->script->opaque |= (first && unreadable) || may_start_redirection(lexer, &word);
	vec_push(lexer->arena, &part->words, word);
	return true;
}

static bool read_simple(struct lexer *lexer, enum joint before) {
	struct part part = new_part(lexer, before);
	bool good = lexer_at_word(lexer) || at_redirection(lexer);

	for (; good && (lexer_at_word(lexer) || at_redirection(lexer)); skip_blanks(lexer))
		good = at_redirection(lexer) ? read_redirection(lexer, &part)
					     : take_word(lexer, &part);
	if (good && part.words.count == 1 &&
	    part.assignments.count + part.redirections.count == 0 && accept(lexer, "(")) {
		skip_blanks(lexer);
		return accept(lexer, ")") && read_function_body(lexer);
	}
	vec_push(lexer->arena, &lexer->script->parts, part);
	return good;
}

static bool read_if(struct lexer *lexer) {
	const char *closer = "elif";

	while (text_equal(closer, "elif"))
		if (!read_list(lexer, "then", &closer) ||
		    !read_list(lexer, "elif else fi", &closer))
			return false;
	return text_equal(closer, "fi") || read_list(lexer, "fi", &closer);
}

static bool read_for(struct lexer *lexer) {
	const char *closer;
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
	       read_list(lexer, "done", &closer);
}

static bool read_case(struct lexer *lexer) {
	const char *closer = ";;";
	struct word word;

	skip_blanks(lexer);
	if (!lex_word(lexer, &word) || !skip_lines(lexer) || accept_keyword(lexer, "in") == NULL)
		return false;
	while (!text_equal(closer, "esac")) {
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
		if (!accept(lexer, ")") || !read_list(lexer, ";; esac", &closer))
			return false;
	}
	return true;
}

/* [[ ... ]], whose operands may be evaluated as arithmetic. */
static bool read_test(struct lexer *lexer) {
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

static bool read_block(struct lexer *lexer, const char *keyword) {
	const char *closer;
	struct word name;

	if (text_equal(keyword, "if"))
		return read_if(lexer);
	if (text_equal(keyword, "for"))
		return read_for(lexer);
	if (text_equal(keyword, "case"))
		return read_case(lexer);
	if (text_equal(keyword, "[["))
		return read_test(lexer);
	if (text_equal(keyword, "{"))
		return read_list(lexer, "}", &closer);
	if (!text_equal(keyword, "function"))
		return read_list(lexer, "do", &closer) && read_list(lexer, "done", &closer);
	skip_blanks(lexer);
	if (!lex_word(lexer, &name))
		return false;
	skip_blanks(lexer);
	accept(lexer, "()");
	return read_function_body(lexer);
}

static bool read_command(struct lexer *lexer, enum joint before) {
	struct script *script = lexer->script;
	bool was_in_block = lexer->in_block;
	bool was_in_loop = lexer->in_loop;
	bool good;

	for (; accept_keyword(lexer, "!") != NULL; skip_blanks(lexer))
		script->has_block = true;
	const char *keyword = accept_keyword(lexer, "if while until for case function { [[");
	if (keyword == NULL && *lexer->at != '(')
		return read_simple(lexer, before);
	if (++lexer->nesting > MAX_NESTING || text_starts(lexer->at, "(\\"))
		return false;
	if (keyword != NULL) {
		script->has_block = lexer->in_block = true;
		lexer->in_loop |= text_among(keyword, "while until for");
		good = read_block(lexer, keyword);
	} else if (accept(lexer, "((")) {
		script->has_block = true;
		good = lex_arithmetic(lexer);
	} else {
		lexer->at++;
		script->has_subshell = true;
		good = lex_subshell(lexer, &lexer->at, true);
	}
	lexer->nesting--;
	lexer->in_block = was_in_block;
	lexer->in_loop = was_in_loop;

	struct part tail = new_part(lexer, before);
	for (skip_blanks(lexer); good && at_redirection(lexer); skip_blanks(lexer))
		good = read_redirection(lexer, &tail);
	if (tail.redirections.count > 0)
		vec_push(lexer->arena, &script->parts, tail);
	return good;
}

/* Whether the list ends here. closers are keywords, ")", ";;", or "" for the end of the text. */
static bool accept_closer(struct lexer *lexer, const char *closers, const char **closer) {
	if (*closers == '\0')
		*closer = *lexer->at == '\0' ? "" : NULL;
	else if (text_equal(closers, ")"))
		*closer = accept(lexer, ")") ? ")" : NULL;
	else if (text_starts(closers, ";;") &&
		 (accept(lexer, ";;&") || accept(lexer, ";;") || accept(lexer, ";&")))
		*closer = ";;";
	else
		*closer = accept_keyword(lexer, closers);
	return *closer != NULL;
}

static bool read_joint(struct lexer *lexer, enum joint *joint) {
	if (accept(lexer, "&&"))
		*joint = JOINT_AND;
	else if (accept(lexer, "||"))
		*joint = JOINT_OR;
	else if (accept(lexer, "|&") || accept(lexer, "|"))
		*joint = JOINT_PIPE;
	else if (accept(lexer, "&"))
		*joint = JOINT_BACKGROUND;
	else if (*lexer->at == '\n' || (!text_starts(lexer->at, ";;") &&
					!text_starts(lexer->at, ";&") && accept(lexer, ";")))
		*joint = JOINT_SEQUENCE;
	else
		return false;
	return true;
}

static bool read_list(struct lexer *lexer, const char *closers, const char **closer) {
	struct script *script = lexer->script;

	for (enum joint joint = JOINT_SEQUENCE; skip_lines(lexer);) {
		if ((joint == JOINT_SEQUENCE || joint == JOINT_BACKGROUND) &&
		    accept_closer(lexer, closers, closer))
			return true;
		size_t count = script->parts.count;
		if (!read_command(lexer, joint))
			return false;
		if (!read_joint(lexer, &joint))
			return accept_closer(lexer, closers, closer);
		if (script->parts.count > count &&
		    script->parts.items[script->parts.count - 1].subshell == lexer->subshell)
			script->parts.items[script->parts.count - 1].after = joint;
	}
	return false;
}

bool lex_subshell(struct lexer *outer, const char **text, bool parenthesised) {
	struct script *script = outer->script;
	struct lexer inner = {outer->arena,
			      script,
			      *text,
			      outer->nesting + 1,
			      script->outer_shells.count,
			      .in_substitution = true};
	const char *closer;

	vec_push(outer->arena, &script->outer_shells, outer->subshell);
	if (inner.nesting > MAX_NESTING || !read_list(&inner, parenthesised ? ")" : "", &closer))
		return false;
	/* Whose line it is, where a here-document is waiting, is more than we want to know. */
	bool crosses = outer->here_document_count > 0 &&
		       memchr(*text, '\n', (size_t)(inner.at - *text)) != NULL;
	*text = inner.at;
	return inner.here_document_count == 0 && !crosses;
}

struct script shell_parse(struct arena *arena, const char *text) {
	struct script script = {0};
	struct lexer lexer = {arena, &script, text};
	const char *closer;

	vec_push(arena, &script.outer_shells, 0);
	script.parsed = read_list(&lexer, "", &closer) && lexer.here_document_count == 0;
	return script;
}
