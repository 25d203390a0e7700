/* cure.c: what would let something through, and saving it. */
#include "engine/explain/cure.h"

#include "engine/policy/hosts.h"
#include "engine/session/target.h"
#include "engine/settings/describe.h"
#include "engine/settings/dialect.h"
#include "engine/settings/locks.h"
#include "engine/settings/preset.h"
#include "engine/settings/profiles.h"
#include "engine/settings/save.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/plan.h"

const char *cure_by_adding(struct arena *arena, const struct settings *settings, enum scope scope,
			   enum key_id key, const char *value) {
	return arena_printf(arena, "to allow it: %s",
			    dialect_of(settings->options)->advise(arena, scope, key, value));
}

const char *cure_by_removing(struct arena *arena, const struct settings *settings,
			     const struct entry *deny) {
	if (entry_in(deny, IN_MANAGED))
		return arena_printf(arena, "only an administrator can allow it: %s denies \"%s\"",
				    source_name(arena, settings, deny->source), deny->text);
	if (!entry_is_editable(deny))
		return arena_printf(arena, "to allow it: take \"%s\" off the deny list (%s)",
				    deny->text, source_name(arena, settings, deny->source));
	return arena_printf(
		arena, "to allow it, first: %s",
		cure_command(arena, "remove", deny->source->scope, deny->key, deny->text));
}

bool entry_is_editable(const struct entry *entry) {
	return !entry_in(entry, IN_ADMIN) && entry->source->profile == NULL;
}

struct settings_change entry_deletion(struct arena *arena, const struct entry *entry) {
	struct settings_change change = {entry->source->scope,
					 arena_copy(arena, entry->source->file)};

	vec_push(arena, &change.edits, edit_delete(arena, entry));
	return change;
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

enum scope answer_scope(const struct settings *settings, const struct question *question,
			enum scope wanted) {
	enum scope usual =
		question->kind == QUESTION_HOST ? hosts_saving_scope(settings) : SCOPE_LOCAL;

	if (question->needs_user_scope || usual == SCOPE_USER)
		return SCOPE_USER;
	return settings->options->omitted_scopes & 1U << wanted ? SCOPE_LOCAL : wanted;
}

bool hosts_remember(const struct settings *settings, enum scope scope, const char *entry,
		    bool allows, struct error *err) {
	auto_arena struct arena arena = {0};
	struct edit edit = target_rule(&arena, entry, allows);
	struct settings_change undo;

	if (!hosts_can_remember(settings))
		return error_set(err, 0,
				 "no rule for %s is saved: none would count under these settings",
				 entry);
	return settings_save(settings, &(struct settings_change){scope, NULL, {&edit, 1, 1}},
			     &arena, &undo, err);
}

const char *hosts_entry_for(struct arena *arena, const struct host *host, uint16_t port) {
	return host_format(arena, host, host->is_address || host_is_localhost(host) ? port : 0);
}

const char *hosts_cure(struct arena *arena, const struct settings *settings,
		       const struct host *host, uint16_t port) {
	const struct entry *deny = hosts_find_deny(settings, host, port);
	const char *text = hosts_entry_for(arena, host, port);
	enum scope scope = hosts_saving_scope(settings);

	if (deny != NULL)
		return cure_by_removing(arena, settings, deny);

	if (settings_flag(settings, KEY_MANAGED_DOMAINS_ONLY))
		return "only an administrator can allow it, in " MANAGED_DIRECTORY
		       " (allowManagedDomainsOnly)";
	settings_each_written (entry, settings, KEY_ALLOWED_DOMAINS)
		if (entry->untrusted && entry->host->kind != HOST_ANY &&
		    host_pattern_matches(entry->host, host, port))
			return arena_printf(arena, "to allow it: cordon trust (%s lists it)",
					    source_name(arena, settings, entry->source));
	if (scope == SCOPE_COUNT && !dialect_of(settings->options)->standalone)
		return arena_printf(arena, "to allow it: run with --allow-host %s",
				    shell_quote(arena, text));
	return cure_by_adding(arena, settings, scope, KEY_ALLOWED_DOMAINS, text);
}

/* The text of the profile's entry for the socket, or NULL. */
static const char *entry_for_socket(struct arena *arena, const struct settings *settings,
				    const char *name, const char *path) {
	auto_settings struct settings *profile = settings_of_profile(settings, name);

	settings_each (entry, profile, KEY_UNIX_SOCKETS)
		if (entry_covers(entry, path) || text_equal(path_real(arena, entry->path), path))
			return arena_strdup(arena, entry->text);
	return NULL;
}

static const char *profile_cure(struct arena *arena, const struct settings *settings,
				enum scope scope, const char *name) {
	settings_each_written (entry, settings, KEY_PROFILES)
		if (entry->untrusted && text_equal(entry->text, name))
			return arena_printf(arena,
					    "to allow it: cordon trust (%s lists the profile %s)",
					    source_name(arena, settings, entry->source), name);
	return arena_printf(arena, "%s (for one run: --profile %s)",
			    cure_by_adding(arena, settings, scope, KEY_PROFILES, name), name);
}

static enum scope granting_scope(const struct settings *settings) {
	bool local = !settings->admin_required &&
		     !(settings->options->omitted_scopes & 1U << SCOPE_LOCAL);

	return local ? SCOPE_LOCAL : SCOPE_USER;
}

const char *preset_cure(struct arena *arena, const struct settings *settings,
			const struct entry *store, const char *path) {
	const char *profile = preset_profile_for(store);
	enum scope scope = entry_in(store, IN_ADMIN) ? SCOPE_USER : granting_scope(settings);

	if (settings_flag(settings, KEY_MANAGED_READ_PATHS_ONLY))
		return "only an administrator can allow it, in " MANAGED_DIRECTORY
		       " (allowManagedReadPathsOnly)";
	if (profile != NULL && !settings_have_profile(settings, profile) &&
	    !settings_managed_sets(settings, KEY_PROFILES))
		return profile_cure(arena, settings, scope, profile);
	return cure_by_adding(arena, settings, scope, KEY_ALLOW_READ,
			      path_abbreviate(arena, path, settings->places.home));
}

static const char *cure_by_listing_socket(struct arena *arena, const struct settings *settings,
					  const char *path) {
	enum scope scope = granting_scope(settings);

	for (const struct built_in_profile *each = built_in_profiles; each->name != NULL; each++) {
		const char *text = entry_for_socket(arena, settings, each->name, path);

		if (text == NULL)
			continue;
		if (dialect_of(settings->options)->standalone ||
		    settings_managed_sets(settings, KEY_PROFILES) ||
		    settings_have_profile(settings, each->name))
			return cure_by_adding(arena, settings, scope, KEY_UNIX_SOCKETS, text);
		return profile_cure(arena, settings, scope, each->name);
	}
	return cure_by_adding(arena, settings, scope, KEY_UNIX_SOCKETS, path);
}

const char *socket_cure(struct arena *arena, const struct settings *settings, const char *path) {
	const char *start = "start the agent outside: gpgconf --launch gpg-agent";

	if (!text_ends(path, GPG_MAIN_SOCKET))
		return cure_by_listing_socket(arena, settings, path);
	path = arena_printf(arena, "%s" GPG_RESTRICTED_SUFFIX, path);
	if (settings_covering(settings, KEY_UNIX_SOCKETS, path) != NULL)
		return start;

	const char *cure = cure_by_listing_socket(arena, settings, path);
	return file_type(path) != 0 ? cure : arena_printf(arena, "%s, and %s", cure, start);
}
