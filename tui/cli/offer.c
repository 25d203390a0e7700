/* offer.c: summing up a stage at its command's exit, and offering to review it. */
#include "tui/cli/offer.h"

#include <unistd.h>

#include "engine/changes/choose.h"
#include "engine/changes/review.h"
#include "engine/changes/staged.h"
#include "engine/policy/build.h"
#include "engine/session/tty_prompt.h"
#include "platform/base/text.h"
#include "tui/cli/change_list.h"
#include "tui/cli/progress.h"

struct totals {
	size_t kinds[CHANGE_DELETED + 1];
	size_t all, risky, conflicts;
	uint64_t size;
};

static struct totals totals_of(const struct review *review) {
	struct totals totals = {0};

	vec_each (change, &review->changes) {
		if (change->source != &stage_source)
			continue;
		totals.all++;
		totals.kinds[change->kind]++;
		totals.risky += change->risk != NULL && !change->risk_is_shared;
		totals.conflicts += change->conflict;
		totals.size += change->kind != CHANGE_DELETED ? change->size : 0;
	}
	return totals;
}

static void say_summary(struct arena *arena, const struct totals *totals, const char *name) {
	strings parts = {0};

	for (size_t kind = 0; kind < COUNT(totals->kinds); kind++)
		if (totals->kinds[kind] > 0)
			vec_push(arena, &parts,
				 arena_printf(arena, "%zu %s", totals->kinds[kind],
					      change_kind_names[kind]));
	vec_push(arena, &parts, size_text(arena, totals->size));
	if (totals->risky > 0)
		vec_push(arena, &parts, arena_printf(arena, "%zu risky", totals->risky));
	if (totals->conflicts > 0)
		vec_push(arena, &parts, arena_printf(arena, "%zu in conflict", totals->conflicts));
	say("%s staged (%s); to review: cordon changes%s", count_text(arena, totals->all, "change"),
	    strings_join(arena, &parts, ", "),
	    text_equal(name, STAGE_DEFAULT_NAME) ? "" : arena_printf(arena, " --stage=%s", name));
}

static bool confirm(struct run *run, const char *text) {
	struct question question = question_confirm("Staged changes", (strings){0}, text);

	return tty_prompt_ask(run->loop, &question) == ANSWER_YES;
}

static bool may_ask(const struct run *run) {
	return !run->options->no_prompt && run->ending_signal == 0 && isatty(STDIN_FILENO) &&
	       isatty(STDOUT_FILENO) && isatty(STDERR_FILENO);
}

static void show(struct run *run, struct review *review) {
	struct error err;

	print_changes(review);
	fflush(stdout);
	if (confirm(run, "Do you want to see the diff?") &&
	    choose_to_show(review, &(struct choice){0}, &err))
		print_diffs(review);
	say("to go on: cordon changes apply, or cordon changes discard%s",
	    text_equal(review->options.stage, STAGE_DEFAULT_NAME)
		    ? ""
		    : arena_printf(&review->arena, ", with --stage=%s", review->options.stage));
}

void offer_review(struct run *run) {
	struct review_options options = {run->options->stage, .progress = progress_show};
	struct error err;

	if (!run->staged.has_changes || run->options->quiet)
		return;
	progress_begin();

	/* The run's own paths protect nothing, and so cannot tell what is risky. */
	struct paths *paths = paths_build(run->settings.initial, false, &err);
	struct review *review = paths != NULL ? review_open(paths, &options, &err) : NULL;
	progress_clear();
	if (review == NULL) {
		say_error(&err);
	} else {
		struct totals totals = totals_of(review);

		vec_each (note, &review->notes)
			say("%s", *note);
		if (totals.all > 0)
			say_summary(&review->arena, &totals, options.stage);
		if (totals.all > 0 && may_ask(run) &&
		    confirm(run, "Do you want to review them now?"))
			show(run, review);
	}
	review_close(review);
	paths_free(paths);
}
