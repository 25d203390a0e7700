/* lexer.c: what lies between words: blanks, operators, redirections and here-documents. */
#include "engine/shell/lexer.h"

#include <string.h>

#include "platform/base/buffer.h"
#include "platform/base/text.h"

void lex_blanks(struct lexer *lexer) {
	for (lexer->at += strspn(lexer->at, " \t"); text_starts(lexer->at, "\\\n");
	     lexer->at += strspn(lexer->at, " \t"))
		lexer->at += 2;
	if (*lexer->at == '#')
		lexer->at += strcspn(lexer->at, "\n");
}

bool lex_token(struct lexer *lexer, const char *token) {
	if (!text_starts(lexer->at, token))
		return false;
	lexer->at += strlen(token);
	return true;
}

const char *lex_keyword(struct lexer *lexer, const char *keywords) {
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

bool lex_newlines(struct lexer *lexer) {
	for (lex_blanks(lexer); lex_token(lexer, "\n"); lex_blanks(lexer))
		if (!read_here_documents(lexer))
			return false;
	return true;
}

bool lexer_at_redirection(const struct lexer *lexer) {
	const char *sign = lexer->at + strspn(lexer->at, DIGITS);

	return text_starts(lexer->at, "&>") || ((*sign == '<' || *sign == '>') && sign[1] != '(');
}

bool lex_redirection(struct lexer *lexer, struct simple_command *command) {
	static const char *const operators[] = {"<<<", "<<-", "<<", "<>", "<&", "<",
						"&>>", "&>",  ">>", ">|", ">&", ">"};
	struct redirection redirection = {REDIRECT_OUTPUT};
	const char *const *sign = operators;

	lexer->at += strspn(lexer->at, DIGITS);
	while (!lex_token(lexer, *sign))
		sign++;
	lex_blanks(lexer);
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
