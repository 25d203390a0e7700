/* harmless.c: which of a command's changes to git's configuration the host may follow. */
#include "engine/git/harmless.h"

#include <string.h>

#include "engine/git/config.h"
#include "engine/git/key_kinds.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

#define ALWAYS                                                                                     \
	"branch.*.merge branch.*.rebase branch.*.description user.name user.email "                \
	"core.sparsecheckout core.sparsecheckoutcone index.sparse pull.rebase pull.ff "            \
	"push.autosetupremote extensions.worktreeconfig"

static const char *last_value(const struct git_config *config, const char *name) {
	strings values = git_config_values(config, name);

	return values.count > 0 ? values.items[values.count - 1] : NULL;
}

/* Git takes any other name for a path, and a push there would run its hooks. */
static bool names_known_remotes(struct arena *arena, const struct git_config *real,
				const strings *names) {
	vec_each (name, names)
		if (!text_equal(*name, ".") &&
		    last_value(real, arena_printf(arena, "remote.%s.url", *name)) == NULL)
			return false;
	return true;
}

/* Whether another branch has lost just this, as in "git branch -m". */
static bool has_moved(const struct git_config_change *change, const struct git_key *key) {
	vec_each (other, change->keys) {
		strings lost = git_config_values(change->real, other->name);

		if (other->values.count == 0 && git_key_matches(other->name, "branch.*.*") &&
		    text_ends(other->name, strrchr(key->name, '.')) &&
		    strings_equal(&lost, &key->values))
			return true;
	}
	return false;
}

/* The last is ssh's short form, HOST:PATH. HELPER::ADDRESS would run a program. */
static bool is_https_or_ssh(const char *url) {
	const char *end = url + strcspn(url, "/:");

	return text_starts(url, "https://") || text_starts(url, "ssh://") ||
	       (end > url && url[0] != '-' && end[0] == ':' && end[1] != ':' &&
		!text_starts(end, "://"));
}

/* One that starts with "./" or "../" goes from the superproject's. */
static const char *resolve_url(struct arena *arena, const char *base, const char *url) {
	if (url == NULL || base == NULL || !(text_starts(url, "./") || text_starts(url, "../")))
		return url;

	char *start = arena_strndup(arena, base, strlen(base) - text_ends(base, "/"));
	char separator = '/';
	for (; text_starts(url, "./") || text_starts(url, "../"); url = strchr(url, '/') + 1) {
		char *last = strrchr(start, '/') ?: strrchr(start, ':');

		if (url[1] == '.' && last != NULL) {
			separator = *last;
			*last = '\0';
		}
	}
	return arena_printf(arena, "%s%c%s", start, separator, url);
}

/* The host's own "git submodule init" would then save the same. */
static bool is_listed_submodule(struct arena *arena, const struct git_config_change *change,
				const char *key) {
	const char *name = arena_printf(arena, "%.*s.url", (int)(strrchr(key, '.') - key), key);
	strings urls = git_config_values(
		last_value(change->after, name) != NULL ? change->after : change->real, name);
	git_settings modules = {0};
	const char *listed = NULL;
	struct error err;

	if (change->root == NULL || urls.count != 1 || !is_https_or_ssh(urls.items[0]))
		return false;
	git_config_read(arena, path_join(arena, change->root, ".gitmodules"), &modules, &err);
	vec_each (setting, &modules)
		if (text_equal(setting->key, name))
			listed = setting->value;
	return text_equal(
		urls.items[0],
		resolve_url(arena, last_value(change->real, "remote.origin.url"), listed));
}

/* Saved without its remote, it would have the host pull that branch from the old one. */
static bool follows_held_remote(struct arena *arena, const struct git_config_change *change,
				const struct git_key *merge) {
	const char *name = arena_printf(
		arena, "%.*s.remote", (int)(strrchr(merge->name, '.') - merge->name), merge->name);
	strings before = git_config_values(change->real, name);
	strings after = git_config_values(change->after, name);

	return merge->values.count > 0 && before.count > 0 && !strings_equal(&before, &after) &&
	       !names_known_remotes(arena, change->real, &after);
}

bool git_key_is_harmless(const struct git_config_change *change, const struct git_key *key) {
	auto_arena struct arena arena = {0};

	if (git_key_matches(key->name, "branch.*.merge") &&
	    follows_held_remote(&arena, change, key))
		return false;
	if (git_key_matches(key->name, ALWAYS))
		return true;
	if (git_key_matches(key->name, "submodule.*.url submodule.*.active"))
		return is_listed_submodule(&arena, change, key->name);
	if (git_key_matches(key->name, "branch.*.remote branch.*.pushremote") &&
	    names_known_remotes(&arena, change->real, &key->values))
		return true;
	return git_key_matches(key->name, "branch.*.*") &&
	       (key->values.count == 0 || has_moved(change, key));
}
