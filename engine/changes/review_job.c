/* review_job.c: one step of a review, for a thread of a session that must stay awake. */
#include "engine/changes/review_job.h"

#include <string.h>

#include "engine/changes/choose.h"
#include "engine/changes/review.h"
#include "engine/changes/stage.h"
#include "engine/policy/build.h"
#include "platform/base/directory.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

static uint64_t mix(uint64_t hash, uint64_t value) {
	return text_hash((const char *)(uint64_t[]){hash, value}, 2 * sizeof(uint64_t));
}

static uint64_t mix_text(uint64_t hash, const char *text) {
	return mix(hash, text != NULL ? text_hash(text, strlen(text)) : 0);
}

/* Replacing a record changes its directory, and each use of a stage writes its lock. */
strings review_witnesses(struct arena *arena, const struct places *places) {
	const char *records = changes_directory(arena, places);
	const char *stages = stages_directory(arena, places);
	strings below = directory_subdirectories(arena, records);
	strings names = stage_names(arena, places);
	strings found = {0};

	vec_push(arena, &found, path_join(arena, records, "."));
	vec_push(arena, &found, path_join(arena, stages, "."));
	vec_each (name, &below)
		vec_push(arena, &found, arena_printf(arena, "%s/%s/.", records, *name));
	vec_each (name, &names)
		vec_push(arena, &found, arena_printf(arena, "%s/%s/lock", stages, *name));
	return found;
}

uint64_t review_stamp(const struct places *places) {
	auto_arena struct arena arena = {0};
	strings witnesses = review_witnesses(&arena, places);
	uint64_t stamp = 0;
	struct stat info;

	vec_each (path, &witnesses)
		if (stat(*path, &info) == 0)
			stamp = mix_text(stamp, arena_printf(&arena, "%ju %jd %jd.%ld",
							     (uintmax_t)info.st_ino,
							     (intmax_t)info.st_size,
							     (intmax_t)info.st_mtim.tv_sec,
							     info.st_mtim.tv_nsec));
	return stamp;
}

struct review_job *review_job_create(struct snapshot *snapshot,
				     const struct review_request *request) {
	struct review_job *job = xcalloc(1, sizeof(*job));

	*job = (struct review_job){snapshot, *request};
	job->request.stage = arena_copy(&snapshot->arena, request->stage);
	return job;
}

/* The stamp stands for the content, which only a run can change. */
static uint64_t digest_of(const struct review *review, uint64_t stamp) {
	uint64_t digest = mix_text(stamp, review->options.stage);

	vec_each (change, &review->changes) {
		digest = mix_text(mix_text(mix_text(digest, change->path), change->key),
				  change->risk);
		digest = mix(mix(mix(digest, change->size), change->kind), change->conflict);
	}
	return digest;
}

static bool is_done(const struct pending_change *change) {
	return change->done;
}

static bool is_left(const struct pending_change *change) {
	return change->named && !change->done;
}

static bool act(struct review_job *job) {
	const struct review_request *request = &job->request;
	struct choice choice = {.base = "/", .force = request->force, .picked = request->picked};
	struct review *review = job->review;

	if (review == NULL || (request->seen != 0 && job->digest != request->seen)) {
		error_set(&job->err, 0, "nothing was done, since the list had changed meanwhile");
		return error_cure(&job->err, "look at it again");
	}
	if (request->verb == REVIEW_UNDO)
		return review_undo(review, request->force, &job->conflicts, &job->err);

	bool worked = request->verb == REVIEW_APPLY
			      ? choose_to_apply(review, &choice, &job->err) &&
					review_apply(review, &job->err)
			      : choose_to_discard(review, &choice, &job->err) &&
					review_discard(review, &job->err);
	job->done = changes_fold(&review->arena, &review->changes, is_done).count;
	job->rows = changes_fold(&review->arena, &review->changes, is_left);
	return worked;
}

static bool load_settings(struct review_job *job) {
	struct snapshot *snapshot = job->snapshot;

	if (!snapshot_load(snapshot))
		return false;

	const char *directory = stage_judging_directory(
		&snapshot->arena, &snapshot->settings->places, job->request.stage);
	if (directory == NULL)
		return true;
	job->viewer = snapshot->settings;
	snapshot->options.directory = directory;
	return snapshot_load(snapshot);
}

static bool open_review(struct review_job *job) {
	struct snapshot *snapshot = job->snapshot;
	struct review_options options = {job->request.stage, job->request.verb != REVIEW_LIST};

	if (!load_settings(job)) {
		job->err = snapshot->err;
		return false;
	}
	options.viewer = &(job->viewer ?: snapshot->settings)->places;

	uint64_t stamp = review_stamp(&snapshot->settings->places);
	if (stamp == 0)
		return true; /* with no walk of the disk for the settings' globs */
	if (!settings_usable(snapshot->settings, &job->err) ||
	    (job->paths = paths_build(snapshot->settings, false, &job->err)) == NULL ||
	    (job->review = review_open(job->paths, &options, &job->err)) == NULL)
		return false;
	job->digest = digest_of(job->review, stamp);
	return true;
}

void review_job_work(void *data) {
	struct review_job *job = data;

	job->failed = !open_review(job) || (job->request.verb != REVIEW_LIST && !act(job));
	if (job->request.verb == REVIEW_LIST && job->review != NULL)
		job->rows = changes_fold(&job->review->arena, &job->review->changes, NULL);
}

void review_job_destroy(struct review_job *job) {
	if (job == NULL)
		return;
	review_close(job->review);
	paths_free(job->paths);
	settings_free(job->viewer);
	snapshot_destroy(job->snapshot);
	free(job->request.picked);
	free(job);
}
