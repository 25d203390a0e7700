/* read_block.c: hiding home directories and media, less what commands need from them. */
#include "engine/policy/read_block.h"

#include "engine/git/config.h"
#include "engine/git/key_kinds.h"
#include "engine/policy/paths.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

enum { MAX_INCLUDE_DEPTH = 10 };

static void block(struct paths *paths, const char *path) {
	paths_restrict(paths, (struct path_rule){RULE_BLOCK, path,
						 settings_first(paths->settings, KEY_BLOCK_READS)});
}

bool paths_unblock(struct paths *paths, const char *path, const char *why) {
	struct resolved real = path_resolve(&paths->arena, path);
	const struct path_node *node = map_get(&paths->nodes, real.path);

	vec_each (link, &real.links)
		if (paths_state(paths, *link).granted != NULL)
			return false;
	if (real.type == 0 || (node != NULL && node->rules[RULE_BLOCK] != NULL))
		return false;
	vec_each (link, &real.links)
		vec_push(&paths->arena, &paths->kept_links, *link);
	paths_add(paths, (struct path_rule){RULE_UNBLOCK, real.path, NULL, why});
	return paths_state(paths, real.path).granted == NULL;
}

static void unblock_git_file(struct paths *paths, const char *path, int depth) {
	struct arena *arena = &paths->arena;

	if (!S_ISREG(path_resolve(arena, path).type) ||
	    !paths_unblock(paths, path, "git's configuration") || depth == 0)
		return;

	const struct places *places = &paths->settings->places;
	git_settings settings = {0};
	struct error err;
	git_config_recall(arena, places->state, path, &settings, &err);
	vec_each (setting, &settings) {
		enum git_key_kind kind = git_key_kind(setting->key);

		if (kind == GIT_KEY_INCLUDE || kind == GIT_KEY_EXCLUDES ||
		    kind == GIT_KEY_ATTRIBUTES)
			unblock_git_file(paths,
					 git_config_path(arena, places->home,
							 path_parent(arena, path), setting->value),
					 kind == GIT_KEY_INCLUDE ? depth - 1 : 0);
	}
}

void paths_add_read_block(struct paths *paths) {
	struct arena *arena = &paths->arena;
	const struct places *places = &paths->settings->places;
	strings roots = strings_split(
		arena, "/home /root /Users /Volumes /mnt /media /run/media /srv", " ");
	strings needed =
		strings_split(arena, "skills plugins rules agents commands CLAUDE.md", " ");
	strings configs = git_global_files(arena, places->home);
	const char *git = path_parent(arena, configs.items[0]);

	if (!text_equal(places->home, "/"))
		vec_push(arena, &roots, places->home);
	vec_push(arena, &roots, path_join(arena, places->home, ".git-credentials"));
	vec_push(arena, &roots, path_join(arena, git, "credentials"));
	vec_each (root, &roots)
		block(paths, *root);

	vec_each (name, &needed)
		paths_unblock(paths, path_join(arena, places->config, *name), "commands need it");
	vec_each (config, &configs)
		unblock_git_file(paths, *config, MAX_INCLUDE_DEPTH);
	unblock_git_file(paths, path_join(arena, git, "ignore"), 0);
	unblock_git_file(paths, path_join(arena, git, "attributes"), 0);
}
