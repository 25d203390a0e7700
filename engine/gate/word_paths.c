/* word_paths.c: the paths that a shell word names. */
#include "engine/gate/word_paths.h"

#include <limits.h>
#include <string.h>

#include "engine/gate/analysis.h"
#include "platform/base/glob.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/walk.h"

enum { MAX_ALTERNATIVES = 64 };
/* What a disk access takes from the budget, on top of the length of the path. */
enum { PATH_COST = 128, WALK_COST = 2048 };

static void add_quoted(struct buffer *pattern, const char *text) {
	for (; *text != '\0'; text++) {
		if (strchr("*?[\\{},~", *text) != NULL)
			buffer_add_byte(pattern, '\\');
		buffer_add_byte(pattern, *text);
	}
}

/* The word as a pattern, in which only what the shell would expand is special. */
static const char *as_pattern(const struct analysis *analysis, const struct word *word,
			      const char *directory) {
	auto_buffer struct buffer pattern = {0};

	vec_each (part, &word->parts) {
		bool known = part->kind == PART_VARIABLE && !part->modified;

		if (part->kind == PART_UNQUOTED)
			buffer_add_text(&pattern, part->text);
		else if (part->kind == PART_QUOTED)
			add_quoted(&pattern, part->text);
		else if (known && text_equal(part->text, "HOME") && !analysis->sets_home)
			add_quoted(&pattern, analysis->settings->places.home);
		else if (known && text_equal(part->text, "PWD") && !analysis->sets_pwd &&
			 directory != NULL)
			add_quoted(&pattern, directory);
		else
			return NULL;
		if (pattern.length > *analysis->budget && !analysis_spend(analysis, pattern.length))
			return NULL;
	}
	return buffer_copy(analysis->arena, &pattern);
}

/* Expands the innermost {a,b} first. Returns false if there are too many alternatives. */
static bool expand_braces(const struct analysis *analysis, const char *pattern, strings *all) {
	struct arena *arena = analysis->arena;
	const char *open = NULL;
	bool has_comma = false;

	if (!analysis_spend(analysis, strlen(pattern)))
		return false;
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
			if (!expand_braces(analysis,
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

static bool add_paths(const struct analysis *analysis, const struct word *word,
		      const char *directory, word_paths *found) {
	struct arena *arena = analysis->arena;
	const char *whole = as_pattern(analysis, word, directory);
	size_t braces = 0;
	strings patterns = {0};
	bool known = true;

	for (const char *at = whole; at != NULL && (at = strchr(at, '{')) != NULL; at++)
		braces++;
	if (whole == NULL || braces > MAX_ALTERNATIVES ||
	    !expand_braces(analysis, whole, &patterns))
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
		if (!analysis_spend(analysis, PATH_COST + strlen(pattern)))
			return false;
		if (strlen(*each) >= PATH_MAX) {
			known = false;
			continue;
		}
		vec_push(arena, found,
			 (struct word_path){glob_unescape(arena, pattern),
					    glob_is_pattern(pattern)
						    ? path_absolute(arena, "/", pattern)
						    : NULL});
	}
	return known;
}

bool word_paths_expand(const struct analysis *analysis, const struct invocation *invocation,
		       const struct word *word, word_paths *found) {
	if (invocation->directories.count == 0)
		return add_paths(analysis, word, NULL, found);
	vec_each (directory, &invocation->directories)
		if (!add_paths(analysis, word, *directory, found))
			return false;
	return !analysis->cd_in_loop;
}

struct matches {
	const struct analysis *analysis;
	strings *paths;
	bool hidden_too;
};

static void on_match(const struct glob_match *match, void *context) {
	const struct matches *matches = context;
	struct arena *arena = matches->analysis->arena;

	if (!match->unlistable && (matches->hidden_too || path_name(match->path)[0] != '.') &&
	    analysis_spend(matches->analysis, PATH_COST + strlen(match->path)))
		vec_push(arena, matches->paths, arena_strdup(arena, match->path));
}

/* glob_walk() lets "**" cross directories; the shell treats it as "*". */
static const char *with_single_stars(struct arena *arena, const char *pattern) {
	auto_buffer struct buffer single = {0};

	for (const char *at = pattern; *at != '\0'; at++) {
		if (*at == '\\' && at[1] != '\0')
			buffer_add_byte(&single, *at++);
		else if (text_starts(at, "**"))
			continue;
		buffer_add_byte(&single, *at);
	}
	return buffer_copy(arena, &single);
}

bool word_paths_expand_globs(const struct analysis *analysis, const struct invocation *invocation,
			     const struct word *word, strings *paths) {
	word_paths found = {0};
	bool known = word_paths_expand(analysis, invocation, word, &found);

	vec_each (target, &found) {
		vec_push(analysis->arena, paths, target->path);
		if (target->pattern == NULL || !analysis_spend(analysis, WALK_COST))
			continue;
		const char *pattern = with_single_stars(analysis->arena, target->pattern);
		struct matches matches = {analysis, paths, path_name(pattern)[0] == '.'};
		known &= glob_walk(&(strings){&pattern, 1}, NULL, on_match, &matches);
	}
	return known && *analysis->budget > 0;
}

bool is_in_working_directories(const struct analysis *analysis, const char *path) {
	const char *real = path_real(analysis->arena, path);

	settings_each (added, analysis->settings, KEY_ADDITIONAL_DIRECTORIES)
		if (path_within(real, path_real(analysis->arena, added->path)))
			return true;
	return path_within(real, analysis->settings->places.working);
}
