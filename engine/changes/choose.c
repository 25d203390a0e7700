/* choose.c: which changes a person's words stand for, and which of those may go ahead. */
#include "engine/changes/choose.h"

#include <string.h>
#include <strings.h>

#include "platform/base/path.h"

struct name {
	const char *word, *path;
	bool is_broad; /* the project, the home directory, or what holds one of them */
	bool used;
};

struct names {
	VEC(struct name) list;
	struct map by_path;
};

/* How closely a change is named. */
enum match { MATCH_NONE, MATCH_BROAD, MATCH_DIRECTORY, MATCH_EXACT };

static void read_names(struct review *review, const struct choice *choice, struct names *names) {
	const struct places *places = &review->paths->settings->places;
	struct arena *arena = &review->arena;

	vec_each (word, &choice->names)
		vec_push(arena, &names->list, (struct name){*word});
	vec_each (name, &names->list) {
		const char *path = path_absolute(arena, choice->base,
						 path_expand_home(arena, name->word, places->home));
		/* As written too: a change may put a directory where the host has a link. */
		const char *real = path_join(arena, path_real(arena, path_parent(arena, path)),
					     path_name(path));

		name->path = path;
		name->is_broad = path_within(places->working, real) ||
				 path_within(review->options.viewer->working, real) ||
				 path_within(places->home, real);
		name->used = name->word[0] != '\0' && map_get(&names->by_path, path) != NULL;
		if (name->word[0] == '\0' || name->used)
			continue;
		map_put(arena, &names->by_path, path, name);
		if (map_get(&names->by_path, real) == NULL)
			map_put(arena, &names->by_path, real, name);
	}
}

/* Git heeds the case only of a subsection, which lies between the first dot and the last. */
static bool is_same_key(const char *word, const char *key) {
	size_t start = strcspn(key, ".");
	const char *end = strrchr(key, '.');

	return strcasecmp(word, key) == 0 &&
	       (end == NULL ||
		strncmp(word + start, key + start, (size_t)(end - key) - start) == 0);
}

static enum match match_of(struct names *names, const struct pending_change *change) {
	const char *path = change->path;
	enum match best = MATCH_NONE;

	for (size_t length = 1;; length += 1 + strcspn(path + length + 1, "/")) {
		struct name *name = map_get_prefix(&names->by_path, path, length);

		if (name != NULL) {
			name->used = true;
			best = name->is_broad ? MATCH_BROAD : MATCH_DIRECTORY;
		}
		if (path[length] != '\0')
			continue;
		if (name != NULL && change->key == NULL)
			return MATCH_EXACT;
		break;
	}
	vec_each (name, &names->list)
		if (change->key != NULL && is_same_key(name->word, change->key)) {
			name->used = true;
			best = MATCH_EXACT;
		}
	return best;
}

typedef enum change_obstacle obstacle_finder(const struct pending_change *change, enum match match,
					     const struct choice *choice);

static bool refuse_name(struct review *review, const struct name *name, struct error *err) {
	const char *target = path_real(&review->arena, name->path);

	error_set(err, 0, "no change waits at \"%s\"", name->word);
	if (S_ISLNK(file_type(name->path)))
		return error_cure(err, "nothing was done; it is a link, so try: %s",
				  places_shorten(&review->arena, review->options.viewer, target));
	return error_cure(err, "nothing was done; for the list: cordon changes");
}

static bool mark(struct review *review, const struct choice *choice, obstacle_finder *find,
		 struct error *err) {
	struct names names = {0};

	read_names(review, choice, &names);
	vec_each (change, &review->changes) {
		enum match match = names.list.count > 0 ? match_of(&names, change) : MATCH_BROAD;

		if (choice->picked != NULL)
			match = choice->picked[change - review->changes.items] ? MATCH_EXACT
									       : MATCH_NONE;
		change->named = match != MATCH_NONE;
		change->obstacle =
			change->named && find != NULL ? find(change, match, choice) : OBSTACLE_NONE;
		change->chosen = change->named && change->obstacle == OBSTACLE_NONE;
	}
	vec_each (name, &names.list)
		if (!name->used)
			return refuse_name(review, name, err);
	return true;
}

/* With spare_risks, a risky change can go alone: a hook, say, so that a commit can be applied. */
static void keep_units_whole(pending_changes *changes, bool spare_risks) {
	for (size_t start = 0, end; start < changes->count; start = end) {
		enum change_obstacle obstacle = OBSTACLE_NONE;
		bool only_risks = spare_risks;

		end = changes_unit_end(changes, start);
		for (const struct pending_change *change = changes->items + start;
		     change < changes->items + end; change++) {
			if (!change->chosen)
				obstacle = change->obstacle ?: obstacle ?: OBSTACLE_PART;
			else if (change->risk == NULL || change->risk_is_shared)
				only_risks = false;
		}
		for (struct pending_change *change = changes->items + start;
		     obstacle != OBSTACLE_NONE && !only_risks && change < changes->items + end;
		     change++)
			if (change->chosen) {
				change->chosen = false;
				change->obstacle = obstacle;
			}
	}
}

static enum change_obstacle obstacle_to_apply(const struct pending_change *change, enum match match,
					      const struct choice *choice) {
	if (change->barred != NULL)
		return OBSTACLE_BARRED;
	if (!change->source->in_bulk && match != MATCH_EXACT)
		return OBSTACLE_UNNAMED;
	if (change->conflict && !choice->force)
		return OBSTACLE_CONFLICT;
	/* "apply ." is no decision about a hook somewhere below. */
	return change->risk != NULL && match == MATCH_BROAD && !choice->all ? OBSTACLE_RISK
									    : OBSTACLE_NONE;
}

bool choose_to_show(struct review *review, const struct choice *choice, struct error *err) {
	return mark(review, choice, NULL, err);
}

static bool is_partial(const struct choice *choice) {
	return choice->names.count > 0 || choice->picked != NULL;
}

/* With no name, all of the stage is meant, and so also what its command has yet to write. */
static bool check_stage(const struct review *review, const struct choice *choice,
			struct error *err) {
	if (is_partial(choice) || review->stage_obstacle.code == 0)
		return true;
	*err = review->stage_obstacle;
	return false;
}

bool choose_to_apply(struct review *review, const struct choice *choice, struct error *err) {
	if (!check_stage(review, choice, err) || !mark(review, choice, obstacle_to_apply, err))
		return false;
	keep_units_whole(&review->changes, false);
	return true;
}

bool choose_to_discard(struct review *review, const struct choice *choice, struct error *err) {
	if (!check_stage(review, choice, err) || !mark(review, choice, NULL, err))
		return false;
	/* Whoever names just a stage means just that. */
	vec_each (change, &review->changes)
		if (review->options.stage != NULL && !is_partial(choice) &&
		    !change->source->in_bulk)
			change->named = change->chosen = false;
	keep_units_whole(&review->changes, true);
	return true;
}
