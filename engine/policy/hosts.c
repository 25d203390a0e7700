/* hosts.c: which hosts a command may reach. */
#include "engine/policy/hosts.h"

#include "engine/settings/save.h"
#include "platform/base/text.h"
#include "platform/interfaces.h"
#include "platform/net/address.h"

bool hosts_locked(const struct settings *settings) {
	return settings->options->srt || settings_flag(settings, KEY_STRICT_ALLOWLIST) ||
	       settings_flag(settings, KEY_MANAGED_DOMAINS_ONLY);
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

/* What "everything" does not include. */
static bool is_local(const struct settings *settings, const struct host *host) {
	return host->is_address ? class_of(settings, &host->address) != NULL
				: host_is_localhost(host);
}

static const struct entry *find_deny(const struct settings *settings, const struct host *host,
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
	return find_deny(settings, &inner, port);
}

static const struct entry *find_allow(const struct settings *settings, const struct host *host,
				      uint16_t port) {
	const struct entry *everything = NULL;

	settings_each (entry, settings, KEY_ALLOWED_DOMAINS) {
		if (!host_pattern_matches(entry->host, host, port))
			continue;
		if (entry->host->kind != HOST_ANY)
			return entry;
		everything = everything ?: entry;
	}
	return everything != NULL && !is_local(settings, host) ? everything : NULL;
}

static const char *deny_reason(const struct settings *settings, const struct entry *deny) {
	settings_each (entry, settings, KEY_SRT_DENY_REASONS)
		if (text_equal(entry->name, deny->text))
			return entry->text;
	return REASON_DENY_LIST;
}

struct verdict hosts_judge(const struct settings *settings, const struct host_grants *grants,
			   const struct host *host, uint16_t port) {
	const struct entry *entry = find_deny(settings, host, port);
	enum permission_mode mode = settings->mode;

	if (entry != NULL)
		return (struct verdict){DENY, deny_reason(settings, entry), entry};
	if ((entry = find_allow(settings, host, port)) != NULL)
		return (struct verdict){ALLOW, "host is on the allow list", entry};
	if (hosts_locked(settings)) {
		enum key_id lock = settings_flag(settings, KEY_MANAGED_DOMAINS_ONLY)
					   ? KEY_MANAGED_DOMAINS_ONLY
					   : KEY_STRICT_ALLOWLIST;

		return (struct verdict){DENY, REASON_UNLISTED, settings_first(settings, lock)};
	}
	if (strings_contain(&grants->approved, host->name))
		return (struct verdict){ALLOW, "approved for this session"};
	vec_each (pattern, &grants->carried)
		if (host_pattern_matches(pattern, host, port))
			return (struct verdict){ALLOW, "approved for this command"};
	if ((mode == MODE_BYPASS || (mode == MODE_PLAN && settings->bypass_available)) &&
	    !is_local(settings, host))
		return (struct verdict){ALLOW, "permissions are bypassed"};
	if (mode == MODE_DONT_ASK || (mode == MODE_AUTO && !grants->in_session))
		return (struct verdict){DENY, REASON_UNLISTED,
					settings->options->permission_mode == NULL
						? settings_first(settings, KEY_DEFAULT_MODE)
						: NULL};
	return (struct verdict){ASK, REASON_UNLISTED};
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
	const struct entry *entry = find_deny(settings, &host, port);
	if (entry != NULL && entry->host->kind == HOST_EXACT)
		return "a deny-listed address";
	settings_each (allowed, settings, KEY_ALLOWED_DOMAINS)
		if (allowed->host->kind == HOST_EXACT &&
		    host_pattern_matches(allowed->host, &host, port))
			return NULL;
	if (host_is_localhost(name))
		return address_is_loopback(address) ? NULL : "a non-loopback address";
	return class_of(settings, address);
}

enum scope hosts_saving_scope(const struct settings *settings) {
	unsigned omitted = settings->options->omitted_scopes;

	if (settings->options->srt || settings_flag(settings, KEY_MANAGED_DOMAINS_ONLY))
		return SCOPE_COUNT;
	if (!settings->admin_required && !settings_flag(settings, KEY_STRICT_ALLOWLIST) &&
	    !(omitted & 1U << SCOPE_LOCAL))
		return SCOPE_LOCAL;
	return omitted & 1U << SCOPE_USER ? SCOPE_COUNT : SCOPE_USER;
}

bool hosts_can_remember(const struct settings *settings) {
	return hosts_saving_scope(settings) != SCOPE_COUNT &&
	       !settings_flag(settings, KEY_MANAGED_RULES_ONLY);
}

bool hosts_remember(const struct settings *settings, const struct host *host, struct error *err) {
	auto_arena struct arena arena = {0};
	struct change change = {.scope = hosts_saving_scope(settings)};
	struct change undo;

	if (!hosts_can_remember(settings))
		return error_set(err, 0,
				 "no rule for %s is saved: none would count under these settings",
				 host->name);
	vec_push(&arena, &change.edits,
		 edit_add_text(&arena, KEY_ALLOW,
			       arena_printf(&arena, "WebFetch(domain:%s)",
					    host_format(&arena, host, 0))));
	return settings_save(settings, &change, &arena, &undo, err);
}

const char *hosts_entry_for(struct arena *arena, const struct host *host, uint16_t port) {
	return host_format(arena, host, host->is_address || host_is_localhost(host) ? port : 0);
}

const char *cure_command(struct arena *arena, const char *verb, enum scope scope, enum key_id key,
			 const char *value) {
	return arena_printf(
		arena, "cordon config %s %s%s %s", verb,
		scope == SCOPE_LOCAL ? "" : arena_printf(arena, "--scope %s ", scope_names[scope]),
		keys[key].name, shell_quote(arena, value));
}

const char *hosts_cure(struct arena *arena, const struct settings *settings,
		       const struct host *host, uint16_t port) {
	const struct entry *deny = find_deny(settings, host, port);
	const char *text = hosts_entry_for(arena, host, port);
	enum scope scope = hosts_saving_scope(settings);

	if (deny != NULL && entry_in(deny, IN_MANAGED))
		return arena_printf(arena, "only an administrator can allow it: %s denies \"%s\"",
				    deny->source->file, deny->text);
	if (deny != NULL && entry_in(deny, IN_ADMIN))
		return arena_printf(arena, "to allow it: take \"%s\" off the deny list (%s)",
				    deny->text, source_name(arena, settings, deny->source));
	if (deny != NULL)
		return arena_printf(
			arena, "to allow it, first: %s",
			cure_command(arena, "remove", deny->source->scope, deny->key, deny->text));
	if (settings->options->srt)
		return arena_printf(arena, "to allow it: add \"%s\" to network.allowedDomains",
				    text);
	if (settings_flag(settings, KEY_MANAGED_DOMAINS_ONLY))
		return arena_printf(arena,
				    "only an administrator can allow it, in " MANAGED_DIRECTORY
				    " (allowManagedDomainsOnly)");
	for (const struct entry *entry = settings->first[KEY_ALLOWED_DOMAINS]; entry != NULL;
	     entry = entry->next)
		if (entry->untrusted && entry->host->kind != HOST_ANY &&
		    host_pattern_matches(entry->host, host, port))
			return arena_printf(arena, "to allow it: cordon trust (%s lists it)",
					    source_name(arena, settings, entry->source));
	if (scope == SCOPE_COUNT)
		return arena_printf(arena, "to allow it: run with --allow-host %s",
				    shell_quote(arena, text));
	return arena_printf(arena, "to allow it: %s",
			    cure_command(arena, "add", scope, KEY_ALLOWED_DOMAINS, text));
}

static bool find_proxy(struct arena *arena, const struct settings *settings, const char *given,
		       const char *variables, struct upstream_proxy *proxy, struct error *err) {
	strings names = strings_split(arena, variables, " ");
	const char *from = "network.parentProxy";

	vec_each (name, &names)
		if (given == NULL && (given = settings_control(settings, *name)) != NULL)
			from = *name;
	if (given == NULL || upstream_parse(arena, proxy, text_trim(arena, given), err))
		return true;
	error_set(err, 0, "cannot use the upstream proxy in %s: %s", from, err->text);
	return error_cure(err, "write it as http://HOST:PORT, or unset it");
}

bool hosts_find_upstream(struct arena *arena, const struct settings *settings,
			 struct upstream *upstream, struct error *err) {
	const char *http = settings_text(settings, KEY_SRT_PROXY_HTTP);
	const char *https = settings_text(settings, KEY_SRT_PROXY_HTTPS) ?: http;
	const char *bypass = settings_text(settings, KEY_SRT_NO_PROXY);

	if (bypass == NULL)
		bypass = settings_control(settings, "NO_PROXY")
				 ?: settings_control(settings, "no_proxy");
	*upstream = (struct upstream){.bypass = strings_split(arena, bypass ?: "", ", ")};
	if (!find_proxy(arena, settings, https, "https_proxy HTTPS_PROXY http_proxy HTTP_PROXY",
			&upstream->for_tunnels, err))
		return false;
	if (settings->options->srt)
		return find_proxy(arena, settings, http, "http_proxy HTTP_PROXY",
				  &upstream->for_plain_http, err);
	upstream->for_plain_http = upstream->for_tunnels;
	return true;
}
