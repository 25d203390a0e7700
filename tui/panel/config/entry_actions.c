/* entry_actions.c: moving one entry to another scope, and trusting it. */
#include "tui/panel/config/entry_actions.h"

#include "engine/explain/cure.h"
#include "engine/settings/describe.h"
#include "engine/settings/edit_copy.h"
#include "engine/settings/trust.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "tui/panel/forms.h"
#include "tui/panel/frame.h"
#include "tui/panel/panel.h"
#include "tui/panel/prompts.h"
#include "tui/panel/trust.h"

/* Settings may be loaded anew behind a dialog, so it keeps this in place of the entry. */
static const char *identity_of(struct arena *arena, const struct entry *entry) {
	return arena_printf(arena, "%s\n%s\n%s\n%d\n%s", entry->source->file, keys[entry->key].name,
			    entry->name ?: "", entry->untrusted,
			    json_print(arena, entry->node->value));
}

struct kept_entry {
	enum key_id list;
	const char *text, *identity;
};

static const struct kept_entry *keep(struct arena *arena, const struct entry *entry) {
	struct kept_entry *kept = arena_new(arena, struct kept_entry);

	*kept = (struct kept_entry){entry->list, arena_strdup(arena, entry->text),
				    identity_of(arena, entry)};
	return kept;
}

/* NULL if it has changed meanwhile. */
static const struct entry *find_kept(const struct settings *settings,
				     const struct kept_entry *kept) {
	auto_arena struct arena arena = {0};

	for (const struct entry *entry = settings->first[kept->list]; entry != NULL;
	     entry = entry->next)
		if (entry->source->file != NULL && text_equal(entry->text, kept->text) &&
		    text_equal(identity_of(&arena, entry), kept->identity))
			return entry;
	return NULL;
}

#define CHANGED "The entry has changed meanwhile, so nothing is done"

/* The index counts the scopes that can be saved in, but for the entry's own. */
static enum scope destination(const struct entry *entry, size_t index) {
	enum scope scope = SCOPE_LOCAL + (enum scope)index;

	return scope >= entry->source->scope ? scope + 1 : scope;
}

static void note_replaced(struct form *form, const struct settings *settings,
			  const struct edit *edit, enum scope scope) {
	auto_arena struct arena arena = {0};

	for (const struct entry *other = settings->first[edit->key]; other != NULL;
	     other = other->next)
		if (edit->action == EDIT_SET &&
		    text_equal(other->source->file, settings_file(settings, scope)) &&
		    (edit->name == NULL || text_equal(other->name, edit->name)))
			form_note(form, STYLE_CAUTION, "It replaces %s there",
				  entry_value(&arena, settings, other));
}

static void review_move(struct panel *panel, struct form *form) {
	static const char *const reach[SCOPE_COUNT] = {[SCOPE_LOCAL] = "you, in this project",
						       [SCOPE_PROJECT] =
							       "all who share the repository",
						       [SCOPE_USER] = "you, in every project"};
	auto_arena struct arena arena = {0};
	const struct settings *settings = panel->settings;
	const struct entry *entry = find_kept(settings, form->data);
	strings options = {0};
	struct notice objection;

	if (entry == NULL) {
		form_note(form, STYLE_FAULT, CHANGED);
		return;
	}
	form_note(form, STYLE_BOLD, "%s %s", keys[entry->key].name,
		  entry_value(&arena, settings, entry));
	for (size_t i = 0; destination(entry, i) < SCOPE_COUNT; i++)
		vec_push(&arena, &options,
			 arena_printf(&arena, "%-8s for %s", scope_names[destination(entry, i)],
				      reach[destination(entry, i)]));
	form_note_options(panel, form, &options);

	enum scope scope = destination(entry, form->selected);
	struct edit edit;
	if (!edit_copy(&arena, settings, entry, scope, &edit, &objection)) {
		form_note(form, STYLE_FAULT, "%s", objection.problem);
		return;
	}
	form_note(form, STYLE_GOOD, "Enter moves it to %s",
		  places_shorten(&arena, &settings->places, settings_file(settings, scope)));
	if (!text_equal(edit.value, json_print(&arena, entry->node->value)))
		form_note(form, STYLE_PLAIN, "To mean the same there, it becomes %s", edit.value);
	if (entry->needs_stronger_scope)
		form_note(form, STYLE_CAUTION,
			  "A repository may not set this. There, it would count");
	note_replaced(form, settings, &edit, scope);
}

/* It is added first, so that a deny holds throughout, and a failure loses nothing. */
static bool submit_move(struct panel *panel, struct form *form) {
	auto_arena struct arena arena = {0};
	const struct settings *settings = panel->settings;
	const struct entry *entry = find_kept(settings, form->data);
	struct notice objection;

	if (entry == NULL) {
		panel_say(panel, STYLE_CAUTION, CHANGED);
		return true;
	}
	enum scope scope = destination(entry, form->selected);
	struct edit copy;
	struct settings_change old = entry_deletion(&arena, entry);

	if (text_equal(path_real(&arena, old.file),
		       path_real(&arena, settings_file(settings, scope)))) {
		panel_say(panel, STYLE_CAUTION, "Here both scopes are one file");
		return true;
	}
	if (!edit_copy(&arena, settings, entry, scope, &copy, &objection))
		return false;
	if (!panel_save_one(panel, scope, copy) || !panel_save(panel, &old))
		return true;

	const char *obstacle =
		panel->loaded.busy ? NULL : edit_obstacle(panel->settings, scope, &copy);
	if (obstacle != NULL)
		panel_say(panel, STYLE_CAUTION,
			  "Moved to %s settings, where it has no effect: %s (u undoes)",
			  scope_names[scope], obstacle);
	else
		panel_say(panel, STYLE_GOOD, "Moved to %s settings (u undoes)", scope_names[scope]);
	return true;
}

void open_move_form(struct panel *panel, const struct entry *entry) {
	if (!panel_may_edit(panel, entry))
		return;
	/* Whatever the user saves is trusted by that act. */
	if (entry->untrusted) {
		panel_say(panel, STYLE_CAUTION, "Moving it would trust it: do that first, with t");
		return;
	}
	/* Its hosts are the repository's choice, and nothing has shown them. */
	if (entry->credential != NULL && entry->credential->demoted) {
		panel_say(panel, STYLE_CAUTION,
			  "A repository's mask is not moved: name its hosts yourself, with e");
		return;
	}
	auto_free char *title = xprintf("Move from %s settings", scope_names[entry->source->scope]);
	struct form *form = form_open(panel, title);

	form->data = keep(&form->arena, entry);
	form->picks_only = true;
	form->review = review_move;
	form->submit = submit_move;
	form->action = "move";
	form_review(panel);
}

static void on_trust_answer(struct panel *panel, struct prompt *prompt, bool yes) {
	const struct entry *entry = find_kept(panel->settings, prompt->data);

	if (yes && entry == NULL)
		panel_say(panel, STYLE_CAUTION, CHANGED);
	else if (yes)
		panel_trust(panel, &(entries){&entry, 1, 1}, entry->untrusted);
}

void confirm_trust(struct panel *panel, const struct entry *entry) {
	auto_arena struct arena arena = {0};
	struct question all = trust_question(&arena, panel->settings, &(entries){&entry, 1, 1});
	struct question one =
		question_confirm(all.title, all.lines,
				 entry->untrusted ? "Do you trust this entry?"
						  : "Take back your trust in this entry?");
	struct prompt *prompt = panel_confirm(panel, one, on_trust_answer);

	prompt->data = keep(&prompt->arena, entry);
}
