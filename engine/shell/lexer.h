/* lexer.h: what lexer.c, script.c and word.c share. Private to engine/shell/. */
#pragma once

#include "engine/shell/script.h"

#define DIGITS "0123456789"

enum { MAX_NESTING = 32, MAX_HERE_DOCUMENTS = 8 };

struct lexer {
	struct arena *arena;
	struct script *script;
	const char *at;
	int nesting;
	size_t subshell;
	bool in_compound, in_loop, in_subshell;
	struct {
		const char *delimiter;
		bool literal, strips_tabs;
	} here_documents[MAX_HERE_DOCUMENTS]; /* whose bodies start on the next line */
	size_t here_document_count;
};

/* These three consume what they find. The first also passes over a comment. */
void lex_blanks(struct lexer *lexer);
bool lex_token(struct lexer *lexer, const char *token);
/* The next word, if it is one of the keywords and unquoted; else NULL. */
const char *lex_keyword(struct lexer *lexer, const char *keywords);
bool lexer_at_redirection(const struct lexer *lexer);
bool lexer_at_word(const struct lexer *lexer);

/* Each of the rest returns false for text that we do not understand. */

/* Blank lines, and the bodies of the here-documents that are due. */
bool lex_newlines(struct lexer *lexer);
bool lex_redirection(struct lexer *lexer, struct simple_command *command);

/* script.c: the commands of a new subshell, up to and past a ")", or else to the end of text. */
bool lex_subshell(struct lexer *outer, const char **text, bool parenthesised);

/* word.c */
bool lex_word(struct lexer *lexer, struct word *word);
/* Finds the substitutions in text that expands as if it stood in double quotes. */
bool lex_expanding_text(struct lexer *lexer, const char *text);
/* From just inside "((" to past the matching "))". */
bool lex_arithmetic(struct lexer *lexer);
