/*
 * mention.c: which path an error message is about, going by its punctuation:
 *
 *	touch: cannot touch '/a/b': ERROR		quoted
 *	bash: line 1: /a/b: ERROR			in the field before it
 *	java.io.FileNotFoundException: /a/b (ERROR)
 *	zsh:1: ERROR: /a/b				in the field after it
 *	failed to create `/a/b`\nCaused by:\n  ERROR	quoted, on a line above
 */
#include "engine/run/report/mention.h"

#include <ctype.h>
#include <string.h>

#include "platform/base/file.h"
#include "platform/base/text.h"

/* Programs and calls, as messages and stack traces name them. They only shape the cure. */
#define REMOVERS "rm rmdir mv unlink unlinkat rename remove delete rmtree implDelete"
#define DIRECTORY_MAKERS "mkdir mkdirs makedirs mkdtemp createDirectory"
#define DIRECTORY_WORDS "dir directory directories"

static const char *const quotes[][2] = {
	{"'", "'"}, {"\"", "\""}, {"`", "`"}, {"`", "'"}, {"‘", "’"},	{"“", "”"},
	{"„", "“"}, {"„", "”"},	  {"”", "”"}, {"»", "«"}, {"« ", " »"}, {"«\u00a0", "\u00a0»"},
	{"«", "»"}, {"「", "」"}};

/* An apostrophe, as in "can't", has a letter on its outer side. */
static const char *find_closing(const char *text, const char *quote) {
	for (; (text = strstr(text, quote)) != NULL; text++)
		if (!isalnum((unsigned char)text[strlen(quote)]))
			return text;
	return NULL;
}

/* The last first: of a source and a target, the target is the one written. */
static strings quoted_in(struct arena *arena, const char *line) {
	strings found = {0};

	for (const char *at = line; *at != '\0'; at++) {
		if (at > line && isalnum((unsigned char)at[-1]))
			continue;
		for (size_t i = 0; i < COUNT(quotes); i++) {
			size_t length = strlen(quotes[i][0]);
			const char *end = text_starts(at, quotes[i][0])
						  ? find_closing(at + length, quotes[i][1])
						  : NULL;

			if (end == NULL)
				continue;
			vec_push(arena, &found,
				 arena_strndup(arena, at + length, (size_t)(end - at) - length));
			at = end + strlen(quotes[i][1]) - 1;
			break;
		}
	}

	strings reversed = {0};
	for (size_t i = found.count; i-- > 0;)
		vec_push(arena, &reversed, found.items[i]);
	return reversed;
}

/* The path in a field such as "cannot create /a/b", or NULL. Unquoted, its end is a guess. */
static const char *path_in_field(struct arena *arena, const char *field) {
	const char *start = strchr(field, '/');

	if (start == NULL)
		return NULL;
	while (start > field && start[-1] != ' ')
		start--;

	const char *second = strstr(start, " /");
	if (second != NULL)
		return path_in_field(arena, second + 1);
	const char *space = strchrnul(start, ' ');
	if (start == field || strpbrk(space, "/.") != NULL || file_type(start) != 0)
		return start;
	return arena_strndup(arena, start, (size_t)(space - start));
}

/* What stands before ": ERROR" or " (ERROR". Sets *first if nothing precedes it. */
static const char *field_before(struct arena *arena, const char *before, bool *first) {
	char *text = text_trim(arena, before);
	size_t length = strlen(text);

	if (length == 0 || strchr(":(-", text[length - 1]) == NULL)
		return "";
	text[length - 1] = '\0';
	*first = strstr(text, ": ") == NULL;
	for (char *next; (next = strstr(text, ": ")) != NULL;)
		text = next + 2;
	return text_trim(arena, text);
}

/* As in tar's "tar: /a/b: Cannot open: ERROR". The first field is the program. */
static const char *earlier_field(struct arena *arena, const char *before) {
	const char *start = strstr(before, ": ");
	const char *end = start != NULL ? strstr(start + 2, ": ") : NULL;
	const char *field =
		end != NULL ? arena_strndup(arena, start + 2, (size_t)(end - start) - 2) : "";

	return field[strcspn(field, "/ ")] == '/' ? field : NULL;
}

/* What follows "ERROR: ", or Ruby's "ERROR @ call - ". */
static const char *field_after(struct arena *arena, const char *after) {
	const char *start = text_starts(after, " @ ")  ? strstr(after, " - ")
			    : text_starts(after, ": ") ? after
						       : NULL;

	if (start == NULL)
		return "";
	start += 2;
	return text_trim(
		arena,
		arena_strndup(arena, start,
			      (size_t)((strstr(start, " (") ?: strchr(start, '\0')) - start)));
}

/* A name that was escaped to be printed is not the file's. */
static void add_path(struct arena *arena, strings *paths, const char *path) {
	if (path != NULL && path[0] != '\0' && strchr(path, '\\') == NULL &&
	    strstr(path, "'$") == NULL && strstr(path, "://") == NULL)
		strings_add(arena, paths, path);
}

static strings paths_in_line(struct arena *arena, const struct excerpt *excerpt, const char *line) {
	strings quoted = quoted_in(arena, line);
	bool first = true;
	const char *before = field_before(arena, excerpt->before, &first);
	const char *after = field_after(arena, excerpt->after);
	strings paths = {0};

	if (strstr(line, "'$'") != NULL)
		return paths;
	/* One program may quote the whole message of another. */
	vec_each (text, &quoted)
		if (strchr(*text, '/') != NULL &&
		    (strchr(before, '/') == NULL || !strstr(*text, before)))
			add_path(arena, &paths, *text);
	if (paths.count == 0)
		add_path(arena, &paths,
			 path_in_field(arena, after) ?: path_in_field(arena, before));
	if (paths.count == 0 && quoted.count == 0)
		add_path(arena, &paths, earlier_field(arena, excerpt->before));
	if (paths.count > 0)
		return paths;
	vec_each (text, &quoted)
		add_path(arena, &paths, *text);
	if (quoted.count == 0 && (after[0] != '\0' || !first))
		add_path(arena, &paths,
			 after[0] != '\0'	? after
			 : strrchr(before, ' ') ? strrchr(before, ' ') + 1
						: before);
	return paths;
}

/* One that ends its line: with more after it, that line is a message of its own. */
static const char *path_above(struct arena *arena, const strings *above, const char **line) {
	for (size_t i = 0; i < above->count && i < 2; i++) {
		const char *text = above->items[i];
		strings quoted = quoted_in(arena, text);
		const char *path = quoted.count > 0 ? quoted.items[0] : "";

		if (strchr(path, '/') != NULL &&
		    strlen(strstr(text, path) + strlen(path)) <= strlen("’:")) {
			*line = text;
			return path;
		}
	}
	return NULL;
}

static bool has_word(struct arena *arena, const char *line, const char *words) {
	strings pieces = strings_split(arena, line, " \t:,()'\"`");

	vec_each (piece, &pieces) {
		strings names = strings_split(arena, *piece, ".");

		if (names.count > 0 && text_among(names.items[names.count - 1], words))
			return true;
	}
	return false;
}

/* A stack trace is indented, and stands right above the error or right below it. */
static bool stack_has(struct arena *arena, const struct excerpt *excerpt, const char *words) {
	const strings *sides[] = {&excerpt->above, &excerpt->below};

	for (size_t side = 0; side < COUNT(sides); side++)
		for (size_t i = 0;
		     i < sides[side]->count && isblank((unsigned char)sides[side]->items[i][0]);
		     i++)
			if (has_word(arena, sides[side]->items[i], words))
				return true;
	return false;
}

static enum file_intent find_intent(struct arena *arena, const struct excerpt *excerpt,
				    const char *line) {
	if (has_word(arena, line, REMOVERS))
		return FILE_REMOVE;
	if (has_word(arena, line, DIRECTORY_MAKERS " " DIRECTORY_WORDS) ||
	    stack_has(arena, excerpt, DIRECTORY_MAKERS))
		return FILE_CREATE_DIRECTORY;
	return stack_has(arena, excerpt, REMOVERS) ? FILE_REMOVE : FILE_WRITE_OR_CREATE;
}

struct mention mention_find(struct arena *arena, const struct excerpt *excerpt) {
	const char *line = arena_printf(arena, "%s %s", excerpt->before, excerpt->after);
	strings paths = paths_in_line(arena, excerpt, line);

	/* Java names no path here, and ignores TMPDIR. */
	if (strchr(line, '/') == NULL && stack_has(arena, excerpt, "createTempFile"))
		add_path(arena, &paths, "/tmp");
	else if (strpbrk(line, "/'\"") == NULL)
		add_path(arena, &paths, path_above(arena, &excerpt->above, &line));
	return (struct mention){paths, find_intent(arena, excerpt, line)};
}
