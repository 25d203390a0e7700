/*
 * rollback.c: taking a transaction's steps back.
 *
 * Nothing records how far the steps have got: the fingerprints tell that from the disk. So one
 * procedure, which can itself be cut short and repeated, serves for undo, for a failed step and
 * after a kill.
 */
#include "engine/changes/rollback.h"

#include "engine/changes/fingerprint.h"
#include "engine/changes/risk.h"
#include "engine/changes/step.h"
#include "platform/base/path.h"

enum standing { NOT_TAKEN, TAKEN, CHANGED_SINCE };

static enum standing standing_of(const struct journal *journal, const struct step *step) {
	auto_arena struct arena arena = {0};
	uint64_t now = tree_mode(step->path);

	if (step->kind == STEP_DIRECTORY) {
		if (now == step->before || !S_ISDIR(now))
			return NOT_TAKEN;
		return now == step->after || step->before == 0 ? TAKEN : CHANGED_SINCE;
	}
	if (step->before != 0 && !tree_exists(journal_backup(&arena, journal, step)))
		return NOT_TAKEN;
	if (!fingerprint_tree(step->path, &now))
		return CHANGED_SINCE;
	if (now == step->after)
		return S_ISDIR(tree_mode(path_parent(&arena, step->path))) ? TAKEN : CHANGED_SINCE;
	if (now == step->before)
		return NOT_TAKEN;
	if (!journal->is_open || step->source == NULL || !tree_exists(step->source))
		return CHANGED_SINCE;
	/* The new version is not in place: we stopped halfway, or the host made its own. */
	return now == 0 ? TAKEN : step->before == 0 ? NOT_TAKEN : CHANGED_SINCE;
}

static bool can_return(const struct step *step) {
	auto_arena struct arena arena = {0};

	return step->source != NULL && !tree_exists(step->source) &&
	       S_ISDIR(tree_mode(path_parent(&arena, step->source)));
}

static bool take_back(struct step_pass *pass, const struct step *step) {
	const struct journal *journal = &pass->transaction->journal;
	auto_arena struct arena arena = {0};
	mode_t present = tree_mode(step->path);

	/* A second link must go now: later, that would look like the host's change to the file. */
	if (standing_of(journal, step) == NOT_TAKEN)
		return tree_remove(journal_backup(&arena, journal, step));
	if (step->kind == STEP_DIRECTORY)
		return step_set_directory(pass, step->path, present, (mode_t)step->before);
	return (present != 0 || tree_make_parents(step->path)) &&
	       step_exchange(pass, step->before != 0 ? journal_backup(&arena, journal, step) : NULL,
			     step->path, present, can_return(step) ? step->source : NULL);
}

static void remove_draft_beside(struct arena *arena, struct map *seen, const char *path,
				const char *name) {
	const char *draft = path_join(arena, path_parent(arena, path), name);

	if (map_mark(arena, seen, draft) && tree_exists(draft))
		tree_remove(draft);
}

static void remove_drafts(const struct journal *journal) {
	auto_arena struct arena arena = {0};
	struct map seen = {0};

	vec_each (step, &journal->steps) {
		remove_draft_beside(&arena, &seen, step->path, journal->draft);
		if (step->source != NULL)
			remove_draft_beside(&arena, &seen, step->source, journal->draft);
	}
	tree_remove(arena_printf(&arena, "%s/old/%s", journal->directory, journal->draft));
}

bool rollback_steps(struct transaction *transaction, struct error *err) {
	struct journal *journal = &transaction->journal;
	auto_pass struct step_pass pass;

	step_pass_begin(&pass, transaction, WORK_UNDOING);
	remove_drafts(journal);
	if (transaction->before_return != NULL)
		transaction->before_return(transaction);
	for (; pass.done < journal->steps.count; pass.done++) {
		const struct step *step =
			&journal->steps.items[journal->steps.count - 1 - pass.done];

		step_pass_tick(&pass);
		if (take_back(&pass, step))
			continue;
		error_set(err, errno, "cannot put the earlier %s back", step->path);
		return error_cure(err, "nothing is lost; mend that, and `cordon changes` goes on");
	}
	if (transaction->after_return != NULL)
		transaction->after_return(transaction);
	journal_remove(journal);
	return true;
}

static void find_conflicts(const struct transaction *transaction, strings *conflicts) {
	const struct journal *journal = &transaction->journal;

	vec_each (step, &journal->steps) {
		enum standing standing = standing_of(journal, step);

		review_progress(transaction->review, WORK_LISTING,
				(size_t)(step - journal->steps.items), journal->steps.count);
		/* With a later version at its source, the applied one would be lost. */
		if (standing == CHANGED_SINCE ||
		    (standing == TAKEN && !journal->is_open && step->source != NULL &&
		     tree_exists(step->source)))
			vec_push(journal->arena, conflicts, step->path);
	}
}

bool rollback_is_due(struct transaction *transaction) {
	const char *directory = transaction->journal.directory;

	if (directory != NULL && journal_is_void(directory))
		tree_remove(directory);
	return directory != NULL && journal_is_open(directory);
}

/* Failing for ever would keep the person from every other change too. */
static bool leave_part_done(struct transaction *transaction, const char *why, struct error *err) {
	struct review *review = transaction->review;

	remove_drafts(&transaction->journal);
	vec_push(&review->arena, &review->notes,
		 arena_printf(&review->arena,
			      "an apply or an undo was cut short, and stays part done (%s); apply "
			      "the rest, or take it all back with: cordon changes undo --force",
			      why));
	return journal_set_open(&transaction->journal, false, err);
}

bool rollback_recover(struct transaction *transaction, struct error *err) {
	struct review *review = transaction->review;
	strings conflicts = {0};

	find_conflicts(transaction, &conflicts);
	if (conflicts.count > 0)
		return leave_part_done(transaction,
				       arena_printf(&review->arena, "%s changed after that",
						    strings_name_some(&review->arena, &conflicts)),
				       err);
	if (!rollback_steps(transaction, err))
		return err->code != ENOSPC && err->code != EDQUOT &&
		       leave_part_done(transaction, err->text, err);
	vec_push(&review->arena, &review->notes,
		 "an apply or an undo was cut short; all of that apply is now taken back");
	return true;
}

bool rollback_check_undo(struct transaction *transaction, strings *conflicts, struct error *err) {
	struct review *review = transaction->review;

	vec_each (step, &transaction->journal.steps) {
		const char *why = step->kind == STEP_REPLACE
					  ? risks_bar_within(review->risks, step->path)
					  : risks_bar(review->risks, step->path);

		if (why == NULL)
			continue;
		error_set(err, 0, "nothing was undone, since that would touch %s: %s", step->path,
			  why);
		return error_cure(err,
				  "lift that entry for the moment, or move what it names away");
	}
	find_conflicts(transaction, conflicts);
	return true;
}

bool rollback_undo(struct transaction *transaction, struct error *err) {
	auto_pass struct step_pass pass;

	/* A command will be able to write what returns to a stage, so no host file may share it. */
	step_pass_begin(&pass, transaction, WORK_UNDOING);
	vec_each (step, &transaction->journal.steps)
		if (step->source != NULL && tree_exists(step->path) &&
		    !tree_prepare(&pass.mover, step->path, ARRIVAL_IN_STAGE))
			return error_set(err, errno, "nothing was undone: cannot read %s",
					 step->path);
	if (!tree_part_links(&pass.mover))
		return error_set(err, errno, "nothing was undone: cannot copy a linked file");
	return journal_set_open(&transaction->journal, true, err) &&
	       rollback_steps(transaction, err);
}

bool rollback_recover_source(struct review *review, const struct change_source *source,
			     struct error *err) {
	struct transaction transaction = transaction_for(review, source);

	return !rollback_is_due(&transaction) ||
	       (journal_read(&transaction.journal, err) && rollback_recover(&transaction, err));
}

bool rollback_check_undo_source(struct review *review, const struct change_source *source,
				strings *conflicts, struct error *err) {
	struct transaction transaction = transaction_for(review, source);

	return journal_read(&transaction.journal, err) &&
	       rollback_check_undo(&transaction, conflicts, err);
}

bool rollback_undo_source(struct review *review, const struct change_source *source,
			  struct error *err) {
	struct transaction transaction = transaction_for(review, source);

	return journal_read(&transaction.journal, err) && rollback_undo(&transaction, err);
}
