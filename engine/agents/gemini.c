/* gemini.c: whether gemini will run the hook that is installed in it. */
#include "engine/agents/gemini.h"

#include <string.h>

#include "engine/agents/members.h"
#include "engine/agents/site.h"
#include "engine/settings/document.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

static cJSON *read_json(struct arena *arena, const char *file) {
	return members_parse(file_text(arena, file, MAX_DOCUMENT));
}

const char *gemini_find_hook_off(struct arena *arena, const struct places *places,
				 const char *line) {
	bool enabled = false; /* by a stronger file; the lists add up */

	for (size_t i = 0; i < COUNT(site_scopes); i++) {
		const char *file = site_find(arena, places, AGENT_GEMINI, site_scopes[i]).file;
		auto_json cJSON *json = read_json(arena, file);
		const cJSON *config = json_get(json, "hooksConfig");
		strings disabled = json_strings(arena, config, "disabled");

		if (!enabled && cJSON_IsFalse(json_get(config, "enabled")))
			return arena_printf(arena, "hooksConfig.enabled in %s", file);
		if (strings_contain(&disabled, line))
			return arena_printf(arena, "hooksConfig.disabled in %s", file);
		enabled |= json_flag(config, "enabled");
	}
	return NULL;
}

/* The longest rule that covers the directory decides. */
bool gemini_trusts_folder(struct arena *arena, const struct places *places) {
	const char *user_file = site_find(arena, places, AGENT_GEMINI, SCOPE_USER).file;
	auto_json cJSON *settings = read_json(arena, user_file);
	auto_json cJSON *rules = read_json(
		arena, path_join(arena, path_parent(arena, user_file), "trustedFolders.json"));
	bool trusted = false;
	size_t longest = 0;

	if (text_equal(env_value("GEMINI_CLI_TRUST_WORKSPACE"), "true") ||
	    cJSON_IsFalse(member_at(settings, "security.folderTrust.enabled")))
		return true;
	json_each (rule, rules) {
		const char *level = cJSON_GetStringValue(rule) ?: "";
		const char *folder = path_absolute(arena, "/", rule->string);

		if (text_equal(level, "TRUST_PARENT"))
			folder = path_parent(arena, folder);
		if (strlen(rule->string) > longest &&
		    path_within(places->working, path_real(arena, folder))) {
			longest = strlen(rule->string);
			trusted = text_among(level, "TRUST_FOLDER TRUST_PARENT");
		}
	}
	return trusted;
}
