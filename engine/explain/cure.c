/* cure.c: what would let something through, and saving it. */
#include "engine/explain/cure.h"

#include "engine/policy/hosts.h"
#include "engine/settings/describe.h"
#include "engine/settings/dialect.h"
#include "engine/settings/save.h"
#include "platform/base/text.h"

const char *cure_by_adding(struct arena *arena, const struct settings *settings, enum scope scope,
			   enum key_id key, const char *value) {
	return arena_printf(arena, "to allow it: %s",
			    dialect_of(settings->options)->advise(arena, scope, key, value));
}

enum scope hosts_saving_scope(const struct settings *settings) {
	unsigned omitted = settings->options->omitted_scopes;

	if (dialect_of(settings->options)->standalone ||
	    settings_flag(settings, KEY_MANAGED_DOMAINS_ONLY))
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

const char *hosts_cure(struct arena *arena, const struct settings *settings,
		       const struct host *host, uint16_t port) {
	const struct entry *deny = hosts_find_deny(settings, host, port);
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
	if (scope == SCOPE_COUNT && !dialect_of(settings->options)->standalone)
		return arena_printf(arena, "to allow it: run with --allow-host %s",
				    shell_quote(arena, text));
	return cure_by_adding(arena, settings, scope, KEY_ALLOWED_DOMAINS, text);
}
