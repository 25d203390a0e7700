/* value_form.c: the form that adds or edits one value. */
#include "tui/panel/config/value_form.h"

#include <string.h>

#include "engine/explain/cure.h"
#include "engine/settings/describe.h"
#include "engine/settings/edit_parse.h"
#include "engine/settings/edit_path.h"
#include "platform/base/text.h"
#include "tui/panel/config/key_picker.h"
#include "tui/panel/config/secret_form.h"
#include "tui/panel/forms.h"
#include "tui/panel/panel.h"

/* Makes the edit that the typed text stands for, and checks it. In a map that is NAME=VALUE. */
static bool typed_edit(const struct settings *settings, const struct form *form,
		       struct arena *arena, struct edit *edit, struct notice *objection,
		       const char **note) {
	const struct key *key = &keys[form->key];
	const char *name = key->name;
	const char *value = text_trim(arena, form->input.text);
	const char *equals = strchr(value, '=');
	struct error err;

	*objection = (struct notice){
		NOTICE_ADVICE, .problem = key->flags & IS_MAP ? "Type NAME=VALUE" : "Type a value"};
	if (value[0] == '\0' || ((key->flags & IS_MAP) && (equals == NULL || equals == value)))
		return false;
	if (key->flags & IS_MAP) {
		name = arena_printf(arena, "%s.%.*s", name, (int)(equals - value), value);
		value = equals + 1;
	}

	if (!edit_parse(arena, edit, key->flags & IS_LIST ? EDIT_ADD : EDIT_SET, name, value,
			&err)) {
		*objection =
			(struct notice){NOTICE_FATAL, .problem = arena_strdup(arena, err.text)};
		return false;
	}
	/* An entry that is being edited keeps the form that it has. */
	if (form->replacing.edits.count == 0)
		*note = edit_settle_paths(arena, settings, form->replacing.scope, edit);
	return edit_check(arena, settings, form->replacing.scope, edit, objection);
}

static void review_value(struct panel *panel, struct form *form) {
	auto_arena struct arena arena = {0};
	const struct settings *settings = panel->settings;
	const char *file = form->replacing.file ?: settings_file(settings, form->replacing.scope);
	struct edit edit;
	struct notice objection;
	const char *note = NULL;

	form_note(form, STYLE_MUTED, "%s", keys[form->key].help);
	if (keys[form->key].choices != NULL)
		form_note(form, STYLE_MUTED, "One of: %s", keys[form->key].choices);
	if (typed_edit(panel->settings, form, &arena, &edit, &objection, &note))
		form_note(form, STYLE_GOOD, "Enter saves it to %s",
			  places_shorten(&arena, &settings->places, file));
	else
		form_note(form, objection.level == NOTICE_ADVICE ? STYLE_PLAIN : STYLE_FAULT, "%s",
			  objection.problem);
	if (note != NULL)
		form_note(form, STYLE_CAUTION, "%s", note);
}

static bool submit_value(struct panel *panel, struct form *form) {
	auto_arena struct arena arena = {0};
	struct settings_change change = {form->replacing.scope, form->replacing.file};
	struct edit edit;
	struct notice objection;

	if (!typed_edit(panel->settings, form, &arena, &edit, &objection, &(const char *){NULL}))
		return false;
	/* Setting a value replaces it where it stands, with no need to take the old one out. */
	vec_each (old, &form->replacing.edits)
		if (edit.action != EDIT_SET || !text_equal(old->name, edit.name))
			vec_push(&arena, &change.edits, *old);
	vec_push(&arena, &change.edits, edit);
	return panel_save_and_examine(panel, &change); /* if that fails, what was typed stays */
}

static strings complete_choice(UNUSED struct panel *panel, struct form *form, struct arena *arena) {
	strings all = strings_split(arena, keys[form->key].choices ?: "true false", " ");
	strings candidates = {0};

	vec_each (choice, &all)
		if (text_starts(*choice, form->input.text))
			vec_push(arena, &candidates, *choice);
	return candidates;
}

static struct form *open_value_form(struct panel *panel, const char *verb, enum key_id id,
				    enum scope scope) {
	auto_free char *title = xprintf("%s %s (%s)", verb, keys[id].name, scope_names[scope]);
	struct form *form = form_open(panel, title);
	enum key_type type = keys[id].type;

	form->key = id;
	form->replacing.scope = scope;
	form->review = review_value;
	form->submit = submit_value;
	if (type == TYPE_PATH)
		form->complete = complete_path;
	else if (type == TYPE_BOOL || type == TYPE_CHOICE)
		form->complete = complete_choice;
	return form;
}

void open_add_form(struct panel *panel, enum key_id key) {
	if (key == KEY_COUNT) {
		open_key_picker(panel, "");
	} else if (keys[key].type == TYPE_CREDENTIAL) {
		open_secret_form(panel, "");
	} else {
		struct form *form = open_value_form(
			panel, keys[key].flags & (IS_LIST | IS_MAP) ? "Add to" : "Set", key,
			panel_scope_for(panel, key));

		input_set(&form->input, keys[key].type == TYPE_GROUP ? "{}" : "");
		form_review(panel);
	}
}

void open_edit_form(struct panel *panel, const struct entry *entry) {
	if (!panel_may_edit(panel, entry))
		return;
	if (entry->credential != NULL) {
		open_secret_edit_form(panel, entry);
		return;
	}

	struct form *form = open_value_form(panel, "Edit", entry->key, entry->source->scope);
	struct arena *arena = &form->arena;
	const char *value = cJSON_IsString(entry->node->value)
				    ? entry->text
				    : json_print(arena, entry->node->value);
	if (keys[entry->key].flags & IS_MAP) /* a secret is typed anew, not shown */
		value = arena_printf(
			arena, "%s=%s", entry->name,
			text_ends(entry_value(arena, panel->settings, entry), value) ? value : "");
	form->replacing = entry_deletion(arena, entry);
	input_set(&form->input, value);
	form_review(panel);
}
