/* locks.c: what stronger settings forbid the weaker scopes to say. */
#include "engine/settings/locks.h"

#include <string.h>

#include "engine/git/index.h"
#include "engine/settings/document_edit.h"
#include "engine/settings/entry.h"
#include "engine/settings/notices.h"
#include "engine/settings/widening.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

#define ADMIN_REQUIRED "the sandbox is admin-required, so a repository cannot widen it"

static const struct entry *first_in(const struct settings *settings, enum key_id list,
				    unsigned scopes) {
	settings_each (entry, settings, list)
		if (entry_in(entry, scopes))
			return entry;
	return NULL;
}

static bool says(const struct entry *entry, bool value) {
	return entry != NULL && cJSON_IsBool(entry->node->value) &&
	       cJSON_IsTrue(entry->node->value) == value;
}

enum which { ALL, IF_TRUE, IF_FALSE, IF_TOUCHING_DENY };

static void discard(struct settings *settings, enum key_id list, unsigned scopes, enum which which,
		    const char *reason) {
	settings_each_written (entry, settings, list) {
		if (entry->ignored != NULL || !entry_in(entry, scopes))
			continue;
		if (which == ALL ||
		    (which == IF_TOUCHING_DENY ? entry_touches_trusted_deny(settings, entry)
					       : says(entry, which == IF_TRUE)))
			entry_ignore(entry, reason);
	}
}

static void discard_hosts(struct settings *settings, unsigned scopes, const char *reason) {
	discard(settings, KEY_ALLOWED_DOMAINS, scopes, ALL, reason);
	discard(settings, KEY_REQUEST_ALLOW_READ, scopes, ALL, reason);
	discard(settings, KEY_REQUEST_ALLOW_WRITE, scopes, ALL, reason);
}

static void discard_choice(struct settings *settings, enum key_id key, const char *choice,
			   const char *reason) {
	settings_each_written (entry, settings, key)
		if (entry_in(entry, IN_REPOSITORY) && text_equal(entry->text, choice))
			entry_ignore(entry, reason);
}

static void lock_to_managed(struct settings *settings) {
	unsigned others = IN_ANY & ~IN_MANAGED;

	if (settings_flag(settings, KEY_MANAGED_RULES_ONLY))
		for (enum key_id list = 0; list < KEY_COUNT; list++)
			settings_each_written (entry, settings, list)
				if (keys[entry->key].type == TYPE_RULE && entry_in(entry, others))
					entry_ignore(entry, "managed settings set "
							    "allowManagedPermissionRulesOnly");
	if (settings_flag(settings, KEY_MANAGED_DOMAINS_ONLY)) {
		const char *reason = "managed settings set allowManagedDomainsOnly";

		discard_hosts(settings, others, reason);
		discard(settings, KEY_HTTP_PROXY_PORT, others, ALL, reason);
		discard(settings, KEY_SOCKS_PROXY_PORT, others, ALL, reason);
	}
	if (settings_flag(settings, KEY_MANAGED_READ_PATHS_ONLY))
		discard(settings, KEY_ALLOW_READ, others, ALL,
			"managed settings set allowManagedReadPathsOnly");
}

/* Whether a managed document has this dotted key or group, even an empty one. */
static const struct node *managed_node(const struct settings *settings, const char *name) {
	vec_each (source, &settings->sources) {
		const struct node *node = document_find_dotted(&(*source)->document, name);

		if ((*source)->scope == SCOPE_MANAGED && node != NULL && !cJSON_IsNull(node->value))
			return node;
	}
	return NULL;
}

bool settings_managed_sets(const struct settings *settings, enum key_id key) {
	return managed_node(settings, keys[key].name) != NULL;
}

static void lock_if_managed(struct settings *settings, enum key_id list) {
	if (settings->first[list] != NULL && settings_managed_sets(settings, list))
		discard(settings, list, IN_ANY & ~IN_MANAGED, ALL, "managed settings set this key");
}

static void lock_cordon_keys(struct settings *settings) {
	/* Another scope's allowWrite would undo a managed "read only". */
	if (settings_managed_sets(settings, KEY_REQUEST_ALLOW_READ))
		discard(settings, KEY_REQUEST_ALLOW_WRITE, IN_ANY & ~IN_MANAGED, ALL,
			"managed settings set cordon.requests.allowRead");
	for (enum key_id list = 0; list < KEY_COUNT; list++)
		if (keys[list].flags & MANAGED_WINS)
			lock_if_managed(settings, list);
	settings_each_written (entry, settings, KEY_PROFILES)
		if (entry->ignored != NULL && entry_in(entry, 1U << SCOPE_FLAG))
			entry_notice(settings, NOTICE_WARNING, entry, "%s is left out: %s",
				     entry->text, entry->ignored)
				->insistent = true;
}

static bool is_admin_required(const struct settings *settings) {
	return says(first_in(settings, KEY_ALLOW_UNSANDBOXED, IN_ADMIN), false) ||
	       settings_flag(settings, KEY_MANAGED_DOMAINS_ONLY);
}

void locks_apply_to_profiles(struct settings *settings) {
	lock_if_managed(settings, KEY_PROFILES);
	if (is_admin_required(settings))
		discard(settings, KEY_PROFILES, IN_REPOSITORY, ALL, ADMIN_REQUIRED);
}

static void lock_admin_required(struct settings *settings) {
	static const enum key_id lists[] = {
		KEY_EXCLUDED_COMMANDS, KEY_IGNORE_VIOLATIONS, KEY_UNIX_SOCKETS, KEY_MACH_LOOKUP,
		KEY_HTTP_PROXY_PORT,   KEY_SOCKS_PROXY_PORT,  KEY_UNPROTECT,	KEY_ALLOW_WRITE};
	static const enum key_id weakening[] = {KEY_WEAKER_NESTED, KEY_WEAKER_NETWORK,
						KEY_ALL_UNIX_SOCKETS, KEY_LOCAL_BINDING,
						KEY_SHARE_LOCALHOST};
	static const enum key_id enabling[] = {KEY_ENABLED, KEY_FAIL_IF_UNAVAILABLE,
					       KEY_CORDON_ENABLED};
	const char *reason = ADMIN_REQUIRED;

	settings->admin_required = is_admin_required(settings);
	if (!settings->admin_required)
		return;
	for (size_t i = 0; i < COUNT(lists); i++)
		discard(settings, lists[i], IN_REPOSITORY, ALL, reason);
	discard_hosts(settings, IN_REPOSITORY, reason);
	discard_choice(settings, KEY_WRITABLE_ROOT, "repository", reason);
	discard_choice(settings, KEY_GIT_CONFIG, "filter", reason);
	for (size_t i = 0; i < COUNT(weakening); i++)
		discard(settings, weakening[i], IN_REPOSITORY, IF_TRUE, reason);
	for (size_t i = 0; i < COUNT(enabling); i++)
		if (says(first_in(settings, enabling[i], 1U << SCOPE_USER), true))
			discard(settings, enabling[i], IN_REPOSITORY, IF_FALSE, reason);
	discard(settings, KEY_ALLOW_READ, IN_REPOSITORY, IF_TOUCHING_DENY, reason);
}

static void lock_narrowly(struct settings *settings) {
	const char *reason = NULL;

	if (settings_flag(settings, KEY_STRICT_ALLOWLIST)) {
		reason = "strictAllowlist is set, so a repository cannot add hosts or proxies";
		discard_hosts(settings, IN_REPOSITORY, reason);
	} else if (first_in(settings, KEY_DENIED_DOMAINS, IN_ADMIN) != NULL) {
		reason = "a repository's proxy would sidestep the administrator's denied hosts";
	}
	for (enum key_id list = KEY_REQUEST_ALLOW_READ; list <= KEY_REQUEST_DENY_WRITE; list++)
		if (reason == NULL && first_in(settings, list, IN_ADMIN) != NULL)
			reason = "a repository's proxy would sidestep the administrator's request "
				 "rules";
	if (reason != NULL) {
		discard(settings, KEY_HTTP_PROXY_PORT, IN_REPOSITORY, ALL, reason);
		discard(settings, KEY_SOCKS_PROXY_PORT, IN_REPOSITORY, ALL, reason);
	}
	if (first_in(settings, KEY_DENY_READ, IN_ADMIN) != NULL ||
	    first_in(settings, KEY_CREDENTIAL_FILES, IN_ADMIN) != NULL) {
		reason = "it reaches into a path that trusted settings hide";
		discard(settings, KEY_ALLOW_READ, IN_REPOSITORY, IF_TOUCHING_DENY, reason);
		discard(settings, KEY_ALLOW_WRITE, IN_REPOSITORY, IF_TOUCHING_DENY, reason);
	}
}

static void lock_filesystem_switch(struct settings *settings) {
	bool managed_denies = false;

	if (settings->first[KEY_FILESYSTEM_DISABLED] == NULL)
		return;
	settings_each (entry, settings, KEY_CREDENTIAL_FILES)
		managed_denies |= entry_in(entry, IN_MANAGED) && !entry->credential->mask;
	for (enum key_id list = KEY_DENY_WRITE; list <= KEY_MANAGED_READ_PATHS_ONLY; list++)
		settings_each (entry, settings, list) /* these may have been misplaced */
			managed_denies |= entry_in(entry, IN_MANAGED) && entry->key == list;
	if (managed_denies || managed_node(settings, "sandbox.filesystem") != NULL)
		discard(settings, KEY_FILESYSTEM_DISABLED, IN_ANY & ~IN_MANAGED, ALL,
			"managed settings have filesystem rules of their own");
}

static bool is_untracked_local(const struct settings *settings, const struct entry *entry) {
	auto_arena struct arena arena = {0};
	const struct places *places = &settings->places;
	const char *file = entry_scope_file(entry);

	if (entry->source->scope != SCOPE_LOCAL || places->git.root == NULL)
		return false;
	return text_equal(path_real(&arena, file), file) &&
	       git_is_untracked(git_checkout_of(&places->git, file), file);
}

const char *settings_read_block_obstacle(const struct settings *settings) {
	if (settings_flag(settings, KEY_FILESYSTEM_DISABLED))
		return "sandbox.filesystem.disabled is in force";
	if (settings_flag(settings, KEY_MANAGED_READ_PATHS_ONLY))
		return "allowManagedReadPathsOnly is in force";
	if (strpbrk(settings->places.working, "*?[") != NULL)
		return "the working directory's path has a *, ? or [";
	return NULL;
}

/* An untracked local file is the user's own, so its working directories stay. */
static void discard_directories(struct settings *settings, enum key_id list, const char *reason) {
	settings_each_written (entry, settings, list)
		if (entry_in(entry, IN_REPOSITORY) && !(entry->key == KEY_ADDITIONAL_DIRECTORIES &&
							is_untracked_local(settings, entry)))
			entry_ignore(entry, reason);
}

static void lock_under_read_block(struct settings *settings) {
	const char *reason =
		"a repository cannot open paths under blockReadsOutsideWorkingDirectories";
	const char *obstacle = settings_read_block_obstacle(settings);

	if (!settings_flag(settings, KEY_BLOCK_READS))
		return;
	if (obstacle != NULL) {
		notice_add(settings, NOTICE_WARNING, NULL, NULL,
			   "the sandbox does not enforce blockReadsOutsideWorkingDirectories: %s",
			   obstacle)
			->insistent = true;
		return;
	}
	discard(settings, KEY_ALLOW_READ, IN_REPOSITORY, ALL, reason);
	discard_choice(settings, KEY_WRITABLE_ROOT, "repository", reason);
	discard_directories(settings, KEY_ALLOW_WRITE, reason);
	discard_directories(settings, KEY_ADDITIONAL_DIRECTORIES, reason);
}

void locks_apply(struct settings *settings) {
	lock_to_managed(settings);
	lock_cordon_keys(settings);
	if (says(first_in(settings, KEY_ALLOW_UNSANDBOXED, 1U << SCOPE_USER), false))
		discard(settings, KEY_ALLOW_UNSANDBOXED, IN_REPOSITORY, IF_TRUE,
			"a repository cannot undo the strict mode in the user's settings");
	settings_each_written (entry, settings, KEY_DEFAULT_MODE)
		if (entry_in(entry, IN_REPOSITORY) && mode_find(entry->text) >= MODE_AUTO)
			entry_ignore(entry, "a repository cannot choose this mode");
	lock_admin_required(settings);
	lock_narrowly(settings);
	lock_filesystem_switch(settings);
	if (settings->scrub) {
		const char *reason = "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB is set";

		discard(settings, KEY_FILESYSTEM_DISABLED, IN_ANY, IF_TRUE, reason);
		discard(settings, KEY_WEAKER_NESTED, IN_ANY, IF_TRUE, reason);
	}
	lock_under_read_block(settings);
}
