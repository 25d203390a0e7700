/* overview_json.c: the whole policy as JSON, for "cordon config" and "cordon serve". */
#include "engine/explain/overview_json.h"

#include "engine/explain/idle.h"
#include "engine/explain/overview.h"
#include "engine/settings/describe.h"

static void put_paths(cJSON *root, const char *name, const struct paths *paths,
		      enum key_id section) {
	cJSON *list = cJSON_AddArrayToObject(root, name);

	vec_each (rule, &paths->rules) {
		if (!overview_lists_rule(paths, *rule, section))
			continue;
		cJSON *item = must(cJSON_CreateObject());
		json_put_text(item, "path", (*rule)->path);
		cJSON_AddItemToObject(item, "origin",
				      entry_origin_json(paths->settings, (*rule)->entry));
		cJSON_AddItemToArray(list, item);
	}
}

static void put_ignored(cJSON *list, cJSON *origin, const char *reason) {
	cJSON *item = must(cJSON_CreateObject());

	cJSON_AddItemToObject(item, "origin", origin);
	json_put_text(item, "reason", reason);
	cJSON_AddItemToArray(list, item);
}

cJSON *overview_json(const struct paths *paths) {
	auto_arena struct arena arena = {0};
	const struct settings *settings = paths->settings;
	idle_entries idle = idle_find(&arena, paths);
	cJSON *root = must(cJSON_CreateObject());

	cJSON_AddItemToObject(root, "settings", settings_json(settings));
	put_paths(root, "writable", paths, KEY_ALLOW_WRITE);
	put_paths(root, "deniedWithinAllowed", paths, KEY_DENY_WRITE);
	put_paths(root, "hidden", paths, KEY_DENY_READ);

	cJSON *ignored = cJSON_AddArrayToObject(root, "ignored");
	vec_each (each, &idle)
		if (!each->entry->overridden)
			put_ignored(ignored, entry_origin_json(settings, each->entry),
				    each->reason);
	vec_each (notice, &settings->notices) {
		if (notice->unread_key == NULL)
			continue;
		cJSON *origin = must(cJSON_CreateObject());
		json_put_text(origin, "scope", notice->scope);
		json_put_text(origin, "file", notice->file);
		json_put_text(origin, "key", notice->unread_key);
		json_put_text(origin, "entry", "");
		put_ignored(ignored, origin, notice_text(&arena, notice));
	}
	return root;
}
