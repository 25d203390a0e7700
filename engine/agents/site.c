/* site.c: where Cordon is installed in an agent, and the lines that start it from there. */
#include "engine/agents/site.h"

#include <string.h>
#include <unistd.h>

#include "engine/agents/briefing.h"
#include "engine/shell/script.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/base/text_id.h"
#include "platform/process.h"

const char *site_codex_home(struct arena *arena, const struct places *places) {
	return path_xdg(arena, places->home, "CODEX_HOME", ".codex");
}

static const char *opencode_file(struct arena *arena, const char *directory) {
	const char *commented = path_join(arena, directory, "opencode.jsonc");
	struct stat info;

	return stat(commented, &info) == 0 && S_ISREG(info.st_mode)
		       ? commented
		       : path_join(arena, directory, "opencode.json");
}

static const char *user_file(struct arena *arena, const struct places *places,
			     enum agent_id agent) {
	const char *home = places->home;

	switch (agent) {
	case AGENT_CLAUDE:
		return places->user_file;
	case AGENT_CODEX:
		return path_join(arena, site_codex_home(arena, places), "hooks.json");
	case AGENT_GEMINI:
		return path_join(arena, env_value("GEMINI_CLI_HOME") ?: home,
				 ".gemini/settings.json");
	default:
		return opencode_file(
			arena, path_join(arena, path_xdg(arena, home, "XDG_CONFIG_HOME", ".config"),
					 "opencode"));
	}
}

static void find_local_file(struct arena *arena, const struct places *places, struct site *site) {
	site->project = places_work_tree(arena, places);
	switch (site->agent) {
	case AGENT_CLAUDE:
		site->file = places->local_file;
		site->project = path_parent(arena, path_parent(arena, site->file));
		break;
	case AGENT_CODEX:
		/* In a linked work tree it reads the main one's hooks. */
		if (text_equal(site->project, places->git.root) && places->git.main_root != NULL &&
		    !text_equal(places->git.main_root, site->project)) {
			site->needed = path_join(arena, site->project, ".codex");
			site->project = places->git.main_root;
		}
		site->file = path_join(arena, site->project, ".codex/hooks.json");
		break;
	case AGENT_GEMINI: /* it looks only where it starts */
		site->project = places->working;
		site->file = path_join(arena, site->project, ".gemini/settings.json");
		break;
	default:
		site->file = opencode_file(arena, site->project);
	}
}

struct site site_find(struct arena *arena, const struct places *places, enum agent_id agent,
		      enum scope scope) {
	static const char *const launcher_keys[AGENT_COUNT] = {
		[AGENT_CLAUDE] = "env." PREFIX_VARIABLE, [AGENT_OPENCODE] = "shell"};
	struct site site = {agent, scope, .launcher_key = launcher_keys[agent]};

	if (scope == SCOPE_USER)
		site.file = user_file(arena, places, agent);
	else
		find_local_file(arena, places, &site);
	if (site.launcher_key != NULL)
		site.launcher = arena_printf(arena, "%s/%s-%s", places_launchers(arena, places),
					     known_agents[agent].name, text_id(arena, site.file));
	if (agent == AGENT_OPENCODE)
		site.briefing = arena_printf(arena, "%s.md", site.launcher);
	return site;
}

const char *site_own_path(struct arena *arena, struct error *err) {
	const char *path = process_own_path(arena);

	if (path != NULL && access(path, X_OK) == 0)
		return path;
	error_set(err, 0, "cannot find Cordon's own executable");
	error_cure(err, "if it was moved or replaced just now, run this again");
	return NULL;
}

static const char *hook_with(struct arena *arena, const char *self, const char *agent,
			     const strings *profiles) {
	const char *line = arena_printf(arena, "%s hook", shell_quote(arena, self));

	if (agent != NULL)
		line = arena_printf(arena, "%s --agent %s", line, agent);
	vec_each (name, profiles)
		line = arena_printf(arena, "%s --profile %s", line, shell_quote(arena, *name));
	return line;
}

/* If Cordon is gone, Claude Code's prefix fails. The others would go on after a status but 2. */
const char *site_hook_line(struct arena *arena, const char *self, enum agent_id agent,
			   const strings *profiles) {
	if (agent == AGENT_CLAUDE)
		return hook_with(arena, self, NULL, profiles);
	return arena_printf(arena, "%s || exit 2",
			    hook_with(arena, self, known_agents[agent].name, profiles));
}

bool site_write_launcher(const struct site *site, const char *self, const strings *profiles,
			 struct error *err) {
	auto_arena struct arena arena = {0};
	const char *line = hook_with(&arena, self, known_agents[site->agent].name, profiles);

	if (strstr(site->launcher, " -") != NULL) {
		error_set(err, 0, "an agent would split the path %s at \" -\"", site->launcher);
		return error_cure(err, "set XDG_CONFIG_HOME to a directory without that");
	}
	if (site->briefing != NULL) {
		const char *text = briefing_text(&arena, "the directory that you started in",
						 site->agent, false);

		if (!file_replace(site->briefing, text, strlen(text), 0644, err))
			return false;
	}
	if (site->project != NULL)
		line = arena_printf(&arena, "%s --project %s", line,
				    shell_quote(&arena, site->project));

	const char *script =
		arena_printf(&arena,
			     "#!/bin/sh\n# Written by cordon hook --install, version 1.\n"
			     "exec %s --as-shell -- \"$@\"\n",
			     line);
	return file_replace(site->launcher, script, strlen(script), 0755, err) &&
	       (chmod(site->launcher, 0755) == 0 ||
		error_set(err, errno, "cannot make %s executable", site->launcher));
}

const char *site_hook_program(struct arena *arena, const char *line) {
	struct script script = script_parse(arena, line);
	const words *first = script.commands.count > 0 ? &script.commands.items[0].words : NULL;

	if (first == NULL || first->count < 2 || !text_equal(first->items[1].text, "hook"))
		return NULL;

	const char *program = first->items[0].text;
	return text_equal(path_name(program), "cordon") ||
			       text_equal(program, process_own_path(arena))
		       ? program
		       : NULL;
}

bool site_is_launcher(const char *path) {
	return path != NULL && strstr(path, "/cordon/launchers/") != NULL;
}
