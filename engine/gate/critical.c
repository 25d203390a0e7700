/* critical.c: removals that always prompt: of /, a top-level directory, home or the project. */
#include "engine/gate/critical.h"

#include <string.h>

#include "engine/gate/analysis.h"
#include "engine/gate/word_paths.h"
#include "platform/base/glob.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

enum { MAX_SCRIPT_DEPTH = 8, SCRIPT_BYTE_COST = 8 };

#define SHELLS "sh bash zsh dash"
#define TOP_LEVEL_NAMES                                                                            \
	"bin boot dev etc home lib lib32 lib64 media mnt opt proc root run sbin srv sys tmp usr "  \
	"var Applications Library System Users Volumes"

/* A variable that the call sets to the current or project directory, as in dir=$(pwd). */
struct directory_variable {
	const char *name, *directory;
};

typedef VEC(struct directory_variable) directory_variables;

struct removal {
	const struct analysis *analysis;
	const directory_variables *variables; /* sorted by name */
	const struct invocation *invocation;
	bool recursive;
	bool has_arguments; /* the script's $1 and so on are set */
};

static bool is_expansion(const struct word_part *part) {
	return part->kind == PART_VARIABLE || part->kind == PART_SUBSTITUTION;
}

static bool is_critical_path(const struct analysis *analysis, const char *path) {
	const struct places *places = &analysis->settings->places;

	return strrchr(path, '/') == path || path_within(places->home, path) ||
	       path_within(places->working, path) || path_within(analysis->call->directory, path);
}

static bool is_critical_to_empty(const struct analysis *analysis, const char *directory) {
	settings_each (added, analysis->settings, KEY_ADDITIONAL_DIRECTORIES)
		if (path_within(path_real(analysis->arena, added->path), directory))
			return true;
	return is_critical_path(analysis, directory);
}

static bool is_critical_operand(const struct analysis *analysis, const struct word_path *target) {
	struct arena *arena = analysis->arena;
	const char *path = path_absolute(arena, "/", target->path);
	const char *parent = path_parent(arena, path);
	const char *name = path_name(target->path);
	/* rm follows a symbolic link in last place only if "/", "/." or "/.." comes after it. */
	const char *real =
		*name == '\0' || path_is_dots(name)
			? path_real(arena, target->path)
			: path_join(arena, path_real(arena, path_parent(arena, target->path)),
				    name);

	if (is_critical_path(analysis, path) || is_critical_path(analysis, real))
		return true;
	if (target->pattern == NULL)
		return false;
	if (text_among(path_name(target->pattern), "* ** .*"))
		return is_critical_to_empty(analysis, parent) ||
		       is_critical_to_empty(analysis, path_real(arena, parent));
	return strstr(target->pattern, "**") == NULL &&
	       (glob_covers(target->pattern, analysis->settings->places.working) ||
		glob_covers(target->pattern, analysis->settings->places.home));
}

static bool names_critical_path(const struct removal *removal, const struct word *word) {
	word_paths found = {0};

	word_paths_expand(removal->analysis, removal->invocation, word, &found);
	vec_each (target, &found)
		if (is_critical_operand(removal->analysis, target))
			return true;
	return false;
}

/* The current or project directory, if the part expands to that; else NULL. */
static const char *expanded_directory(const struct analysis *analysis,
				      const struct word_part *part) {
	if (!is_expansion(part))
		return NULL;

	strings source = strings_split(analysis->arena, part->text, " \t");
	const char *text = strings_join(analysis->arena, &source, " ");
	if (text_equal(text, "git rev-parse --show-toplevel"))
		return analysis->settings->places.project;
	return text_among(text, "pwd PWD") || text_equal(text, "pwd -P") ? analysis->call->directory
									 : NULL;
}

static void add_variables(const struct analysis *analysis, const words *list,
			  directory_variables *all) {
	vec_each (word, list) {
		if (word->parts.count != 2 || !text_ends(word->parts.items[0].text, "="))
			continue;
		const char *start = word->parts.items[0].text;
		struct directory_variable variable = {
			arena_strndup(analysis->arena, start, strlen(start) - 1),
			expanded_directory(analysis, &word->parts.items[1])};

		if (variable.directory != NULL)
			vec_push(analysis->arena, all, variable);
	}
}

static int compare_variables(const void *a, const void *b) {
	return strcmp(((const struct directory_variable *)a)->name,
		      ((const struct directory_variable *)b)->name);
}

static directory_variables find_variables(const struct analysis *analysis) {
	directory_variables all = {0};

	vec_each (invocation, &analysis->invocations) {
		add_variables(analysis, &invocation->command->assignments, &all);
		/* The arguments of export and local are assignments too. */
		add_variables(analysis, &invocation->command->words, &all);
	}
	if (all.count > 0)
		qsort(all.items, all.count, sizeof(*all.items), compare_variables);
	return all;
}

static const char *variable_directory(const directory_variables *all, const char *name) {
	if (all->count == 0)
		return NULL;

	const struct directory_variable *variable =
		bsearch(&(struct directory_variable){name}, all->items, all->count,
			sizeof(*all->items), compare_variables);
	return variable != NULL ? variable->directory : NULL;
}

/*
 * The text of the parts from index on, cut at the next expansion, which shows as "$".
 * *globs_first tells whether a glob starts it, leading slashes aside.
 */
static const char *text_after(struct arena *arena, const struct word *word, size_t index,
			      bool *globs_first) {
	auto_buffer struct buffer text = {0};
	bool only_slashes = true;

	*globs_first = false;
	for (; index < word->parts.count; index++) {
		const struct word_part *part = &word->parts.items[index];
		const char *start = part->text + strspn(part->text, "/");

		if (is_expansion(part)) {
			buffer_add_byte(&text, '$');
			break;
		}
		if (only_slashes && part->kind == PART_UNQUOTED)
			*globs_first = *start != '\0' &&
				       (strchr("*?[", *start) != NULL || text_starts(start, ".*"));
		only_slashes &= *start == '\0';
		buffer_add_text(&text, part->text);
	}
	return buffer_copy(arena, &text);
}

static bool may_be_empty(const struct removal *removal, const struct word_part *variable) {
	bool positional =
		variable->text[0] != '\0' && strchr("0123456789@*", variable->text[0]) != NULL;

	if (text_among(variable->text, "HOME PWD OLDPWD TMPDIR"))
		return true; /* always set, so ${HOME:?} is no safeguard */
	return !variable->never_empty && !(positional && removal->has_arguments);
}

/* Words such as $x/, $x/usr and $x*, which name a critical path if the variable is empty. */
static bool has_risky_variable(const struct removal *removal, const struct word *word) {
	struct arena *arena = removal->analysis->arena;

	for (size_t i = 0; i < word->parts.count; i++) {
		const struct word_part *part = &word->parts.items[i];
		bool globs_first;

		if (part->kind != PART_VARIABLE || !may_be_empty(removal, part))
			continue;
		const char *rest = text_after(arena, word, i + 1, &globs_first);
		strings names = strings_split(arena, rest, "/");
		bool one_name =
			names.count == 1 || (names.count == 2 && text_equal(names.items[1], "*"));
		if (globs_first || (rest[0] == '/' && names.count == 0))
			return true;
		if (i == 0 && rest[0] == '/' && one_name &&
		    text_among(names.items[0], TOP_LEVEL_NAMES) &&
		    !text_among(part->text, "HOME PWD"))
			return true;
	}
	return false;
}

/* The word with known directories filled in, cut at the first other substitution. */
static struct word expand_known_directories(const struct removal *removal,
					    const struct word *word) {
	const struct analysis *analysis = removal->analysis;
	struct word known = {word->raw, word->text};

	vec_each (part, &word->parts) {
		const char *directory = NULL;

		if (part->kind == PART_VARIABLE)
			directory = variable_directory(removal->variables, part->text);
		else if (known.parts.count == 0)
			directory = expanded_directory(analysis, part);
		if (part->kind == PART_SUBSTITUTION && directory == NULL)
			break;
		vec_push(analysis->arena, &known.parts,
			 directory != NULL ? (struct word_part){PART_QUOTED, directory} : *part);
	}
	return known;
}

static bool is_critical(const struct removal *removal, const struct word *word) {
	const char *text = word->text;
	struct word known = expand_known_directories(removal, word);

	if (text[0] != '\0' && text[strspn(text, "\\")] == '\0')
		return true;
	if (word->parts.count == 1 && word->parts.items[0].kind == PART_SUBSTITUTION &&
	    removal->recursive)
		return true;
	if (has_risky_variable(removal, word) ||
	    (known.parts.count > 0 && names_critical_path(removal, &known)))
		return true;
	if (removal->invocation->directories.count == 0 && word->globs && text_among(text, "* .*"))
		return true; /* an earlier cd left the directory unknown */
	if (!word->globs || !(text_ends(text, "/*") || text_ends(text, "/*/")))
		return false;
	size_t globs = 0;
	vec_each (part, &word->parts)
		for (const char *at = part->text; part->kind == PART_UNQUOTED && *at != '\0'; at++)
			globs += strchr("*?[", *at) != NULL;
	return text_ends(text, "/*/") || globs > 1 ||
	       (removal->invocation->after_cd && strchr("/~$", text[0]) == NULL);
}

static const char *search_script(const struct analysis *analysis, bool has_arguments, int depth);

/* Searches the script of "sh -c SCRIPT" or of "eval". */
static const char *search_inner_script(const struct analysis *analysis,
				       const struct invocation *invocation, int depth) {
	const char *name = path_name(invocation->name);
	struct call call = *analysis->call;
	bool has_c = false;
	size_t at = 1;

	for (; at < invocation->count && strchr("-+", invocation->words[at].text[0]) != NULL &&
	       invocation->words[at].text[0] != '\0';
	     at++) {
		const char *option = invocation->words[at].text;

		has_c |= option[1] != '-' && strchr(option, 'c') != NULL;
		at += option[1] != '-' && (text_ends(option, "o") || text_ends(option, "O"));
	}
	if (at >= invocation->count ||
	    !(text_equal(name, "eval") || (has_c && text_among(name, SHELLS))))
		return NULL;
	call.command = has_c ? invocation->words[at].text
			     : words_join(analysis->arena, invocation->words + at,
					  invocation->count - at, true);
	if (invocation->directories.count > 0)
		call.directory = invocation->directories.items[0];
	if (!analysis_spend(analysis, depth < MAX_SCRIPT_DEPTH
					      ? SCRIPT_BYTE_COST * strlen(call.command)
					      : SIZE_MAX))
		return NULL;

	struct analysis inner = analysis_of_inner_script(analysis, &call);
	return search_script(&inner, has_c && invocation->count > at + 2, depth + 1);
}

/* Skips from sudo, env and the like to an rm or a shell, without parsing their options. */
static struct invocation skip_runners(struct invocation invocation) {
	if (!text_among(
		    path_name(invocation.name),
		    "sudo doas env exec xargs setsid ionice flock busybox timeout nice nohup time"))
		return invocation;
	for (size_t i = 1; i < invocation.count; i++) {
		if (text_among(path_name(invocation.words[i].text), "rm rmdir " SHELLS)) {
			invocation.words += i;
			invocation.count -= i;
			invocation.name = invocation.words[0].text;
			break;
		}
	}
	return invocation;
}

static const char *search_script(const struct analysis *analysis, bool has_arguments, int depth) {
	directory_variables known = find_variables(analysis);

	vec_each (each, &analysis->invocations) {
		struct invocation invocation = skip_runners(*each);
		struct removal removal = {analysis, &known, &invocation,
					  .has_arguments = has_arguments};
		const char *found = search_inner_script(analysis, &invocation, depth);

		if (found != NULL)
			return found;
		has_arguments |= text_equal(invocation.name, "set") &&
				 invocation_has_option(&invocation, "--");
		if (!text_among(path_name(invocation.name), "rm rmdir"))
			continue;
		removal.recursive = invocation_has_flag(&invocation, "rR", "--r");
		words operands = invocation_operands(analysis->arena, &invocation);
		vec_each (operand, &operands)
			if (is_critical(&removal, operand))
				return operand->raw;
	}
	return NULL;
}

const char *critical_find_removal(const struct analysis *analysis) {
	return search_script(analysis, false, 0);
}
