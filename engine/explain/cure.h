/* cure.h: what would let something through, and saving it. */
#pragma once

#include "engine/events/question.h"
#include "engine/settings/save.h"
#include "engine/settings/settings.h"

/* "to allow it: " and how to add value to the list. */
const char *cure_by_adding(struct arena *arena, const struct settings *settings, enum scope scope,
			   enum key_id key, const char *value);

const char *cure_by_removing(struct arena *arena, const struct settings *settings,
			     const struct entry *deny);

/* False for one that comes from an administrator, the command line or a profile. */
bool entry_is_editable(const struct entry *entry);
/* The change that takes it out of its file. It outlives the settings. */
struct settings_change entry_deletion(struct arena *arena, const struct entry *entry);

/* The scope in which a saved host would count, or SCOPE_COUNT if there is none. */
enum scope hosts_saving_scope(const struct settings *settings);
/* Whether "don't ask again" can be offered. */
bool hosts_can_remember(const struct settings *settings);
/* The scope in which an answer is saved: the one wanted, if a rule would count there. */
enum scope answer_scope(const struct settings *settings, const struct question *question,
			enum scope wanted);
/* Saves the rule that allows or denies the entry. */
bool hosts_remember(const struct settings *settings, enum scope scope, const char *entry,
		    bool allows, struct error *err);
/* The entry to suggest for it. That of an address or of localhost names the port too. */
const char *hosts_entry_for(struct arena *arena, const struct host *host, uint16_t port);

/* What would really let the host through, under the locks in force. */
const char *hosts_cure(struct arena *arena, const struct settings *settings,
		       const struct host *host, uint16_t port);

/* What would open a socket of the host: for an agent's, its profile, which outlasts the path. */
const char *socket_cure(struct arena *arena, const struct settings *settings, const char *path);

/* For a path in one of the stores that sandbox.credentials.preset hides. */
const char *preset_cure(struct arena *arena, const struct settings *settings,
			const struct entry *store, const char *path);
