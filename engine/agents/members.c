/* members.c: reading and changing the members of an agent's JSON files. */
#include "engine/agents/members.h"

#include <string.h>

#include "engine/settings/document.h"
#include "platform/base/text.h"

cJSON *members_parse(const char *text) {
	auto_document struct document file = {0};
	cJSON *json = text != NULL ? json_parse(text, strlen(text)) : NULL;
	struct error err;

	if (text != NULL && json == NULL && document_parse(&file, text, strlen(text), &err))
		json = cJSON_Duplicate(file.json, true);
	if (cJSON_IsObject(json))
		return json;
	cJSON_Delete(json);
	return NULL;
}

void member_set(cJSON *object, const char *name, const cJSON *value) {
	cJSON_DeleteItemFromObjectCaseSensitive(object, name);
	if (value != NULL)
		cJSON_AddItemToObject(object, name, must(cJSON_Duplicate(value, true)));
}

/* By their text, since cJSON_Compare() takes twice as long for each level of nesting. */
bool members_equal(const cJSON *a, const cJSON *b) {
	auto_arena struct arena arena = {0};

	if (a == NULL || b == NULL)
		return a == b;
	return text_equal(json_print(&arena, a), json_print(&arena, b));
}

const cJSON *member_at(const cJSON *root, const char *key) {
	auto_arena struct arena arena = {0};
	strings names = strings_split(&arena, key, ".");

	vec_each (name, &names)
		root = json_get(root, *name);
	return root;
}

void member_set_at(cJSON *root, const char *key, const cJSON *value) {
	auto_arena struct arena arena = {0};
	strings names = strings_split(&arena, key, ".");

	for (size_t i = 0; i + 1 < names.count; i++) {
		if (!cJSON_IsObject(json_get(root, names.items[i])))
			member_set(root, names.items[i], NULL);
		root = json_object_at(root, names.items[i]);
	}
	member_set(root, names.items[names.count - 1], value);
}
