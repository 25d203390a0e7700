/* install.h: putting Cordon into an agent's settings, and taking it out again. */
#pragma once

#include "engine/agents/site.h"

/* The hook gets the profiles that the settings were loaded with. */
bool hook_install(const struct settings *settings, const struct site *site, struct error *err);
/* *found says whether there was anything to take out. */
bool hook_uninstall(const struct settings *settings, const struct site *site, bool *found,
		    struct error *err);

/* What a site's file has of Cordon's. */
struct installed {
	const char *program; /* of the hook before a call; or NULL */
	const char *shell;   /* the value of the launcher's key, be it ours or not; or NULL */
	const struct node *group, *hook; /* where that hook stands in the document */
};

struct installed installed_in(struct arena *arena, const struct site *site,
			      const struct document *document);

/* A file that is absent or faulty leaves it empty. */
void site_read(const struct site *site, struct document *document);
bool site_is_installed(const struct site *site);
/* Whether Cordon is in codex, gemini or opencode here. Claude Code's install says so in the
 * settings. */
bool hook_is_installed(struct arena *arena, const struct places *places, strings *files);
