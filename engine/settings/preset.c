/* preset.c: sandbox.credentials.preset. The stores are those that Claude Code's sandbox hides. */
#include "engine/settings/preset.h"

#include "engine/settings/entry.h"
#include "engine/settings/variables.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

static const struct store {
	const char *path, *profile;
} stores[] = {
	{"$HOME/.ssh", "ssh-agent"},
	{"$HOME/.gnupg", "gpg-agent"},
	{"$GNUPGHOME", "gpg-agent"},
	{"$HOME/.aws"},
	{"$HOME/.azure"},
	{"$HOME/.config/gcloud"},
	{"$HOME/.okta"},
	{"$HOME/.vault-token"},
	{"$HOME/.terraformrc"},
	{"$HOME/.terraform.d/credentials.tfrc.json"},
	{"$HOME/.claude/.credentials.json"},
	{"$HOME/.claude/.device-keys.json"},
	{"$CLAUDE_CONFIG_DIR/.credentials.json"},
	{"$CLAUDE_CONFIG_DIR/.device-keys.json"},
};

const struct entry *preset_in_force(const struct settings *settings) {
	const struct entry *entry = settings_first(settings, KEY_CREDENTIAL_PRESET);

	return entry != NULL && text_equal(entry->text, "standard") ? entry : NULL;
}

/* NULL if the variable that it depends on is not set. */
static const char *store_path(struct arena *arena, const struct places *places,
			      const struct store *store) {
	struct expanded where = path_expand_variables(arena, places, store->path);

	return where.unset == NULL ? path_absolute(arena, where.base, where.rest) : NULL;
}

strings preset_stores(struct arena *arena, const struct places *places) {
	strings found = {0};

	for (size_t i = 0; i < COUNT(stores); i++) {
		const char *path = store_path(arena, places, &stores[i]);

		if (path != NULL)
			strings_add(arena, &found, path);
	}
	return found;
}

void preset_settle(struct settings *settings) {
	struct arena *arena = &settings->arena;
	strings hidden = {0};

	settings_each_written (entry, settings, KEY_CREDENTIAL_PRESET)
		if (entry_in(entry, IN_REPOSITORY) && text_equal(entry->text, "none"))
			entry_ignore(entry, "a repository cannot turn the preset off");

	const struct entry *preset = preset_in_force(settings);
	for (size_t i = 0; preset != NULL && i < COUNT(stores); i++) {
		const char *path = store_path(arena, &settings->places, &stores[i]);

		if (path == NULL || strings_contain(&hidden, path))
			continue;
		vec_push(arena, &hidden, path);

		struct entry *store = entry_derive(settings, preset, KEY_DENY_READ);
		store->path = store->reading = path;
		store->name = stores[i].path;
	}
}

strings preset_exceptions(struct arena *arena, const struct places *places) {
	strings files = {0};

	vec_push(arena, &files, path_join(arena, places->home, ".ssh/known_hosts"));
	vec_push(arena, &files, path_join(arena, places->home, ".ssh/allowed_signers"));
	return files;
}

const char *preset_profile_for(const struct entry *store) {
	for (size_t i = 0; i < COUNT(stores); i++)
		if (text_equal(store->name, stores[i].path))
			return stores[i].profile;
	return NULL;
}
