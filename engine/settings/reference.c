/* reference.c: the key table, for people and for editors. */
#include "engine/settings/reference.h"

#include <string.h>

#include "engine/settings/keys.h"

static const char *type_name(struct arena *arena, const struct key *key) {
	static const char *const names[] = {
		[TYPE_BOOL] = "boolean",    [TYPE_NUMBER] = "number",
		[TYPE_TEXT] = "string",	    [TYPE_PATH] = "path",
		[TYPE_HOST] = "host",	    [TYPE_RULE] = "rule",
		[TYPE_PORTS] = "port",	    [TYPE_CREDENTIAL] = "object",
		[TYPE_AWS_PAIR] = "object", [TYPE_GROUP] = "object",
		[TYPE_ANY] = "anything",    [TYPE_REQUEST] = "request rule"};

	if (key->type == TYPE_CHOICE) {
		strings choices = strings_split(arena, key->choices, " ");

		return strings_join(arena, &choices, ", ");
	}
	return arena_printf(arena, "%s%s%s%s", key->flags & IS_MAP ? "names to " : "",
			    key->flags & IS_LIST ? "list of " : "", names[key->type],
			    key->flags & (IS_LIST | IS_MAP) ? "s" : "");
}

static const char *default_text(struct arena *arena, const struct key *key) {
	if (key->type == TYPE_BOOL)
		return key->flags & ON_BY_DEFAULT ? "true" : "false";
	if (key->type == TYPE_CHOICE && strchr(key->choices, ' ') != NULL)
		return arena_strndup(arena, key->choices, strcspn(key->choices, " "));
	return key->usual > 0 ? arena_printf(arena, "%u", (unsigned)key->usual) : "none";
}

cJSON *reference_keys(void) {
	auto_arena struct arena arena = {0};
	cJSON *list = must(cJSON_CreateArray());

	for (const struct key *key = keys; key < keys + KEY_COUNT && !(key->flags & SRT_ONLY);
	     key++) {
		cJSON *item = must(cJSON_CreateObject());

		json_put_text(item, "name", key->name);
		json_put_text(item, "type", type_name(&arena, key));
		json_put_text(item, "default", default_text(&arena, key));
		json_put_text(item, "scopes",
			      key->scopes == IN_ANY	  ? "any scope"
			      : key->scopes == IN_MANAGED ? "managed only"
							  : "trusted scopes");
		json_put_text(item, "help", key->help);
		cJSON_AddItemToArray(list, item);
	}
	return list;
}

static cJSON *credential_schema(const char *target) {
	auto_free char *text = xprintf("{\"type\":\"object\",\"required\":[\"%s\",\"mode\"],"
				       "\"properties\":{\"%s\":{\"type\":\"string\"},"
				       "\"mode\":{\"enum\":[\"deny\",\"mask\"]},\"extract\":{"
				       "\"type\":\"string\"},\"decode\":{\"enum\":[\"jwt\"]},"
				       "\"maskClaims\":{\"type\":\"array\",\"minItems\":1,"
				       "\"items\":{\"type\":\"string\"}},"
				       "\"onExtractNoMatch\":{\"enum\":[\"warn\",\"deny\","
				       "\"error\"]},\"maskDuplicates\":{\"type\":\"boolean\"},"
				       "\"injectHosts\":{\"type\":\"array\",\"minItems\":1,"
				       "\"items\":{\"type\":\"string\"}}}}",
				       target, target);

	return must(cJSON_Parse(text));
}

static cJSON *request_schema(bool restricts) {
	auto_free char *text = xprintf(
		"{\"type\":[\"string\",\"object\"],\"required\":[\"path\"],"
		"\"additionalProperties\":false,\"properties\":{\"path\":{\"type\":[\"string\","
		"\"array\"],\"minItems\":1,\"items\":{\"type\":\"string\"}}%s}}",
		restricts ? ",\"unless\":{\"type\":\"array\",\"items\":{\"type\":[\"string\","
			    "\"object\"]}},\"reason\":{\"type\":\"string\"},"
			    "\"yesLasts\":{\"enum\":[\"request\",\"session\"]}"
			  : "");

	return must(cJSON_Parse(text));
}

static cJSON *value_schema(struct arena *arena, enum key_id id) {
	const struct key *key = &keys[id];

	if (key->type == TYPE_CREDENTIAL)
		return credential_schema(id == KEY_CREDENTIAL_FILES ? "path" : "name");
	if (key->type == TYPE_REQUEST)
		return request_schema(key->flags & RESTRICTS);
	if (key->type == TYPE_PORTS)
		return must(cJSON_Parse("{\"type\":[\"integer\",\"string\"]}"));
	if (key->type == TYPE_AWS_PAIR)
		return must(cJSON_Parse("{\"type\":\"object\",\"required\":[\"accessKeyIdVar\","
					"\"secretAccessKeyVar\"],"
					"\"additionalProperties\":{\"type\":\"string\"}}"));

	cJSON *schema = must(cJSON_CreateObject());
	if (key->type == TYPE_CHOICE) {
		strings choices = strings_split(arena, key->choices, " ");

		json_put_strings(schema, "enum", &choices);
	} else if (key->type != TYPE_ANY) {
		json_put_text(schema, "type",
			      key->type == TYPE_BOOL	 ? "boolean"
			      : key->type == TYPE_NUMBER ? "integer"
			      : key->type == TYPE_GROUP	 ? "object"
							 : "string");
	}
	if (key->type == TYPE_BOOL)
		cJSON_AddBoolToObject(schema, "default", (key->flags & ON_BY_DEFAULT) != 0);
	if (key->type == TYPE_NUMBER) {
		json_put_count(schema, "minimum", key->least);
		json_put_count(schema, "maximum", key->most);
	}
	return schema;
}

static cJSON *wrap(const char *type, const char *member, cJSON *inner) {
	cJSON *schema = must(cJSON_CreateObject());

	json_put_text(schema, "type", type);
	cJSON_AddItemToObject(schema, member, inner);
	return schema;
}

cJSON *reference_schema(void) {
	auto_arena struct arena arena = {0};
	cJSON *root = must(cJSON_CreateObject());

	json_put_text(root, "$schema", "http://json-schema.org/draft-07/schema#");
	json_put_text(root, "title", "The settings that Cordon reads");
	for (enum key_id id = 0; id < KEY_COUNT && !(keys[id].flags & SRT_ONLY); id++) {
		strings path = strings_split(&arena, keys[id].name, ".");
		cJSON *schema = value_schema(&arena, id);
		cJSON *parent = root;

		if (keys[id].flags & IS_LIST)
			schema = wrap("array", "items", schema);
		if (keys[id].flags & IS_MAP)
			schema = wrap("object", "additionalProperties", schema);
		json_put_text(schema, "description", keys[id].help);
		for (size_t i = 0; i < path.count; i++) {
			if (json_get(parent, "type") == NULL)
				json_put_text(parent, "type", "object");
			parent = json_object_at(parent, "properties");
			if (i + 1 < path.count)
				parent = json_object_at(parent, path.items[i]);
		}
		cJSON_AddItemToObject(parent, path.items[path.count - 1], schema);
	}
	return root;
}
