/* describe.c: settings as people and scripts are shown them. */
#include "engine/settings/describe.h"

#include "engine/events/redact.h"
#include "engine/settings/profiles.h"
#include "engine/settings/settings.h"
#include "platform/base/map.h"
#include "platform/base/text.h"

static bool holds_secret(const struct settings *settings, const struct entry *entry) {
	if (entry->key >= KEY_SRT_PROXY_HTTP && entry->key <= KEY_SRT_PROXY_HTTPS)
		return looks_secret("", entry->text);
	if (entry->key != KEY_ENV)
		return false;
	settings_each_written (listed, settings, KEY_CREDENTIAL_VARIABLES)
		if (text_equal(listed->name, entry->name))
			return true;
	return looks_secret(entry->name, entry->text);
}

static const char *bare_value(const struct settings *settings, const struct entry *entry) {
	return holds_secret(settings, entry) ? "(hidden)" : entry->text;
}

const char *entry_value(struct arena *arena, const struct settings *settings,
			const struct entry *entry) {
	if (!(keys[entry->key].flags & IS_MAP))
		return bare_value(settings, entry);
	return arena_printf(arena, "%s%s%s", entry->name, entry->key == KEY_ENV ? "=" : ": ",
			    bare_value(settings, entry));
}

const char *source_name(struct arena *arena, const struct settings *settings,
			const struct source *source) {
	if (source->profile != NULL)
		return arena_printf(arena, "profile %s", source->profile);
	return source->file != NULL ? places_shorten(arena, &settings->places, source->file)
				    : "command line";
}

const char *entry_origin(struct arena *arena, const struct settings *settings,
			 const struct entry *entry, const char *separator) {
	const char *quotes =
		cJSON_IsString(entry->node->value) || entry->credential != NULL ? "\"" : "";

	return arena_printf(arena, "%s%s%s%s%s %s%s%s", scope_names[entry->source->scope],
			    separator, source_name(arena, settings, entry->source), separator,
			    keys[entry->key].name, quotes, entry_value(arena, settings, entry),
			    quotes);
}

cJSON *entry_origin_json(const struct settings *settings, const struct entry *entry) {
	auto_arena struct arena arena = {0};

	if (entry == NULL)
		return must(cJSON_CreateNull());
	cJSON *origin = must(cJSON_CreateObject());
	json_put_text(origin, "scope", scope_names[entry->source->scope]);
	json_put_text(origin, "file", entry->source->file);
	if (entry->source->profile != NULL)
		json_put_text(origin, "profile", entry->source->profile);
	json_put_text(origin, "key", keys[entry->key].name);
	json_put_text(origin, "entry", entry_value(&arena, settings, entry));
	return origin;
}

/* NULL if no managed file is there. */
static const char *managed_title(const struct settings *settings) {
	bool main_file = false;
	bool drop_ins = false;

	vec_each (each, &settings->sources) {
		if (!(*each)->present || (*each)->scope != SCOPE_MANAGED ||
		    (*each)->profile != NULL)
			continue;
		if (text_equal((*each)->file, MANAGED_DIRECTORY "/managed-settings.json"))
			main_file = true;
		else
			drop_ins = true;
	}
	if (!drop_ins)
		return main_file ? "Enterprise managed settings (file)" : NULL;
	return main_file ? "Enterprise managed settings (file + drop-ins)"
			 : "Enterprise managed settings (drop-ins)";
}

const char *settings_sources_line(struct arena *arena, const struct settings *settings) {
	const char *const titles[SCOPE_COUNT] = {managed_title(settings), "Command line arguments",
						 "Project local settings",
						 "Shared project settings", "User settings"};
	strings loaded = {0};

	vec_each (each, &settings->sources)
		if ((*each)->present && !(*each)->credentials_only)
			strings_add(arena, &loaded,
				    (*each)->profile != NULL ? source_name(arena, settings, *each)
							     : titles[(*each)->scope]);
	return loaded.count > 0 ? strings_join(arena, &loaded, ", ") : "none (defaults only)";
}

static cJSON *value_json(const struct settings *settings, const struct entry *entry) {
	if (entry->credential != NULL && !entry->credential->mask) {
		cJSON *denied = must(cJSON_CreateObject());

		json_put_text(denied, entry->path != NULL ? "path" : "name", entry->text);
		json_put_text(denied, "mode", "deny");
		return denied;
	}
	if (keys[entry->key].type == TYPE_GROUP)
		return must(cJSON_CreateObject());
	if (cJSON_IsString(entry->node->value) || entry->key == KEY_ENV)
		return json_string(bare_value(settings, entry));
	return must(cJSON_Duplicate(entry->node->value, true));
}

static cJSON *parent_of(struct arena *arena, cJSON *root, enum key_id id, const char **leaf) {
	strings path = strings_split(arena, keys[id].name, ".");

	for (size_t i = 0; i + 1 < path.count; i++)
		root = json_object_at(root, path.items[i]);
	*leaf = path.items[path.count - 1];
	return root;
}

static void put_key(struct arena *arena, cJSON *root, const struct settings *settings,
		    enum key_id id) {
	const struct key *key = &keys[id];
	bool always = !(key->flags & (NO_EFFECT | SRT_ONLY)) &&
		      !text_starts(key->name, keys[KEY_TLS].name) &&
		      (key->type == TYPE_BOOL || (key->flags & (IS_LIST | IS_MAP)));
	struct map seen = {0};
	const char *leaf;

	if (!always && settings_first(settings, id) == NULL)
		return;
	cJSON *parent = parent_of(arena, root, id, &leaf);
	if (key->type == TYPE_BOOL) {
		cJSON_AddBoolToObject(parent, leaf, settings_flag(settings, id));
		return;
	}
	if (key->flags & IS_MAP)
		parent = json_object_at(parent, leaf);
	else if (key->flags & IS_LIST)
		cJSON_AddArrayToObject(parent, leaf);
	settings_each (entry, settings, id) {
		const char *name = key->flags & IS_MAP ? entry->name : leaf;
		const char *mode =
			entry->credential != NULL && entry->credential->mask ? "mask" : "";

		if (entry->key != id ||
		    !map_mark(arena, &seen,
			      arena_printf(arena, "%s\n%s\n%s", name, entry->text, mode)))
			continue;
		if (!(key->flags & IS_LIST))
			cJSON_AddItemToObject(parent, name, value_json(settings, entry));
		else
			cJSON_AddItemToArray(json_get(parent, name) != NULL
						     ? json_get(parent, name)
						     : cJSON_AddArrayToObject(parent, name),
					     value_json(settings, entry));
	}
}

cJSON *settings_json(const struct settings *settings) {
	auto_arena struct arena arena = {0};
	cJSON *root = must(cJSON_CreateObject());

	for (enum key_id id = 0; id < KEY_COUNT; id++)
		if (id != KEY_DEFAULT_MODE)
			put_key(&arena, root, settings, id);
	json_put_text(json_object_at(root, "permissions"), "defaultMode",
		      mode_names[settings->mode]);
	return root;
}

cJSON *profile_json(const struct settings *settings, const char *name) {
	auto_arena struct arena arena = {0};
	auto_settings struct settings *profile = settings_of_profile(settings, name);
	const struct source *source = profile->sources.items[0];
	const struct node *root = source->document.root;
	cJSON *item = must(cJSON_CreateObject());
	struct error err;
	bool usable = settings_usable(profile, &err);

	json_put_text(item, "name", name);
	json_put_text(item, "description",
		      root != NULL ? json_text(root->value, "description") : NULL);
	json_put_text(item, "file", source->file);
	cJSON_AddBoolToObject(item, "active", settings_have_profile(settings, name));
	json_put_text(item, "error", usable ? NULL : err.text);

	cJSON *list = cJSON_AddArrayToObject(item, "entries");
	for (enum key_id id = 0; id < KEY_COUNT && usable; id++) {
		settings_each_written (entry, profile, id) {
			if (entry->key != id || entry->alternative)
				continue;
			cJSON *row = must(cJSON_CreateObject());
			json_put_text(row, "key", keys[id].name);
			json_put_text(row, "entry", entry_value(&arena, profile, entry));
			cJSON_AddItemToArray(list, row);
		}
	}
	return item;
}

cJSON *profiles_json(const struct settings *settings) {
	auto_arena struct arena arena = {0};
	strings names = profile_names(&arena, &settings->places);
	cJSON *list = must(cJSON_CreateArray());

	vec_each (name, &names)
		cJSON_AddItemToArray(list, profile_json(settings, *name));
	return list;
}

const char *cure_command(struct arena *arena, const char *verb, enum scope scope, enum key_id key,
			 const char *value) {
	return arena_printf(
		arena, "cordon config %s %s%s %s", verb,
		scope == SCOPE_LOCAL ? "" : arena_printf(arena, "--scope %s ", scope_names[scope]),
		keys[key].name, shell_quote(arena, value));
}
