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

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum kind { KIND_PATH, KIND_HOST, KIND_REQUEST, KIND_COMMAND, KIND_SOCKET, KIND_COUNT };

static const char *const kind_names[KIND_COUNT] = {"path", "host", "request", "command", "socket"};

static enum kind guess_kind(struct arena *arena, const struct places *places, const char *text) {
	strings words = strings_split(arena, text, " ");
	bool has_url = strstr(text, "://") != NULL;

	if (words.count == 0 || file_type(typed_path(places, text, arena)) != 0)
		return KIND_PATH;
	if (words.count == 2 && has_url && text[strspn(text, CAPITALS)] == ' ')
		return KIND_REQUEST;
	if (words.count > 1)
		return KIND_COMMAND;
	/* Hosts and commands are written in lower case; README.md and HEAD are not. */
	if (!has_url && (strpbrk(text, "/" CAPITALS) != NULL || strchr("~.", text[0]) != NULL))
		return KIND_PATH;
	return strpbrk(text, ".:") != NULL || text_equal(text, "localhost") ? KIND_HOST
									    : KIND_COMMAND;
}

struct query {
	enum kind kind;
	const char *checks; /* of CHECK_KINDS */
	const char *target;
};

/* The form's selection counts on from the guess. A leading word of CHECK_KINDS replaces that. */
static struct query typed_query(struct arena *arena, const struct places *places,
				const struct form *form) {
	const char *text = text_trim(arena, form->input.text);
	const char *first = arena_strndup(arena, text, strcspn(text, " "));
	bool named = !text_equal(first, text) && text_among(first, CHECK_KINDS);
	struct query query = {.target = named ? text_trim(arena, text + strlen(first)) : text};
	enum kind guess = named ? text_index(first, kind_names, KIND_COUNT) % KIND_COUNT
				: guess_kind(arena, places, text);

	query.kind = (guess + form->selected) % KIND_COUNT;
	query.checks = named && form->selected == 0 ? first
		       : query.kind == KIND_PATH    ? "read write"
						    : kind_names[query.kind];
	if (query.kind == KIND_REQUEST && query.target[0] != '\0' &&
	    strchr(query.target, ' ') == NULL)
		query.target = arena_printf(arena, "GET %s%s",
					    strstr(query.target, "://") != NULL ? "" : "https://",
					    query.target);
	return query;
}

static void note_kind(const struct panel *panel, struct form *form) {
	auto_arena struct arena arena = {0};
	enum kind chosen = typed_query(&arena, &panel->settings->places, form).kind;
	strings names = {0};

	for (enum kind kind = 0; kind < KIND_COUNT; kind++)
		vec_push(&arena, &names,
			 arena_printf(&arena, kind == chosen ? "[%s]" : " %s ", kind_names[kind]));
	form->notes.count = 0;
	form_note(form, STYLE_ACCENT, "as a %s", strings_join(&arena, &names, " "));
}

static void review_check(struct panel *panel, struct form *form) {
	form->awaits_answer = false;
	note_kind(panel, form);
	form_note(form, STYLE_MUTED, "Up and Down change the kind. A request is METHOD URL.");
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
	if (check->result.cure != NULL)
		form_note(form, STYLE_MUTED, "  %s", check->result.cure);
}

static void on_checked(void *context, struct snapshot *snapshot) {
	struct panel *panel = context;
	struct form *form = panel->form;

	if (form != NULL && form->awaits_answer) {
		note_kind(panel, form);
		vec_each (check, &snapshot->checks)
			note_answer(form, snapshot->settings, check);
		panel_redraw_soon(panel);
	}
	panel->checking = false;
	snapshot_destroy(snapshot);
}

/* The form stays open, to show the answer. */
static bool submit_check(struct panel *panel, struct form *form) {
	auto_arena struct arena arena = {0};
	const struct places *places = &panel->settings->places;
	struct query query = typed_query(&arena, places, form);

	if (query.target[0] == '\0' || (panel->checking && form->awaits_answer))
		return false;
	note_kind(panel, form);
	if (panel->checking) {
		form_note(form, STYLE_CAUTION,
			  "The last check is still looking at the disk. Try again in a moment.");
		return false;
	}

	struct snapshot *snapshot = panel_create_snapshot(panel);
	strings kinds = strings_split(&arena, query.checks, " ");
	vec_each (kind, &kinds)
		snapshot_add_check(snapshot, &(struct check){*kind, query.target, places->working,
							     session_grants(panel->session)});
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
	form->option_count = KIND_COUNT;
	form_review(panel);
}
