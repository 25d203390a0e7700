/*
 * review.c: listing, applying, discarding and undoing what waits in a project.
 *
 * Each apply gets a numbered directory for its sources' journals. The one before it goes only once
 * the new one has something to undo, so an apply that fails costs no earlier undo.
 */
#include "engine/changes/review.h"

#include <inttypes.h>
#include <sys/file.h>

#include "engine/changes/git_keys.h"
#include "engine/changes/journal.h"
#include "engine/changes/left_behind.h"
#include "engine/changes/quarantined.h"
#include "engine/changes/risk.h"
#include "engine/changes/stage.h"
#include "engine/changes/staged.h"
#include "platform/base/directory.h"
#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/tree.h"

static const struct change_source *const sources[] = {
	&stage_source, &git_keys_source, &checkout_source, &quarantine_source, NULL,
};

#define each_source(source)                                                                        \
	for (const struct change_source *const *next_ = sources, *source; (source = *next_);       \
	     next_++)

static const char *own_file(struct review *review, const char *name) {
	return path_join(&review->arena,
			 changes_directory(&review->arena, &review->paths->settings->places), name);
}

/* Where no source has ever kept anything, a mere look creates nothing. */
static bool take_lock(struct review *review, struct error *err) {
	const char *path = own_file(review, "lock");

	if (review->options.will_change)
		make_directories(own_file(review, "applied"), 0700);
	review->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (review->lock >= 0 ? TEMP_FAILURE_RETRY(flock(review->lock, LOCK_EX)) == 0
			      : !review->options.will_change)
		return true;
	error_set(err, errno, "cannot lock %s", path);
	return error_cure(err, "check the free space and the permissions there");
}

/* An empty one has nothing to undo, and goes. */
static strings find_journals(struct review *review) {
	strings all = changes_journals(&review->arena, &review->paths->settings->places);
	strings found = {0};

	vec_each (journal, &all)
		if (rmdir(*journal) != 0)
			vec_push(&review->arena, &found, *journal);
	return found;
}

static void find_last_journal(struct review *review) {
	strings journals = find_journals(review);

	review->journal = journals.count > 0 ? journals.items[journals.count - 1] : NULL;
}

static void drop_earlier_journals(struct review *review) {
	strings journals = find_journals(review);

	for (size_t i = 0; i + 1 < journals.count; i++) {
		/* Else a power cut could find the old versions gone, and the new ones unwritten. */
		each_source(source) {
			struct journal journal = {
				&review->arena,
				path_join(&review->arena, journals.items[i], source->name)};

			if (journal_read(&journal, &(struct error){0}))
				journal_sync_applied(&journal);
		}
		tree_remove(journals.items[i]);
	}
}

/* What keeps one change of a unit back keeps them all. */
static void share_within_unit(struct pending_change *first, struct pending_change *end) {
	struct pending_change all = {0};

	for (const struct pending_change *change = first; change < end; change++) {
		all.risk = all.risk ?: change->risk;
		all.barred = all.barred ?: change->barred;
		all.conflict |= change->conflict;
	}
	for (struct pending_change *change = first; change < end; change++) {
		change->risk_is_shared = change->risk == NULL && all.risk != NULL;
		change->risk = change->risk ?: all.risk;
		change->barred = change->barred ?: all.barred;
		change->conflict_is_shared = !change->conflict && all.conflict;
		change->conflict = all.conflict;
	}
}

static bool list(struct review *review, struct error *err) {
	pending_changes *changes = &review->changes;

	find_last_journal(review);
	each_source(source) {
		if (!source->list(review, err))
			return false;
	}
	find_last_journal(review); /* a source may have rolled back */
	for (size_t at = 0, end; at < changes->count; at = end) {
		end = changes_unit_end(changes, at);
		share_within_unit(changes->items + at, changes->items + end);
	}
	return true;
}

struct review *review_open(const struct paths *paths, const struct review_options *options,
			   struct error *err) {
	struct review *review = xcalloc(1, sizeof(*review));

	*review = (struct review){.paths = paths, .options = *options};
	review->options.viewer = options->viewer ?: &paths->settings->places;
	review->risks = risks_find(&review->arena, paths);
	if (!take_lock(review, err) || !list(review, err)) {
		review_close(review);
		return NULL;
	}
	if (!options->will_change)
		fd_close(&review->lock);
	return review;
}

void review_close(struct review *review) {
	if (review == NULL)
		return;
	stage_close(review->stage);
	fd_close(&review->lock);
	arena_free(&review->arena);
	free(review);
}

static change_set chosen_from(struct review *review, const struct change_source *source) {
	change_set chosen = {0};

	vec_each (change, &review->changes)
		if (change->chosen && change->source == source)
			vec_push(&review->arena, &chosen, change);
	return chosen;
}

static bool begin_journal(struct review *review, struct error *err) {
	uint64_t last = 0;

	if (review->journal != NULL)
		text_number(path_name(review->journal), UINT32_MAX, &last);
	review->journal =
		own_file(review, arena_printf(&review->arena, "applied/%010" PRIu64, last + 1));
	if (mkdir(review->journal, 0700) == 0)
		return true;
	error_set(err, errno, "cannot create %s", review->journal);
	return error_cure(err, "nothing was applied; check the free space there");
}

bool review_apply(struct review *review, struct error *err) {
	bool applied = begin_journal(review, err);

	each_source(source) {
		change_set chosen = chosen_from(review, source);

		applied = applied && (chosen.count == 0 || source->apply(review, &chosen, err));
	}
	drop_earlier_journals(review);
	find_last_journal(review);
	return applied;
}

bool review_discard(struct review *review, struct error *err) {
	each_source(source) {
		change_set chosen = chosen_from(review, source);

		if (chosen.count > 0 && !source->discard(review, &chosen, err))
			return false;
	}
	return true;
}

bool review_undo(struct review *review, bool force, strings *conflicts, struct error *err) {
	if (review->journal == NULL)
		return error_set(err, 0, "there is no apply to undo in this project");
	each_source(source) {
		if (review_journal_has(review, source) &&
		    !source->check_undo(review, conflicts, err))
			return false;
	}
	if (conflicts->count > 0 && !force) {
		error_set(err, 0, "nothing was undone, since that would overwrite later changes");
		return error_cure(err, "to undo all the same: cordon changes undo --force");
	}
	drop_earlier_journals(review);
	each_source(source) {
		if (review_journal_has(review, source) && !source->undo(review, err))
			return false;
	}
	tree_remove(review->journal);
	review->journal = NULL;
	return true;
}
