/* codex.c: whether codex will run the hook that is installed in it. */
#include "engine/agents/codex.h"

#include <string.h>

#include "engine/agents/installed.h"
#include "platform/base/crypto.h"
#include "platform/base/file.h"
#include "platform/base/path.h"

enum { USUAL_TIMEOUT = 600 };

static int index_in(const cJSON *list, const cJSON *item) {
	int index = 0;

	for (const cJSON *each = json_first(list); each != NULL && each != item; each = each->next)
		index++;
	return index;
}

/* What codex records: the SHA-256 of the hook as JSON, with its defaults, and the names sorted. */
static const char *hash_of(struct arena *arena, const cJSON *group, const cJSON *hook) {
	auto_json cJSON *identity = must(cJSON_CreateObject());
	cJSON *handler = must(cJSON_CreateObject());

	cJSON_AddBoolToObject(handler, "async", json_flag(hook, "async"));
	json_put_text(handler, "command", json_text(hook, "command"));
	if (json_text(hook, "statusMessage") != NULL)
		json_put_text(handler, "statusMessage", json_text(hook, "statusMessage"));
	json_put_count(handler, "timeout", json_count(hook, "timeout") ?: USUAL_TIMEOUT);
	json_put_text(handler, "type", "command");
	json_put_text(identity, "event_name", "pre_tool_use");
	cJSON_AddItemToArray(cJSON_AddArrayToObject(identity, "hooks"), handler);
	if (json_text(group, "matcher") != NULL)
		json_put_text(identity, "matcher", json_text(group, "matcher"));

	const char *text = json_print(arena, identity);
	struct digest *digest = digest_begin();
	digest_add(digest, text, strlen(text));
	const char *hex = digest_hex(arena, digest);
	digest_free(digest);
	return hex;
}

enum codex_trust codex_find_trust(struct arena *arena, const struct places *places,
				  const struct site *site, const struct document *document) {
	struct installed installed = installed_in(arena, site, document);
	const cJSON *groups = json_get(json_get(document->json, "hooks"), "PreToolUse");
	const cJSON *group = installed.group->value, *hook = installed.hook->value;
	const char *file = path_join(arena, site_codex_home(arena, places), "config.toml");
	const char *key =
		arena_printf(arena, "%s:pre_tool_use:%d:%d", site->file, index_in(groups, group),
			     index_in(json_get(group, "hooks"), hook));
	const char *table =
		strstr(file_text(arena, file, MAX_DOCUMENT) ?: "", json_quote(arena, key));
	struct error err;

	if (table == NULL)
		return CODEX_UNTRUSTED;
	if (strstr(table, "\n[") != NULL)
		table = arena_strndup(arena, table, (size_t)(strstr(table, "\n[") - table));
	if (strstr(table, "\nenabled = false") != NULL)
		return CODEX_DISABLED;
	return crypto_load(&err) && strstr(table, hash_of(arena, group, hook)) != NULL
		       ? CODEX_TRUSTED
		       : CODEX_OUTDATED;
}
