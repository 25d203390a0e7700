/* widening.c: whether a repository's entry gives commands more than they would have without it. */
#include "engine/settings/widening.h"

#include <string.h>

#include "platform/base/glob.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/walk.h"

/* Each path is looked up once in a load, since every grant is held against every deny. */
static const char *real_path(struct settings *settings, const char *path) {
	struct arena *arena = &settings->arena;
	const char *real = map_get(&settings->real_paths, path);

	if (real == NULL) {
		real = path_real(arena, path);
		map_put(arena, &settings->real_paths, arena_strdup(arena, path), (void *)real);
	}
	return real;
}

/* The entry as the disk resolves it. */
static struct entry real_form(struct arena *arena, struct settings *settings,
			      const struct entry *entry) {
	struct entry real = {.path = real_path(settings, entry->path)};

	if (entry->pattern != NULL) {
		const char *root = glob_root(arena, entry->pattern);
		const char *rest = entry->pattern;

		/* The root may be spelt with escapes, so step over it by components. */
		for (size_t left = strings_split(arena, root, "/").count; left > 0; left--)
			rest = strchrnul(rest + 1, '/');
		real.pattern = path_absolute(arena, glob_escape(arena, real_path(settings, root)),
					     rest + (*rest == '/'));
	}
	return real;
}

static bool falls_inside(struct arena *arena, const struct entry *entry, const struct entry *deny) {
	if (entry_covers(deny, entry->path))
		return true;
	if (entry->pattern == NULL)
		return false;

	/* A glob is doubtful as soon as it ranges over the same part of the tree. */
	const char *root = glob_root(arena, entry->pattern);
	const char *denied = deny->pattern != NULL ? glob_root(arena, deny->pattern) : deny->path;
	return path_within(root, denied) || path_within(denied, root);
}

struct touch_search {
	struct arena *arena;
	const struct entry *denies;
	size_t count;
	bool found;
};

static void check_linked_match(const struct glob_match *match, void *context) {
	struct touch_search *search = context;
	const char *real = match->via_link ? path_real(search->arena, match->path) : NULL;

	for (size_t i = 0; real != NULL && i < search->count; i++)
		search->found |= entry_covers(&search->denies[i], real);
}

bool entry_touches_trusted_deny(struct settings *settings, const struct entry *entry) {
	static const enum key_id lists[] = {KEY_DENY_READ, KEY_CREDENTIAL_FILES};
	auto_arena struct arena arena = {0};
	struct entry real = real_form(&arena, settings, entry);
	VEC(struct entry) denies = {0};
	strings patterns = {0};

	for (size_t i = 0; i < COUNT(lists); i++) {
		settings_each (deny, settings, lists[i]) {
			if (entry_in(deny, IN_TRUSTED)) {
				vec_push(&arena, &denies, *deny);
				vec_push(&arena, &denies, real_form(&arena, settings, deny));
			}
		}
	}
	vec_each (deny, &denies)
		if (falls_inside(&arena, entry, deny) || falls_inside(&arena, &real, deny))
			return true;

	struct touch_search search = {&arena, denies.items, denies.count, false};
	if (entry->pattern != NULL && denies.count > 0) {
		vec_push(&arena, &patterns, entry->pattern);
		if (!glob_walk(&patterns, settings->places.state, check_linked_match, &search))
			return true;
	}
	return search.found;
}

struct containment {
	struct arena *arena;
	const char *root;
	bool escapes;
};

static void check_match(const struct glob_match *match, void *context) {
	struct containment *containment = context;

	if (match->via_link &&
	    !path_within(path_real(containment->arena, match->path), containment->root))
		containment->escapes = true;
}

static bool stays_in_repository(struct settings *settings, const struct entry *entry) {
	auto_arena struct arena arena = {0};
	const struct places *places = &settings->places;
	const char *root = places_work_tree(&arena, places);
	struct containment containment = {&arena, root, false};
	strings patterns = {0};

	if (!path_within(entry->path, root) || !path_within(real_path(settings, entry->path), root))
		return false;
	if (entry->pattern != NULL) {
		vec_push(&arena, &patterns, entry->pattern);
		if (!glob_walk(&patterns, places->state, check_match, &containment))
			return false;
	}
	return !containment.escapes && !entry_touches_trusted_deny(settings, entry);
}

static int looseness(enum key_id key, const struct entry *entry) {
	bool usual = keys[key].flags & ON_BY_DEFAULT;

	if (key == KEY_DEFAULT_MODE)
		return (int)(entry != NULL ? mode_find(entry->text) : MODE_DEFAULT);
	if (key == KEY_WRITABLE_ROOT)
		return entry != NULL && text_equal(entry->text, "repository");
	if (key == KEY_GIT_CONFIG)
		return entry == NULL || text_equal(entry->text, "filter");
	if (entry == NULL || cJSON_IsTrue(entry->node->value) == usual)
		return 0;
	return keys[key].flags & RESTRICTS ? -1 : 1;
}

bool entry_widens(struct settings *settings, const struct entry *entry) {
	const struct key *key = &keys[entry->list];

	if (key->flags & (NO_EFFECT | ANY_TRUE_WINS))
		return false;
	if (key->type == TYPE_BOOL || entry->list == KEY_DEFAULT_MODE ||
	    entry->list == KEY_WRITABLE_ROOT || entry->list == KEY_GIT_CONFIG)
		return looseness(entry->list, entry) >
		       looseness(entry->list, entry_in_force(entry->next));
	if (key->flags & RESTRICTS)
		return false;
	/* Claude Code takes this one from the file by itself, and commands ignore it. */
	if (entry->list == KEY_ENV && text_equal(entry->name, PREFIX_VARIABLE))
		return false;
	if (entry->list == KEY_ALLOW && !text_among(entry->tool, "Bash Edit"))
		return false; /* another tool's; a WebFetch rule is judged as an allowed host */
	return entry->path == NULL || entry->list == KEY_UNIX_SOCKETS ||
	       !stays_in_repository(settings, entry);
}
