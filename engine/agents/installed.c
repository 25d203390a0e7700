/* installed.c: what an agent's settings have of Cordon's. */
#include "engine/agents/installed.h"

#include "engine/settings/document_edit.h"
#include "platform/base/file.h"

struct installed installed_hook(struct arena *arena, const struct node *groups) {
	for (const struct node *group = node_child(groups); group != NULL; group = group->next) {
		for (const struct node *hook = node_child(node_member(group, "hooks"));
		     hook != NULL; hook = hook->next) {
			const char *program = site_hook_program(
				arena, json_text_or_empty(hook->value, "command"));

			if (program != NULL)
				return (struct installed){program, .group = group, .hook = hook};
		}
	}
	return (struct installed){0};
}

struct installed installed_in(struct arena *arena, const struct site *site,
			      const struct document *document) {
	const char *event = known_agents[site->agent].event;
	const struct node *hooks = document_find_dotted(document, "hooks");
	struct installed installed =
		installed_hook(arena, event != NULL ? node_member(hooks, event) : NULL);
	const struct node *shell = site->launcher_key != NULL
					   ? document_find_dotted(document, site->launcher_key)
					   : NULL;

	if (shell != NULL)
		installed.shell = arena_copy(arena, cJSON_GetStringValue(shell->value));
	return installed;
}

void site_read(const struct site *site, struct document *document) {
	auto_buffer struct buffer bytes = {0};
	struct error err;

	if (file_read(site->file, &bytes, MAX_DOCUMENT))
		document_parse(document, buffer_text(&bytes), bytes.length, &err);
}

bool site_is_installed(const struct site *site) {
	auto_arena struct arena arena = {0};
	auto_document struct document document = {0};

	site_read(site, &document);
	struct installed installed = installed_in(&arena, site, &document);
	return installed.program != NULL || site_is_launcher(installed.shell);
}

bool hook_is_installed(struct arena *arena, const struct places *places, strings *files) {
	for (enum agent_id agent = AGENT_CODEX; agent < AGENT_COUNT; agent++) {
		for (size_t i = 0; i < COUNT(site_scopes); i++) {
			struct site site = site_find(arena, places, agent, site_scopes[i]);

			vec_push(arena, files, site.file);
			if (site_is_installed(&site))
				return true;
		}
	}
	return false;
}
