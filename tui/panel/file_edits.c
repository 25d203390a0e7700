/* file_edits.c: the keys of Files that hide, protect, allow or mask a path. */
#include "tui/panel/file_edits.h"

#include "engine/policy/unprotect.h"
#include "engine/settings/credentials.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "tui/panel/editors.h"
#include "tui/panel/forms.h"
#include "tui/panel/frame.h"
#include "tui/panel/model.h"
#include "tui/panel/panel.h"
#include "tui/panel/prompts.h"

struct addition {
	enum scope scope;
	struct edit edit;
	const char *warning; /* with one, the person is asked first */
};

static bool save(struct panel *panel, const struct addition *addition) {
	struct edit edit = addition->edit;

	edit.value = arena_strdup(&panel->arena, edit.value);
	if (!panel_save_one(panel, addition->scope, edit))
		return false;
	panel->just_saved = (struct change){addition->scope};
	vec_push(&panel->arena, &panel->just_saved.edits, edit);
	follow_up_save(panel);
	return true;
}

static void on_answer(struct panel *panel, struct prompt *prompt, bool yes) {
	if (yes)
		save(panel, prompt->data);
}

static void ask(struct panel *panel, const struct addition *addition) {
	auto_arena struct arena arena = {0};
	strings lines = {0};

	vec_push(&arena, &lines, addition->warning);
	vec_push(&arena, &lines,
		 arena_printf(&arena, "%s: %s", keys[addition->edit.key].name,
			      addition->edit.value));

	const char *question =
		arena_printf(&arena, "Save this in %s settings?", scope_names[addition->scope]);
	struct prompt *prompt =
		panel_confirm(panel, question_confirm("Add an entry", lines, question), on_answer);
	struct addition *kept = arena_new(&prompt->arena, struct addition);
	*kept = (struct addition){addition->scope, addition->edit};
	kept->edit.value = arena_strdup(&prompt->arena, addition->edit.value);
	prompt->data = kept;
}

/* Hosts are required, since the default would send the real content to every allowed one. */
static bool typed_mask(const struct form *form, struct arena *arena, struct edit *edit) {
	auto_json cJSON *json = must(cJSON_CreateObject());
	strings hosts = strings_split(arena, form->input.text, " ,");
	struct host_pattern pattern;

	vec_each (host, &hosts)
		if (!inject_host_parse(&pattern, *host))
			return false;
	json_put_text(json, "path", form->data);
	json_put_text(json, "mode", "mask");
	json_put_strings(json, "injectHosts", &hosts);
	*edit = (struct edit){EDIT_ADD, KEY_CREDENTIAL_FILES, .value = json_print(arena, json)};
	return hosts.count > 0;
}

static void review_mask(UNUSED struct panel *panel, struct form *form) {
	auto_arena struct arena arena = {0};
	struct edit edit;

	form_note(form, STYLE_MUTED,
		  "Commands read a stand-in. In a request to one of these hosts, the real content "
		  "takes its place.");
	if (typed_mask(form, &arena, &edit))
		form_note(form, STYLE_GOOD,
			  "Enter saves it to user settings: a project's cannot mask");
	else
		form_note(form, STYLE_PLAIN, "Type hosts without ports, such as api.example.com");
}

static bool submit_mask(struct panel *panel, struct form *form) {
	auto_arena struct arena arena = {0};
	struct addition addition = {SCOPE_USER};

	return typed_mask(form, &arena, &addition.edit) && save(panel, &addition);
}

static void open_mask_form(struct panel *panel, const char *text) {
	auto_free char *title = xprintf("Mask %s, for which hosts?", path_name(text));
	struct form *form = form_open(panel, title);

	form->data = arena_strdup(&form->arena, text);
	form->review = review_mask;
	form->submit = submit_mask;
	form_review(panel);
}

/* Why the key could change nothing there, or NULL. */
static const char *find_obstacle(const struct path_report *report, uint32_t key, bool is_file) {
	const struct path_state *state = &report->state;
	bool hidden = report->class == PATH_HIDDEN;

	switch (key) {
	case 'h':
		return hidden ? "It is hidden already" : NULL;
	case 'p':
		return report->write.decision == DENY && state->denied != NULL
			       ? "It is protected already"
			       : NULL;
	case 'w':
		if (state->denied != NULL)
			return state->denied->entry != NULL
				       ? "A deny beats every grant: d deletes it"
				       : "This protection is built in, and no grant lifts it";
		return report->class == PATH_WRITABLE ? "It is writable already" : NULL;
	case 'a':
		return hidden ? NULL : "It can be read already";
	default:
		if (!is_file || report->absent)
			return "Only a file that exists can be masked; h hides anything";
		return report->class >= PATH_MASKED ? "Its content is withheld already" : NULL;
	}
}

static enum key_id list_for(uint32_t key) {
	return key == 'h'   ? KEY_DENY_READ
	       : key == 'p' ? KEY_DENY_WRITE
	       : key == 'w' ? KEY_ALLOW_WRITE
	       : key == 'a' ? KEY_ALLOW_READ
	       : key == 'm' ? KEY_CREDENTIAL_FILES
			    : KEY_COUNT;
}

bool file_edit(struct panel *panel, const struct paths *paths, const char *path, uint32_t key) {
	auto_arena struct arena arena = {0};
	const struct places *places = &paths->settings->places;
	struct addition addition = {key == 'm' ? SCOPE_USER : panel->scope};

	if (key != 'd' && list_for(key) == KEY_COUNT)
		return false;

	struct path_report report = browse_judge(&arena, paths, path);
	if (key == 'd') {
		panel_delete(panel, report.entry);
		return true;
	}
	const char *lifted = key == 'w' ? unprotect_entry_for(&arena, paths, path) : NULL;
	const char *obstacle = find_obstacle(&report, key, !is_directory(path));
	const char *text = browse_entry_text(&arena, paths->settings, addition.scope, path);

	if (lifted != NULL && report.class == PATH_PROTECTED) {
		addition.edit = edit_add_text(&arena, KEY_UNPROTECT, lifted);
		addition.warning =
			"Programs outside the sandbox run or obey what is written there.";
	} else if (obstacle != NULL || text == NULL) {
		panel_say(panel, STYLE_CAUTION, "%s",
			  obstacle ?: "Settings cannot spell this name; choose its directory");
		return true;
	} else if (key == 'm') {
		open_mask_form(panel, text);
		return true;
	} else {
		addition.edit = edit_add_text(&arena, list_for(key), text);
		if (path_within(places->home, path) || path_within(places->working, path))
			addition.warning =
				"This covers all of the project, or of your home directory.";
	}
	if (addition.warning != NULL)
		ask(panel, &addition);
	else
		save(panel, &addition);
	return true;
}

const char *file_edit_keys(struct arena *arena, const struct path_report *report, bool is_file) {
	static const char *const hints[] = {"h hide", "p deny writes", "w allow writes",
					    "a allow reads", "m mask"};
	strings shown = {0};

	for (size_t i = 0; i < COUNT(hints); i++)
		if (find_obstacle(report, (uint32_t)hints[i][0], is_file) == NULL)
			vec_push(arena, &shown, hints[i]);
	if (report->entry != NULL)
		vec_push(arena, &shown, "d delete entry");
	return strings_join(arena, &shown, "  ");
}
