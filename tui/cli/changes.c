/* changes.c: cordon changes. */
#include "engine/changes/choose.h"
#include "engine/changes/review.h"
#include "engine/changes/stage.h"
#include "engine/changes/staged.h"
#include "engine/policy/build.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "tui/cli/change_list.h"
#include "tui/cli/output.h"
#include "tui/cli/progress.h"
#include "tui/cli/subcommands.h"

enum { MAX_CONFLICTS_SAID = 20 };

struct task {
	struct review *review;
	struct choice choice;
	bool json;
};

static void say_other_stages(struct review *review) {
	if (review->other_stages.count > 0)
		say("other stages: %s; to review one: cordon changes --stage=NAME",
		    strings_name_some(&review->arena, &review->other_stages));
}

static int list(const struct task *task) {
	if (task->json)
		print_changes_json(task->review);
	else if (task->review->changes.count == 0)
		print_line("Nothing waits for review.");
	else
		print_changes(task->review);
	fflush(stdout);
	if (!task->json)
		say_other_stages(task->review);
	return 0;
}

static int diff(const struct task *task) {
	struct error err;

	if (!choose_to_show(task->review, &task->choice, &err))
		return fail_with(&err, EXIT_FAILURE);
	if (task->review->changes.count == 0)
		say_other_stages(task->review);
	return print_diffs(task->review) ? 0 : EXIT_FAILURE;
}

/* Says what was done and what was left. err is NULL unless the work failed. */
static int conclude(const struct task *task, const char *verb, const char *format,
		    const struct error *err) {
	struct review *review = task->review;
	size_t done = 0;
	size_t left = 0;

	progress_clear();
	vec_each (change, &review->changes) {
		done += change->done;
		left += change->named && !change->done;
	}
	if (done > 0)
		print_line(format, count_text(&review->arena, done, "change"));
	else if (review->changes.count == 0)
		print_line("Nothing waits for review.");
	fflush(stdout);
	if (review->changes.count == 0)
		say_other_stages(review);
	if (err != NULL)
		return fail_with(err, EXIT_FAILURE);
	say_obstacles(review, verb);
	return left > 0 ? EXIT_FAILURE : 0;
}

static int apply(const struct task *task) {
	struct error err;
	bool applied = choose_to_apply(task->review, &task->choice, &err) &&
		       review_apply(task->review, &err);

	return conclude(task, "apply", "Applied %s. To take that back: cordon changes undo",
			applied ? NULL : &err);
}

static int discard(const struct task *task) {
	struct error err;
	bool discarded = choose_to_discard(task->review, &task->choice, &err) &&
			 review_discard(task->review, &err);

	return conclude(task, "discard", "Discarded %s.", discarded ? NULL : &err);
}

static int undo(const struct task *task) {
	struct review *review = task->review;
	const char *asked = review->options.stage;
	const char *applied = staged_last_applied(review);
	strings conflicts = {0};
	struct error err;

	if (asked != NULL && applied != NULL && !text_equal(asked, applied)) {
		say("nothing was undone, since the last apply was of the stage \"%s\"; "
		    "only that one can be taken back: cordon changes undo",
		    applied);
		return EXIT_FAILURE;
	}

	bool undone = review_undo(review, task->choice.force, &conflicts, &err);
	progress_clear();
	if (undone) {
		print_line(
			"Took back the last apply. Its changes wait for review again%s.",
			applied == NULL || text_equal(applied, STAGE_DEFAULT_NAME)
				? ""
				: arena_printf(&review->arena, ", in the stage \"%s\"", applied));
		return 0;
	}
	for (size_t i = 0; !task->choice.force && i < conflicts.count && i < MAX_CONFLICTS_SAID;
	     i++)
		say("conflict: %s has changed since it was applied",
		    places_shorten(&review->arena, review->options.viewer, conflicts.items[i]));
	return fail_with(&err, EXIT_FAILURE);
}

static const struct verb {
	const char *name;
	int (*run)(const struct task *task);
	bool changes, needs_stage, takes_paths, takes_json, takes_all, takes_force;
} verbs[] = {
	{"list", list, .takes_json = true},
	{"diff", diff, .needs_stage = true, .takes_paths = true},
	{"apply", apply, true, true, .takes_paths = true, .takes_all = true, .takes_force = true},
	{"discard", discard, true, true, .takes_paths = true},
	{"undo", undo, true, .takes_force = true},
};

/* What the verb was given and has no use for, and who has; or NULL. */
static const char *find_needless(const struct verb *verb, const struct command_line *command_line) {
	if (command_line->operands.count > 1 && !verb->takes_paths)
		return "a path goes only with diff, apply and discard";
	if (command_line->json && !verb->takes_json)
		return "--json goes only with the list: cordon changes --json";
	if (command_line->all && !verb->takes_all)
		return "--all goes only with apply; the list has every change anyway";
	return command_line->force && !verb->takes_force ? "--force goes only with apply and undo"
							 : NULL;
}

static int run_verb(const struct verb *verb, struct command_line *command_line,
		    const struct paths *paths, const struct places *viewer) {
	struct review_options options = {command_line->run.stage, .will_change = verb->changes,
					 .progress = progress_show, .viewer = viewer};
	struct task task = {
		.choice = {.base = path_current(&command_line->arena) ?: "/",
			   .all = command_line->all,
			   .force = command_line->force},
		.json = command_line->json,
	};
	struct error err;

	for (size_t i = 1; i < command_line->operands.count; i++)
		vec_push(&command_line->arena, &task.choice.names, command_line->operands.items[i]);

	progress_begin();
	auto_review struct review *review = review_open(paths, &options, &err);
	progress_clear();
	if (review == NULL)
		return fail_with(&err, EXIT_FAILURE);
	vec_each (note, &review->notes)
		say("%s", *note);
	if (verb->run != undo && options.stage != NULL && review->stage_is_absent) {
		say("there is no stage \"%s\": it was never made, or is applied or discarded",
		    options.stage);
		if (verb->needs_stage) {
			say_other_stages(review);
			return EXIT_FAILURE;
		}
	}
	task.review = review;
	return verb->run(&task);
}

static int changes_main(struct command_line *command_line) {
	const char *name =
		command_line->operands.count > 0 ? command_line->operands.items[0] : "list";
	const struct verb *verb = verbs;
	struct error err;

	while (!text_equal(verb->name, name))
		if (++verb == verbs + COUNT(verbs))
			return usage_error(command_line,
					   "changes takes diff, apply, discard or undo, not \"%s\"",
					   name);
	if (find_needless(verb, command_line) != NULL)
		return usage_error(command_line, "%s", find_needless(verb, command_line));

	auto_settings struct settings *here = load_or_say(&command_line->settings);
	if (here == NULL)
		return EXIT_FAILURE;

	struct settings_options options = command_line->settings;
	options.directory = stage_judging_directory(&command_line->arena, &here->places,
						    command_line->run.stage);
	auto_settings struct settings *there =
		options.directory != NULL ? load_or_say(&options) : NULL;
	const struct settings *settings = options.directory != NULL ? there : here;
	if (settings == NULL)
		return EXIT_FAILURE;
	/* Settings that do not parse may have been meant to deny a path. */
	struct paths *paths =
		settings_usable(settings, &err) ? paths_build(settings, false, &err) : NULL;
	int status = paths != NULL ? run_verb(verb, command_line, paths, &here->places)
				   : fail_with(&err, EXIT_FAILURE);
	paths_free(paths);
	return status;
}

const struct subcommand changes_command = {
	"changes",
	"review, apply or discard what Cordon has held back",
	"cordon changes [--stage=NAME] [--json]\n"
	"       cordon changes diff|discard [PATH...]\n"
	"       cordon changes apply [--all] [--force] [PATH...]\n"
	"       cordon changes undo [--force]",
	FOR_ALL | FOR_JSON | FOR_CHANGES,
	EXIT_USAGE,
	changes_main};
