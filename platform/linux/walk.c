/*
 * walk.c: expanding many path patterns in one scan of the disk.
 *
 * A step is one component of a pattern, and a directory's scope is the steps that its entries could
 * match. Where all of those are plain names, the directory is not even listed.
 */
#include "platform/walk.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "platform/base/buffer.h"
#include "platform/base/glob.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/scan.h"

enum { MAX_ENTRIES = 4000000 }; /* links that lead in a circle would fill any memory */

struct step {
	const char *text;
	const char *plain; /* the one name it matches, if there is only one */
	size_t pattern;
	bool spans; /* "**", with more to follow */
	bool is_last;
	/* What a matching name must have, or nothing: quick tests, which most names fail. */
	char first, last;
	const char *piece;
};

struct scope {
	VEC(const struct step *) steps; /* in the order in which they were compiled */
	const struct scope *below;	/* for a directory that only the spanning steps enter */
	strings names;
	bool has_wildcard;
	/* A name matches no step unless its first byte is in the one, or its last in the other. */
	uint64_t firsts, lasts;
};

struct walk {
	glob_handler *found;
	void *context;
	bool complete;
};

static uint64_t bit_of(char byte) {
	return UINT64_C(1) << (byte & 63);
}

/* "**" may stand for no directory at all, so the step after it comes along. */
static void add_step(struct arena *arena, struct scope *scope, const struct step *step) {
	if (scope->steps.count > 0 && step <= scope->steps.items[scope->steps.count - 1])
		return;
	vec_push(arena, &scope->steps, step);
	scope->has_wildcard |= step->plain == NULL;
	if (!scope->has_wildcard)
		strings_add(arena, &scope->names, step->plain);
	if (step->spans)
		add_step(arena, scope, step + 1);
	else if (step->last != '\0')
		scope->lasts |= bit_of(step->last);
	else
		scope->firsts |= step->first != '\0' ? bit_of(step->first) : UINT64_MAX;
}

/* Returns NULL if it has no steps. */
static const struct scope *finish_scope(struct arena *arena, const struct scope *draft) {
	struct scope below = {0};

	if (draft->steps.count == 0)
		return NULL;
	struct scope *scope = arena_new(arena, struct scope);
	*scope = *draft;
	vec_each (step, &scope->steps)
		if ((*step)->spans)
			add_step(arena, &below, *step);
	scope->below = below.steps.count < scope->steps.count ? finish_scope(arena, &below) : scope;
	return scope;
}

static bool step_matches(const struct step *step, const char *name, char last) {
	return !step->spans && (step->last == '\0' || step->last == last) &&
	       (step->first == '\0' || step->first == name[0]) &&
	       strstr(name, step->piece) != NULL && glob_match_name(step->text, name);
}

/* The first step from *at on that name matches, or NULL. Moves *at past it. */
static const struct step *next_match(const struct scope *scope, const char *name, size_t *at) {
	char last = name[strlen(name) - 1];

	if (!(scope->firsts & bit_of(name[0])) && !(scope->lasts & bit_of(last)))
		return NULL;
	while (*at < scope->steps.count) {
		const struct step *step = scope->steps.items[(*at)++];

		if (step_matches(step, name, last))
			return step;
	}
	return NULL;
}

static bool keeps(const void *opaque, const char *name, mode_t type) {
	const struct scope *scope = opaque;

	return (S_ISDIR(type) && scope->below != NULL) ||
	       next_match(scope, name, &(size_t){0}) != NULL;
}

static const void *enter(struct arena *arena, const struct scan_entry *parent,
			 const struct scan_entry *entry) {
	const struct scope *scope = parent->scope;
	const char *name = entry->name;
	bool is_spanned = S_ISDIR(entry->type) &&
			  !(text_equal(parent->path, "/") && text_among(name, "proc sys dev"));
	struct scope inner = {0};

	if (next_match(scope, name, &(size_t){0}) == NULL)
		return is_spanned ? scope->below : NULL;
	vec_each (each, &scope->steps) {
		const struct step *step = *each;

		if (step->spans && is_spanned)
			add_step(arena, &inner, step);
		else if (!step->is_last && step_matches(step, name, name[strlen(name) - 1]))
			add_step(arena, &inner, step + 1);
	}
	return finish_scope(arena, &inner);
}

static const strings *plain_names(const void *opaque) {
	const struct scope *scope = opaque;

	return scope->has_wildcard ? NULL : &scope->names;
}

static void report_unlistable(struct walk *walk, const struct scan_entry *directory,
			      bool via_link) {
	const struct scope *scope = directory->scope;

	if (directory->error == ENOENT || directory->error == ENOTDIR || directory->error == ELOOP)
		return;
	walk->complete &= directory->error != E2BIG;
	vec_each (step, &scope->steps)
		walk->found(&(struct glob_match){(*step)->pattern, directory->path, S_IFDIR,
						 via_link, .unlistable = true},
			    walk->context);
}

static void report(struct walk *walk, const struct scan_entry *directory, bool via_link) {
	auto_arena struct arena arena = {0};
	const struct scope *scope = directory->scope;

	/* What lies too deep to be named in a mount counts as unlistable. */
	if (directory->error != 0 ||
	    (scope->has_wildcard && strlen(directory->path) >= PATH_MAX - NAME_MAX - 2)) {
		report_unlistable(walk, directory, via_link);
		return;
	}
	vec_each (entry, &directory->entries) {
		struct glob_match match = {.type = entry->type,
					   .via_link = via_link || S_ISLNK(entry->type)};
		const struct step *step;

		for (size_t at = 0; (step = next_match(scope, entry->name, &at)) != NULL;) {
			if (!step->is_last)
				continue;
			match.pattern = step->pattern;
			match.path = match.path ?: path_join(&arena, directory->path, entry->name);
			walk->found(&match, walk->context);
		}
		if (entry->scope != NULL)
			report(walk, entry, match.via_link);
	}
}

static struct step compile(struct arena *arena, const char *text, size_t pattern, bool is_last) {
	const char *end = text + strlen(text) - 1;
	const char *piece = text + strspn(text, "*?");

	return (struct step){
		.text = text,
		.plain = glob_is_pattern(text) ? NULL : glob_unescape(arena, text),
		.pattern = pattern,
		.spans = text_equal(text, "**") && !is_last,
		.is_last = is_last,
		.first = (char)(strchr("*?[\\", *text) == NULL ? *text : '\0'),
		.last = (char)(strchr("*?]", *end) == NULL ? *end : '\0'),
		.piece = arena_strndup(arena, piece, strcspn(piece, "*?[\\")),
	};
}

/* The scope of the root directory, or NULL. */
static const struct scope *compile_all(struct arena *arena, const strings *patterns) {
	VEC(struct step) steps = {0};
	struct scope root = {0};

	for (size_t i = 0; i < patterns->count; i++) {
		strings texts = strings_split(arena, patterns->items[i], "/");

		for (size_t n = 0; n < texts.count; n++)
			vec_push(arena, &steps,
				 compile(arena, texts.items[n], i, n + 1 == texts.count));
	}
	vec_each (step, &steps)
		if (step == steps.items || step[-1].is_last)
			add_step(arena, &root, step);
	return finish_scope(arena, &root);
}

bool glob_walk(const strings *patterns, const char *state, glob_handler *found, void *context) {
	auto_arena struct arena arena = {0};
	auto_buffer struct buffer text = {0};
	const struct scope *root = compile_all(&arena, patterns);
	struct walk walk = {found, context, .complete = true};

	if (root == NULL)
		return true;
	vec_each (pattern, patterns)
		buffer_printf(&text, "glob %zu:%s ", strlen(*pattern), *pattern);

	struct scan_question question = {text.data, keeps, enter, plain_names, MAX_ENTRIES};
	report(&walk, scan_tree(&arena, &question, "/", root, state), false);
	return walk.complete;
}
