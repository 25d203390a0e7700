/*
 * programs.c: the files that a command in git's configuration would run.
 *
 * The lines that matter are the user's own, so this need not withstand a disguise. It must tell a
 * program from an argument, though, or "!vi TODO" would make TODO read-only.
 */
#include "engine/git/programs.h"

#include <string.h>
#include <unistd.h>

#include "engine/git/config.h"
#include "platform/base/buffer.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

#define SEPARATORS ";&|(){}`\n"
#define WRAPPERS "! if then else do exec env command nice nohup time xargs"
#define INTERPRETERS ". source sh bash dash zsh fish python perl ruby node deno bun php lua awk sed"

enum { MAX_NESTING = 3 };
enum position { AT_PROGRAM, AT_SCRIPT, AT_ARGUMENT };

struct search {
	struct arena *arena;
	const char *home, *base;
	strings found;
};

/* The usual ways to name the home directory and the work tree. Returns how much it took. */
static size_t expand(const struct search *search, const char *text, struct buffer *word) {
	const char *const known[][2] = {{"$HOME", search->home},
					{"${HOME}", search->home},
					{"$PWD", search->base},
					{"${PWD}", search->base},
					{"$(pwd)", search->base},
					{"$(git rev-parse --show-toplevel)", search->base},
					{"`git rev-parse --show-toplevel`", search->base}};

	for (size_t i = 0; i < COUNT(known); i++) {
		if (text_starts(text, known[i][0])) {
			buffer_add_text(word, known[i][1]);
			return strlen(known[i][0]);
		}
	}
	return 0;
}

static const char *next_word(const struct search *search, const char **line) {
	auto_buffer struct buffer word = {0};
	const char *at = *line;

	for (char quote = '\0'; *at != '\0'; at++) {
		size_t taken = expand(search, at, &word);

		if (taken > 0)
			at += taken - 1;
		else if (*at == quote)
			quote = '\0';
		else if (quote == '\0' && (*at == '"' || *at == '\''))
			quote = *at;
		else if (quote == '\0' && strchr(SEPARATORS " \t", *at) != NULL)
			break;
		else
			buffer_add_byte(&word, *at == '\\' && quote != '\'' && at[1] != '\0' ? *++at
											     : *at);
	}
	*line = at;
	return buffer_copy(search->arena, &word);
}

static bool is_file(const char *path) {
	struct stat info;

	return stat(path, &info) == 0 && S_ISREG(info.st_mode);
}

static bool is_interpreter(struct arena *arena, const char *word) {
	const char *name = path_name(word);

	return text_among(name, INTERPRETERS) ||
	       text_among(arena_strndup(arena, name, strcspn(name, "0123456789")), INTERPRETERS);
}

/* Returns the position of the next word. */
static enum position take_word(struct search *search, const char *word, enum position position) {
	const char *path = git_config_path(search->arena, search->home, search->base, word);
	bool is_path = strchr(word, '/') != NULL && strpbrk(word, "$<>*?") == NULL;

	if (word[0] == '-' ||
	    (position == AT_PROGRAM && (text_among(word, WRAPPERS) || strchr(word, '=') != NULL)))
		return position;
	if ((position == AT_PROGRAM && is_path) ||
	    (position == AT_SCRIPT && (is_file(path) || (is_path && strchr(word, ' ') == NULL &&
							 strchr(path_name(word), '.') != NULL))) ||
	    (is_path && is_file(path) && access(path, X_OK) == 0))
		vec_push(search->arena, &search->found, path);
	return is_interpreter(search->arena, word) && (position == AT_PROGRAM || word[0] != '.')
		       ? AT_SCRIPT
		       : AT_ARGUMENT;
}

static void take_line(struct search *search, const char *line, int depth) {
	for (enum position position = AT_PROGRAM; *(line += strspn(line, " \t")) != '\0';) {
		const char *start = line;
		const char *word = next_word(search, &line);

		if (line == start) {
			position = AT_PROGRAM;
			line++;
			continue;
		}
		if (position == AT_SCRIPT && strchr(word, ' ') != NULL && depth < MAX_NESTING)
			take_line(search, word, depth + 1); /* as in: sh -c LINE */
		position = take_word(search, word, position);
	}
}

strings git_programs_in(struct arena *arena, const char *home, const char *base, const char *line) {
	struct search search = {arena, home, base};
	const char *whole = git_config_path(arena, home, base, line);

	/* Some keys take no shell line but one path, spaces and all. */
	if (strchr(line, ' ') != NULL && is_file(whole))
		vec_push(arena, &search.found, whole);
	else
		take_line(&search, line + (line[0] == '!'), 0);
	return search.found;
}
