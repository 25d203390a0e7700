/* json.c: conveniences over cJSON. */
#include "platform/base/json.h"

#include <string.h>

#include "platform/base/utf8.h"

const cJSON *json_first(const cJSON *container) {
	return container != NULL ? container->child : NULL;
}

cJSON *json_get(const cJSON *object, const char *name) {
	return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, name) : NULL;
}

const char *json_text(const cJSON *object, const char *name) {
	return cJSON_GetStringValue(json_get(object, name));
}

const char *json_text_or_empty(const cJSON *object, const char *name) {
	const char *text = json_text(object, name);

	return text != NULL ? text : "";
}

bool json_flag(const cJSON *object, const char *name) {
	return cJSON_IsTrue(json_get(object, name));
}

uint64_t json_count(const cJSON *object, const char *name) {
	double number = cJSON_GetNumberValue(json_get(object, name));

	return number >= 0 && number < 1e18 ? (uint64_t)number : 0;
}

strings json_strings(struct arena *arena, const cJSON *object, const char *name) {
	strings list = {0};

	json_each (item, json_get(object, name))
		if (cJSON_IsString(item))
			vec_push(arena, &list, arena_strdup(arena, item->valuestring));
	return list;
}

cJSON *json_string(const char *text) {
	auto_buffer struct buffer valid = {0};

	if (text == NULL)
		return must(cJSON_CreateNull());
	utf8_repair(&valid, text, strlen(text));
	return must(cJSON_CreateString(buffer_text(&valid)));
}

void json_put_text(cJSON *object, const char *name, const char *text) {
	cJSON_AddItemToObject(object, name, json_string(text));
}

void json_put_count(cJSON *object, const char *name, uint64_t count) {
	cJSON_AddNumberToObject(object, name, (double)count);
}

void json_put_strings(cJSON *object, const char *name, const strings *list) {
	cJSON *array = cJSON_AddArrayToObject(object, name);

	vec_each (text, list)
		cJSON_AddItemToArray(array, json_string(*text));
}

cJSON *json_object_at(cJSON *object, const char *name) {
	cJSON *member = json_get(object, name);

	return member != NULL ? member : must(cJSON_AddObjectToObject(object, name));
}

cJSON *json_parse(const char *text, size_t length) {
	const char *end = NULL;

	for (size_t at = 0; at < length; at++) {
		if (text[at] == '\0' || (length - at >= 6 && memcmp(text + at, "\\u0000", 6) == 0))
			return NULL;
		at += text[at] == '\\';
	}
	cJSON *json = cJSON_ParseWithLengthOpts(text, length, &end, false);
	for (; json != NULL && end < text + length; end++) {
		if (strchr(" \t\r\n", *end) == NULL) {
			cJSON_Delete(json);
			return NULL;
		}
	}
	return json;
}

char *json_print(struct arena *arena, const cJSON *json) {
	auto_free char *text = must(cJSON_PrintUnformatted(json));

	return arena_strdup(arena, text);
}

void json_add_line(struct buffer *out, const cJSON *json) {
	auto_free char *text = must(cJSON_PrintUnformatted(json));

	buffer_add_text(out, text);
	buffer_add_byte(out, '\n');
}

const char *json_quote(struct arena *arena, const char *text) {
	auto_json cJSON *string = json_string(text);

	return json_print(arena, string);
}
