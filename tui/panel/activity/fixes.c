/* fixes.c: offering the change to the settings that would cover a refusal. */
#include "tui/panel/activity/fixes.h"

#include <string.h>

#include "engine/explain/cure.h"
#include "engine/explain/fix.h"
#include "engine/explain/propose.h"
#include "engine/settings/describe.h"
#include "tui/panel/frame.h"
#include "tui/panel/panel.h"
#include "tui/panel/prompts.h"

/* What a question offers to save. */
struct offer {
	proposals list;
	enum scope scope;
};

enum scope fix_scope(const struct panel *panel, enum key_id key) {
	return proposal_scope(panel->settings, key) == SCOPE_LOCAL ? panel_scope_for(panel, key)
								   : SCOPE_USER;
}

static struct fix find_fix(const struct panel *panel, struct arena *arena,
			   const struct event *event) {
	struct host_grants grants = session_grants(panel->session);

	return fix_find(arena, panel->settings, &grants, event);
}

bool fix_is_open(const struct panel *panel, const struct event *event) {
	auto_arena struct arena arena = {0};
	struct fix fix = find_fix(panel, &arena, event);

	return fix.deny != NULL || (fix.proposal.value != NULL && !fix.done);
}

static const char *entry_text(struct arena *arena, enum key_id key, const char *value) {
	return arena_printf(arena, "%s %s", strrchr(keys[key].name, '.') + 1, value);
}

const char *fix_text(const struct panel *panel, struct arena *arena, const struct event *event) {
	struct fix fix = find_fix(panel, arena, event);

	if (fix.deny != NULL)
		return arena_printf(arena, "f fix: delete %s, in %s settings",
				    entry_text(arena, fix.deny->key, fix.deny->text),
				    scope_names[fix.deny->source->scope]);
	if (fix.proposal.value == NULL)
		return event->cure;

	const char *text = entry_text(arena, fix.proposal.key, fix.proposal.value);
	if (fix.done)
		return arena_printf(arena, "fixed: %s", text);
	return arena_printf(arena, "f fix: %s, in %s settings", text,
			    scope_names[fix_scope(panel, fix.proposal.key)]);
}

static void on_offer_answer(struct panel *panel, struct prompt *prompt, bool yes) {
	auto_arena struct arena arena = {0};
	const struct offer *offer = prompt->data;
	struct settings_change change = {offer->scope};
	struct error err;

	if (!yes)
		return;
	vec_each (proposal, &offer->list) {
		if (!proposal_prepare(&arena, proposal, &change, &err)) {
			panel_say_error(panel, &err);
			return;
		}
	}
	panel_save(panel, &change);
}

/* remark may be NULL. */
static void offer_to_save(struct panel *panel, const proposals *list, const char *remark) {
	auto_arena struct arena arena = {0};
	enum scope scope = panel->scope;
	strings lines = {0};

	if (remark != NULL)
		vec_push(&arena, &lines, remark);
	vec_each (proposal, list) {
		if (fix_scope(panel, proposal->key) == SCOPE_USER)
			scope = SCOPE_USER;
		vec_push(&arena, &lines,
			 arena_printf(&arena, "%s %s%s", keys[proposal->key].name, proposal->value,
				      proposal->create != NULL ? "  (to be created)" : ""));
	}

	struct prompt *prompt = panel_confirm(
		panel,
		question_confirm("Settings that cover what was refused", lines,
				 arena_printf(&arena, "Do you want to save %s in %s settings?",
					      list->count == 1 ? "it" : "them",
					      scope_names[scope])),
		on_offer_answer);
	struct offer *offer = arena_new(&prompt->arena, struct offer);
	offer->scope = scope;
	vec_each (proposal, list)
		proposals_add(&prompt->arena, &offer->list, proposal);
	prompt->data = offer;
}

void fix_offer_all(struct panel *panel, const struct past_run *run) {
	auto_arena struct arena arena = {0};
	proposals list = fixes_for_run(&arena, panel->settings, run);

	if (list.count > 0)
		offer_to_save(panel, &list, NULL);
	else
		panel_say(
			panel, STYLE_MUTED,
			"Nothing to propose. For paths that its output does not name, run it with "
			"--trace.");
}

static void on_deletion_answer(struct panel *panel, struct prompt *prompt, bool yes) {
	if (yes)
		panel_save(panel, prompt->data);
}

static void offer_to_delete(struct panel *panel, const struct entry *deny) {
	auto_arena struct arena arena = {0};
	const char *line = entry_origin(&arena, panel->settings, deny, " · ");
	struct prompt *prompt =
		panel_confirm(panel,
			      question_confirm("The rule that refuses it", (strings){&line, 1, 1},
					       "Do you want to delete it, for all that it covers?"),
			      on_deletion_answer);
	struct settings_change *change = arena_new(&prompt->arena, struct settings_change);

	*change = entry_deletion(&prompt->arena, deny);
	prompt->data = change;
}

void fix_offer(struct panel *panel, const struct event *event) {
	auto_arena struct arena arena = {0};
	struct fix fix = find_fix(panel, &arena, event);

	if (fix.deny != NULL)
		offer_to_delete(panel, fix.deny);
	else if (fix.proposal.value == NULL)
		panel_say(panel, STYLE_CAUTION, "No setting is proposed; %s",
			  event->cure ?: event->reason);
	else if (fix.done)
		panel_say(panel, STYLE_MUTED, "Fixed already; run the command again");
	else
		offer_to_save(panel, &(proposals){&fix.proposal, 1, 1},
			      event->address == NULL
				      ? NULL
				      : arena_printf(&arena,
						     "%s resolved to %s, on this machine. That "
						     "address needs an entry too:",
						     event->host, event->address));
}
