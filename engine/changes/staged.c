/* staged.c: a stage as a source of changes. */
#include "engine/changes/staged.h"

#include "engine/changes/compare.h"
#include "engine/changes/diff.h"
#include "engine/changes/fingerprint.h"
#include "engine/changes/rollback.h"
#include "engine/changes/transaction.h"
#include "engine/changes/upper.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

#define LABEL "cordon changes"

static const struct places *places_of(const struct review *review) {
	return &review->paths->settings->places;
}

static struct staged_detail *detail_of(const struct pending_change *change) {
	return change->detail;
}

/* Returning what was applied. The journal's context is the stage's name, and then its trees. */

static void make_parents(struct transaction *transaction) {
	struct stage *stage = transaction->context;

	vec_each (step, &transaction->journal.steps) {
		auto_arena struct arena arena = {0};

		upper_make_directory(stage, step->kind == STEP_DIRECTORY
						    ? step->path
						    : path_parent(&arena, step->path));
	}
}

static bool is_as_before(const struct step *step) {
	struct stat info;
	uint64_t now;

	if (step->kind == STEP_DIRECTORY)
		return tree_stat(step->path, &info) && info.st_mode == step->before;
	return fingerprint_tree(step->path, &now) && now == step->before;
}

/* Our own moves must not look like the host's edits, nor wipe out a conflict. */
static void restage(struct transaction *transaction) {
	struct stage *stage = transaction->context;

	vec_each (step, &transaction->journal.steps) {
		if (step->kind == STEP_REPLACE && step->source == NULL)
			upper_mark_removed(stage, step->path);
		if (!step->forced && is_as_before(step))
			bases_renew(&stage->bases, step->path);
		else
			bases_spoil(&stage->bases, step->path);
	}
	bases_save(&stage->bases, stage->upper, &stage->trees, &(struct error){0});
}

static struct transaction transaction_in(struct review *review, struct stage *stage) {
	struct transaction transaction = transaction_for(review, &stage_source);

	transaction.before_return = make_parents;
	transaction.after_return = restage;
	transaction.context = stage;
	return transaction;
}

static void close_stage(struct review *review) {
	stage_close(review->stage);
	review->stage = NULL;
}

/* The last apply may have been from another stage, which may be gone. It becomes the review's. */
static bool open_journal_and_stage(struct review *review, struct transaction *transaction,
				   struct error *err) {
	*transaction = transaction_in(review, NULL);
	if (!journal_read(&transaction->journal, err))
		return false;

	strings trees = transaction->journal.context;
	if (trees.count == 0) {
		error_set(err, 0, "the journal %s names no stage", transaction->journal.directory);
		return error_cure(
			err, "save what you need of the replaced files in its old/, and remove it");
	}
	close_stage(review);
	review->stage = stage_open(places_of(review), *trees.items++, STAGE_CREATE, LABEL, err);
	trees.count--;
	transaction->context = review->stage;
	return review->stage != NULL && stage_add_trees(review->stage, &trees, err);
}

static bool recover(struct review *review, struct error *err) {
	struct transaction transaction = transaction_in(review, NULL);

	if (!rollback_is_due(&transaction))
		return true;
	if (!open_journal_and_stage(review, &transaction, err) ||
	    !rollback_recover(&transaction, err))
		return false;
	stage_tidy(review->stage);
	close_stage(review);
	return true;
}

static bool check_undo(struct review *review, strings *conflicts, struct error *err) {
	struct transaction transaction;

	return open_journal_and_stage(review, &transaction, err) &&
	       rollback_check_undo(&transaction, conflicts, err);
}

static bool undo(struct review *review, struct error *err) {
	struct transaction transaction = transaction_in(review, review->stage);

	if (!journal_read(&transaction.journal, err) || !rollback_undo(&transaction, err))
		return false;
	stage_tidy(review->stage);
	return true;
}

bool staged_check_settled(const struct places *places, const char *name, struct error *err) {
	auto_arena struct arena arena = {0};
	strings journals = changes_journals(&arena, places);

	vec_each (each, &journals) {
		struct journal journal = {&arena, path_join(&arena, *each, stage_source.name)};

		if (!journal_is_open(journal.directory))
			continue;
		if (journal_read(&journal, err) && journal.context.count > 0 &&
		    !text_equal(journal.context.items[0], name))
			continue;
		error_set(err, 0, "an apply or an undo in the stage \"%s\" was cut short", name);
		return error_cure(err, "to settle that, run: cordon changes");
	}
	return true;
}

const char *staged_last_applied(struct review *review) {
	struct journal journal = transaction_in(review, NULL).journal;

	return review_journal_has(review, &stage_source) &&
			       journal_read(&journal, &(struct error){0}) &&
			       journal.context.count > 0
		       ? journal.context.items[0]
		       : NULL;
}

/* Listing. */

static void note_other_stages(struct review *review, const char *name) {
	struct arena *arena = &review->arena;
	strings names = stage_names(arena, places_of(review));

	vec_each (other, &names)
		if (!text_equal(*other, name) && !stage_is_idle(places_of(review), *other))
			vec_push(arena, &review->other_stages, *other);
}

static bool open_stage(struct review *review, const char *name, struct error *err) {
	if (review->options.will_change) {
		review->stage = stage_open(places_of(review), name, STAGE_CHANGE, LABEL, err);
		if (review->stage != NULL || err->code != EBUSY)
			return review->stage != NULL || err->code == ENOENT;
		error_format_cure(err, "nothing was done; wait for that command to end");
		review->stage_obstacle = *err; /* the other sources can do without it */
	}
	review->stage = stage_open(places_of(review), name, STAGE_READ, LABEL, err);
	if (review->stage != NULL && review->stage->user != NULL && !review->options.will_change)
		vec_push(&review->arena, &review->notes,
			 arena_printf(&review->arena, "%s is still writing to the stage",
				      review->stage->user));
	return review->stage != NULL || err->code == ENOENT;
}

static bool remove_stage(struct review *review, struct error *err) {
	struct stage *stage = review->stage;

	review->stage = NULL;
	return stage_remove(stage, err);
}

static bool list(struct review *review, struct error *err) {
	const char *name = review->options.stage ?: STAGE_DEFAULT_NAME;
	size_t before = review->changes.count;

	if (!recover(review, err) || !open_stage(review, name, err))
		return false;
	note_other_stages(review, name);
	review->stage_is_absent = review->stage == NULL;
	if (review->stage_is_absent)
		return true;
	review->stage_is_opaque = !stage_compare(review, review->stage);
	return review->changes.count > before || review->stage->lock < 0 ||
	       remove_stage(review, err);
}

static bool diff(struct review *review, const struct pending_change *change, struct buffer *out,
		 struct error *err) {
	auto_arena struct arena arena = {0};

	return diff_with_file(review, change,
			      detail_of(change)->staged != 0
				      ? stage_path(&arena, review->stage, change->path)
				      : NULL,
			      out, err);
}

/* Applying and discarding. */

/* Whether one change can leave the stage without the others. */
static bool can_divide(const struct review *review, struct error *err) {
	if (review->stage_obstacle.code != 0) {
		*err = review->stage_obstacle;
		return false;
	}
	if (!review->stage_is_opaque)
		return true;
	error_set(err, 0, "cannot write to the stage in %s", review->stage->directory);
	return error_cure(err, "nothing was done; free some space there, or discard it all");
}

static size_t count_chosen(const struct pending_change *first, size_t count) {
	size_t chosen = 0;

	for (size_t i = 0; i < count; i++)
		chosen += first[i].chosen;
	return chosen;
}

static bool has_conflict(const struct pending_change *first, size_t count) {
	for (size_t i = 0; i < count; i++)
		if (first[i].conflict)
			return true;
	return false;
}

/*
 * Adds the step for a change, if it needs one, and returns how many changes that settles. A tree
 * that is chosen whole moves in one step; of any other, a new directory is made empty.
 */
static size_t plan_step(struct transaction *transaction, struct pending_change *change) {
	struct arena *arena = transaction->journal.arena;
	const struct staged_detail *detail = detail_of(change);
	size_t size = S_ISDIR(detail->staged) && S_ISDIR(detail->host) ? 0 : 1 + detail->below;
	size_t chosen = count_chosen(change, size);
	struct step step = {STEP_DIRECTORY, change->path, .after = detail->staged,
			    .forced = change->conflict, .seen = detail->seen};

	if (size > 0 && chosen == size) {
		step.kind = STEP_REPLACE;
		step.after = 0;
		step.forced = has_conflict(change, size);
		step.is_tree = S_ISDIR(detail->staged);
		if (detail->staged != 0)
			step.source = stage_path(arena, transaction->context, change->path);
	} else if (size == 0 ? !change->chosen : chosen == 0 || detail->host != 0) {
		if (change->chosen)
			change->obstacle = OBSTACLE_CONTENT;
		return 0;
	}
	vec_push(arena, &transaction->journal.steps, step);
	return step.kind == STEP_REPLACE ? size : 1;
}

/* What is left of applied changes equals the host's now. With no change left, the stage goes. */
static bool finish(struct review *review, struct error *err) {
	return stage_tidy(review->stage) || remove_stage(review, err);
}

static bool apply(struct review *review, UNUSED const change_set *chosen, struct error *err) {
	struct transaction transaction = transaction_in(review, review->stage);
	struct journal *journal = &transaction.journal;
	change_set settled = {0};

	if (!can_divide(review, err))
		return false;
	vec_push(&review->arena, &journal->context, review->stage->name);
	vec_each (tree, &review->stage->trees)
		vec_push(&review->arena, &journal->context, *tree);
	for (size_t at = 0; at < review->changes.count;) {
		struct pending_change *change = &review->changes.items[at];
		size_t count =
			change->source == &stage_source ? plan_step(&transaction, change) : 0;

		for (size_t i = 0; i < count; i++)
			vec_push(&review->arena, &settled, change + i);
		at += count > 0 ? count : 1;
	}
	if (settled.count == 0)
		return true;
	if (!transaction_run(&transaction, err))
		return false;
	changes_mark_done(&settled);
	vec_each (step, &journal->steps)
		if (step->kind == STEP_DIRECTORY)
			bases_renew(&review->stage->bases, step->path);
	return finish(review, err);
}

static bool discard_one(struct review *review, struct pending_change *change) {
	const struct staged_detail *detail = detail_of(change);

	if (S_ISDIR(detail->staged) && S_ISDIR(detail->host)) {
		const char *staged = stage_path(&review->arena, review->stage, change->path);
		auto_leave struct tree_directory parent = tree_enter_parent(staged, TREE_READ);

		change->done = tree_set_mode_at(parent.fd, path_name(staged), detail->host);
		return change->done;
	}
	if (!upper_forget(review->stage, change->path))
		return false;
	for (size_t i = 0; i <= detail->below; i++)
		change[i].done = true;
	return true;
}

static bool discard(struct review *review, const change_set *chosen, struct error *err) {
	size_t count = 0;

	vec_each (change, &review->changes)
		count += change->source == &stage_source;
	if (chosen->count == count && review->stage_obstacle.code == 0) {
		if (!remove_stage(review, err))
			return false;
		changes_mark_done(chosen);
		return true;
	}
	if (!can_divide(review, err))
		return false;
	vec_each (change, chosen)
		if (!(*change)->done && !discard_one(review, *change))
			return error_set(err, errno, "cannot discard %s", (*change)->path);
	return finish(review, err);
}

const struct change_source stage_source = {
	.name = "stage",
	.in_bulk = true,
	.list = list,
	.diff = diff,
	.apply = apply,
	.discard = discard,
	.check_undo = check_undo,
	.undo = undo,
};
