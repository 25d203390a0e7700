/* staged_run.c: a run's part in holding back its command's writes. */
#include "engine/run/staged_run.h"

#include <string.h>

#include "engine/changes/compare.h"
#include "engine/changes/staged.h"
#include "engine/changes/staged_git.h"
#include "engine/policy/build.h"
#include "engine/policy/foreign.h"
#include "engine/policy/staged.h"
#include "platform/base/path.h"
#include "platform/probe.h"

struct paths *staged_run_begin(struct staged_run *staged, const struct settings *settings,
			       const char *name, const char *label, struct error *err) {
	struct stage *stage = stage_open(&settings->places, name, STAGE_CREATE, label, err);

	if (stage == NULL)
		return NULL;
	*staged = (struct staged_run){
		stage,
		{stage->upper, path_join(&stage->arena, stage->directory, "scratch"),
		 path_join(&stage->arena, stage->directory, "work"), stage->bases.since}};

	struct paths *paths = staged_check_settled(&settings->places, name, err)
				      ? paths_build_staged(settings, &staged->places, err)
				      : NULL;
	if (paths == NULL)
		return NULL;
	staged->is_settled = true;
	index_bases_note(stage, &paths->git);
	stage_note_working_directory(stage, &settings->places);

	strings roots = paths_staged_roots(&paths->arena, paths);
	if (stage_add_trees(stage, &roots, err))
		return paths;
	paths_free(paths);
	return NULL;
}

void staged_run_plan(const struct staged_run *staged, struct paths *paths, struct plan *plan) {
	struct error err;

	plan->stage.foreign = paths_find_foreign(paths, &plan->switches.trap_writes);
	plan->switches.trap_renames = plan->switches.broker || probe_broker(&err);
	plan->switches.trap_writes &= plan->switches.trap_renames;
	if (!plan->switches.trap_renames)
		vec_push(&paths->arena, &paths->warnings,
			 arena_printf(&paths->arena,
				      "in this stage, renaming an old directory fails, as `git mv` "
				      "does it: %s; %s",
				      err.text, err.cure));
	plan->stage.work = paths->stage->work;
	plan->stage.directory = plan->directory;
	strings_add(&paths->arena, &plan->environment,
		    arena_printf(&paths->arena, "CORDON_STAGE=%s", staged->stage->name));
	/* A tree with a mount in it is staged in pieces, and git would stop at the edge of one. */
	strings_add(&paths->arena, &plan->environment, "GIT_DISCOVERY_ACROSS_FILESYSTEM=1");
}

static bool was_quoted(const struct excerpts *excerpts, int code) {
	vec_each (excerpt, &excerpts->list)
		if (excerpt->code == code)
			return true;
	return false;
}

void staged_run_explain(const struct staged_run *staged, struct report *report,
			const struct excerpts *excerpts, bool failed) {
	auto_arena struct arena arena = {0};

	if (staged->read_only.count > 0 && (failed || was_quoted(excerpts, EROFS)))
		report_remark(
			report,
			"%s could not be staged, and stayed read-only: a large file beside a "
			"mount, or a file system that takes no overlay; change it without --stage",
			strings_name_some(&arena, &staged->read_only));
	if (was_quoted(excerpts, EOVERFLOW))
		report_remark(
			report,
			"\"%s\" may mean a path of another group that the stage did not know of; "
			"give it yours: chgrp -R \"$(id -g)\" PATH",
			strerror(EOVERFLOW));
}

void staged_run_end(struct staged_run *staged) {
	if (staged->stage != NULL && staged->is_settled)
		staged->has_changes = stage_tidy_latest(staged->stage);
	stage_close(staged->stage);
	staged->stage = NULL;
}
