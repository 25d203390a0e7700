/* install.c: putting Cordon into an agent's settings, and taking it out again. */
#include "engine/agents/install.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "engine/agents/installed.h"
#include "engine/settings/document_edit.h"
#include "engine/settings/save.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/base/text_id.h"

/* A note, which no reader of settings heeds: what sandbox.enabled was before we turned it off. */
#define EARLIER "_sandboxEnabledBeforeHook"

/*
 * Opencode passes over a shell that is gone, but does not start if a file that its configuration
 * quotes is. Nothing reads this key.
 */
#define OPENCODE_GUARD "requiredByCordon"
#define OPENCODE_SCHEMA "\"https://opencode.ai/config.json\""

enum { RECORD_VERSION = 1 };

static const struct hook_row {
	enum agent_id agent;
	const char *event, *matcher;
	bool expires;
} hook_rows[] = {
	{AGENT_CLAUDE, "PreToolUse", "Bash"},
	{AGENT_CLAUDE, "SessionStart"},
	{AGENT_CLAUDE, "SubagentStart"},
	{AGENT_CLAUDE, "DirectoryAdded"},
	{AGENT_CLAUDE, "PostToolBatch", .expires = true},
	{AGENT_CLAUDE, "UserPromptSubmit", .expires = true},
	{AGENT_CODEX, "PreToolUse", "Bash|apply_patch"},
	{AGENT_CODEX, "SessionStart"},
	{AGENT_GEMINI, "BeforeTool", "run_shell_command"},
	{AGENT_GEMINI, "SessionStart"},
};

static const struct edit claude_edits[] = {
	{EDIT_SET, KEY_CORDON_ENABLED, NULL, "true"},
	{EDIT_SET, KEY_ENABLED, NULL, "false"},
	{EDIT_SET, KEY_CREDENTIAL_PRESET, NULL, "\"standard\""},
	{EDIT_SET, KEY_SHARE_LOCALHOST, NULL, "true"},
};

/*
 * The state directory has a record of the file as it was, {"v": 1, "before": TEXT or null,
 * "after": HASH}. While the file is as we left it, that text comes back whole.
 */
struct job {
	struct arena *arena;
	const struct site *site;
	const strings *profiles;
	const char *self, *record_file;
	struct document before;
	bool recorded, existed, found, left_empty;
};

static const char *json_at(struct arena *arena, const struct document *document,
			   const char *dotted) {
	const struct node *node = document_find_dotted(document, dotted);

	return node != NULL ? json_print(arena, node->value) : NULL;
}

static const struct node *find_note(const struct document *document) {
	const struct node *member = node_child(document_find_dotted(document, "cordon"));

	while (member != NULL && !text_equal(member->value->string, EARLIER))
		member = member->next;
	return member;
}

/* The agent reads only one of two members with the same name, and it may not be ours. */
static bool check_unique(const struct document *document, const strings *path, struct error *err) {
	const char *repeated = document_repeated_name(document, path);

	return repeated == NULL || error_set(err, 0, "\"%s\" is given twice", repeated);
}

static bool set(struct arena *arena, struct document *document, const char *dotted,
		const char *json, struct error *err) {
	strings path = strings_split(arena, dotted, ".");
	auto_json cJSON *value = must(cJSON_Parse(json));

	return check_unique(document, &path, err) && document_set(document, &path, value, err);
}

/* Takes the member out, and then each object above it that was made for it. */
static bool unset(const struct job *job, struct document *document, const char *dotted,
		  struct error *err) {
	strings path = strings_split(job->arena, dotted, ".");

	for (bool named = true; path.count > 0; named = false) {
		const struct node *node = document_find(document, &path);

		if (!named &&
		    (node_child(node) != NULL || document_find(&job->before, &path) != NULL))
			break;
		path.count--;
		if (node != NULL &&
		    !document_remove(document, document_find(document, &path), node, err))
			return false;
	}
	return true;
}

static bool restore(const struct job *job, struct document *document, const char *dotted,
		    struct error *err) {
	const char *earlier = json_at(job->arena, &job->before, dotted);

	return earlier != NULL ? set(job->arena, document, dotted, earlier, err)
			       : unset(job, document, dotted, err);
}

static bool remove_hooks(const struct job *job, struct document *document, const char *event,
			 struct error *err) {
	const char *dotted = arena_printf(job->arena, "hooks.%s", event);

	for (bool any = false;; any = true) {
		const struct node *groups = document_find_dotted(document, dotted);
		struct installed found = installed_hook(job->arena, groups);

		if (found.hook == NULL)
			return !any || node_child(groups) != NULL ||
			       document_find_dotted(&job->before, dotted) != NULL ||
			       unset(job, document, dotted, err);

		const struct node *hooks = node_member(found.group, "hooks");
		bool alone = hooks->child->next == NULL;
		if (!document_remove(document, alone ? groups : hooks,
				     alone ? found.group : found.hook, err))
			return false;
	}
}

/* A value that the user has changed since stays. Cordon 0.1.0 set only the first two. */
static bool restore_keys(const struct job *job, struct document *document, bool has_launcher,
			 struct error *err) {
	struct arena *arena = job->arena;
	const struct node *note = find_note(document);
	const char *noted = note != NULL ? json_print(arena, note->value) : NULL;

	if (note != NULL &&
	    !document_remove(document, document_find_dotted(document, "cordon"), note, err))
		return false;
	for (size_t i = 0; i < (has_launcher || job->recorded ? COUNT(claude_edits) : 2); i++) {
		const struct edit *edit = &claude_edits[i];
		const char *name = keys[edit->key].name;

		if (edit->key != KEY_CORDON_ENABLED &&
		    !text_equal(json_at(arena, document, name), edit->value))
			continue;
		if (!(edit->key == KEY_ENABLED && noted != NULL
			      ? set(arena, document, name, noted, err)
			      : restore(job, document, name, err)))
			return false;
	}
	return true;
}

static bool restore_opencode(const struct job *job, struct document *document, struct error *err) {
	struct arena *arena = job->arena;
	const struct node *list = document_find_dotted(document, "instructions");
	const struct node *item = node_child(list);

	while (item != NULL && !site_is_launcher(cJSON_GetStringValue(item->value)))
		item = item->next;
	bool made_for_it = item != NULL && list->child->next == NULL &&
			   document_find_dotted(&job->before, "instructions") == NULL;
	if (made_for_it ? !unset(job, document, "instructions", err)
			: item != NULL && !document_remove(document, list, item, err))
		return false;
	if (job->recorded && text_equal(json_at(arena, document, "$schema"), OPENCODE_SCHEMA) &&
	    document_find_dotted(&job->before, "$schema") == NULL &&
	    !unset(job, document, "$schema", err))
		return false;
	return unset(job, document, OPENCODE_GUARD, err);
}

/* Returns whether the document is still as it was installed. */
static bool read_record(struct job *job, const struct document *document) {
	const char *text = file_text(job->arena, job->record_file, (size_t)MAX_DOCUMENT * 8) ?: "";
	auto_json cJSON *record = json_parse(text, strlen(text));
	const char *before = json_text_or_empty(record, "before");
	struct error err;

	job->recorded = json_count(record, "v") == RECORD_VERSION &&
			document_parse(&job->before, before, strlen(before), &err);
	job->existed = !job->recorded || json_text(record, "before") != NULL;
	return job->recorded && text_equal(json_text(record, "after"),
					   text_id(job->arena, buffer_text(&document->text)));
}

static bool write_record(const struct job *job, const char *before, const struct document *after,
			 struct error *err) {
	auto_json cJSON *record = must(cJSON_CreateObject());

	json_put_count(record, "v", RECORD_VERSION);
	cJSON_AddItemToObject(record, "before",
			      job->existed ? cJSON_CreateString(before) : cJSON_CreateNull());
	json_put_text(record, "after", text_id(job->arena, buffer_text(&after->text)));

	const char *text = json_print(job->arena, record);
	return file_replace(job->record_file, text, strlen(text), 0600, err);
}

static bool take_out(struct job *job, struct document *document, struct error *err) {
	const struct site *site = job->site;
	struct installed installed = installed_in(job->arena, site, document);
	bool has_launcher = site_is_launcher(installed.shell);

	job->found = installed.program != NULL || has_launcher;
	if (!job->found)
		return true;
	if (read_record(job, document)) {
		buffer_truncate(&document->text, 0);
		buffer_add_text(&document->text, buffer_text(&job->before.text));
		return document_scan(document, err);
	}
	for (const struct hook_row *row = hook_rows; row < hook_rows + COUNT(hook_rows); row++)
		if (row->agent == site->agent && !remove_hooks(job, document, row->event, err))
			return false;
	return (!has_launcher || restore(job, document, site->launcher_key, err)) &&
	       (site->agent != AGENT_OPENCODE || restore_opencode(job, document, err)) &&
	       (site->agent != AGENT_CLAUDE || restore_keys(job, document, has_launcher, err));
}

static bool add_hook(const struct job *job, struct document *document, const struct hook_row *row,
		     struct error *err) {
	struct arena *arena = job->arena;
	auto_json cJSON *group = must(cJSON_CreateObject());
	cJSON *hook = must(cJSON_CreateObject());
	strings path = strings_split(arena, arena_printf(arena, "hooks.%s", row->event), ".");
	const char *line = site_hook_line(arena, job->self, row->agent, job->profiles);

	if (row->matcher != NULL)
		json_put_text(group, "matcher", row->matcher);
	json_put_text(hook, "type", "command");
	json_put_text(hook, "command",
		      row->expires ? arena_printf(arena, "%s --expire", line) : line);
	cJSON_AddItemToArray(cJSON_AddArrayToObject(group, "hooks"), hook);
	return check_unique(document, &path, err) && document_append(document, &path, group, err);
}

/* Without a $schema, opencode would write one, and the file could not be restored whole. */
static bool put_in_opencode(const struct job *job, struct document *document, struct error *err) {
	struct arena *arena = job->arena;
	const char *guard = arena_printf(arena, "{file:%s}", job->site->launcher);
	auto_json cJSON *briefing = must(cJSON_CreateString(job->site->briefing));
	strings path = strings_split(arena, "instructions", ".");

	return set(arena, document, OPENCODE_GUARD, json_quote(arena, guard), err) &&
	       document_append(document, &path, briefing, err) &&
	       (document_find_dotted(document, "$schema") != NULL ||
		set(arena, document, "$schema", OPENCODE_SCHEMA, err));
}

static bool put_in(const struct job *job, struct document *document, struct error *err) {
	const struct site *site = job->site;
	struct arena *arena = job->arena;
	const char *enabled = json_at(arena, document, keys[KEY_ENABLED].name);
	const char *displaced = installed_in(arena, site, document).shell;

	for (const struct hook_row *row = hook_rows; row < hook_rows + COUNT(hook_rows); row++)
		if (row->agent == site->agent && !add_hook(job, document, row, err))
			return false;
	if (site->launcher != NULL &&
	    !set(arena, document, site->launcher_key, json_quote(arena, site->launcher), err))
		return false;
	if (displaced != NULL)
		say("Cordon takes the place of %s in %s, until --uninstall", displaced,
		    site->launcher_key);
	if (site->agent != AGENT_CLAUDE)
		return site->agent != AGENT_OPENCODE || put_in_opencode(job, document, err);
	for (size_t i = 0; i < COUNT(claude_edits); i++)
		if (!set(arena, document, keys[claude_edits[i].key].name, claude_edits[i].value,
			 err))
			return false;
	return enabled == NULL || find_note(document) != NULL ||
	       set(arena, document, "cordon." EARLIER, enabled, err);
}

static bool cannot_change(const struct job *job, struct error *err) {
	error_set(err, 0, "cannot change %s: %s", job->site->file, err->text);
	return error_cure(err, "it is unchanged: correct it in an editor first");
}

/* One write turns the agent's own sandbox off and Cordon on, so no failure leaves neither. */
static bool install_in(struct document *document, void *context, bool *changed, struct error *err) {
	struct job *job = context;
	mode_t type = file_type(job->site->file);

	job->existed = S_ISREG(type) || S_ISLNK(type);
	if (!take_out(job, document, err))
		return cannot_change(job, err);

	const char *before = buffer_copy(job->arena, &document->text);

	if (!put_in(job, document, err))
		return cannot_change(job, err);
	*changed = true;
	return write_record(job, before, document, err) &&
	       (job->site->launcher == NULL ||
		site_write_launcher(job->site, job->self, job->profiles, err));
}

static bool uninstall_from(struct document *document, void *context, bool *changed,
			   struct error *err) {
	struct job *job = context;

	if (!take_out(job, document, err))
		return cannot_change(job, err);
	*changed = job->found;
	job->left_empty = node_child(document->root) == NULL && !document->comments;
	return true;
}

static bool rewrite(const struct settings *settings, struct job *job,
		    bool (*edit)(struct document *, void *, bool *, struct error *),
		    struct error *err) {
	const struct site *site = job->site;
	/* Only Claude Code has a file in the project that git should ignore. */
	enum scope scope = site->scope == SCOPE_LOCAL && site->agent != AGENT_CLAUDE ? SCOPE_PROJECT
										     : site->scope;

	job->record_file = arena_printf(job->arena, "%s/install-%s.json", settings->places.state,
					text_id(job->arena, site->file));
	bool done = settings_rewrite(settings, scope, site->file, edit, job, err);

	document_free(&job->before);
	return done;
}

bool hook_install(const struct settings *settings, const struct site *site, struct error *err) {
	auto_arena struct arena arena = {0};
	struct job job = {&arena, site, &settings->options->profiles, site_own_path(&arena, err)};
	struct settings_change change = {
		site->scope, NULL, {(struct edit *)claude_edits, COUNT(claude_edits)}};
	struct settings_change undo;

	if (site->needed != NULL && mkdir(site->needed, 0777) < 0 && errno != EEXIST) {
		error_set(err, errno, "cannot create %s", site->needed);
		return error_cure(err,
				  "codex reads no hook without it, so make its parent writable");
	}
	/* The save finds its values there, and only records that the user trusts them. */
	return job.self != NULL && rewrite(settings, &job, install_in, err) &&
	       (site->agent != AGENT_CLAUDE ||
		settings_save(settings, &change, &arena, &undo, err));
}

bool hook_uninstall(const struct settings *settings, const struct site *site, bool *found,
		    struct error *err) {
	auto_arena struct arena arena = {0};
	struct job job = {&arena, site};

	if (!rewrite(settings, &job, uninstall_from, err))
		return false;
	*found = job.found;
	if (job.found && job.left_empty && !job.existed && unlink(site->file) == 0 &&
	    site->agent != AGENT_OPENCODE)
		rmdir(path_parent(&arena, site->file));
	if (site->needed != NULL)
		rmdir(site->needed);
	unlink(job.record_file);
	if (site->launcher != NULL)
		unlink(site->launcher);
	if (site->briefing != NULL)
		unlink(site->briefing);
	return true;
}
