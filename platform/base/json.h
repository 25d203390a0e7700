/* json.h: conveniences over cJSON. Every getter accepts NULL. */
#pragma once

#include <cJSON.h>

#include "platform/base/buffer.h"

static inline void json_free_at_exit(cJSON **json) {
	cJSON_Delete(*json);
}
#define auto_json __attribute__((cleanup(json_free_at_exit)))

#define json_each(item, container)                                                                 \
	for (const cJSON *item = json_first(container); item != NULL; item = item->next)

const cJSON *json_first(const cJSON *container);
cJSON *json_get(const cJSON *object, const char *name);
/* NULL unless the member is a string. */
const char *json_text(const cJSON *object, const char *name);
const char *json_text_or_empty(const cJSON *object, const char *name);
bool json_flag(const cJSON *object, const char *name);
/* 0 unless the member is a number that is not negative. */
uint64_t json_count(const cJSON *object, const char *name);
/* Copies the strings of an array member. */
strings json_strings(struct arena *arena, const cJSON *object, const char *name);

/* A string that is valid UTF-8 whatever the bytes were; null for NULL. */
cJSON *json_string(const char *text);
void json_put_text(cJSON *object, const char *name, const char *text);
void json_put_count(cJSON *object, const char *name, uint64_t count);
void json_put_strings(cJSON *object, const char *name, const strings *list);
/* The object member of that name, which it adds if there is none. */
cJSON *json_object_at(cJSON *object, const char *name);

/* Parses one whole value, or returns NULL. Refuses \u0000, at which cJSON would cut a string. */
cJSON *json_parse(const char *text, size_t length);
char *json_print(struct arena *arena, const cJSON *json);
void json_add_line(struct buffer *out, const cJSON *json);

/* The text as a JSON string. */
const char *json_quote(struct arena *arena, const char *text);
