/* host_rules.h: what the request rules say of a host as a whole. */
#pragma once

#include "engine/settings/request_index.h"

/* Each is the first rule of its kind, or NULL. */
struct host_rules {
	rule_groups groups;
	const struct indexed_rule *shuts;  /* denies all of it */
	const struct indexed_rule *denies; /* any of it */
	const struct indexed_rule *admits; /* allows any of it */
	const struct indexed_rule *reads;  /* cannot be applied without reading its requests */
};

/* Port 0 stands for any. A host that is local is not among "everything". */
struct host_rules host_rules_find(struct arena *arena, const struct settings *settings,
				  const struct host *host, uint16_t port);
/* The group's rules in that list. */
const indexed_rules *rule_group_list(const struct rule_group *group, enum key_id list);

/* Whether a command starts with Cordon's CA in its trust bundle. */
bool settings_need_authority(const struct settings *settings);
/* Why a command that started under these settings cannot have the host's TLS read, or NULL. */
const char *host_reading_obstacle(const struct settings *settings, const struct host *host,
				  uint16_t port);
