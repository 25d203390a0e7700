/* profile_picker.c: switching profiles and the credential preset on and off. */
#include "tui/panel/config/profile_picker.h"

#include "engine/settings/describe.h"
#include "engine/settings/preset.h"
#include "engine/settings/profiles.h"
#include "platform/base/text.h"
#include "tui/panel/forms.h"
#include "tui/panel/frame.h"
#include "tui/panel/panel.h"

/* The first option is the preset; the others are the profiles, in the order of the form's data. */
static const char *selected_profile(const struct form *form) {
	const strings *names = form->data;

	return form->selected > 0 ? names->items[form->selected - 1] : NULL;
}

/* The entry that turns it on, or NULL. A NULL profile is the preset. */
static const struct entry *switch_of(const struct settings *settings, const char *profile) {
	if (profile == NULL)
		return preset_in_force(settings);
	settings_each (entry, settings, KEY_PROFILES)
		if (text_equal(entry->text, profile))
			return entry;
	return NULL;
}

static const char *option_text(struct arena *arena, const struct settings *settings,
			       const char *profile) {
	const struct entry *entry = switch_of(settings, profile);

	return arena_printf(arena, "[%s] %-22s %-7s", entry != NULL ? "x" : " ",
			    profile ?: "credential preset",
			    entry != NULL ? scope_names[entry->source->scope] : "");
}

static void note_profile(struct form *form, const struct settings *settings, const char *name) {
	auto_json cJSON *profile = profile_json(settings, name);

	if (json_text(profile, "error") != NULL)
		form_note(form, STYLE_FAULT, "%s", json_text(profile, "error"));
	if (json_text(profile, "description") != NULL)
		form_note(form, STYLE_ACCENT, "%s", json_text(profile, "description"));
	json_each (entry, json_get(profile, "entries"))
		form_note(form, STYLE_MUTED, "%s %s", json_text(entry, "key"),
			  json_text(entry, "entry"));
}

static void review_profiles(struct panel *panel, struct form *form) {
	auto_arena struct arena arena = {0};
	const char *profile = selected_profile(form);
	strings options = {0};

	vec_push(&arena, &options, option_text(&arena, panel->settings, NULL));
	vec_each (name, (const strings *)form->data)
		vec_push(&arena, &options, option_text(&arena, panel->settings, *name));
	form_note_options(panel, form, &options);
	form->action = switch_of(panel->settings, profile) != NULL ? "turn off" : "turn on";
	if (profile != NULL)
		note_profile(form, panel->settings, profile);
	else
		form_note(form, STYLE_ACCENT, "%s", keys[KEY_CREDENTIAL_PRESET].help);
}

/* It closes, so that the list shows what the switch has done. */
static bool submit_profile(struct panel *panel, struct form *form) {
	auto_arena struct arena arena = {0};
	const char *profile = selected_profile(form);
	const struct entry *entry = switch_of(panel->settings, profile);
	struct edit edit = profile != NULL ? edit_add_text(&arena, KEY_PROFILES, profile)
					   : (struct edit){EDIT_SET, KEY_CREDENTIAL_PRESET,
							   .value = "\"standard\""};
	struct notice objection;

	if (entry == NULL) {
		if (edit_check(&arena, panel->settings, panel->scope, &edit, &objection))
			return panel_save_one(panel, panel->scope, edit);
		panel_say(panel, STYLE_FAULT, "%s", objection.problem);
		return false;
	}
	if (!panel_delete(panel, entry))
		return false;
	if (!panel->loaded.busy && (entry = switch_of(panel->settings, profile)) != NULL)
		panel_say(panel, STYLE_CAUTION, "Saved, but it is still on: %s",
			  entry_origin(&arena, panel->settings, entry, " · "));
	return true;
}

void open_profile_picker(struct panel *panel) {
	auto_free char *title =
		xprintf("Profiles and the credential preset (%s)", scope_names[panel->scope]);
	struct form *form = form_open(panel, title);
	strings *names = arena_new(&form->arena, strings);

	*names = profile_names(&form->arena, &panel->settings->places);
	form->data = names;
	form->picks_only = true;
	form->review = review_profiles;
	form->submit = submit_profile;
	form_review(panel);
}
