/* install.c: putting Cordon's hook into the local settings, and taking it out again. */
#include "engine/agents/install.h"

#include <string.h>

#include "engine/settings/edit.h"
#include "engine/settings/save.h"
#include "platform/base/text.h"

#define HOOKS "hooks.PreToolUse"
/* A note, which no reader of settings heeds: what sandbox.enabled was before we turned it off. */
#define EARLIER "_sandboxEnabledBeforeHook"

static const struct node *find(struct arena *arena, const struct document *document,
			       const char *dotted) {
	strings path = strings_split(arena, dotted, ".");

	return document_find(document, &path);
}

static const struct node *find_note(struct arena *arena, const struct document *document) {
	const struct node *cordon = find(arena, document, "cordon");

	for (const struct node *member = cordon != NULL ? cordon->child : NULL; member != NULL;
	     member = member->next)
		if (text_equal(member->value->string, EARLIER))
			return member;
	return NULL;
}

static bool set(struct arena *arena, struct document *document, const char *dotted,
		const char *json, struct error *err) {
	strings path = strings_split(arena, dotted, ".");
	auto_json cJSON *value = must(cJSON_Parse(json));

	return document_set(document, &path, value, err);
}

static const char *without_profiles(struct arena *arena, const char *line) {
	const char *options = strstr(line, " --profile ");

	return options != NULL ? arena_strndup(arena, line, (size_t)(options - line)) : line;
}

/* Ours even if Cordon has moved since. */
static bool is_ours(const struct node *hook, const char *command) {
	auto_arena struct arena arena = {0};
	const char *text = without_profiles(&arena, json_text_or_empty(hook->value, "command"));

	return text_equal(text, without_profiles(&arena, command)) ||
	       text_equal(text, "cordon hook") || text_ends(text, "/cordon hook") ||
	       text_ends(text, "/cordon' hook");
}

/* Takes out one of our hooks, with its group if that holds no other. Returns false if there is
 * none. */
static bool remove_one(struct arena *arena, struct document *document, const char *command,
		       bool *good, struct error *err) {
	const struct node *groups = find(arena, document, HOOKS);

	for (const struct node *group = groups != NULL ? groups->child : NULL; group != NULL;
	     group = group->next) {
		const struct node *hooks = node_member(group, "hooks");

		for (const struct node *hook = hooks != NULL ? hooks->child : NULL; hook != NULL;
		     hook = hook->next) {
			if (!is_ours(hook, command))
				continue;
			bool alone = hooks->child->next == NULL;
			*good = document_remove(document, alone ? groups : hooks,
						alone ? group : hook, err);
			return *good;
		}
	}
	return false;
}

static bool remove_hooks(struct arena *arena, struct document *document, const char *command,
			 bool *found, struct error *err) {
	bool good = true;

	while (remove_one(arena, document, command, &good, err))
		*found = true;
	return good;
}

static bool add_hook(struct document *document, void *command, bool *changed, struct error *err) {
	auto_arena struct arena arena = {0};
	auto_json cJSON *group =
		must(cJSON_Parse("{\"matcher\":\"Bash\",\"hooks\":[{\"type\":\"command\"}]}"));
	strings path = strings_split(&arena, HOOKS, ".");
	const struct node *enabled = find(&arena, document, keys[KEY_ENABLED].name);
	const char *earlier = enabled != NULL ? json_print(&arena, enabled->value) : NULL;
	bool again = false;

	*changed = true;
	json_put_text(json_get(group, "hooks")->child, "command", command);
	return remove_hooks(&arena, document, command, &again, err) &&
	       document_append(document, &path, group, err) &&
	       set(&arena, document, keys[KEY_CORDON_ENABLED].name, "true", err) &&
	       (again || earlier == NULL || find_note(&arena, document) != NULL ||
		set(&arena, document, "cordon." EARLIER, earlier, err));
}

bool hook_install(const struct settings *settings, const char *command, struct error *err) {
	auto_arena struct arena arena = {0};
	struct change change = {.scope = SCOPE_LOCAL};
	struct change undo;

	/* The agent's own sandbox goes off last, so that no failure leaves it with neither. */
	vec_push(&arena, &change.edits, edit_set_flag(KEY_ENABLED, false));
	return settings_rewrite(settings, SCOPE_LOCAL, settings->places.local_file, add_hook,
				(void *)command, err) &&
	       settings_save(settings, &change, &arena, &undo, err);
}

/* With only_if_empty, a list or object that still holds something stays. */
static bool unset(struct arena *arena, struct document *document, const char *dotted,
		  bool only_if_empty, struct error *err) {
	strings path = strings_split(arena, dotted, ".");
	const struct node *node = document_find(document, &path);

	path.count--;
	return node == NULL || (only_if_empty && node->child != NULL) ||
	       document_remove(document, document_find(document, &path), node, err);
}

static bool take_hook_out(struct document *document, void *command, bool *changed,
			  struct error *err) {
	static const char *const containers[] = {HOOKS, "hooks", "cordon", "sandbox"};
	auto_arena struct arena arena = {0};
	const char *enabled = keys[KEY_ENABLED].name;

	if (!remove_hooks(&arena, document, command, changed, err))
		return false;
	if (!*changed)
		return true;

	const struct node *note = find_note(&arena, document);
	const char *earlier = note != NULL ? json_print(&arena, note->value) : NULL;
	bool good = note == NULL ? unset(&arena, document, enabled, false, err)
				 : document_remove(document, find(&arena, document, "cordon"), note,
						   err) &&
					   set(&arena, document, enabled, earlier, err);
	good = good && unset(&arena, document, keys[KEY_CORDON_ENABLED].name, false, err);
	for (size_t i = 0; i < COUNT(containers); i++)
		good = good && unset(&arena, document, containers[i], true, err);
	return good;
}

bool hook_uninstall(const struct settings *settings, const char *command, struct error *err) {
	return settings_rewrite(settings, SCOPE_LOCAL, settings->places.local_file, take_hook_out,
				(void *)command, err);
}
