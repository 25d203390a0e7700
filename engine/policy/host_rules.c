/* host_rules.c: what the request rules say of a host as a whole. */
#include "engine/policy/host_rules.h"

#include "engine/policy/hosts.h"
#include "engine/settings/dialect.h"
#include "engine/settings/entry.h"
#include "platform/net/address.h"

const indexed_rules *rule_group_list(const struct rule_group *group, enum key_id list) {
	return &group->lists[list - KEY_REQUEST_ALLOW_READ];
}

static const struct indexed_rule *first_of(const rule_groups *groups, enum key_id from,
					   enum key_id to) {
	for (enum key_id list = from; list <= to; list++)
		vec_each (group, groups)
			if (rule_group_list(*group, list)->count > 0)
				return rule_group_list(*group, list)->items;
	return NULL;
}

static bool has_exception(const struct indexed_rule *rule, const struct host *host, uint16_t port) {
	vec_each (exception, &rule->entry->request->exceptions)
		if (exception->host == NULL || host_pattern_matches(exception->host, host, port))
			return true;
	return false;
}

static const struct indexed_rule *first_whole(const rule_groups *groups, enum key_id list,
					      const struct host *host, uint16_t port) {
	vec_each (group, groups)
		vec_each (rule, &(*group)->pathless)
			if (rule->entry->list == list && !rule->target->conditional &&
			    (port != 0 || (*group)->host->port == 0) &&
			    !has_exception(rule, host, port))
				return rule;
	return NULL;
}

static void drop_allows(struct arena *arena, rule_groups *groups, size_t index) {
	struct rule_group *copy = arena_new(arena, struct rule_group);

	*copy = *groups->items[index];
	copy->lists[0] = copy->lists[1] = copy->pathless = (indexed_rules){0};
	vec_each (rule, &groups->items[index]->pathless)
		if (entry_restricts(rule->entry))
			vec_push(arena, &copy->pathless, *rule);
	groups->items[index] = copy;
}

static rule_groups find_groups(struct arena *arena, const struct settings *settings,
			       const struct host *host, uint16_t port) {
	rule_groups groups = {0};
	struct in6_addr embedded;
	struct host inner;

	request_index_find(arena, settings, host, port, &groups);
	size_t own = groups.count;
	/* An IPv4 address inside an IPv6 one gets its restrictions, as with deniedDomains. */
	if (host->is_address && address_embedded(&host->address, &embedded)) {
		host_from_address(&inner, &embedded);
		request_index_find(arena, settings, &inner, port, &groups);
	}
	for (size_t i = 0; i < groups.count; i++)
		if (i >= own ||
		    (groups.items[i]->host->kind == HOST_ANY && hosts_is_local(settings, host)))
			drop_allows(arena, &groups, i);
	return groups;
}

struct host_rules host_rules_find(struct arena *arena, const struct settings *settings,
				  const struct host *host, uint16_t port) {
	struct host_rules rules = {find_groups(arena, settings, host, port)};
	const rule_groups *groups = &rules.groups;

	rules.shuts = first_whole(groups, KEY_REQUEST_DENY_READ, host, port);
	rules.denies = first_of(groups, KEY_REQUEST_DENY_READ, KEY_REQUEST_DENY_WRITE);
	rules.admits = first_of(groups, KEY_REQUEST_ALLOW_READ, KEY_REQUEST_ALLOW_WRITE);
	rules.reads = rules.denies ?: first_of(groups, KEY_REQUEST_ASK_READ, KEY_REQUEST_ASK_WRITE);
	if (rules.reads == NULL && first_whole(groups, KEY_REQUEST_ALLOW_WRITE, host, port) == NULL)
		rules.reads = rules.admits;
	return rules;
}

bool settings_need_authority(const struct settings *settings) {
	return settings_first(settings, KEY_TLS) != NULL ||
	       (settings->requests != NULL && !dialect_of(settings->options)->standalone);
}

const char *host_reading_obstacle(const struct settings *settings, const struct host *host,
				  uint16_t port) {
	settings_each (entry, settings, KEY_TLS_EXCLUDE)
		if (host_pattern_matches(entry->host, host, port))
			return "a rule has to read its requests: take it out of "
			       "tlsTerminate.excludeDomains";
	if (settings_need_authority(settings))
		return NULL;
	return dialect_of(settings->options)->standalone
		       ? "a rule has to read its requests: set network.tlsTerminate from the start"
		       : "a rule has to read its requests, and this command started without "
			 "Cordon's CA: run it again";
}
