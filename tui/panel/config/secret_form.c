/* secret_form.c: the form that masks or hides a variable or a file. */
#include "tui/panel/config/secret_form.h"

#include <unistd.h>

#include "engine/settings/credentials.h"
#include "platform/base/file.h"
#include "platform/base/glob.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "tui/panel/forms.h"
#include "tui/panel/frame.h"
#include "tui/panel/model.h"
#include "tui/panel/panel.h"

enum { FIELD_SECRET, FIELD_HOSTS, FIELD_PART };

/* What Enter would save. */
struct secret_plan {
	struct settings_change entry; /* and for a mask, what it cannot work without */
	struct settings_change allowed;
	strings unlisted; /* the hosts in that */
	bool mask, is_file, turns_tls_on;
	const char *target;
	struct notice objection;
};

struct secret_origin {
	const char *json; /* of the mask that is edited: its other fields stay */
	bool must_mask, masks_for_all;
};

static bool names_file(const struct places *places, struct arena *arena, const char *text) {
	return strpbrk(text, "/~.") != NULL ||
	       (getenv(text) == NULL && file_type(typed_path(places, text, arena)) != 0);
}

static bool object(struct secret_plan *plan, enum notice_level level, const char *problem) {
	plan->objection = (struct notice){level, .problem = problem};
	return false;
}

static struct edit entry_edit(struct arena *arena, const struct form *form,
			      const struct secret_plan *plan, const strings *hosts) {
	static const char *const own[] = {"name", "path", "mode", "injectHosts", "extract"};
	const struct secret_origin *origin = form->data;
	const char *part = form_field_text(arena, form, FIELD_PART);
	auto_json cJSON *json = must(cJSON_CreateObject());
	auto_json cJSON *old =
		plan->mask && origin->json != NULL ? cJSON_Parse(origin->json) : NULL;

	json_put_text(json, plan->is_file ? "path" : "name", plan->target);
	json_put_text(json, "mode", plan->mask ? "mask" : "deny");
	if (hosts->count > 0)
		json_put_strings(json, "injectHosts", hosts);
	if (part[0] != '\0')
		json_put_text(json, "extract", part);
	/* The default would show the real content once the pattern stops matching. */
	if (part[0] != '\0' && json_get(old, "extract") == NULL &&
	    json_get(old, "onExtractNoMatch") == NULL)
		json_put_text(json, "onExtractNoMatch", "deny");
	json_each (member, cJSON_IsObject(old) ? old : NULL) {
		bool kept = true;

		for (size_t i = 0; i < COUNT(own); i++)
			kept &= !key_names_alike(member->string, own[i]);
		if (kept)
			cJSON_AddItemToObject(json, member->string, cJSON_Duplicate(member, true));
	}
	return (struct edit){EDIT_ADD,
			     plan->is_file ? KEY_CREDENTIAL_FILES : KEY_CREDENTIAL_VARIABLES,
			     .value = json_print(arena, json)};
}

static bool plan_hosts(const struct panel *panel, struct arena *arena, const strings *hosts,
		       struct secret_plan *plan) {
	struct host_pattern pattern;

	plan->allowed.scope = panel->scope;
	vec_each (host, hosts) {
		if (!inject_host_parse(&pattern, *host) || pattern.kind == HOST_ANY)
			return object(
				plan, NOTICE_FATAL,
				arena_printf(
					arena,
					"%s: write a host without a port, such as api.example.com",
					*host));
		if (settings_allow_inject_host(panel->settings, *host))
			continue;
		const char *entry =
			strchr(*host, ':') != NULL ? arena_printf(arena, "[%s]", *host) : *host;
		vec_push(arena, &plan->unlisted, *host);
		vec_push(arena, &plan->allowed.edits,
			 edit_add_text(arena, KEY_ALLOWED_DOMAINS, entry));
	}
	return true;
}

static bool make_plan(const struct panel *panel, const struct form *form, struct arena *arena,
		      struct secret_plan *plan) {
	const struct settings *settings = panel->settings;
	const struct secret_origin *origin = form->data;
	const char *typed = form_field_text(arena, form, FIELD_SECRET);
	strings hosts = strings_split(arena, form_field_text(arena, form, FIELD_HOSTS), " ,");
	bool editing = form->replacing.edits.count > 0;

	*plan = (struct secret_plan){.mask = hosts.count > 0 || origin->masks_for_all,
				     .target = typed};
	if (typed[0] == '\0')
		return object(plan, NOTICE_ADVICE,
			      "Type the name of a variable or a file, not the secret");
	if (!plan->mask &&
	    (origin->must_mask || form_field_text(arena, form, FIELD_PART)[0] != '\0'))
		return object(plan, NOTICE_ADVICE,
			      "Type hosts without ports, such as api.example.com");
	if (!plan_hosts(panel, arena, &hosts, plan))
		return false;

	plan->entry.scope = plan->mask ? SCOPE_USER
			    : editing  ? form->replacing.scope
				       : panel->scope;
	plan->is_file = editing ? form->key == KEY_CREDENTIAL_FILES
				: names_file(&settings->places, arena, typed);
	/* In the user's settings a relative path would start in ~/.claude. */
	if (plan->is_file && plan->entry.scope == SCOPE_USER && strchr("/~", typed[0]) == NULL)
		plan->target = path_abbreviate(
			arena,
			path_absolute(arena, glob_escape(arena, settings->places.working), typed),
			settings->places.home);

	struct edit edit = entry_edit(arena, form, plan, &hosts);
	if (editing && plan->entry.scope == form->replacing.scope) {
		plan->entry.file = form->replacing.file;
		vec_push(arena, &plan->entry.edits, form->replacing.edits.items[0]);
	}
	vec_push(arena, &plan->entry.edits, edit);
	plan->turns_tls_on = plan->mask && settings_first(settings, KEY_TLS) == NULL;
	if (plan->turns_tls_on)
		vec_push(arena, &plan->entry.edits,
			 (struct edit){EDIT_SET, KEY_TLS, .value = "{}"});
	return edit_check(arena, settings, plan->entry.scope, &edit, &plan->objection);
}

static void note_plan(struct form *form, struct arena *arena, const struct secret_plan *plan) {
	if (!plan->is_file && getenv(plan->target + (plan->target[0] == '$')) == NULL)
		form_note(form, STYLE_CAUTION, "No variable of that name is set here");
	form_note(form, STYLE_GOOD, "Saving %s %s, in %s settings", plan->mask ? "masks" : "hides",
		  plan->target, scope_names[plan->entry.scope]);
	if (plan->turns_tls_on)
		form_note(form, STYLE_GOOD, "It turns tlsTerminate on there, which a mask needs");
	if (plan->unlisted.count > 0)
		form_note(form, STYLE_GOOD, "It allows %s, in %s settings",
			  strings_join(arena, &plan->unlisted, ", "),
			  scope_names[plan->allowed.scope]);
}

static void review_secret(struct panel *panel, struct form *form) {
	static const char *const hints[] = {
		[FIELD_SECRET] =
			"The variable or file that holds it, such as GITHUB_TOKEN or ~/.netrc.",
		[FIELD_HOSTS] = "Commands see a stand-in, and only these hosts get the real value.",
		[FIELD_PART] =
			"Optional: a pattern whose group is the secret, as in password (\\S+)"};
	auto_arena struct arena arena = {0};
	struct secret_plan plan;

	form->action = form->selected == FIELD_SECRET ? "next" : "save";
	form_note(form, STYLE_MUTED, "%s", hints[form->selected]);
	if (make_plan(panel, form, &arena, &plan))
		note_plan(form, &arena, &plan);
	else
		form_note(form, plan.objection.level == NOTICE_ADVICE ? STYLE_PLAIN : STYLE_FAULT,
			  "%s", plan.objection.problem);
}

static bool submit_secret(struct panel *panel, struct form *form) {
	auto_arena struct arena arena = {0};
	struct secret_plan plan;

	if (form->selected == FIELD_SECRET) {
		form_select_field(form, FIELD_HOSTS);
		form_review(panel);
		return false;
	}
	if (!make_plan(panel, form, &arena, &plan) || !panel_save(panel, &plan.entry))
		return false;

	bool moved = form->replacing.edits.count > 0 && plan.entry.scope != form->replacing.scope;
	if ((moved && !panel_save(panel, &form->replacing)) || plan.allowed.edits.count == 0)
		return true;
	/* The last save's own message would name only the file of the hosts. */
	if (panel_save(panel, &plan.allowed) && panel->status_style == STYLE_GOOD &&
	    plan.allowed.scope != plan.entry.scope)
		panel_say(panel, STYLE_GOOD,
			  "Saved to %s settings, and the allowed hosts to %s settings (u undoes)",
			  scope_names[plan.entry.scope], scope_names[plan.allowed.scope]);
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

static struct form *open_form(struct panel *panel, const char *title, struct secret_origin origin) {
	struct form *form = form_open(panel, title);
	struct secret_origin *kept = arena_new(&form->arena, struct secret_origin);

	*kept = origin;
	kept->json = arena_copy(&form->arena, origin.json);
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
			  (struct secret_origin){.must_mask = given});

	add_fields(form, path, "", "");
	form_review(panel);
}

void open_secret_editor(struct panel *panel, const struct entry *entry) {
	auto_arena struct arena arena = {0};
	const struct credential *credential = entry->credential;
	struct secret_origin origin = {
		credential->mask ? json_print(&arena, entry->node->value) : NULL,
		.masks_for_all = credential->mask && !credential->has_inject_hosts};
	struct form *form = open_form(panel, "Edit a secret", origin);
	/* What is typed starts in the working directory; what is in a file need not. */
	bool anchored = entry->path != NULL && strchr("/~", entry->text[0]) == NULL &&
			!text_equal(entry->source->base, panel->settings->places.working);
	const char *secret =
		anchored ? path_abbreviate(&arena, entry->path, panel->settings->places.home)
			 : entry->text;

	form->key = entry->key;
	form->replacing = (struct settings_change){entry->source->scope,
						   arena_strdup(&form->arena, entry->source->file)};
	vec_push(&form->arena, &form->replacing.edits, edit_delete(&form->arena, entry));

	add_fields(form, secret, strings_join(&arena, &credential->inject_hosts, " "),
		   credential->extract ?: "");
	form_review(panel);
}
