/* targets.c: the paths that a shell word names. */
#include "engine/gate/analysis.h"
#include "platform/base/glob.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

enum { MAX_ALTERNATIVES = 64, MAX_MATCHES = 10000 };

static void add_quoted(struct buffer *pattern, const char *text) {
	for (; *text != '\0'; text++) {
		if (strchr("*?[\\{},~", *text) != NULL)
			buffer_add_byte(pattern, '\\');
		buffer_add_byte(pattern, *text);
	}
}

static bool is_assigned(const struct analysis *analysis, const char *name) {
	return strstr(analysis->call->command, arena_printf(analysis->arena, "%s=", name)) != NULL;
}

/* The word as a pattern, in which only what the shell would expand is special. */
static const char *as_pattern(const struct analysis *analysis, const struct word *word,
			      const char *directory) {
	auto_buffer struct buffer pattern = {0};

	vec_each (piece, &word->pieces) {
		bool known = piece->kind == PIECE_VARIABLE && !piece->altered &&
			     !is_assigned(analysis, piece->text);

		if (piece->kind == PIECE_PLAIN)
			buffer_add_text(&pattern, piece->text);
		else if (piece->kind == PIECE_QUOTED)
			add_quoted(&pattern, piece->text);
		else if (known && text_equal(piece->text, "HOME"))
			add_quoted(&pattern, analysis->settings->places.home);
		else if (known && text_equal(piece->text, "PWD") && directory != NULL)
			add_quoted(&pattern, directory);
		else
			return NULL;
	}
	return buffer_copy(analysis->arena, &pattern);
}

/* Expands the innermost {a,b} first. Returns false if there are too many alternatives. */
static bool expand_braces(struct arena *arena, const char *pattern, strings *all) {
	const char *open = NULL;
	bool has_comma = false;

	for (const char *at = pattern; *at != '\0'; at += *at == '\\' && at[1] != '\0' ? 2 : 1) {
		if (*at == '{') {
			open = at;
			has_comma = false;
		}
		has_comma |= *at == ',';
		if (*at != '}' || open == NULL || !has_comma)
			continue;
		for (const char *from = open + 1, *to = from; to <= at; to += *to == '\\' ? 2 : 1) {
			if (to < at && *to != ',')
				continue;
			if (!expand_braces(arena,
					   arena_printf(arena, "%.*s%.*s%s", (int)(open - pattern),
							pattern, (int)(to - from), from, at + 1),
					   all))
				return false;
			from = to + 1;
		}
		return true;
	}
	vec_push(arena, all, pattern);
	return all->count <= MAX_ALTERNATIVES;
}

static bool add_targets(const struct analysis *analysis, const struct word *word,
			const char *directory, targets *found) {
	struct arena *arena = analysis->arena;
	const char *whole = as_pattern(analysis, word, directory);
	size_t braces = 0;
	strings patterns = {0};

	for (const char *at = whole; at != NULL && (at = strchr(at, '{')) != NULL; at++)
		braces++;
	if (whole == NULL || braces > MAX_ALTERNATIVES || !expand_braces(arena, whole, &patterns))
		return false;
	vec_each (each, &patterns) {
		const char *pattern = *each;

		if (pattern[0] == '~' && pattern[1] != '\0' && pattern[1] != '/')
			return false;
		if (pattern[0] == '~')
			pattern = arena_printf(arena, "%s%s",
					       glob_escape(arena, analysis->settings->places.home),
					       pattern + 1);
		else if (pattern[0] != '/' && directory == NULL)
			return false;
		else if (pattern[0] != '/')
			pattern = path_join(arena, glob_escape(arena, directory), pattern);
		vec_push(arena, found,
			 (struct target){glob_unescape(arena, pattern),
					 glob_is_pattern(pattern)
						 ? path_absolute(arena, "/", pattern)
						 : NULL});
	}
	return true;
}

bool word_targets(const struct analysis *analysis, const struct step *step, const struct word *word,
		  targets *found) {
	vec_each (directory, &step->directories)
		if (!add_targets(analysis, word, *directory, found))
			return false;
	return step->directories.count > 0 || add_targets(analysis, word, NULL, found);
}

struct matches {
	struct arena *arena;
	strings *paths;
	bool hidden_too;
};

static void on_match(const struct glob_match *match, void *context) {
	const struct matches *matches = context;

	if (!match->unlistable && matches->paths->count <= MAX_MATCHES &&
	    (matches->hidden_too || path_name(match->path)[0] != '.'))
		vec_push(matches->arena, matches->paths, arena_strdup(matches->arena, match->path));
}

bool word_paths(const struct analysis *analysis, const struct step *step, const struct word *word,
		strings *paths) {
	targets found = {0};
	bool known = word_targets(analysis, step, word, &found);

	vec_each (target, &found) {
		vec_push(analysis->arena, paths, target->path);
		if (target->pattern == NULL)
			continue;
		/* To the shell, two stars are no more than one. */
		char *pattern = arena_strdup(analysis->arena, target->pattern);
		for (char *stars; (stars = strstr(pattern, "**")) != NULL && stars[-1] != '\\';)
			memmove(stars, stars + 1, strlen(stars));
		struct matches matches = {analysis->arena, paths, path_name(pattern)[0] == '.'};
		glob_walk(&(strings){(const char *[]){pattern}, 1}, on_match, &matches);
	}
	return known && paths->count <= MAX_MATCHES;
}

bool is_in_working_directories(const struct analysis *analysis, const char *path) {
	const char *real = path_real(analysis->arena, path);

	settings_each (added, analysis->settings, KEY_ADDITIONAL_DIRECTORIES)
		if (path_within(real, path_real(analysis->arena, added->path)))
			return true;
	return path_within(real, analysis->settings->places.working);
}
