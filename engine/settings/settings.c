/* settings.c: loading the scopes, settling who wins, and asking for the result. */
#include "engine/settings/settings.h"

#include <unistd.h>

#include "engine/settings/credentials.h"
#include "engine/settings/dialect.h"
#include "engine/settings/entry.h"
#include "engine/settings/entry_reader.h"
#include "engine/settings/locks.h"
#include "engine/settings/notices.h"
#include "engine/settings/preset.h"
#include "engine/settings/profiles.h"
#include "engine/settings/request_index.h"
#include "engine/settings/sources.h"
#include "engine/settings/trust.h"
#include "platform/base/glob.h"
#include "platform/base/map.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

const char *const mode_names[MODE_COUNT] = {"plan",	   "dontAsk", "default",
					    "acceptEdits", "auto",    "bypassPermissions"};

enum permission_mode mode_find(const char *name) {
	enum permission_mode mode = 0;

	if (key_names_alike(name, "manual"))
		return MODE_DEFAULT;
	while (mode < MODE_COUNT && !key_names_alike(name, mode_names[mode]))
		mode++;
	return mode;
}

bool entry_in(const struct entry *entry, unsigned scopes) {
	return (scopes & 1U << entry->source->scope) != 0;
}

const char *entry_scope_file(const struct entry *entry) {
	return (entry->source->chosen_by ?: entry)->source->file;
}

bool entry_covers(const struct entry *entry, const char *path) {
	return (entry->path != NULL && path_within(path, entry->path)) ||
	       (entry->pattern != NULL && glob_covers(entry->pattern, path));
}

const struct entry *settings_covering(const struct settings *settings, enum key_id list,
				      const char *path) {
	settings_each (entry, settings, list)
		if (entry_covers(entry, path))
			return entry;
	return NULL;
}

const struct entry *entry_in_force(const struct entry *entry) {
	while (entry != NULL && entry->ignored != NULL)
		entry = entry->next;
	return entry;
}

const struct entry *settings_first(const struct settings *settings, enum key_id list) {
	const struct entry *winner = entry_in_force(settings->first[list]);
	unsigned flags = keys[list].flags;

	for (const struct entry *entry = winner;
	     (flags & (ANY_TRUE_WINS | LOWEST_WINS)) && entry != NULL;
	     entry = entry_in_force(entry->next)) {
		const cJSON *value = entry->node->value;

		if (flags & LOWEST_WINS ? value->valuedouble < winner->node->value->valuedouble
					: cJSON_IsTrue(value) && !cJSON_IsTrue(winner->node->value))
			winner = entry;
	}
	return winner;
}

bool settings_flag(const struct settings *settings, enum key_id key) {
	const struct entry *entry = settings_first(settings, key);

	return entry != NULL ? cJSON_IsTrue(entry->node->value)
			     : (keys[key].flags & ON_BY_DEFAULT) != 0;
}

uint64_t settings_number(const struct settings *settings, enum key_id key) {
	const struct entry *entry = settings_first(settings, key);

	return entry != NULL ? (uint64_t)entry->node->value->valuedouble : keys[key].usual;
}

const char *settings_text(const struct settings *settings, enum key_id key) {
	const struct entry *entry = settings_first(settings, key);

	return entry != NULL ? entry->text : NULL;
}

const char *settings_control(const struct settings *settings, const char *name) {
	settings_each_written (entry, settings, KEY_ENV)
		if ((entry->ignored == NULL || entry->overridden) && entry_in(entry, IN_TRUSTED) &&
		    text_equal(entry->name, name))
			return entry->text[0] != '\0' ? entry->text : NULL;
	return env_value(name);
}

bool settings_have_profile(const struct settings *settings, const char *name) {
	vec_each (source, &settings->sources)
		if (text_equal((*source)->profile, name) && !(*source)->restrictions_only)
			return true;
	return false;
}

bool settings_sandbox_enabled(const struct settings *settings) {
	return settings->scrub || settings_flag(settings, KEY_ENABLED) ||
	       settings_flag(settings, KEY_CORDON_ENABLED);
}

static void override(struct settings *settings, struct entry *entry, const struct entry *winner) {
	if (entry == winner || entry->ignored != NULL)
		return;
	entry->overridden = true;
	entry->ignored = arena_printf(&settings->arena, "the %s value decides",
				      scope_names[winner->source->scope]);
}

/* In a map of single values, each name is a setting of its own. */
static void settle_names(struct settings *settings, enum key_id list) {
	struct map winners = {0};

	settings_each_written (entry, settings, list) {
		if (entry->ignored != NULL)
			continue;
		if (map_get(&winners, entry->name) == NULL)
			map_put(&settings->arena, &winners, entry->name, entry);
		override(settings, entry, map_get(&winners, entry->name));
	}
}

/* This object is taken whole, so that one scope's key never meets another's CA. */
static void settle_tls(struct settings *settings) {
	const struct entry *tls = settings_first(settings, KEY_TLS);

	if (tls == NULL)
		return;
	for (enum key_id list = KEY_TLS_CERTIFICATE; list <= KEY_TLS_HANDSHAKE_MS; list++)
		settings_each_written (entry, settings, list)
			if (entry->source != tls->source)
				override(settings, entry, tls);
	if ((settings_first(settings, KEY_TLS_CERTIFICATE) == NULL) !=
	    (settings_first(settings, KEY_TLS_KEY) == NULL))
		notice_add(settings, NOTICE_FATAL, tls->source, tls->node,
			   "tlsTerminate needs both caCertPath and caKeyPath, or neither");
}

static void settle_precedence(struct settings *settings) {
	settle_tls(settings);
	for (enum key_id list = 0; list < KEY_COUNT; list++) {
		const struct entry *winner = settings_first(settings, list);

		if (winner == NULL || (keys[list].flags & IS_LIST))
			continue;
		if (keys[list].flags & IS_MAP) {
			settle_names(settings, list);
			continue;
		}
		settings_each_written (entry, settings, list)
			override(settings, entry, winner);
	}
}

static bool in_recognised_sandbox(void) {
	return text_equal(getenv("IS_SANDBOX"), "1") || text_equal(getenv("SANDBOX_RUNTIME"), "1");
}

const char *settings_mode_obstacle(const struct settings *settings, enum permission_mode mode) {
	if (mode == MODE_AUTO && settings_first(settings, KEY_DISABLE_AUTO) != NULL)
		return "permissions.disableAutoMode forbids it";
	if (mode != MODE_BYPASS)
		return NULL;
	if (settings_first(settings, KEY_DISABLE_BYPASS) != NULL)
		return "permissions.disableBypassPermissionsMode forbids it";
	if (geteuid() == 0 && !settings->options->mode_is_inherited && !in_recognised_sandbox())
		return "root may not use it outside a sandbox (IS_SANDBOX=1 says that this is one)";
	return NULL;
}

static void settle_mode(struct settings *settings) {
	const struct settings_options *options = settings->options;
	const char *obstacle;

	settings_each_written (entry, settings, KEY_DEFAULT_MODE)
		if ((obstacle = settings_mode_obstacle(settings, mode_find(entry->text))) != NULL)
			entry_ignore(entry, obstacle);

	const char *name = settings_text(settings, KEY_DEFAULT_MODE);
	settings->mode = name != NULL ? mode_find(name) : MODE_DEFAULT;
	if (options->permission_mode != NULL) {
		enum permission_mode wanted = mode_find(options->permission_mode);

		obstacle = wanted < MODE_COUNT ? settings_mode_obstacle(settings, wanted)
					       : "there is none of that name";
		settings->mode = obstacle == NULL ? wanted : MODE_DEFAULT;
		if (obstacle != NULL && !options->mode_is_inherited)
			notice_add(settings, NOTICE_FATAL, NULL, NULL, "cannot use the mode %s: %s",
				   options->permission_mode, obstacle)
				->cure = "choose another with --permission-mode";
	}
	settings->bypass_available =
		settings->mode == MODE_BYPASS ||
		(options->allow_bypass && settings_mode_obstacle(settings, MODE_BYPASS) == NULL);
}

/* The user can write their own profiles, so those never count as managed, whoever chose them. */
static enum scope scope_of_profile(const struct entry *choice) {
	bool own = profile_built_in_text(choice->text) == NULL;

	return own && entry_in(choice, IN_MANAGED) ? SCOPE_USER : choice->source->scope;
}

/* All that can keep a profile out, but for trust, lies in stronger scopes, which have been read. */
static void read_profiles(struct settings *settings, const struct settings *previous,
			  enum scope scope) {
	struct map seen = {0};

	if (settings->first[KEY_PROFILES] == NULL)
		return;
	locks_apply_to_profiles(settings);
	if (IN_REPOSITORY & 1U << scope)
		trust_apply_to_profiles(settings);
	settings_each (choice, settings, KEY_PROFILES)
		if (scope_of_profile(choice) == scope &&
		    (map_mark(&settings->arena, &seen, choice->text) ||
		     choice->source->restrictions_only))
			source_read(settings, sources_add_profile(settings, previous, scope,
								  choice->text, choice));
}

/* A profile ranks just below the files of its scope. */
static void read_sources(struct settings *settings, const struct settings *previous) {
	size_t files = settings->sources.count;

	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++) {
		for (size_t i = 0; i < files; i++)
			if (settings->sources.items[i]->scope == scope)
				source_read(settings, settings->sources.items[i]);
		read_profiles(settings, previous, scope);
	}
}

struct settings *settings_of_profile(const struct settings *other, const char *name) {
	struct settings *settings = xcalloc(1, sizeof(*settings));

	settings->options = other->options;
	places_copy(&settings->arena, &settings->places, &other->places);
	source_read(settings, sources_add_profile(settings, NULL, SCOPE_FLAG, name, NULL));
	return settings;
}

struct settings *settings_load(const struct settings_options *options,
			       const struct settings *previous, struct error *err) {
	struct settings *settings = xcalloc(1, sizeof(*settings));

	settings->options = options;
	if (previous == NULL &&
	    !places_find(&settings->arena, &settings->places, options->directory, err)) {
		settings_free(settings);
		return NULL;
	}
	/* A running command must not move its own settings, by making a .git for instance. */
	if (previous != NULL)
		places_copy(&settings->arena, &settings->places, &previous->places);
	sources_find(settings, previous);
	read_sources(settings, previous);

	const char *scrub = settings_control(settings, "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB");
	settings->scrub = scrub != NULL && text_among(scrub, "1 true TRUE True yes on");
	credentials_settle(settings);
	preset_settle(settings);
	if (dialect_of(options)->check_entries != NULL)
		dialect_of(options)->check_entries(settings);
	locks_apply(settings);
	trust_apply(settings);
	settle_mode(settings);
	settle_precedence(settings);
	request_index_build(settings);
	return settings;
}

void settings_free(struct settings *settings) {
	if (settings == NULL)
		return;
	vec_each (source, &settings->sources) {
		document_free(&(*source)->document);
		buffer_free(&(*source)->bytes);
	}
	arena_free(&settings->arena);
	free(settings);
}

bool settings_have_notice(const struct settings *settings, const struct notice *notice) {
	vec_each (other, &settings->notices)
		if (notice_same(other, notice))
			return true;
	return false;
}

bool settings_usable(const struct settings *settings, struct error *err) {
	vec_each (notice, &settings->notices) {
		if (notice->level == NOTICE_FATAL) {
			auto_arena struct arena arena = {0};

			error_set(err, 0, "%s", notice_text(&arena, notice));
			return error_cure(err, "%s", notice->cure);
		}
	}
	return true;
}
