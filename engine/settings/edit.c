/* edit.c: one edit of a settings file, and its reverse. */
#include "engine/settings/edit.h"

#include "engine/settings/document_edit.h"
#include "platform/base/text.h"

struct edit edit_add_text(struct arena *arena, enum key_id key, const char *text) {
	return (struct edit){EDIT_ADD, key, NULL, json_quote(arena, text)};
}

struct edit edit_set_flag(enum key_id key, bool value) {
	return (struct edit){EDIT_SET, key, NULL, value ? "true" : "false"};
}

struct edit edit_delete(struct arena *arena, const struct entry *entry) {
	unsigned flags = keys[entry->key].flags;

	return (struct edit){flags & IS_LIST ? EDIT_REMOVE : EDIT_UNSET, entry->key,
			     flags & IS_MAP ? arena_strdup(arena, entry->name) : NULL,
			     flags & IS_LIST ? json_print(arena, entry->node->value) : NULL};
}

static strings path_of(struct arena *arena, const struct edit *edit) {
	strings path = strings_split(arena, keys[edit->key].name, ".");

	if (edit->name != NULL)
		vec_push(arena, &path, edit->name);
	return path;
}

static bool same_value(struct arena *arena, const cJSON *written, const cJSON *wanted) {
	const char *text = cJSON_GetStringValue(wanted);

	if (text == NULL)
		return cJSON_Compare(written, wanted, true);
	if (cJSON_IsObject(written)) /* a credential goes by its target */
		return text_equal(json_text(written, "name"), text) ||
		       text_equal(json_text(written, "path"), text);
	return cJSON_IsString(written) &&
	       text_equal(text_trim(arena, written->valuestring), text_trim(arena, text));
}

static const struct node *find_item(struct arena *arena, const struct node *list,
				    const cJSON *value) {
	if (list != NULL && !cJSON_IsArray(list->value))
		return same_value(arena, list->value, value) ? list : NULL;
	for (const struct node *item = node_child(list); item != NULL; item = item->next)
		if (same_value(arena, item->value, value))
			return item;
	return NULL;
}

bool edit_apply(struct arena *arena, struct document *document, const struct edit *edit,
		edits *undo, struct error *err) {
	auto_json cJSON *value = edit->value != NULL ? cJSON_Parse(edit->value) : NULL;
	strings path = path_of(arena, edit);
	const struct node *node = document_find(document, &path);
	const struct node *item = edit->action >= EDIT_ADD ? find_item(arena, node, value) : node;
	struct edit reverse = {EDIT_SET, edit->key, arena_copy(arena, edit->name),
			       item != NULL ? json_print(arena, item->value) : NULL};

	if (edit->action == EDIT_SET || edit->action == EDIT_ADD) {
		const char *repeated = document_repeated_name(document, &path);

		if (repeated != NULL)
			return error_set(err, 0, "\"%s\" is given twice", repeated);
		if (item != NULL &&
		    (edit->action == EDIT_ADD || cJSON_Compare(item->value, value, true)))
			return true;
		if (edit->action == EDIT_ADD)
			reverse = (struct edit){EDIT_REMOVE, edit->key, reverse.name,
						arena_strdup(arena, edit->value)};
		else if (item == NULL)
			reverse.action = EDIT_UNSET;
		vec_push(arena, undo, reverse);
		return (edit->action == EDIT_ADD ? document_append : document_set)(document, &path,
										   value, err);
	}
	if (item == NULL)
		return true;
	reverse.action = edit->action == EDIT_REMOVE ? EDIT_ADD : EDIT_SET;
	vec_push(arena, undo, reverse);
	path.count--;
	return document_remove(document, item != node ? node : document_find(document, &path), item,
			       err) &&
	       edit_apply(arena, document, edit, undo, err); /* it may be there twice */
}

static bool is_among(struct arena *arena, const cJSON *written, const cJSON *list) {
	json_each (item, list)
		if (same_value(arena, written, item))
			return true;
	return false;
}

strings edit_dropped_items(struct arena *arena, const struct edit *edit,
			   const struct edit *reverse) {
	strings dropped = {0};

	if (edit->action != EDIT_SET || reverse->value == NULL)
		return dropped;

	auto_json cJSON *before = cJSON_Parse(reverse->value);
	auto_json cJSON *after = cJSON_Parse(edit->value);
	json_each (item, cJSON_IsArray(before) ? before : NULL)
		if (!is_among(arena, item, after))
			vec_push(arena, &dropped, json_print(arena, item));
	return dropped;
}

entries edit_entries(struct arena *arena, const struct settings *settings, enum scope scope,
		     const struct edit *edit) {
	auto_json cJSON *value = edit->value != NULL && edit->action != EDIT_REMOVE
					 ? cJSON_Parse(edit->value)
					 : NULL;
	entries made = {0};

	for (enum key_id list = 0; list < KEY_COUNT && value != NULL; list++)
		settings_each_written (entry, settings, list)
			if (entry->key == edit->key && entry->source->scope == scope &&
			    entry->source->profile == NULL &&
			    (edit->name == NULL || text_equal(entry->name, edit->name)) &&
			    (same_value(arena, entry->node->value, value) ||
			     (cJSON_IsArray(value) && is_among(arena, entry->node->value, value))))
				vec_push(arena, &made, entry);
	return made;
}

const char *edit_obstacle(const struct settings *settings, enum scope scope,
			  const struct edit *edit) {
	auto_arena struct arena arena = {0};
	entries made = edit_entries(&arena, settings, scope, edit);

	if (edit->value == NULL || edit->action == EDIT_REMOVE)
		return NULL;
	if (settings->options->omitted_scopes & 1U << scope)
		return "--setting-sources leaves that scope out";
	vec_each (each, &made) {
		const struct entry *entry = *each;

		if (entry->ignored != NULL &&
		    !(entry->overridden &&
		      cJSON_Compare(settings_first(settings, entry->list)->node->value,
				    entry->node->value, true)))
			return entry->ignored;
	}
	return keys[edit->key].flags & NO_EFFECT ? keys[edit->key].help : NULL;
}
