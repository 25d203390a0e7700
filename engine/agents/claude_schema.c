/*
 * claude_schema.c: the values for which Claude Code ignores a whole settings file.
 *
 * Cordon's own reader is more lenient, and knows nothing of Claude Code's other keys. This checks
 * the type of each shared key, and of the commonest others, as Claude Code 2.1 was seen to.
 */
#include "engine/agents/claude_schema.h"

#include "engine/agents/members.h"
#include "engine/settings/keys.h"
#include "platform/base/text.h"

static const struct {
	const char *names;
	cJSON_bool (*fits)(const cJSON *value);
	const char *wanted;
} other_keys[] = {
	{"permissions sandbox sandbox.filesystem sandbox.network sandbox.credentials "
	 "enabledPlugins statusLine",
	 cJSON_IsObject, "an object"},
	{"apiKeyHelper language model outputStyle", cJSON_IsString, "a string"},
	{"alwaysThinkingEnabled disableAllHooks enableAllProjectMcpServers includeCoAuthoredBy "
	 "respectGitignore spinnerTipsEnabled",
	 cJSON_IsBool, "true or false"},
	{"cleanupPeriodDays", cJSON_IsNumber, "a number"},
	{"disabledMcpjsonServers enabledMcpjsonServers", cJSON_IsArray, "a list in [ ]"},
};

/* Each of these returns what the value should have been, or NULL. */
static const char *check_single(struct arena *arena, const struct key *key, const cJSON *value) {
	switch (key->type) {
	case TYPE_BOOL:
		return cJSON_IsBool(value) ? NULL : "true or false";
	case TYPE_NUMBER:
		return cJSON_IsNumber(value) ? NULL : "a number";
	case TYPE_CHOICE:
		return text_among(cJSON_GetStringValue(value) ?: "", key->choices)
			       ? NULL
			       : arena_printf(arena, "one of the words %s", key->choices);
	case TYPE_CREDENTIAL:
		return text_among(json_text_or_empty(value, "mode"), "deny mask")
			       ? NULL
			       : "an object with the mode \"deny\" or \"mask\"";
	case TYPE_GROUP:
	case TYPE_AWS_PAIR:
		return cJSON_IsObject(value) ? NULL : "an object";
	case TYPE_RULE: /* it skips a bad one */
	case TYPE_ANY:
		return NULL;
	default:
		return cJSON_IsString(value) ? NULL : "a string";
	}
}

static const char *check_list(struct arena *arena, const struct key *key, const cJSON *value) {
	const char *wanted = cJSON_IsArray(value) ? NULL : "a list in [ ]";

	json_each (item, value)
		wanted = wanted ?: check_single(arena, key, item);
	return wanted;
}

static const char *check_key(struct arena *arena, const struct key *key, const cJSON *value) {
	if (!(key->flags & IS_MAP))
		return (key->flags & IS_LIST ? check_list : check_single)(arena, key, value);

	const char *wanted = cJSON_IsObject(value) ? NULL : "an object";
	json_each (member, key->flags & IS_LIST ? value : NULL) /* env takes any value */
		wanted = wanted ?: check_list(arena, key, member);
	return wanted;
}

/* Whether Claude Code has the key, and minds its type. */
static bool is_checked(enum key_id id) {
	return !(keys[id].flags & SRT_ONLY) && !text_starts(keys[id].name, "cordon.") &&
	       id != KEY_TLS_MAX_TUNNELS && id != KEY_TLS_HANDSHAKE_MS && id != KEY_BWRAP_PATH &&
	       id != KEY_SOCAT_PATH;
}

static const char *describe(struct arena *arena, const char *name, const char *wanted) {
	return arena_printf(arena, "a value in %s that is not %s", name, wanted);
}

const char *claude_schema_fault(struct arena *arena, const cJSON *settings) {
	for (size_t i = 0; i < COUNT(other_keys); i++) {
		strings names = strings_split(arena, other_keys[i].names, " ");

		vec_each (name, &names) {
			const cJSON *value = member_at(settings, *name);

			if (value != NULL && !other_keys[i].fits(value))
				return describe(arena, *name, other_keys[i].wanted);
		}
	}
	for (enum key_id id = 0; id < KEY_COUNT; id++) {
		const struct key *key = &keys[id];
		const cJSON *value = is_checked(id) ? member_at(settings, key->name) : NULL;
		const char *wanted = value != NULL ? check_key(arena, key, value) : NULL;

		if (wanted != NULL)
			return describe(arena, key->name, wanted);
	}
	return NULL;
}
