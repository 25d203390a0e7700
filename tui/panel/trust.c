/* trust.c: asking about the repository's entries that wait for trust. */
#include "tui/panel/trust.h"

#include "engine/settings/state_lock.h"
#include "engine/settings/trust.h"
#include "platform/base/fd.h"
#include "platform/base/text.h"
#include "tui/panel/frame.h"
#include "tui/panel/model.h"
#include "tui/panel/panel.h"
#include "tui/panel/prompts.h"
#include "tui/panel/undo.h"

static bool undo_trust(struct panel *panel, const void *earlier, struct error *err) {
	auto_close int lock = state_lock(&panel->settings->places, err);

	return lock >= 0 && trust_restore_locked(&panel->settings->places, earlier, err);
}

static bool record_trust(struct panel *panel, const entries *list, bool trusted,
			 struct error *err) {
	auto_arena struct arena arena = {0};
	auto_close int lock = state_lock(&panel->settings->places, err);
	trust_undo *earlier = arena_new(&panel->undo->arena, trust_undo);
	strings lines = trust_question(&arena, panel->settings, list).lines;

	if (lock < 0 ||
	    !trust_record_locked(panel->settings, list, trusted, &panel->undo->arena, earlier, err))
		return false;
	undo_record(panel, undo_trust, earlier, "%s %s", trusted ? "trusted" : "declined",
		    list->count > 2 ? arena_printf(&arena, "%zu entries", list->count)
				    : strings_name_some(&arena, &lines));
	return true;
}

bool panel_trust(struct panel *panel, const entries *list, bool trusted) {
	struct error err;

	if (!record_trust(panel, list, trusted, &err)) {
		panel_say_error(panel, &err);
		return false;
	}
	panel_refresh(panel);
	panel_say(panel, trusted ? STYLE_GOOD : STYLE_MUTED,
		  trusted ? "Trusted (u undoes)" : "Left out; t in Config asks again");
	return true;
}

static const char *fingerprint(struct arena *arena, const struct question *question) {
	auto_json cJSON *json = question_to_json(question);

	return json_print(arena, json);
}

/* Only what was on the screen is trusted, even if the file has changed behind the question. */
static void on_trust_answer(struct panel *panel, struct prompt *prompt, bool yes) {
	auto_arena struct arena arena = {0};
	entries pending = trust_pending(&arena, panel->settings);
	struct question now = trust_question(&arena, panel->settings, &pending);

	if (text_equal(fingerprint(&arena, &now), prompt->data))
		panel_trust(panel, &pending, yes);
	else
		panel_review_trust(panel);
}

void panel_review_trust(struct panel *panel) {
	auto_arena struct arena arena = {0};
	entries pending = trust_pending(&arena, panel->settings);

	if (pending.count == 0) {
		panel_say(panel, STYLE_MUTED,
			  "Nothing in this repository's settings waits for trust");
		return;
	}
	struct question question = trust_question(&arena, panel->settings, &pending);
	struct prompt *prompt = panel_confirm(panel, question, on_trust_answer);
	prompt->data = fingerprint(&prompt->arena, &question);
}
