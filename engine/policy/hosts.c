/* hosts.c: which hosts a command may reach. */
#include "engine/policy/hosts.h"

#include <string.h>

#include "engine/policy/host_rules.h"
#include "engine/settings/dialect.h"
#include "platform/base/text.h"
#include "platform/interfaces.h"
#include "platform/net/address.h"

#define REASON_UNLISTED "host is not on the allow list"

bool hosts_locked(const struct settings *settings) {
	return dialect_of(settings->options)->standalone ||
	       settings_flag(settings, KEY_STRICT_ALLOWLIST) ||
	       settings_flag(settings, KEY_MANAGED_DOMAINS_ONLY);
}

const struct entry *hosts_find_lock(const struct settings *settings) {
	return settings_first(settings, settings_flag(settings, KEY_MANAGED_DOMAINS_ONLY)
						? KEY_MANAGED_DOMAINS_ONLY
						: KEY_STRICT_ALLOWLIST);
}

bool entry_is_host_port(const struct entry *entry) {
	const struct host_pattern *pattern = entry->host;

	return pattern->kind == HOST_EXACT && pattern->port != 0 &&
	       (pattern->host.is_address ? address_is_loopback(&pattern->host.address)
					 : text_equal(pattern->host.name, "localhost"));
}

static const char *class_of(const struct settings *settings, const struct in6_addr *address) {
	const char *class = address_class(address);
	struct in6_addr embedded;
	struct address_range range;

	settings_each (entry, settings, KEY_SRT_DENIED_ADDRESSES)
		if (class == NULL && address_range_parse(&range, entry->text) &&
		    address_range_holds(&range, address))
			class = "a listed address";
	if (class == NULL && interfaces_have_address(address))
		class = "one of this host's addresses";
	return class == NULL && address_embedded(address, &embedded) ? class_of(settings, &embedded)
								     : class;
}

bool hosts_is_local(const struct settings *settings, const struct host *host) {
	return host->is_address ? class_of(settings, &host->address) != NULL
				: host_is_localhost(host);
}

const struct entry *hosts_find_deny(const struct settings *settings, const struct host *host,
				    uint16_t port) {
	struct in6_addr embedded;
	struct host inner;

	settings_each (entry, settings, KEY_DENIED_DOMAINS)
		if (host_pattern_matches(entry->host, host, port) &&
		    (port != 0 || entry->host->port == 0))
			return entry;
	if (!host->is_address || !address_embedded(&host->address, &embedded))
		return NULL;
	host_from_address(&inner, &embedded);
	return hosts_find_deny(settings, &inner, port);
}

static const struct entry *find_allow(const struct settings *settings, const struct host *host,
				      uint16_t port) {
	const struct entry *broad = NULL;

	settings_each (entry, settings, KEY_ALLOWED_DOMAINS) {
		if (!host_pattern_matches(entry->host, host, port))
			continue;
		if (entry->host->kind != HOST_ANY && entry->host->kind != HOST_RANGE)
			return entry;
		broad = broad ?: entry;
	}
	return broad != NULL && !hosts_is_local(settings, host) ? broad : NULL;
}

static const char *deny_reason(const struct settings *settings, const struct entry *deny) {
	settings_each (entry, settings, KEY_SRT_DENY_REASONS)
		if (text_equal(entry->name, deny->text))
			return entry->text;
	return "host is on the deny list";
}

bool approval_parse(struct host_pattern *pattern, const char *approval) {
	*pattern = (struct host_pattern){.kind = HOST_EXACT};
	return host_parse(&pattern->host, approval, strlen(approval)) ||
	       host_pattern_parse(pattern, approval);
}

static bool approvals_cover(const strings *approvals, const struct host *host, uint16_t port) {
	struct host_pattern pattern;

	vec_each (approval, approvals)
		if (text_equal(*approval, host->name) ||
		    (strpbrk(*approval, "*:") != NULL && approval_parse(&pattern, *approval) &&
		     host_pattern_matches(&pattern, host, port)))
			return true;
	return false;
}

static struct verdict judge_unlisted(const struct settings *settings,
				     const struct host_grants *grants, const struct host *host,
				     uint16_t port) {
	enum permission_mode mode = settings->mode;

	if (hosts_locked(settings))
		return (struct verdict){DENY, REASON_UNLISTED, hosts_find_lock(settings), true};
	if (approvals_cover(&grants->approved, host, port))
		return (struct verdict){ALLOW, "approved for this session"};
	if (grants->once)
		return (struct verdict){ALLOW, "approved once"};
	vec_each (pattern, &grants->carried)
		if (host_pattern_matches(pattern, host, port))
			return (struct verdict){ALLOW, "approved for this command"};
	if (approvals_cover(&grants->read_only, host, port))
		return (struct verdict){ALLOW, "approved for reading, for this session",
					.reads_only = true};
	if ((mode == MODE_BYPASS || (mode == MODE_PLAN && settings->bypass_available)) &&
	    !hosts_is_local(settings, host))
		return (struct verdict){ALLOW, "permissions are bypassed"};
	if (mode == MODE_DONT_ASK || (mode == MODE_AUTO && !grants->in_session))
		return (struct verdict){DENY, REASON_UNLISTED,
					settings->options->permission_mode == NULL
						? settings_first(settings, KEY_DEFAULT_MODE)
						: NULL,
					true};
	return (struct verdict){ASK, REASON_UNLISTED, NULL, true};
}

struct verdict hosts_judge(const struct settings *settings, const struct host_grants *grants,
			   const struct host *host, uint16_t port) {
	auto_arena struct arena arena = {0};
	const struct entry *entry = hosts_find_deny(settings, host, port);
	struct host_rules rules = host_rules_find(&arena, settings, host, port);
	struct verdict verdict;

	if (entry != NULL)
		return (struct verdict){DENY, deny_reason(settings, entry), entry};
	if (rules.shuts != NULL)
		return (struct verdict){DENY, rules.shuts->target->why, rules.shuts->entry};
	if ((entry = find_allow(settings, host, port)) != NULL)
		verdict = (struct verdict){ALLOW, "host is on the allow list", entry};
	else if (rules.admits != NULL)
		verdict = (struct verdict){ALLOW, "a request rule names the host",
					   rules.admits->entry};
	else
		verdict = judge_unlisted(settings, grants, host, port);
	verdict.has_rules = rules.reads != NULL || verdict.reads_only;
	if (!verdict.has_rules || port == 0)
		return verdict;

	const char *obstacle = host_reading_obstacle(grants->initial ?: settings, host, port);
	if (obstacle == NULL)
		return verdict;
	return (struct verdict){DENY, obstacle, rules.reads != NULL ? rules.reads->entry : NULL,
				.has_rules = true};
}

bool hosts_open_to_review(const struct settings *settings, const struct host *host) {
	return !hosts_locked(settings) && !hosts_is_local(settings, host);
}

bool hosts_in_domains(const struct settings *settings, const struct host *host, uint16_t port) {
	settings_each (entry, settings, KEY_ALLOWED_DOMAINS)
		if (entry->key == KEY_ALLOWED_DOMAINS &&
		    host_pattern_matches(entry->host, host, port))
			return true;
	return false;
}

const char *hosts_forbid_address(const struct settings *settings, const struct host *name,
				 uint16_t port, const struct in6_addr *address) {
	struct host host;

	host_from_address(&host, address);
	const struct entry *entry = hosts_find_deny(settings, &host, port);
	if (entry != NULL && entry->host->kind != HOST_ANY)
		return "a deny-listed address";
	settings_each (allowed, settings, KEY_ALLOWED_DOMAINS)
		if (allowed->host->kind == HOST_EXACT &&
		    host_pattern_matches(allowed->host, &host, port))
			return NULL;
	if (host_is_localhost(name))
		return address_is_loopback(address) ? NULL : "a non-loopback address";
	return class_of(settings, address);
}
