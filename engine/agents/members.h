/* members.h: reading and changing the members of an agent's JSON files. */
#pragma once

#include "platform/base/json.h"

/* The object in a file's text, which may have comments; else NULL. Accepts NULL. */
cJSON *members_parse(const char *text);
/* Sets a member to a copy of value, or removes it for NULL. */
void member_set(cJSON *object, const char *name, const cJSON *value);
/* The same two for a key with dots. The objects on the way are made. */
const cJSON *member_at(const cJSON *root, const char *key);
void member_set_at(cJSON *root, const char *key, const cJSON *value);
/* Either may be NULL. */
bool members_equal(const cJSON *a, const cJSON *b);
