/* installed.h: what an agent's settings have of Cordon's. */
#pragma once

#include "engine/agents/site.h"
#include "engine/settings/document.h"

/* What a site's file has of Cordon's. */
struct installed {
	const char *program; /* of the hook before a call; or NULL */
	const char *shell;   /* the value of the launcher's key, be it ours or not; or NULL */
	const struct node *group, *hook; /* where that hook stands in the document */
};

struct installed installed_in(struct arena *arena, const struct site *site,
			      const struct document *document);
/* The first hook of Cordon's among an event's groups, which may be NULL. It has no shell. */
struct installed installed_hook(struct arena *arena, const struct node *groups);

/* A file that is absent or faulty leaves it empty. */
void site_read(const struct site *site, struct document *document);
bool site_is_installed(const struct site *site);
/* Whether Cordon is in codex, gemini or opencode here. For Claude Code, the settings say so. */
bool hook_is_installed(struct arena *arena, const struct places *places, strings *files);
