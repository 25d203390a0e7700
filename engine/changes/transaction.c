/*
 * transaction.c: changing the host's files all together or not at all.
 *
 * A step moves the host's version into the journal, and the new one into its place.
 */
#include "engine/changes/transaction.h"

#include <fcntl.h>

#include "engine/changes/fingerprint.h"
#include "engine/changes/rollback.h"
#include "engine/changes/step.h"
#include "platform/base/path.h"
#include "platform/base/random.h"
#include "platform/base/text.h"
#include "platform/move.h"
#include "platform/tree.h"

struct transaction transaction_for(struct review *review, const struct change_source *source) {
	const char *directory = review->journal != NULL
					? path_join(&review->arena, review->journal, source->name)
					: NULL;

	return (struct transaction){review, {&review->arena, directory}};
}

static bool is_in_shared_directory(const char *path) {
	auto_arena struct arena arena = {0};
	mode_t mode = 0;

	while (!S_ISDIR(mode) && path[1] != '\0')
		mode = tree_mode(path = path_parent(&arena, path));
	return mode & S_ISGID;
}

static bool set_time_to_now(const char *path) {
	auto_leave struct tree_directory parent = tree_enter_parent(path, TREE_READ);
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return utimensat(parent.fd, path_name(path), (struct timespec[]){now, now},
			 AT_SYMLINK_NOFOLLOW) == 0;
}

static bool prepare(struct step_pass *pass, struct step *step) {
	struct tree_cache *parents = &pass->mover.parents;

	if (step->kind == STEP_DIRECTORY) {
		step->before = tree_mode(step->path);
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
	if (!tree_prepare(&pass->mover, step->source,
			  shared ? ARRIVAL_SHARED_GROUP : ARRIVAL_ON_HOST) ||
	    !fingerprint_cached(parents, step->source, &step->after))
		return false;
	/* With the old size and time, neither we nor make nor git could tell the two apart. */
	return step->after != step->before ||
	       (set_time_to_now(step->source) && fingerprint_tree(step->source, &step->after));
}

static bool take(struct step_pass *pass, const struct step *step, struct error *err) {
	auto_arena struct arena arena = {0};
	const struct journal *journal = &pass->transaction->journal;
	struct stat present;
	bool taken = tree_cache_stat(&pass->mover.parents, step->path, &present);

	if (taken && fingerprint_inode(&present) != step->seen)
		return error_set(err, 0, "%s changed on the host just now", step->path);
	if (taken && step->kind == STEP_DIRECTORY)
		taken = step_set_directory(pass, step->path, present.st_mode, (mode_t)step->after);
	else if (taken)
		taken = step_exchange(pass, step->source, step->path, present.st_mode,
				      journal_backup(&arena, journal, step));
	return taken || error_set(err, errno, "cannot apply %s", step->path);
}

static bool prepare_all(struct step_pass *pass, struct error *err) {
	struct journal *journal = &pass->transaction->journal;

	vec_each (step, &journal->steps)
		if (!prepare(pass, step))
			return errno == EXDEV
				       ? error_set(err, 0, "cannot apply %s: it holds a mount",
						   step->path)
				       : error_set(err, errno, "cannot apply %s", step->path);
	return (tree_part_links(&pass->mover) ||
		error_set(err, errno, "cannot copy a file that has another hard link")) &&
	       journal_write(journal, err);
}

bool transaction_run(struct transaction *transaction, struct error *err) {
	struct journal *journal = &transaction->journal;
	auto_pass struct step_pass pass;
	unsigned char token[8];
	struct error failure;

	random_bytes(token, sizeof(token));
	journal->draft = arena_printf(journal->arena, ".cordon-%s",
				      text_hex(journal->arena, token, sizeof(token)));
	step_pass_begin(&pass, transaction, WORK_APPLYING);
	if (!prepare_all(&pass, err)) {
		journal_remove(journal);
		return error_cure(err, "none of these changes was applied; they still wait");
	}
	tree_cache_clear(&pass.mover.parents); /* the host has had time to move them */
	while (pass.done < journal->steps.count &&
	       take(&pass, &journal->steps.items[pass.done], err)) {
		step_pass_tick(&pass);
		pass.done++;
	}
	if (pass.done == journal->steps.count && journal_set_open(journal, false, err))
		return true;

	/* The later steps have not begun, and what the host has there is none of our business. */
	if (pass.done < journal->steps.count)
		journal->steps.count = pass.done + 1;
	if (!rollback_steps(transaction, &failure))
		return error_cure(err, "%.300s; %.200s", failure.text, failure.cure);
	return error_cure(err, "none of these changes was applied; they still wait");
}

bool transaction_apply(struct transaction *transaction, const change_set *chosen,
		       struct error *err) {
	if (!transaction_run(transaction, err))
		return false;
	changes_mark_done(chosen);
	return true;
}
