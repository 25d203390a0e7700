/* secret_edit.c: the changes to the settings that mask or hide a secret. */
#include "engine/explain/secret_edit.h"

#include <string.h>

#include "engine/settings/credentials.h"
#include "platform/base/glob.h"
#include "platform/base/path.h"

static bool object(struct secret_edit *result, enum notice_level level, const char *problem) {
	result->objection = (struct notice){level, .problem = problem};
	return false;
}

static struct edit entry_edit(struct arena *arena, const struct secret_draft *draft,
			      const struct secret_edit *result) {
	static const char *const own[] = {"name", "path", "mode", "injectHosts", "extract"};
	auto_json cJSON *json = must(cJSON_CreateObject());
	auto_json cJSON *old =
		result->mask && draft->old_json != NULL ? cJSON_Parse(draft->old_json) : NULL;

	json_put_text(json, draft->is_file ? "path" : "name", result->target);
	json_put_text(json, "mode", result->mask ? "mask" : "deny");
	if (draft->hosts.count > 0)
		json_put_strings(json, "injectHosts", &draft->hosts);
	if (draft->part[0] != '\0')
		json_put_text(json, "extract", draft->part);
	/* The default would show the real content once the pattern stops matching. */
	if (draft->part[0] != '\0' && json_get(old, "extract") == NULL &&
	    json_get(old, "onExtractNoMatch") == NULL)
		json_put_text(json, "onExtractNoMatch", "deny");
	json_each (member, cJSON_IsObject(old) ? old : NULL) {
		bool kept = true;

		for (size_t i = 0; i < COUNT(own); i++)
			kept &= !key_names_alike(member->string, own[i]);
		if (kept)
			cJSON_AddItemToObject(json, member->string, cJSON_Duplicate(member, true));
	}
	return (struct edit){EDIT_ADD,
			     draft->is_file ? KEY_CREDENTIAL_FILES : KEY_CREDENTIAL_VARIABLES,
			     .value = json_print(arena, json)};
}

static bool allow_hosts(struct arena *arena, const struct settings *settings, const strings *hosts,
			struct secret_edit *result) {
	struct host_pattern pattern;

	vec_each (host, hosts) {
		if (!inject_host_parse(&pattern, *host) || pattern.kind == HOST_ANY) {
			const char *problem = arena_printf(
				arena, "%s: write a host without a port, such as api.example.com",
				*host);

			return object(result, NOTICE_FATAL, problem);
		}
		if (settings_allow_inject_host(settings, *host))
			continue;
		const char *entry =
			strchr(*host, ':') != NULL ? arena_printf(arena, "[%s]", *host) : *host;
		vec_push(arena, &result->unlisted, *host);
		vec_push(arena, &result->allowed.edits,
			 edit_add_text(arena, KEY_ALLOWED_DOMAINS, entry));
	}
	return true;
}

bool secret_edit_prepare(struct arena *arena, const struct settings *settings,
			 const struct secret_draft *draft, struct secret_edit *result) {
	const struct places *places = &settings->places;
	const struct settings_change *replacing = draft->replacing;

	*result = (struct secret_edit){
		.entry.scope = replacing != NULL ? replacing->scope : draft->scope,
		.allowed.scope = draft->scope,
		.mask = draft->hosts.count > 0 || draft->masks_for_all,
		.target = draft->name,
	};
	if (draft->name[0] == '\0')
		return object(result, NOTICE_ADVICE,
			      "Type the name of a variable or a file, not the secret");
	if (!result->mask && (draft->must_mask || draft->part[0] != '\0'))
		return object(result, NOTICE_ADVICE,
			      "Type hosts without ports, such as api.example.com");
	if (!allow_hosts(arena, settings, &draft->hosts, result))
		return false;
	if (result->mask)
		result->entry.scope = SCOPE_USER;
	/* In the user's settings a relative path would start in ~/.claude. */
	if (draft->is_file && result->entry.scope == SCOPE_USER &&
	    strchr("/~", draft->name[0]) == NULL) {
		const char *base = glob_escape(arena, places->working);

		result->target = path_abbreviate(arena, path_absolute(arena, base, draft->name),
						 places->home);
	}

	struct edit edit = entry_edit(arena, draft, result);

	if (replacing != NULL && result->entry.scope == replacing->scope) {
		result->entry.file = replacing->file;
		vec_push(arena, &result->entry.edits, replacing->edits.items[0]);
	}
	vec_push(arena, &result->entry.edits, edit);
	result->turns_tls_on = result->mask && settings_first(settings, KEY_TLS) == NULL;
	if (result->turns_tls_on)
		vec_push(arena, &result->entry.edits,
			 (struct edit){EDIT_SET, KEY_TLS, .value = "{}"});
	return edit_check(arena, settings, result->entry.scope, &edit, &result->objection);
}
