/* request_index.h: the request rules in force, by host, so that many cost no more than few. */
#pragma once

#include "engine/settings/request_rule.h"

/* One target of one rule. What rules most of them out is at hand, without a pointer to follow. */
struct indexed_rule {
	uint64_t signature; /* of its path */
	const struct request_target *target;
	const struct entry *entry;
};
typedef VEC(struct indexed_rule) indexed_rules;

enum { REQUEST_LISTS = KEY_REQUEST_DENY_WRITE - KEY_REQUEST_ALLOW_READ + 1 };

/* The rules that share one host pattern, port and all. */
struct rule_group {
	const struct host_pattern *host;
	indexed_rules lists[REQUEST_LISTS]; /* from KEY_REQUEST_ALLOW_READ on */
	indexed_rules pathless;		    /* those among them that name no path */
	struct rule_group *next;
};
typedef VEC(const struct rule_group *) rule_groups;

/* Once it is settled which entries count. */
void request_index_build(struct settings *settings);
/* Adds the groups that name the host. Port 0 stands for any. */
void request_index_find(struct arena *arena, const struct settings *settings,
			const struct host *host, uint16_t port, rule_groups *found);
