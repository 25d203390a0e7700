/* choices.h: rows of radio buttons, for the Mode and Overrides tabs. */
#pragma once

#include "engine/settings/settings.h"
#include "tui/widgets/list.h"

#define AGENT_SCOPE_NOTE                                                                           \
	"These govern an agent's calls (gate, hook, serve, Claude Code). `cordon run` and "        \
	"Terminal are always sandboxed."

/* The entry by which a scope that the panel cannot change sets the key, or NULL. */
const struct entry *locking_entry(const struct settings *settings, enum key_id key);
/* Adds an error if there is such an entry, and returns whether there is. */
bool add_lock_notice(const struct settings *settings, struct list *list, enum key_id key);
/* Says so if the settings are broken, and returns whether they are. */
bool add_fault_notice(const struct settings *settings, struct list *list);
void add_choice(struct list *list, const char *label, bool chosen, int kind, int value,
		const char *meaning);
