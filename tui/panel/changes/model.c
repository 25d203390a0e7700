/* model.c: the changes that wait, as the panel holds them. */

#include "tui/panel/changes/model.h"

#include "platform/base/task.h"
#include "platform/base/watch.h"
#include "tui/panel/frame.h"
#include "tui/panel/model.h"
#include "tui/panel/panel.h"

enum { MAX_DIFF_BYTES = 128 << 10, MAX_DIFF_FILES = 500 };

static void proceed(struct changes_model *model);

static void drop_diff(struct changes_model *model) {
	buffer_free(&model->diff.text);
	model->diff = (struct row_diff){0};
}

static void on_listed(void *data) {
	struct review_job *job = data;
	struct changes_model *model = job->context;

	/* A mark was a decision about what the list held then. */
	if (model->listed == NULL || model->listed->digest != job->digest) {
		free(model->marks);
		model->marks = xcalloc(job->rows.count + 1, sizeof(*model->marks));
	}
	drop_diff(model);
	review_job_destroy(model->listed);
	model->listed = job;
	panel_invalidate_tab(model->panel, TAB_CHANGES);
	panel_invalidate_tab(model->panel, TAB_MODE); /* its summary has the count */
	proceed(model);
}

static void on_acted(void *data) {
	struct review_job *job = data;
	struct changes_model *model = job->context;

	model->action = NULL;
	if (!model->panel->done)
		model->acted(model->panel, job);
	else if (job->failed)
		say_error(&job->err);
	review_job_destroy(job);
	model->outdated = true;
	proceed(model);
}

static struct review_job *create_job(struct changes_model *model, struct review_request request) {
	request.stage = model->stage;

	struct review_job *job = review_job_create(panel_create_snapshot(model->panel), &request);
	job->context = model;
	return job;
}

/* Returns the stamp, taken after the watch is in place, so that no change falls between. */
static uint64_t aim_watch(struct changes_model *model) {
	auto_arena struct arena arena = {0};
	const struct places *places = &model->panel->settings->places;
	strings witnesses = review_witnesses(&arena, places);

	directory_watch_aim(model->watch, &witnesses);

	strings now = review_witnesses(&arena, places);
	if (!strings_equal(&witnesses, &now))
		directory_watch_ring(model->watch);
	return review_stamp(places);
}

/* The thread is free: gives it the next thing to do. */
static void proceed(struct changes_model *model) {
	uv_loop_t *loop = model->panel->loop;

	model->work = WORKING_ON_NOTHING;
	if (model->action != NULL) {
		model->work = WORKING_ON_ACTION;
		task_run_briefly(loop, review_job_work, on_acted, model->action);
	} else if (model->outdated && !model->panel->done) {
		model->work = WORKING_ON_LIST;
		model->outdated = false;
		model->stamp = aim_watch(model);
		task_run_briefly(loop, review_job_work, on_listed,
				 create_job(model, (struct review_request){REVIEW_LIST}));
	}
}

void changes_refresh(struct panel *panel) {
	panel->changes->outdated = true;
	if (panel->changes->work == WORKING_ON_NOTHING)
		proceed(panel->changes);
}

static void on_watch(void *context) {
	struct changes_model *model = context;

	if (aim_watch(model) != model->stamp)
		changes_refresh(model->panel);
}

void changes_open(struct panel *panel) {
	panel->changes = xcalloc(1, sizeof(*panel->changes));
	panel->changes->panel = panel;
	panel->changes->watch = directory_watch_open(panel->loop, on_watch, panel->changes);
	changes_refresh(panel);
}

size_t changes_count(const struct panel *panel) {
	return panel->changes->listed != NULL ? panel->changes->listed->rows.count : 0;
}

/* What is risky comes first, so that no bulk can push it out of sight. */
static void diff_on_thread(void *data) {
	struct changes_model *model = data;
	struct review *review = model->listed->review;
	struct row_diff *diff = &model->diff;
	size_t files = 0;

	for (int risky = 1; risky >= 0; risky--) {
		for (size_t i = diff->row->first; i < diff->row->end; i++) {
			const struct pending_change *change = &review->changes.items[i];

			if ((change->risk != NULL && !change->risk_is_shared) != risky)
				continue;
			if (files++ == MAX_DIFF_FILES)
				return;
			diff->failed |=
				!change->source->diff(review, change, &diff->text, &diff->err);
			if (diff->text.length > MAX_DIFF_BYTES) {
				buffer_truncate(&diff->text, MAX_DIFF_BYTES);
				return;
			}
		}
	}
	diff->complete = true;
}

static void on_diffed(void *data) {
	struct changes_model *model = data;

	model->panel->pane.stale = true;
	panel_redraw_soon(model->panel);
	proceed(model);
}

const struct row_diff *changes_diff(struct panel *panel, const struct change_row *row) {
	struct changes_model *model = panel->changes;

	if (model->work == WORKING_ON_NOTHING && model->diff.row != row) {
		drop_diff(model);
		model->diff.row = row;
		model->work = WORKING_ON_DIFF;
		task_run_briefly(panel->loop, diff_on_thread, on_diffed, model);
	}
	return model->work != WORKING_ON_DIFF && model->diff.row == row ? &model->diff : NULL;
}

void changes_act(struct panel *panel, const struct review_request *request,
		 void (*acted)(struct panel *, const struct review_job *)) {
	struct changes_model *model = panel->changes;

	model->action = create_job(model, *request);
	model->acted = acted;
	if (model->work == WORKING_ON_NOTHING)
		proceed(model);
}

void changes_finish(struct panel *panel) {
	if (panel->changes != NULL && panel->changes->action != NULL)
		say("finishing the work on the changes");
	while (panel->changes != NULL && panel->changes->action != NULL)
		loop_step(panel->loop);
}

void changes_close(struct panel *panel) {
	struct changes_model *model = panel->changes;

	if (model == NULL)
		return;
	directory_watch_close(model->watch);
	drop_diff(model);
	review_job_destroy(model->listed);
	free(model->marks);
	free(model->stage);
	free(model);
	panel->changes = NULL;
}
