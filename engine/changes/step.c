/* step.c: what taking a step and taking it back have in common. */
#include "engine/changes/step.h"

#include <fcntl.h>
#include <unistd.h>

#include "platform/base/path.h"

void step_pass_tick(void *context) {
	struct step_pass *pass = context;
	size_t steps = pass->transaction->journal.steps.count;

	/* One step can be a large tree, so until the first is done we count what is in it. */
	if (pass->done == 0)
		review_progress(pass->transaction->review, pass->kind, ++pass->pieces, 0);
	else
		review_progress(pass->transaction->review, pass->kind, pass->done, steps);
}

void step_pass_begin(struct step_pass *pass, struct transaction *transaction,
		     enum review_work kind) {
	*pass = (struct step_pass){transaction, kind,
				   .mover = {transaction->journal.draft, step_pass_tick, pass}};
}

void step_pass_end(struct step_pass *pass) {
	tree_cache_clear(&pass->mover.parents);
	arena_free(&pass->mover.arena);
}

/*
 * A file that replaces a file does so in one step, so that its name is never missing. Where the
 * host's own version has to be copied, a power cut must not find the original gone and the copy
 * unwritten.
 */
bool step_exchange(struct step_pass *pass, const char *in, const char *path, mode_t present,
		   const char *out) {
	struct mover *mover = &pass->mover;
	struct stat new = {0};

	if (in != NULL)
		tree_cache_stat(&mover->parents, in, &new);

	bool moves_tree = S_ISDIR(present) || S_ISDIR(new.st_mode);
	bool replaces = present != 0 && in != NULL && !moves_tree;
	bool done = true;

	mover->syncs = pass->kind == WORK_APPLYING;
	if (replaces)
		done = out == NULL || tree_move(mover, path, out, MOVE_DUPLICATE);
	else if (present != 0)
		done = out != NULL ? tree_move(mover, path, out, MOVE_TO_VACANT)
				   : tree_drop(mover, path);
	mover->syncs = pass->kind == WORK_UNDOING;
	done = done &&
	       (in == NULL || tree_move(mover, in, path, replaces ? MOVE_REPLACE : MOVE_TO_VACANT));
	if (moves_tree)
		tree_cache_clear(&mover->parents);
	return done;
}

bool step_set_directory(struct step_pass *pass, const char *path, mode_t present, mode_t mode) {
	tree_cache_clear(&pass->mover.parents);
	if (present == 0)
		return tree_make_directory(path, mode);

	auto_leave struct tree_directory parent =
		tree_enter_parent(path, mode != 0 ? TREE_READ : TREE_WRITE);
	if (mode != 0)
		return tree_set_mode_at(parent.fd, path_name(path), mode);
	return unlinkat(parent.fd, path_name(path), AT_REMOVEDIR) == 0 || errno == ENOTEMPTY;
}
