/* secret_form.c: the form that masks or hides a variable or a file. */
#include "tui/panel/config/secret_form.h"

#include <string.h>
#include <unistd.h>

#include "engine/explain/cure.h"
#include "engine/explain/secret_edit.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "tui/panel/forms.h"
#include "tui/panel/frame.h"
#include "tui/panel/panel.h"

enum { FIELD_SECRET, FIELD_HOSTS, FIELD_PART };

static bool names_file(const struct places *places, struct arena *arena, const char *text) {
	return strpbrk(text, "/~.") != NULL ||
	       (getenv(text) == NULL && file_type(typed_path(places, text, arena)) != 0);
}

/* The form's data is a draft that holds what is not typed. */
static struct secret_draft read_draft(const struct panel *panel, const struct form *form,
				      struct arena *arena) {
	struct secret_draft draft = *(const struct secret_draft *)form->data;

	draft.name = form_field_text(arena, form, FIELD_SECRET);
	draft.hosts = strings_split(arena, form_field_text(arena, form, FIELD_HOSTS), " ,");
	draft.part = form_field_text(arena, form, FIELD_PART);
	draft.scope = panel->scope;
	if (form->replacing.edits.count > 0)
		draft.replacing = &form->replacing;
	else
		draft.is_file = names_file(&panel->settings->places, arena, draft.name);
	return draft;
}

static void note_edit(struct form *form, struct arena *arena, bool is_file,
		      const struct secret_edit *edit) {
	if (!is_file && getenv(edit->target + (edit->target[0] == '$')) == NULL)
		form_note(form, STYLE_CAUTION, "No variable of that name is set here");
	form_note(form, STYLE_GOOD, "Saving %s %s, in %s settings", edit->mask ? "masks" : "hides",
		  edit->target, scope_names[edit->entry.scope]);
	if (edit->turns_tls_on)
		form_note(form, STYLE_GOOD, "It turns tlsTerminate on there, which a mask needs");
	if (edit->unlisted.count > 0)
		form_note(form, STYLE_GOOD, "It allows %s, in %s settings",
			  strings_join(arena, &edit->unlisted, ", "),
			  scope_names[edit->allowed.scope]);
}

static void review_secret(struct panel *panel, struct form *form) {
	static const char *const hints[] = {
		[FIELD_SECRET] =
			"The variable or file that holds it, such as GITHUB_TOKEN or ~/.netrc.",
		[FIELD_HOSTS] = "Commands see a stand-in, and only these hosts get the real value.",
		[FIELD_PART] =
			"Optional: a pattern whose group is the secret, as in password (\\S+)"};
	auto_arena struct arena arena = {0};
	struct secret_draft draft = read_draft(panel, form, &arena);
	struct secret_edit edit;

	form->action = form->selected == FIELD_SECRET ? "next" : "save";
	form_note(form, STYLE_MUTED, "%s", hints[form->selected]);
	if (secret_edit_prepare(&arena, panel->settings, &draft, &edit))
		note_edit(form, &arena, draft.is_file, &edit);
	else
		form_note(form, edit.objection.level == NOTICE_ADVICE ? STYLE_PLAIN : STYLE_FAULT,
			  "%s", edit.objection.problem);
}

static bool submit_secret(struct panel *panel, struct form *form) {
	auto_arena struct arena arena = {0};
	struct secret_draft draft = read_draft(panel, form, &arena);
	struct secret_edit edit;

	if (form->selected == FIELD_SECRET) {
		form_select_field(form, FIELD_HOSTS);
		form_review(panel);
		return false;
	}
	if (!secret_edit_prepare(&arena, panel->settings, &draft, &edit) ||
	    !panel_save(panel, &edit.entry))
		return false;

	bool moved = draft.replacing != NULL && edit.entry.scope != form->replacing.scope;
	if ((moved && !panel_save(panel, &form->replacing)) || edit.allowed.edits.count == 0)
		return true;
	/* The last save's own message would name only the file of the hosts. */
	if (panel_save(panel, &edit.allowed) && panel->status_style == STYLE_GOOD &&
	    edit.allowed.scope != edit.entry.scope)
		panel_say(panel, STYLE_GOOD,
			  "Saved to %s settings, and the allowed hosts to %s settings (u undoes)",
			  scope_names[edit.entry.scope], scope_names[edit.allowed.scope]);
	return true;
}

/* Only names are read from the environment. */
static strings complete_secret(struct panel *panel, struct form *form, struct arena *arena) {
	strings names = {0};

	if (form->selected != FIELD_SECRET)
		return names;
	for (char **variable = environ; *variable != NULL; variable++) {
		const char *name = arena_strndup(arena, *variable, strcspn(*variable, "="));

		if (name[0] != '\0' && text_starts(name, form->input.text))
			vec_push(arena, &names, name);
	}
	strings_sort(&names);
	return names.count > 0 ? names : complete_path(panel, form, arena);
}

static struct form *open_form(struct panel *panel, const char *title, struct secret_draft draft) {
	struct form *form = form_open(panel, title);
	struct secret_draft *kept = arena_new(&form->arena, struct secret_draft);

	*kept = draft;
	kept->old_json = arena_copy(&form->arena, draft.old_json);
	form->data = kept;
	form->review = review_secret;
	form->submit = submit_secret;
	form->complete = complete_secret;
	return form;
}

static void add_fields(struct form *form, const char *secret, const char *hosts, const char *part) {
	form_add_field(form, "Secret", secret);
	form_add_field(form, "Hosts", hosts);
	form_add_field(form, "Part", part);
	if (secret[0] != '\0')
		form_select_field(form, FIELD_HOSTS);
}

void open_secret_form(struct panel *panel, const char *path) {
	auto_free char *title = xprintf("Mask %s, for which hosts?", path_name(path));
	bool given = path[0] != '\0';
	struct form *form =
		open_form(panel, given ? title : "Mask a secret; with no hosts, hide it",
			  (struct secret_draft){.must_mask = given});

	add_fields(form, path, "", "");
	form_review(panel);
}

void open_secret_edit_form(struct panel *panel, const struct entry *entry) {
	auto_arena struct arena arena = {0};
	const struct credential *credential = entry->credential;
	struct secret_draft draft = {
		.is_file = entry->key == KEY_CREDENTIAL_FILES,
		.old_json = credential->mask ? json_print(&arena, entry->node->value) : NULL,
		.masks_for_all = credential->mask && !credential->has_inject_hosts};
	struct form *form = open_form(panel, "Edit a secret", draft);
	/* What is typed starts in the working directory; what is in a file need not. */
	bool anchored = entry->path != NULL && strchr("/~", entry->text[0]) == NULL &&
			!text_equal(entry->source->base, panel->settings->places.working);
	const char *secret =
		anchored ? path_abbreviate(&arena, entry->path, panel->settings->places.home)
			 : entry->text;

	form->replacing = entry_deletion(&form->arena, entry);

	add_fields(form, secret, strings_join(&arena, &credential->inject_hosts, " "),
		   credential->extract ?: "");
	form_review(panel);
}
