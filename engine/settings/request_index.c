/* request_index.c: the request rules in force, by host. */
#include "engine/settings/request_index.h"

#include <string.h>

#include "engine/settings/notices.h"
#include "platform/base/map.h"
#include "platform/base/text.h"

/* Each name leads to a chain of groups. Patterns that no domain sums up are under "". */
struct request_index {
	struct map by_name;
};

static struct rule_group *group_for(struct arena *arena, struct request_index *index,
				    const struct host_pattern *host) {
	const char *name = host->kind <= HOST_SUBDOMAINS ? host->host.name : "";
	struct rule_group *first = map_get(&index->by_name, name);
	struct rule_group *group;

	for (group = first; group != NULL; group = group->next)
		if (group->host->kind == host->kind && group->host->port == host->port &&
		    text_equal(group->host->host.name, host->host.name))
			return group;
	group = arena_new(arena, struct rule_group);
	*group = (struct rule_group){host, .next = first};
	map_put(arena, &index->by_name, name, group);
	return group;
}

static void add_entry(struct arena *arena, struct request_index *index, const struct entry *entry) {
	vec_each (target, &entry->request->targets) {
		struct rule_group *group = group_for(arena, index, target->host);
		struct indexed_rule rule = {target->path != NULL ? target->path->signature : 0,
					    target, entry};

		vec_push(arena, &group->lists[entry->list - KEY_REQUEST_ALLOW_READ], rule);
		if (target->path == NULL)
			vec_push(arena, &group->pathless, rule);
	}
}

static void warn_of_own_proxy(struct settings *settings, enum key_id key) {
	const struct entry *port = settings_first(settings, key);

	if (port != NULL)
		entry_notice(settings, NOTICE_WARNING, port,
			     "request rules do not hold for what goes to your own proxy")
			->insistent = true;
}

void request_index_build(struct settings *settings) {
	struct request_index *index = NULL;

	for (enum key_id list = KEY_REQUEST_ALLOW_READ; list <= KEY_REQUEST_DENY_WRITE; list++) {
		settings_each (entry, settings, list) {
			index = index ?: arena_new(&settings->arena, struct request_index);
			add_entry(&settings->arena, index, entry);
		}
	}
	settings->requests = index;
	if (index != NULL) {
		warn_of_own_proxy(settings, KEY_HTTP_PROXY_PORT);
		warn_of_own_proxy(settings, KEY_SOCKS_PROXY_PORT);
	}
}

void request_index_find(struct arena *arena, const struct settings *settings,
			const struct host *host, uint16_t port, rule_groups *found) {
	for (const char *name = host->name; settings->requests != NULL;) {
		for (const struct rule_group *group = map_get(&settings->requests->by_name, name);
		     group != NULL; group = group->next)
			if (host_pattern_matches(group->host, host, port))
				vec_push(arena, found, group);
		if (*name == '\0')
			break;
		name = strchrnul(name, '.');
		name += *name == '.';
	}
}
