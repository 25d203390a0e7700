/* actions.c: the keys of Files that hide, protect, allow or mask a path. */
#include "tui/panel/files/actions.h"

#include "engine/explain/browse.h"
#include "engine/policy/unprotect.h"
#include "engine/settings/describe.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "tui/panel/config/secret_form.h"
#include "tui/panel/frame.h"
#include "tui/panel/panel.h"
#include "tui/panel/prompts.h"

struct addition {
	enum scope scope;
	struct edit edit;
	const char *warning; /* with one, the person is asked first */
};

static void save(struct panel *panel, const struct addition *addition) {
	struct edit edit = addition->edit;

	panel_save_and_examine(panel,
			       &(struct settings_change){addition->scope, NULL, {&edit, 1, 1}});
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
		if (report->class == PATH_MASKED)
			return "A masked file is read-only: d deletes the mask";
		return report->class == PATH_WRITABLE ? "It is writable already" : NULL;
	case 'a':
		return hidden ? NULL : "It can be read already";
	default:
		if (!is_file || report->absent)
			return "Only a file that exists can be masked; h hides anything";
		return report->class >= PATH_MASKED ? "Its content is withheld already" : NULL;
	}
}

/* The entry of cordon.unprotect that the key would add, or NULL. */
static const char *find_lift(struct arena *arena, const struct paths *paths, const char *path,
			     const struct path_report *report, uint32_t key) {
	return key == 'w' && report->class == PATH_PROTECTED
		       ? unprotect_entry_for(arena, paths, path)
		       : NULL;
}

static enum key_id list_for(uint32_t key) {
	switch (key) {
	case 'h':
		return KEY_DENY_READ;
	case 'p':
		return KEY_DENY_WRITE;
	case 'w':
		return KEY_ALLOW_WRITE;
	case 'a':
		return KEY_ALLOW_READ;
	case 'm':
		return KEY_CREDENTIAL_FILES;
	default:
		return KEY_COUNT;
	}
}

/* The entry may be a glob or a directory above, so it is named. */
static void delete_entry(struct panel *panel, const struct settings *settings,
			 const struct entry *entry) {
	auto_arena struct arena arena = {0};

	if (entry == NULL) {
		panel_say(panel, STYLE_CAUTION, "No entry decides this path");
		return;
	}
	const char *name = entry_origin(&arena, settings, entry, " · ");
	if (panel_delete(panel, entry))
		panel_say(panel, STYLE_GOOD, "Deleted: %s (u undoes)", name);
}

bool file_edit(struct panel *panel, const struct paths *paths, const char *path, uint32_t key) {
	auto_arena struct arena arena = {0};
	const struct places *places = &paths->settings->places;
	struct addition addition = {key == 'm' ? SCOPE_USER : panel->scope};

	if (key != 'd' && list_for(key) == KEY_COUNT)
		return false;

	struct path_report report = browse_judge(&arena, paths, path);
	if (key == 'd') {
		delete_entry(panel, paths->settings, report.entry);
		return true;
	}
	const char *lifted = find_lift(&arena, paths, path, &report, key);
	const char *obstacle = find_obstacle(&report, key, !is_directory(path));
	const char *text = browse_entry_text(&arena, paths->settings, addition.scope, path);

	if (lifted != NULL) {
		addition.edit = edit_add_text(&arena, KEY_UNPROTECT, lifted);
		addition.warning =
			"Programs outside the sandbox run or obey what is written there.";
	} else if (obstacle != NULL || text == NULL) {
		panel_say(panel, STYLE_CAUTION, "%s",
			  obstacle ?: "Settings cannot spell this name; choose its directory");
		return true;
	} else if (key == 'm') {
		open_secret_form(panel, text);
		return true;
	} else {
		addition.edit = edit_add_text(&arena, list_for(key), text);
		if (path_within(places->home, path) || path_within(places->working, path))
			addition.warning =
				"This covers all of the project, or of your home directory.";
		else if (key == 'w' && report.class == PATH_HIDDEN)
			addition.warning =
				"It is hidden now. What commands may write, they may also read.";
	}
	if (addition.warning != NULL)
		ask(panel, &addition);
	else
		save(panel, &addition);
	return true;
}

const char *file_edit_keys(struct arena *arena, const struct paths *paths, const char *path) {
	static const char *const hints[] = {"h hide", "p deny writes", "w allow writes",
					    "a allow reads", "m mask"};
	struct path_report report = browse_judge(arena, paths, path);
	bool is_file = !is_directory(path);
	strings shown = {0};

	for (size_t i = 0; i < COUNT(hints); i++) {
		uint32_t key = (uint32_t)hints[i][0];

		if (find_obstacle(&report, key, is_file) == NULL ||
		    find_lift(arena, paths, path, &report, key) != NULL)
			vec_push(arena, &shown, hints[i]);
	}
	if (report.entry != NULL)
		vec_push(arena, &shown, "d delete entry");
	return strings_join(arena, &shown, "  ");
}
