/* actions.c: applying, discarding and undoing from the panel, and what is asked first. */

#include "tui/panel/changes/actions.h"

#include <string.h>

#include "tui/cli/change_list.h"
#include "tui/panel/changes/model.h"
#include "tui/panel/frame.h"
#include "tui/panel/panel.h"
#include "tui/panel/prompts.h"

enum { MAX_LINES = 200 };

typedef VEC(const struct change_row *) row_set;

/* What a Yes will do. */
struct intent {
	struct review_request request;
	size_t count; /* of request.picked, which lies in an arena */
};

static void on_acted(struct panel *panel, const struct review_job *job);

static void start(struct panel *panel, const struct intent *intent) {
	struct review_request request = intent->request;

	if (request.picked != NULL)
		request.picked = memcpy(xcalloc(intent->count, sizeof(bool)), request.picked,
					intent->count * sizeof(bool));
	panel_say(panel, STYLE_ACCENT, "Working…");
	changes_act(panel, &request, on_acted);
}

static void on_answer(struct panel *panel, struct prompt *prompt, bool yes) {
	if (yes)
		start(panel, prompt->data);
}

static void ask(struct panel *panel, const struct intent *intent, struct question question) {
	auto_arena struct arena arena = {0};

	if (question.lines.count > MAX_LINES) {
		question.lines.items[MAX_LINES - 1] = arena_printf(
			&arena, "and %zu more lines", question.lines.count - MAX_LINES + 1);
		question.lines.count = MAX_LINES;
	}
	struct prompt *prompt = panel_confirm(panel, question, on_answer);
	struct intent *kept = arena_new(&prompt->arena, struct intent);

	*kept = *intent;
	if (intent->request.picked != NULL)
		kept->request.picked =
			memcpy(arena_alloc(&prompt->arena, intent->count * sizeof(bool)),
			       intent->request.picked, intent->count * sizeof(bool));
	prompt->data = kept;
}

static void ask_to_force_undo(struct panel *panel, const struct review_job *job) {
	auto_arena struct arena arena = {0};
	struct intent intent = {{REVIEW_UNDO, .force = true}};
	strings lines = {0};

	vec_each (path, &job->conflicts)
		vec_push(&arena, &lines,
			 arena_printf(&arena, "%s has changed since it was applied",
				      places_shorten(&arena, &panel->settings->places, *path)));
	panel->status[0] = '\0';
	ask(panel, &intent, question_confirm("Conflict", lines, "Overwrite these later changes?"));
}

static void on_acted(struct panel *panel, const struct review_job *job) {
	auto_arena struct arena arena = {0};
	bool applying = job->request.verb == REVIEW_APPLY;
	const char *done = arena_printf(&arena, "%s %s%s", applying ? "Applied" : "Discarded",
					count_text(&arena, job->done, "change"),
					applying && job->done > 0 ? " (u undoes)" : "");
	const struct pending_change *left = job->rows.count > 0 ? &job->rows.items[0].whole : NULL;

	if (job->failed && job->conflicts.count > 0 && !job->request.force)
		ask_to_force_undo(panel, job);
	else if (job->failed)
		panel_say_error(panel, &job->err);
	else if (job->request.verb == REVIEW_UNDO)
		panel_say(panel, STYLE_GOOD, "Took back the last apply. Its changes wait again.");
	else if (left == NULL)
		panel_say(panel, STYLE_GOOD, "%s", done);
	else if (job->request.picked == NULL)
		panel_say(panel, STYLE_CAUTION, "%s. The rest needs a decision for each row.",
			  done);
	else
		panel_say(panel, STYLE_CAUTION, "%s. Left %s: %s", done,
			  change_label(&arena, job->review, left),
			  obstacle_text(&arena, job->review, left, applying ? "apply" : "discard"));
}

static row_set choose_rows(struct arena *arena, const struct changes_model *model,
			   const struct change_row *selected) {
	const change_rows *rows = &model->listed->rows;
	row_set chosen = {0};

	vec_each (row, rows)
		if (model->marks[row - rows->items])
			vec_push(arena, &chosen, row);
	if (chosen.count == 0)
		vec_push(arena, &chosen, selected);
	return chosen;
}

static struct intent make_intent(struct arena *arena, const struct review_job *listed,
				 enum review_verb verb, const row_set *chosen) {
	size_t count = listed->review->changes.count;
	bool *picked = arena_alloc(arena, count * sizeof(bool));

	vec_each (row, chosen)
		for (size_t i = (*row)->first; i < (*row)->end; i++)
			picked[i] = true;
	return (struct intent){{verb, .seen = listed->digest, .picked = picked}, count};
}

strings change_risks(struct arena *arena, const struct review *review,
		     const struct change_row *row) {
	strings lines = {0};

	vec_each (risky, &row->risks)
		vec_push(arena, &lines,
			 arena_printf(arena, "%s: %s", change_label(arena, review, *risky),
				      (*risky)->risk));
	if (lines.count == 0 && row->whole.risk != NULL)
		vec_push(arena, &lines,
			 arena_printf(arena, "%s: %s", change_label(arena, review, &row->whole),
				      row->whole.risk));
	return lines;
}

void changes_apply(struct panel *panel, const struct change_row *selected) {
	auto_arena struct arena arena = {0};
	const struct review *review = panel->changes->listed->review;
	row_set chosen = choose_rows(&arena, panel->changes, selected);
	struct intent intent = make_intent(&arena, panel->changes->listed, REVIEW_APPLY, &chosen);
	strings lines = {0};

	vec_each (row, &chosen) {
		const struct pending_change *whole = &(*row)->whole;
		strings risks = change_risks(&arena, review, *row);

		vec_each (risk, &risks)
			vec_push(&arena, &lines, arena_printf(&arena, "Risky: %s", *risk));
		if (whole->conflict)
			vec_push(&arena, &lines,
				 arena_printf(&arena,
					      "Conflict: %s has changed on the host since, and "
					      "that will be overwritten",
					      change_label(&arena, review, whole)));
		intent.request.force |= whole->conflict;
	}
	if (lines.count > 0)
		ask(panel, &intent, question_confirm("Apply", lines, "Apply all the same?"));
	else
		start(panel, &intent);
}

void changes_discard(struct panel *panel, const struct change_row *selected) {
	auto_arena struct arena arena = {0};
	row_set chosen = choose_rows(&arena, panel->changes, selected);
	struct intent intent = make_intent(&arena, panel->changes->listed, REVIEW_DISCARD, &chosen);
	strings lines = {0};

	vec_each (row, &chosen)
		vec_push(&arena, &lines,
			 change_label(&arena, panel->changes->listed->review, &(*row)->whole));
	ask(panel, &intent,
	    question_confirm("Discard", lines, "Discard for good? There is no undo."));
}

void changes_apply_plain(struct panel *panel) {
	start(panel, &(struct intent){{REVIEW_APPLY, .seen = panel->changes->listed->digest}});
}

void changes_undo(struct panel *panel) {
	const char *line = "The host gets its earlier files back, and the changes wait again.";

	ask(panel, &(struct intent){{REVIEW_UNDO, .seen = panel->changes->listed->digest}},
	    question_confirm("Undo", (strings){&line, 1, 1}, "Take back the last apply?"));
}
