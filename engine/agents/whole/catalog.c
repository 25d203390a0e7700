/* catalog.c: the four agents. */
#include "engine/agents/whole/catalog.h"

#include <string.h>

#include "engine/agents/members.h"
#include "engine/settings/dotenv.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

#define GEMINI_SANDBOX_KEY "security.toolSandboxing"
#define CANNOT_NEST "its own sandbox cannot start inside Cordon's"

const char *agent_host_path(struct arena *arena, const struct places *places,
			    const struct agent_directory *directory, const char *name) {
	const char *moved = env_value(directory->variable);
	const char *base = path_join(arena, places->home, directory->usual);

	if (moved != NULL)
		base = path_absolute(arena, places->working,
				     path_expand_home(arena, moved, places->home));
	else if (text_among(name, directory->at_home ?: ""))
		base = places->home;
	return path_absolute(arena, base, name);
}

static const char *host_text(struct arena *arena, const struct agent_kind *kind,
			     const struct places *places, const char *name) {
	const char *path = agent_host_path(arena, places, kind->directories, name);

	return file_text(arena, path, MAX_DOCUMENT) ?: "";
}

/* The value that the arguments give one of the options, or NULL. */
static const char *option_value(struct arena *arena, const strings *given, const char *options) {
	vec_each (word, given) {
		const char *equals = strchrnul(*word, '=');

		if (text_among(arena_strndup(arena, *word, (size_t)(equals - *word)), options))
			return *equals == '=' ? equals + 1 : word[1];
	}
	return NULL;
}

/* Its sandbox has Cordon's keys, so the same rules hold with that one off. */
static strings claude_arguments(struct arena *arena, UNUSED const struct agent_kind *kind,
				const struct settings *settings, const strings *given,
				const char **warning) {
	const struct entry *enabled = settings->first[KEY_ENABLED];
	strings words = {0};

	while (enabled != NULL && !cJSON_IsTrue(enabled->node->value))
		enabled = enabled->next;
	if (enabled == NULL)
		return words;
	if (entry_in(enabled, IN_MANAGED))
		*warning = CANNOT_NEST ", and managed settings turn it on, so its commands may "
				       "fail; ask your administrator, or use cordon hook";
	else if (option_value(arena, given, "--settings") != NULL)
		*warning = CANNOT_NEST ", so its commands may fail unless your --settings have "
				       "\"sandbox\": {\"enabled\": false}";
	return strings_split(arena, "--settings {\"sandbox\":{\"enabled\":false}}", " ");
}

/* Each KEY = "VALUE" in a TOML text whose key ends so, whatever table it is in. */
static strings toml_values(struct arena *arena, const char *text, const char *key) {
	strings lines = strings_split(arena, text, "\n");
	strings values = {0};

	vec_each (line, &lines) {
		const char *at = strstr(*line, key);

		if (at == NULL || at > strchrnul(*line, '#'))
			continue;
		at += strlen(key);
		at += strspn(at, " \t=");
		if (*at == '"' || *at == '\'')
			vec_push(arena, &values,
				 arena_strndup(arena, at + 1, strcspn(at + 1, "\"'")));
	}
	return values;
}

static strings codex_urls(struct arena *arena, const struct agent_kind *kind,
			  const struct places *places) {
	return toml_values(arena, host_text(arena, kind, places, "config.toml"), "base_url");
}

static strings codex_arguments(struct arena *arena, const struct agent_kind *kind,
			       const struct settings *settings, const strings *given,
			       const char **warning) {
	const char *config = host_text(arena, kind, &settings->places, "config.toml");
	strings modes = toml_values(arena, config, "sandbox_mode");
	const char *chosen = option_value(arena, given, "-s --sandbox");

	if (chosen != NULL && !text_equal(chosen, "danger-full-access"))
		*warning = CANNOT_NEST ", so its commands will fail; leave --sandbox out";
	else if (chosen == NULL && strings_contain(&modes, "read-only"))
		*warning = CANNOT_NEST ", so \"read-only\" in config.toml does not hold; to keep "
				       "the project as it is, use cordon agent --stage";

	/* The others would each bring a question about a host, at every start. */
	const char *line = "-c sandbox_mode=danger-full-access -c analytics.enabled=false "
			   "-c check_for_update_on_startup=false";
	if (strstr(config, "plugins") == NULL)
		line = arena_printf(arena, "%s -c features.plugins=false", line);
	return strings_split(arena, line, " ");
}

static strings gemini_urls(struct arena *arena, const struct agent_kind *kind,
			   const struct places *places) {
	bindings all = dotenv_parse(arena, host_text(arena, kind, places, ".gemini/.env"));
	strings urls = {0};

	vec_each (binding, &all)
		if (binding->fault == NULL && text_among(binding->name, kind->url_variables))
			vec_push(arena, &urls, binding->value);
	return urls;
}

/* No argument overrides the project's file. */
static strings gemini_arguments(struct arena *arena, UNUSED const struct agent_kind *kind,
				const struct settings *settings, UNUSED const strings *given,
				const char **warning) {
	const char *file = path_join(arena, settings->places.working, ".gemini/settings.json");
	auto_json cJSON *project = members_parse(file_text(arena, file, MAX_DOCUMENT));

	if (cJSON_IsTrue(member_at(project, GEMINI_SANDBOX_KEY)))
		*warning = CANNOT_NEST ", so its commands will fail; turn " GEMINI_SANDBOX_KEY
				       " off in .gemini/settings.json";
	return (strings){0};
}

static strings opencode_urls(struct arena *arena, const struct agent_kind *kind,
			     const struct places *places) {
	strings names = strings_split(arena, "config.json opencode.json opencode.jsonc", " ");
	strings urls = {0};

	vec_each (name, &names) {
		auto_json cJSON *file = members_parse(
			host_text(arena, kind, places, path_join(arena, "opencode", *name)));

		json_each (provider, json_get(file, "provider")) {
			const char *url = json_text(json_get(provider, "options"), "baseURL");

			if (url != NULL)
				vec_push(arena, &urls, arena_strdup(arena, url));
		}
	}
	return urls;
}

/* A "wellknown" entry names a server whose configuration, plug-ins included, opencode loads. */
static bool opencode_is_plain_login(const char *text) {
	auto_json cJSON *accounts = json_parse(text, strlen(text));

	json_each (account, accounts)
		json_each (field, account)
			if (text_equal(cJSON_GetStringValue(field), "wellknown"))
				return false;
	return accounts != NULL;
}

const struct agent_kind agent_kinds[] = {
	{
		"claude",
		{{
			"CLAUDE_CONFIG_DIR",
			".claude",
			"claude",
			.links =
				"*.md agents commands hooks keybindings.json output-styles plugins "
				"rules skills themes workflows",
			.copies = "settings.json .claude.json",
			.login = ".credentials.json .claude.json:oauthAccount "
				 ".claude.json:primaryApiKey .claude.json:hasCompletedOnboarding",
			.at_home = ".claude.json",
		}},
		.worktree_options = "-w --worktree",
		.url_variables = "ANTHROPIC_BASE_URL ANTHROPIC_BEDROCK_BASE_URL "
				 "ANTHROPIC_VERTEX_BASE_URL ANTHROPIC_FOUNDRY_BASE_URL",
		.arguments = claude_arguments,
	},
	{
		"codex",
		{{
			"CODEX_HOME",
			".codex",
			"codex",
			.links = "*.md *.config.toml .env agents hooks hooks.json plugins prompts "
				 "rules skills/* themes",
			.copies = "config.toml",
			.login = "auth.json",
			.trusted = "hooks.json",
		}},
		.url_variables = "OPENAI_BASE_URL",
		.configured_urls = codex_urls,
		.arguments = codex_arguments,
	},
	{
		"gemini",
		{{
			"GEMINI_CLI_HOME",
			".",
			"gemini",
			.links = ".agents .env .gemini/*.md .gemini/.env .gemini/agents "
				 ".gemini/commands .gemini/extensions .gemini/hooks "
				 ".gemini/keybindings.json .gemini/policies .gemini/skills",
			.copies = ".gemini/settings.json .gemini/trustedFolders.json "
				  ".gemini/trusted_hooks.json",
			.login = ".gemini/oauth_creds.json .gemini/google_accounts.json "
				 ".gemini/gemini-credentials.json "
				 ".gemini/settings.json:security.auth.selectedType",
		}},
		.sandbox_key = GEMINI_SANDBOX_KEY,
		.url_variables =
			"GOOGLE_GEMINI_BASE_URL GOOGLE_VERTEX_BASE_URL CODE_ASSIST_ENDPOINT",
		.configured_urls = gemini_urls,
		.arguments = gemini_arguments,
	},
	{
		"opencode",
		{
			/* If it could write here, it would install packages at each start. */
			{"XDG_CONFIG_HOME", ".config", "config", "* opencode/*", .part = "opencode",
			 .needed = "opencode/.gitignore"},
			{"XDG_DATA_HOME", ".local/share", "data", "*",
			 .login = "opencode/auth.json", .part = "opencode"},
			{"XDG_STATE_HOME", ".local/state", "state", "*",
			 .copies = "opencode/kv.json opencode/model.json", .part = "opencode"},
			{"XDG_CACHE_HOME", ".cache", "cache", "*", .part = "opencode"},
		},
		.url_variables = "ANTHROPIC_BASE_URL OPENAI_BASE_URL",
		.configured_urls = opencode_urls,
		.is_plain_login = opencode_is_plain_login,
	},
	{0},
};

const struct agent_kind *agent_kind_find(const char *name) {
	for (const struct agent_kind *kind = agent_kinds; kind->name != NULL; kind++)
		if (text_equal(kind->name, name))
			return kind;
	return NULL;
}
