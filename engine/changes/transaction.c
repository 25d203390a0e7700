/*
 * transaction.c: changing the host's files all together or not at all, and taking that back.
 *
 * A step moves the host's version into the journal, and the new one into its place. Nothing records
 * how far the steps have got: the fingerprints tell that from the disk. So one procedure, which can
 * itself be cut short and repeated, serves for undo, for a failed step and after a kill.
 */
#include "engine/changes/transaction.h"

#include "engine/changes/fingerprint.h"
#include "engine/changes/risk.h"
#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/move.h"
#include "platform/tree.h"

struct work {
	struct transaction *transaction;
	enum review_work kind;
	size_t done, pieces;
	struct mover mover;
};

static void tick(void *context) {
	struct work *work = context;
	size_t steps = work->transaction->journal.steps.count;

	/* One step can be a large tree, so until the first is done we count what is in it. */
	if (work->done == 0)
		review_progress(work->transaction->review, work->kind, ++work->pieces, 0);
	else
		review_progress(work->transaction->review, work->kind, work->done, steps);
}

static void begin_work(struct work *work, struct transaction *transaction, enum review_work kind) {
	*work = (struct work){transaction, kind, .mover = {transaction->journal.draft, tick, work}};
}

static void end_work(struct work *work) {
	tree_cache_clear(&work->mover.parents);
	arena_free(&work->mover.arena);
}
#define auto_work __attribute__((cleanup(end_work)))

struct transaction transaction_for(struct review *review, const struct change_source *source) {
	const char *directory = review->journal != NULL
					? path_join(&review->arena, review->journal, source->name)
					: NULL;

	return (struct transaction){review, {&review->arena, directory}};
}

static mode_t mode_at(const char *path) {
	struct stat info;

	tree_stat(path, &info);
	return info.st_mode;
}

/*
 * Puts in at path, and keeps what was there as out; either may be NULL. A file that replaces a file
 * does so in one step, so that its name is never missing. Where the host's own version has to be
 * copied, a power cut must not find the original gone and the copy unwritten.
 */
static bool exchange(struct work *work, const char *in, const char *path, mode_t present,
		     const char *out) {
	struct mover *mover = &work->mover;
	struct stat new = {0};

	if (in != NULL)
		tree_cache_stat(&mover->parents, in, &new);

	bool moves_tree = S_ISDIR(present) || S_ISDIR(new.st_mode);
	bool replaces = present != 0 && in != NULL && !moves_tree;
	bool done = true;

	mover->syncs = work->kind == WORK_APPLYING;
	if (replaces)
		done = out == NULL || tree_duplicate(mover, path, out);
	else if (present != 0)
		done = out != NULL ? tree_move(mover, path, out, false) : tree_drop(mover, path);
	mover->syncs = work->kind == WORK_UNDOING;
	done = done && (in == NULL || tree_move(mover, in, path, replaces));
	if (moves_tree)
		tree_cache_clear(&mover->parents);
	return done;
}

/* With a mode of 0, it removes the directory, unless the user has put something there. */
static bool set_directory(struct work *work, const char *path, mode_t present, mode_t mode) {
	tree_cache_clear(&work->mover.parents);
	if (present == 0)
		return tree_make_directory(path, mode);

	auto_leave struct tree_directory parent =
		tree_enter_parent(path, mode != 0 ? TREE_READ : TREE_WRITE);
	if (mode != 0)
		return tree_set_mode_at(parent.fd, path_name(path), mode);
	return unlinkat(parent.fd, path_name(path), AT_REMOVEDIR) == 0 || errno == ENOTEMPTY;
}

/* Taking steps back. */

enum standing { NOT_TAKEN, TAKEN, CHANGED_SINCE };

static enum standing standing_of(const struct journal *journal, const struct step *step) {
	auto_arena struct arena arena = {0};
	uint64_t now = mode_at(step->path);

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
		return S_ISDIR(mode_at(path_parent(&arena, step->path))) ? TAKEN : CHANGED_SINCE;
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
	       S_ISDIR(mode_at(path_parent(&arena, step->source)));
}

static bool take_back(struct work *work, const struct step *step) {
	const struct journal *journal = &work->transaction->journal;
	auto_arena struct arena arena = {0};
	mode_t present = mode_at(step->path);

	/* A second link must go now: later, that would look like the host's change to the file. */
	if (standing_of(journal, step) == NOT_TAKEN)
		return tree_remove(journal_backup(&arena, journal, step));
	if (step->kind == STEP_DIRECTORY)
		return set_directory(work, step->path, present, (mode_t)step->before);
	return (present != 0 || tree_make_parents(step->path)) &&
	       exchange(work, step->before != 0 ? journal_backup(&arena, journal, step) : NULL,
			step->path, present, can_return(step) ? step->source : NULL);
}

static void remove_drafts(const struct journal *journal) {
	auto_arena struct arena arena = {0};
	struct map seen = {0};

	vec_each (step, &journal->steps)
		for (int i = 0; i < 1 + (step->source != NULL); i++) {
			const char *parent = path_parent(&arena, i ? step->source : step->path);
			const char *draft = path_join(&arena, parent, journal->draft);

			if (map_mark(&arena, &seen, parent) && tree_exists(draft))
				tree_remove(draft);
		}
	tree_remove(arena_printf(&arena, "%s/old/%s", journal->directory, journal->draft));
}

static bool take_all_back(struct transaction *transaction, struct error *err) {
	struct journal *journal = &transaction->journal;
	auto_work struct work work;

	begin_work(&work, transaction, WORK_UNDOING);
	remove_drafts(journal);
	if (transaction->before_return != NULL)
		transaction->before_return(transaction);
	for (; work.done < journal->steps.count; work.done++) {
		const struct step *step =
			&journal->steps.items[journal->steps.count - 1 - work.done];

		tick(&work);
		if (take_back(&work, step))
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

bool transaction_was_cut_short(struct transaction *transaction) {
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

bool transaction_recover(struct transaction *transaction, struct error *err) {
	struct review *review = transaction->review;
	strings conflicts = {0};

	find_conflicts(transaction, &conflicts);
	if (conflicts.count > 0)
		return leave_part_done(transaction,
				       arena_printf(&review->arena, "%s changed after that",
						    strings_name_some(&review->arena, &conflicts)),
				       err);
	if (!take_all_back(transaction, err))
		return err->code != ENOSPC && err->code != EDQUOT &&
		       leave_part_done(transaction, err->text, err);
	vec_push(&review->arena, &review->notes,
		 "an apply or an undo was cut short; all of that apply is now taken back");
	return true;
}

bool transaction_check_undo(struct transaction *transaction, strings *conflicts,
			    struct error *err) {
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

bool transaction_undo(struct transaction *transaction, struct error *err) {
	auto_work struct work work;

	/* A command will be able to write what returns to a stage, so no host file may share it. */
	begin_work(&work, transaction, WORK_UNDOING);
	vec_each (step, &transaction->journal.steps)
		if (step->source != NULL && tree_exists(step->path) &&
		    !tree_prepare(&work.mover, step->path, ARRIVAL_IN_STAGE))
			return error_set(err, errno, "nothing was undone: cannot read %s",
					 step->path);
	if (!tree_part_links(&work.mover))
		return error_set(err, errno, "nothing was undone: cannot copy a linked file");
	return journal_set_open(&transaction->journal, true, err) &&
	       take_all_back(transaction, err);
}

/* Taking steps. */

static bool is_in_shared_directory(const char *path) {
	auto_arena struct arena arena = {0};
	mode_t mode = 0;

	while (!S_ISDIR(mode) && path[1] != '\0')
		mode = mode_at(path = path_parent(&arena, path));
	return mode & S_ISGID;
}

static bool set_time_to_now(const char *path) {
	auto_leave struct tree_directory parent = tree_enter_parent(path, TREE_READ);
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return utimensat(parent.fd, path_name(path), (struct timespec[]){now, now},
			 AT_SYMLINK_NOFOLLOW) == 0;
}

static bool prepare(struct work *work, struct step *step) {
	struct tree_cache *parents = &work->mover.parents;

	if (step->kind == STEP_DIRECTORY) {
		step->before = mode_at(step->path);
		if (step->before == 0 && is_in_shared_directory(step->path))
			step->after &= ~(uint64_t)S_ISUID;
		else
			step->after &= step->before | ~(uint64_t)(S_ISUID | S_ISGID);
		return true;
	}
	if (step->seen != 0 && !fingerprint_cached(parents, step->path, &step->before))
		return false;
	if (step->source == NULL)
		return true;

	bool shared = step->is_tree && is_in_shared_directory(step->path);
	if (!tree_prepare(&work->mover, step->source,
			  shared ? ARRIVAL_SHARED_GROUP : ARRIVAL_ON_HOST) ||
	    !fingerprint_cached(parents, step->source, &step->after))
		return false;
	/* With the old size and time, neither we nor make nor git could tell the two apart. */
	return step->after != step->before ||
	       (set_time_to_now(step->source) && fingerprint_tree(step->source, &step->after));
}

static bool take(struct work *work, const struct step *step, struct error *err) {
	auto_arena struct arena arena = {0};
	const struct journal *journal = &work->transaction->journal;
	struct stat present;
	bool taken = tree_cache_stat(&work->mover.parents, step->path, &present);

	if (taken && fingerprint_inode(&present) != step->seen)
		return error_set(err, 0, "%s changed on the host just now", step->path);
	if (taken && step->kind == STEP_DIRECTORY)
		taken = set_directory(work, step->path, present.st_mode, (mode_t)step->after);
	else if (taken)
		taken = exchange(work, step->source, step->path, present.st_mode,
				 journal_backup(&arena, journal, step));
	return taken || error_set(err, errno, "cannot apply %s", step->path);
}

static bool prepare_all(struct work *work, struct error *err) {
	struct journal *journal = &work->transaction->journal;

	vec_each (step, &journal->steps)
		if (!prepare(work, step))
			return errno == EXDEV
				       ? error_set(err, 0, "cannot apply %s: it holds a mount",
						   step->path)
				       : error_set(err, errno, "cannot apply %s", step->path);
	return (tree_part_links(&work->mover) ||
		error_set(err, errno, "cannot copy a file that has another hard link")) &&
	       journal_write(journal, err);
}

bool transaction_run(struct transaction *transaction, struct error *err) {
	struct journal *journal = &transaction->journal;
	auto_work struct work work;
	unsigned char token[8];
	struct error failure;

	random_bytes(token, sizeof(token));
	journal->draft = arena_printf(journal->arena, ".cordon-%s",
				      text_hex(journal->arena, token, sizeof(token)));
	begin_work(&work, transaction, WORK_APPLYING);
	if (!prepare_all(&work, err)) {
		journal_remove(journal);
		return error_cure(err, "none of these changes was applied; they still wait");
	}
	tree_cache_clear(&work.mover.parents); /* the host has had time to move them */
	for (;
	     work.done < journal->steps.count && take(&work, &journal->steps.items[work.done], err);
	     work.done++)
		tick(&work);
	if (work.done == journal->steps.count && journal_set_open(journal, false, err))
		return true;

	/* The later steps have not begun, and what the host has there is none of our business. */
	if (work.done < journal->steps.count)
		journal->steps.count = work.done + 1;
	if (!take_all_back(transaction, &failure))
		return error_cure(err, "%.300s; %.200s", failure.text, failure.cure);
	return error_cure(err, "none of these changes was applied; they still wait");
}

bool source_apply(struct transaction *transaction, const change_set *chosen, struct error *err) {
	if (!transaction_run(transaction, err))
		return false;
	changes_mark_done(chosen);
	return true;
}

bool source_recover(struct review *review, const struct change_source *source, struct error *err) {
	struct transaction transaction = transaction_for(review, source);

	return !transaction_was_cut_short(&transaction) ||
	       (journal_read(&transaction.journal, err) && transaction_recover(&transaction, err));
}

bool source_check_undo(struct review *review, const struct change_source *source,
		       strings *conflicts, struct error *err) {
	struct transaction transaction = transaction_for(review, source);

	return journal_read(&transaction.journal, err) &&
	       transaction_check_undo(&transaction, conflicts, err);
}

bool source_undo(struct review *review, const struct change_source *source, struct error *err) {
	struct transaction transaction = transaction_for(review, source);

	return journal_read(&transaction.journal, err) && transaction_undo(&transaction, err);
}
