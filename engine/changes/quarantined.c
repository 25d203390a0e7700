/* quarantined.c: paths in quarantine as a source of changes. */
#include "engine/changes/quarantined.h"

#include <string.h>

#include "engine/changes/diff.h"
#include "engine/changes/fingerprint.h"
#include "engine/changes/records.h"
#include "engine/changes/risk.h"
#include "engine/changes/rollback.h"
#include "engine/changes/transaction.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/sandbox.h"
#include "platform/tree.h"

enum { MAX_LEVELS = 200 };

struct quarantined {
	strings spares;	    /* a command may have made the path many times */
	const char *newest; /* which stands for them */
	uint64_t seen;
};

void quarantined_record(const struct places *places, const char *path) {
	auto_json cJSON *edits = cJSON_CreateObject();

	cJSON_AddObjectToObject(edits, path);
	records_edit(places, &quarantine_source, edits, &(struct error){0});
}

/* -1 if that is no name that quarantine gives. */
static int attempt_of(struct arena *arena, const char *spare, const char *name) {
	if (!text_starts(spare, name) || spare[strlen(name)] != '.')
		return -1;

	int attempt = (int)strtol(spare + strlen(name) + 1, NULL, 10);
	return text_equal(spare, quarantine_name(arena, name, attempt)) ? attempt : -1;
}

static struct quarantined find_spares(struct arena *arena, struct map *listings, const char *path) {
	const char *parent = path_parent(arena, path);
	strings *names = map_get(listings, parent);
	struct quarantined found = {0};
	int highest = -1;

	if (names == NULL) {
		auto_leave struct tree_directory directory = tree_enter_path(parent, TREE_READ);

		map_put(arena, listings, parent, names = arena_new(arena, strings));
		tree_list(arena, &directory, names);
	}
	vec_each (name, names) {
		int attempt = attempt_of(arena, *name, path_name(path));

		if (attempt >= 0)
			vec_push(arena, &found.spares, path_join(arena, parent, *name));
		if (attempt > highest) {
			highest = attempt;
			found.newest = found.spares.items[found.spares.count - 1];
		}
	}
	return found;
}

/* Adds a change for path and for each one that would be in it. */
static void unfold(struct review *review, pending_changes *parts, const char *path,
		   const char *spare, unsigned depth) {
	struct arena *arena = &review->arena;
	auto_leave struct tree_directory directory = tree_enter_path(spare, TREE_READ);
	strings names = {0};
	struct stat info;
	bool known = tree_stat(spare, &info) && depth < MAX_LEVELS &&
		     (!S_ISDIR(info.st_mode) || tree_list(arena, &directory, &names));

	vec_push(arena, parts,
		 (struct pending_change){.path = path,
					 .is_directory = S_ISDIR(info.st_mode),
					 .size = S_ISREG(info.st_mode) ? (uint64_t)info.st_size : 0,
					 .barred = risks_bar(review->risks, path)
							   ?: known ? NULL
								    : "it cannot be read",
					 .detail = (void *)spare});
	vec_each (name, &names)
		unfold(review, parts, path_join(arena, path, *name), path_join(arena, spare, *name),
		       depth + 1);
}

static void add_change(struct review *review, const char *path, struct quarantined found) {
	struct quarantined *detail = arena_new(&review->arena, struct quarantined);
	pending_changes parts = {0};
	struct stat host;

	tree_stat(path, &host);
	*detail = found;
	detail->seen = fingerprint_inode(&host);
	unfold(review, &parts, path, found.newest, 0);

	bool taken = host.st_mode != 0 && !is_placeholder(path);
	struct pending_change change = {
		&quarantine_source,
		path,
		.kind = taken ? CHANGE_MODIFIED : CHANGE_ADDED,
		.risk = risks_judge(review->risks, &(struct risk_case){path}) ?: "a protected path",
		.barred = risks_bar_within(review->risks, path)
				  ?: risks_bar_within(review->risks, found.newest),
		.conflict = taken,
		.is_directory = parts.items[0].is_directory,
		.detail = detail};
	vec_each (part, &parts) {
		change.size += part->size;
		change.barred = change.barred ?: part->barred;
	}
	vec_push(&review->arena, &review->changes, change);
}

static bool list(struct review *review, struct error *err) {
	struct arena *arena = &review->arena;
	auto_json cJSON *records =
		records_load(&review->paths->settings->places, &quarantine_source, err);
	strings paths = strings_copy(arena, &review->paths->quarantine);
	struct map listings = {0};

	if (records == NULL || !rollback_recover_source(review, &quarantine_source, err))
		return false;
	json_each (record, records)
		vec_push(arena, &paths, path_absolute(arena, "/", record->string));
	strings_sort(&paths);
	vec_each (path, &paths) {
		struct quarantined found = find_spares(arena, &listings, *path);

		if (found.newest != NULL && (path == paths.items || !text_equal(path[0], path[-1])))
			add_change(review, *path, found);
	}
	records_prune(review, &quarantine_source, records);
	return true;
}

static bool diff(struct review *review, const struct pending_change *change, struct buffer *out,
		 struct error *err) {
	const struct quarantined *detail = change->detail;
	pending_changes parts = {0};

	if (diff_withheld(review, change, out))
		return true;
	unfold(review, &parts, change->path, detail->newest, 0);
	vec_each (part, &parts)
		if (!diff_with_file(review, part, part->detail, out, err))
			return false;
	return true;
}

static bool apply(struct review *review, const change_set *chosen, struct error *err) {
	struct transaction transaction = transaction_for(review, &quarantine_source);

	vec_each (change, chosen) {
		const struct quarantined *detail = (*change)->detail;

		/* So that it is listed again after an undo. */
		quarantined_record(&review->paths->settings->places, (*change)->path);
		vec_push(&review->arena, &transaction.journal.steps,
			 (struct step){STEP_REPLACE, (*change)->path, detail->newest,
				       .is_tree = (*change)->is_directory, .seen = detail->seen});
	}
	return transaction_apply(&transaction, chosen, err);
}

static bool discard(UNUSED struct review *review, const change_set *chosen, struct error *err) {
	vec_each (change, chosen) {
		const struct quarantined *detail = (*change)->detail;

		vec_each (spare, &detail->spares)
			if (!tree_remove(*spare))
				return error_set(err, errno, "cannot remove %s", *spare);
		(*change)->done = true;
	}
	return true;
}

static bool check_undo(struct review *review, strings *conflicts, struct error *err) {
	return rollback_check_undo_source(review, &quarantine_source, conflicts, err);
}

static bool undo(struct review *review, struct error *err) {
	return rollback_undo_source(review, &quarantine_source, err);
}

const struct change_source quarantine_source = {
	.name = "quarantine",
	.list = list,
	.diff = diff,
	.apply = apply,
	.discard = discard,
	.check_undo = check_undo,
	.undo = undo,
};
