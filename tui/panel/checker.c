/* checker.c: the form that says what would happen to a path, a host or a command. */
#include "tui/panel/checker.h"

#include <string.h>

#include "engine/settings/describe.h"
#include "platform/base/file.h"
#include "platform/base/text.h"
#include "tui/panel/forms.h"
#include "tui/panel/frame.h"
#include "tui/panel/model.h"
#include "tui/panel/panel.h"

static void review_check(UNUSED struct panel *panel, struct form *form) {
	form->awaits_answer = false;
	form_note(form, STYLE_MUTED,
		  "A path, a host or a command line. To say which, start with read, write, socket, "
		  "host or command.");
}

static void note_answer(struct form *form, const struct settings *settings,
			const struct snapshot_check *check) {
	static const enum style styles[] = {
		[DENY] = STYLE_FAULT, [ASK] = STYLE_CAUTION, [ALLOW] = STYLE_GOOD};
	auto_arena struct arena arena = {0};
	const struct verdict *verdict = &check->result.verdict;

	if (!check->answered) {
		form_note(form, STYLE_FAULT, "%s", check->err.text);
		return;
	}
	form_note(form, styles[verdict->decision], "%s: %s", check->check.kind,
		  check_line(&arena, &check->result));
	if (verdict->entry != NULL)
		form_note(form, STYLE_MUTED, "  %s",
			  entry_origin(&arena, settings, verdict->entry, " · "));
}

static void on_checked(void *context, struct snapshot *snapshot) {
	struct panel *panel = context;
	struct form *form = panel->form;

	if (form != NULL && form->awaits_answer) {
		form->notes.count = 0;
		vec_each (check, &snapshot->checks)
			note_answer(form, snapshot->settings, check);
		panel_redraw_soon(panel);
	}
	panel->checking = false;
	snapshot_free(snapshot);
}

/* What to check for the typed text. Takes a leading kind off *typed. */
static const char *guess_kinds(struct arena *arena, const struct places *places,
			       const char **typed) {
	const char *text = *typed;
	const char *first = arena_strndup(arena, text, strcspn(text, " "));
	bool one_word = text_equal(first, text);

	if (!one_word && text_among(first, CHECK_KINDS)) {
		*typed = text_trim(arena, text + strlen(first));
		return first;
	}
	if (file_type(typed_path(places, text, arena)) != 0 ||
	    (one_word && strstr(text, "://") == NULL &&
	     (strchr(text, '/') != NULL || strchr("~.", text[0]) != NULL)))
		return "read write";
	return one_word && (strpbrk(text, ".:") != NULL || text_equal(text, "localhost"))
		       ? "host"
		       : "command";
}

/* The form stays open, to show the answer. */
static bool submit_check(struct panel *panel, struct form *form) {
	auto_arena struct arena arena = {0};
	const struct places *places = &panel->settings->places;
	const char *typed = text_trim(&arena, form->input.text);

	if (typed[0] == '\0' || (panel->checking && form->awaits_answer))
		return false;
	form->notes.count = 0;
	if (panel->checking) {
		form_note(form, STYLE_CAUTION,
			  "The last check is still looking at the disk. Try again in a moment.");
		return false;
	}

	struct snapshot *snapshot = panel_create_snapshot(panel);
	strings kinds = strings_split(&arena, guess_kinds(&arena, places, &typed), " ");
	vec_each (kind, &kinds)
		snapshot_add_check(snapshot, &(struct check){*kind,
							     typed,
							     places->working,
							     {panel->session->state.approved,
							      .in_session = true}});
	form_note(form, STYLE_MUTED, "Looking at the disk.");
	panel->checking = form->awaits_answer = true;
	snapshot_start(panel->loop, snapshot, on_checked, panel);
	return false;
}

void open_checker(struct panel *panel) {
	struct form *form = form_open(panel, "Check: what would happen?");

	form->review = review_check;
	form->submit = submit_check;
	form->complete = complete_path;
	form->action = "check";
	form_review(panel);
}
