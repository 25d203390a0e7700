/* checkup.c: doctor's findings on the agents that Cordon is installed in. */
#include "engine/agents/checkup.h"

#include <string.h>
#include <unistd.h>

#include "engine/agents/claude_schema.h"
#include "engine/agents/codex.h"
#include "engine/agents/gemini.h"
#include "engine/agents/installed.h"
#include "engine/agents/trial.h"
#include "engine/settings/describe.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

struct checkup {
	struct arena *arena;
	findings *found;
	const struct settings *settings;
	const struct site *site;
};

static const char *install_command(const struct checkup *checkup) {
	const struct site *site = checkup->site;

	return arena_printf(checkup->arena, "cordon hook --install%s%s%s",
			    site->agent != AGENT_CLAUDE ? " --agent " : "",
			    site->agent != AGENT_CLAUDE ? known_agents[site->agent].name : "",
			    site->scope == SCOPE_USER ? " --scope user" : "");
}

/* Returns false. */
PRINTF(4, 5)
static bool note(const struct checkup *checkup, enum finding_status status, const char *cure,
		 const char *format, ...) {
	const char *name = arena_printf(checkup->arena, "Hook for %s (%s)",
					known_agents[checkup->site->agent].title,
					scope_names[checkup->site->scope]);
	va_list args;

	va_start(args, format);
	vec_push(checkup->arena, checkup->found,
		 (struct finding){name, status, arena_vprintf(checkup->arena, format, args), cure});
	va_end(args);
	return false;
}

/* Claude Code's own reading of a key: the strongest file that has it decides. */
static const cJSON *claude_value(const struct settings *settings, unsigned scopes,
				 const char *group, const char *name, const struct source **from) {
	vec_each (each, &settings->sources) {
		const cJSON *json = (*each)->document.json;
		const cJSON *value = json_get(group != NULL ? json_get(json, group) : json, name);

		*from = *each;
		if (value != NULL && (scopes & 1U << (*each)->scope) && (*each)->profile == NULL &&
		    !(*each)->restrictions_only)
			return value;
	}
	return NULL;
}

/* The key and the file that turn the user's hooks off, or NULL. */
static const char *find_hooks_off(struct arena *arena, const struct settings *settings) {
	static const struct {
		const char *name;
		unsigned scopes;
	} switches[] = {{"disableAllHooks", IN_ANY},
			{"allowManagedHooksOnly", IN_MANAGED},
			{"strictPluginOnlyCustomization", IN_MANAGED}};
	const struct source *from = NULL;

	for (size_t i = 0; i < COUNT(switches); i++) {
		const cJSON *value =
			claude_value(settings, switches[i].scopes, NULL, switches[i].name, &from);
		bool off = cJSON_IsTrue(value);

		json_each (item, value)
			off |= text_equal(cJSON_GetStringValue(item), "hooks");
		if (off && from != NULL)
			return arena_printf(arena, "%s in %s", switches[i].name,
					    source_name(arena, settings, from));
	}
	return NULL;
}

static bool examine_claude(const struct checkup *checkup, const struct installed *installed) {
	const struct settings *settings = checkup->settings;
	const struct source *from = NULL;
	const char *prefix =
		cJSON_GetStringValue(claude_value(settings, IN_ANY, "env", PREFIX_VARIABLE, &from));
	const char *off = find_hooks_off(checkup->arena, settings);
	const char *renew = install_command(checkup);

	if (settings_flag(settings, KEY_ENABLED))
		note(checkup, FINDING_WARN, "set sandbox.enabled to false there",
		     "Claude Code's own sandbox stays on (%s), and Cordon cannot start inside it",
		     entry_origin(checkup->arena, settings, settings_first(settings, KEY_ENABLED),
				  ", "));
	if (site_is_launcher(prefix) && off != NULL)
		return note(checkup, FINDING_WARN, "remove that key, or ask your administrator to",
			    "hooks are off, by %s: calls are still confined, but there is no "
			    "auto-allow, exclusion, retry or briefing",
			    off);
	if (site_is_launcher(prefix))
		return true;
	if (site_is_launcher(installed->shell) && from != NULL)
		renew = arena_printf(checkup->arena, "remove " PREFIX_VARIABLE " from %s",
				     source_name(checkup->arena, settings, from));
	if (off != NULL)
		return note(checkup, FINDING_FAIL, renew,
			    "hooks are off, by %s, and Cordon's prefix is not in force: calls run "
			    "UNCONFINED",
			    off);
	return note(checkup, FINDING_WARN, renew,
		    "Cordon's prefix is not in force, so the hook rewrites each call: a cd does "
		    "not last, and Monitor, skills and --bare are unconfined");
}

static bool examine_codex(const struct checkup *checkup, const struct document *document) {
	static const char *const reasons[] = {
		[CODEX_UNTRUSTED] = "until you trust it",
		[CODEX_OUTDATED] = "until you trust it again: it has changed since",
		[CODEX_DISABLED] = "because it is turned off in config.toml"};
	enum codex_trust trust = codex_find_trust(checkup->arena, &checkup->settings->places,
						  checkup->site, document);

	return trust == CODEX_TRUSTED ||
	       note(checkup, FINDING_WARN,
		    trust == CODEX_DISABLED ? "start codex and turn it on in /hooks"
					    : "start codex and trust the hooks; only then turn its "
					      "own sandbox off (-s danger-full-access)",
		    "codex skips the hook %s", reasons[trust]);
}

static bool examine_gemini(const struct checkup *checkup, const struct installed *installed) {
	const struct places *places = &checkup->settings->places;
	const char *off = gemini_find_hook_off(checkup->arena, places,
					       json_text(installed->hook->value, "command"));

	if (off != NULL)
		return note(checkup, FINDING_FAIL, "remove that key",
			    "the hook is off, by %s: calls run UNCONFINED", off);
	return checkup->site->scope == SCOPE_USER || gemini_trusts_folder(checkup->arena, places) ||
	       note(checkup, FINDING_WARN,
		    "start gemini and trust the folder, or install with --scope user",
		    "gemini skips the hook until you trust this folder, also with --skip-trust");
}

/* What makes the agent go on without the file, and so without Cordon; or NULL. */
static const char *find_fault(struct arena *arena, enum agent_id agent,
			      const struct document *document) {
	if (agent != AGENT_CLAUDE && agent != AGENT_CODEX)
		return NULL;
	if (document->comments)
		return "comments";
	if (document->trailing_commas)
		return "trailing commas";
	if (agent == AGENT_CLAUDE)
		return claude_schema_fault(arena, document->json);
	return document->encoding.byte_order_mark ? "a byte-order mark" : NULL;
}

static bool examine_file(const struct checkup *checkup, const struct document *document) {
	const struct site *site = checkup->site;
	const char *fault = find_fault(checkup->arena, site->agent, document);

	return fault == NULL ||
	       note(checkup, FINDING_FAIL, "correct that in an editor, then run cordon doctor",
		    "%s has %s, so %s ignores all of it: calls run UNCONFINED",
		    places_shorten(checkup->arena, &checkup->settings->places, site->file), fault,
		    known_agents[site->agent].title);
}

static bool is_switched_off(const struct settings *settings) {
	struct settings_options options = *settings->options;
	struct error err;

	options.agent_defaults = true;
	auto_settings struct settings *for_calls = settings_load(&options, NULL, &err);
	return for_calls != NULL && !settings_sandbox_enabled(for_calls);
}

bool checkup_read(struct arena *arena, findings *found, const struct settings *settings,
		  const struct site *site) {
	struct checkup checkup = {arena, found, settings, site};
	auto_document struct document document = {0};

	site_read(site, &document);
	struct installed installed = installed_in(arena, site, &document);
	const char *renew = install_command(&checkup);
	bool has_launcher = site_is_launcher(installed.shell);
	if (installed.program == NULL && !has_launcher)
		return false;
	if (!examine_file(&checkup, &document))
		return false;
	if (installed.program != NULL && installed.program[0] == '/' &&
	    access(installed.program, X_OK) != 0)
		return note(&checkup, FINDING_FAIL, renew, "it runs %s, which is gone",
			    installed.program);
	if (has_launcher && access(installed.shell, X_OK) != 0)
		return note(&checkup, FINDING_FAIL, renew, "%s is gone, so %s", installed.shell,
			    site->agent == AGENT_OPENCODE ? "opencode does not start"
							  : "every call fails");
	/* The file may have come with the repository, so a trial runs nothing that it names. */
	if (has_launcher && !text_equal(installed.shell, site->launcher))
		return note(&checkup, FINDING_WARN, renew,
			    "it was installed for another directory or user");
	if (installed.program == NULL && site->agent == AGENT_CLAUDE)
		return note(&checkup, FINDING_WARN, renew, "the prefix is there, but not the hook");
	if (is_switched_off(settings))
		return note(&checkup, FINDING_WARN, "cordon config set cordon.enabled true",
			    "the sandbox is off, so calls run outside");
	if (site->agent == AGENT_CLAUDE)
		return examine_claude(&checkup, &installed);
	if (site->needed != NULL && !is_directory(site->needed))
		return note(&checkup, FINDING_FAIL, renew,
			    "codex looks for the hook only if this work tree has a .codex "
			    "directory: calls run UNCONFINED");
	if (site->agent == AGENT_CODEX)
		return examine_codex(&checkup, &document);
	return site->agent != AGENT_GEMINI || examine_gemini(&checkup, &installed);
}

static void try_call(const struct checkup *checkup) {
	const char *output =
		trial_call(checkup->arena, checkup->site, checkup->settings->places.working);

	if (output == NULL)
		note(checkup, FINDING_OK, "",
		     "a trial call, sent as the agent sends it, ran inside the sandbox");
	else
		note(checkup, FINDING_WARN, install_command(checkup),
		     "a trial call did not run inside the sandbox: %s", output);
}

/* Someone who installed further up may well believe that it holds here. */
static void look_above(struct arena *arena, findings *found, const struct settings *settings,
		       enum agent_id agent) {
	const struct places *places = &settings->places;
	struct site site = site_find(arena, places, agent, SCOPE_LOCAL);
	const char *name = site.file + strlen(path_parent(arena, path_parent(arena, site.file)));

	for (const char *above = places->working; !path_within(places->home, above);
	     above = path_parent(arena, above)) {
		site.file = arena_printf(arena, "%s%s", above, name);
		if (site_is_installed(&site)) {
			note(&(struct checkup){arena, found, settings, &site}, FINDING_WARN,
			     "start it there, or install here, or with --scope user",
			     "it is in %s, which %s does not read when it starts here: calls run "
			     "UNCONFINED",
			     site.file, known_agents[agent].title);
			return;
		}
	}
}

void checkup_all(struct arena *arena, findings *found, const struct settings *settings,
		 bool trial) {
	for (enum agent_id agent = 0; agent < AGENT_COUNT; agent++) {
		bool installed = false;

		for (size_t i = 0; i < COUNT(site_scopes); i++) {
			struct site site =
				site_find(arena, &settings->places, agent, site_scopes[i]);

			installed |= site_is_installed(&site);
			if (checkup_read(arena, found, settings, &site) && trial)
				try_call(&(struct checkup){arena, found, settings, &site});
		}
		if (!installed && agent != AGENT_OPENCODE) /* which looks above by itself */
			look_above(arena, found, settings, agent);
	}
}
