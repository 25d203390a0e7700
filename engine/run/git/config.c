/*
 * config.c: letting a command's git save its configuration, to a stand-in.
 *
 * A stand-in starts as the host's file with the project's held keys. What the command changes in it
 * is read key by key: the harmless ones go to the host's file, and the rest are held.
 */
#include "engine/run/git/config.h"

#include <stdio.h>
#include <string.h>

#include "engine/changes/held_keys.h"
#include "engine/git/harmless.h"
#include "engine/policy/protected_git.h"
#include "platform/base/directory.h"
#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

enum { MAX_STAND_INS = 512, MAX_CHANGED_VALUES = 1000 };

struct config {
	const char *path, *root;
	const char *slot;   /* the copy's directory, among the sandbox's */
	const char *first;  /* what it starts as */
	struct buffer base; /* what the copy held when we last dealt with it */
	uint64_t refused;   /* the hash of a later content that git could not read */
	strings held;	    /* by this run */
};

struct git_configs {
	struct arena *arena;
	const struct places *places;
	VEC(struct config) files;
	int copies;
};

static void set_base(struct config *config, const char *text) {
	buffer_truncate(&config->base, 0);
	buffer_add_text(&config->base, text);
}

static void add_file(struct git_configs *configs, struct plan *plan, struct paths *paths,
		     struct map *slots, struct config config) {
	struct arena *arena = &paths->arena;
	struct error err = {0};

	if (S_ISLNK(file_type(config.path)))
		config.path = path_real(arena, config.path);
	if (plan->stand_ins.count == MAX_STAND_INS ||
	    !protected_git_could_stand_in(paths, config.path) ||
	    !map_mark(arena, slots, config.path))
		return;

	const char *real = git_config_text(arena, AT_FDCWD, config.path, &err);
	if (real == NULL)
		return; /* it stays read-only, and a refused write is named as any other */
	const char *view = held_keys_view(arena, configs->places, config.path, real, &err);
	if (view == NULL)
		paths_add_gap(paths, err.cure[0] != '\0' ? err.cure : "see `cordon changes`",
			      "the keys that are held for %s are not in force: %s", config.path,
			      err.text);

	const char *directory = path_parent(arena, config.path);
	if (map_get(slots, directory) == NULL)
		map_put(arena, slots, directory, (void *)(plan->stand_ins.count + 1));
	unsigned slot = (unsigned)(size_t)map_get(slots, directory);
	config.slot = arena_printf(arena, "%u", slot);
	config.first = view ?: real;
	vec_push(arena, &plan->stand_ins, (struct stand_in){config.path, config.first, slot});
	vec_push(arena, &configs->files, config);
}

struct git_configs *git_configs_prepare(struct plan *plan, struct paths *paths) {
	struct arena *arena = &paths->arena;
	struct git_configs *configs = arena_new(arena, struct git_configs);
	struct map slots = {0};

	if (!protected_git_has_stand_ins(paths->settings))
		return NULL;
	*configs = (struct git_configs){arena, &paths->settings->places, .copies = -1};
	vec_each (git, &paths->git.repositories) {
		add_file(configs, plan, paths, &slots,
			 (struct config){path_join(arena, git->common, "config"), git->root});
		add_file(configs, plan, paths, &slots,
			 (struct config){path_join(arena, git->directory, "config.worktree"),
					 git->root});
	}
	return configs;
}

void git_configs_start(struct git_configs *configs, int copies) {
	if (configs == NULL)
		return;
	configs->copies = copies;
	vec_each (config, &configs->files)
		set_base(config, config->first);
}

static bool is_within_limit(const git_keys *changed, struct error *err) {
	size_t count = 0;

	vec_each (key, changed)
		count += key->values.count ?: 1;
	return count <= MAX_CHANGED_VALUES ||
	       error_set(err, 0, "they are over %d values", MAX_CHANGED_VALUES);
}

static void report_lost(struct report *report, const struct config *config,
			const struct error *err) {
	report_warning(report, config->path, "the command's changes to %s are lost: %s; %s",
		       config->path, err->text,
		       err->cure[0] != '\0' ? err->cure : "make them outside the sandbox");
}

/* Harmless keys that cannot be saved now wait with the rest. */
static bool save_or_hold(struct git_configs *configs, struct config *config,
			 const struct git_config_change *change, struct report *report,
			 struct error *err) {
	auto_arena struct arena arena = {0};
	git_keys harmless = {0};
	git_keys others = {0};
	strings saved = {0};

	vec_each (key, change->keys) {
		git_keys *list = git_key_is_harmless(change, key) ? &harmless : &others;

		vec_push(&arena, list, *key);
	}
	if (harmless.count > 0 &&
	    !git_config_save(configs->places->state, config->path, &harmless, err)) {
		report_warning(report, config->path, "cannot save to %s: %s", config->path,
			       err->text);
		others = *change->keys;
		harmless.count = 0;
	}
	vec_each (key, &harmless)
		vec_push(&arena, &saved, key->name);
	*err = (struct error){0};
	if (!held_keys_update(configs->places, config->path, &others, &saved, err))
		return false;
	vec_each (key, &others)
		if (config->held.count < MAX_CHANGED_VALUES &&
		    !strings_contain(&config->held, key->name))
			vec_push(configs->arena, &config->held,
				 arena_strdup(configs->arena, key->name));
	return true;
}

static bool take_changes(struct git_configs *configs, struct config *config,
			 const struct git_config *after, struct report *report, struct error *err) {
	auto_arena struct arena arena = {0};
	const char *text = git_config_text(&arena, AT_FDCWD, config->path, err);
	struct git_config before;
	struct git_config real;

	if (text == NULL || !git_config_load(&arena, text, &real, err) ||
	    !git_config_load(&arena, buffer_text(&config->base), &before, err))
		return false;
	git_keys changed = git_config_compare(&arena, &before, after);
	return is_within_limit(&changed, err) &&
	       save_or_hold(configs, config,
			    &(struct git_config_change){&real, after, &changed, config->root},
			    report, err);
}

/* Returns whether the copy holds nothing that we have yet to deal with. */
static bool collect(struct git_configs *configs, struct config *config, bool last,
		    struct report *report) {
	auto_arena struct arena arena = {0};
	const char *copy = path_join(&arena, config->slot, path_name(config->path));
	struct error err = {0};
	struct git_config after;

	if (faccessat(configs->copies, copy, F_OK, AT_SYMLINK_NOFOLLOW) != 0 && errno == ENOENT)
		return false; /* it could not be made, or the command has removed it */

	const char *text = git_config_text(&arena, configs->copies, copy, &err);
	if (text_equal(text, buffer_text(&config->base)))
		return true;
	uint64_t hash = text != NULL ? text_hash(text, strlen(text)) : 0;
	if (text == NULL || (!last && hash == config->refused) ||
	    !git_config_load(&arena, text, &after, &err)) {
		config->refused = hash; /* someone may be halfway through an edit */
		if (last)
			report_lost(report, config, &err);
		return false;
	}
	if (!take_changes(configs, config, &after, report, &err))
		report_lost(report, config, &err);
	set_base(config, text);
	return true;
}

/* Under git's lock, which we hold only for as long as it takes to rename. */
static void replace_copy(int copies, struct config *config, const char *text) {
	auto_arena struct arena arena = {0};
	const char *name = path_name(config->path);
	const char *lock_name = arena_printf(&arena, "%s.lock", name);
	auto_close int slot = directory_open(copies, config->slot);
	auto_close int lock =
		openat(slot, lock_name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444);
	struct error err;

	if (lock < 0)
		return;
	if (text_equal(git_config_text(&arena, slot, name, &err), buffer_text(&config->base)) &&
	    fd_write_text(lock, text) && renameat(slot, lock_name, slot, name) == 0)
		set_base(config, text);
	else
		unlinkat(slot, lock_name, 0);
}

void git_configs_sync(struct git_configs *configs, struct report *report) {
	if (configs == NULL || configs->copies < 0)
		return;
	vec_each (config, &configs->files) {
		auto_arena struct arena arena = {0};
		struct error err;

		if (!collect(configs, config, false, report))
			continue;
		const char *real = git_config_text(&arena, AT_FDCWD, config->path, &err);
		const char *view = real != NULL ? held_keys_view(&arena, configs->places,
								 config->path, real, &err)
						: NULL;
		if (view != NULL && !text_equal(view, buffer_text(&config->base)))
			replace_copy(configs->copies, config, view);
	}
}

/* git-lfs saves this key as it sets a repository up, and may not say that its hooks failed. */
static void warn_of_lfs(struct arena *arena, const char *file, const strings *held,
			struct report *report) {
	const char *hook = path_join(arena, path_parent(arena, file), "hooks/pre-push");

	if (strings_contain(held, "lfs.repositoryformatversion") && file_type(hook) == 0)
		report_warning(
			report, hook,
			"git-lfs cannot install its hooks from inside, and without them a push "
			"leaves out the large files; outside the sandbox: git lfs update");
}

static void name_held(const struct git_configs *configs, const struct config *config,
		      struct report *report) {
	auto_arena struct arena arena = {0};
	held_keys all = {0};
	strings names = {0};
	struct error err;

	held_keys_list(&arena, configs->places, &all, &err);
	vec_each (held, &all)
		if (text_equal(held->file, config->path) &&
		    strings_contain(&config->held, held->key.name))
			vec_push(&arena, &names, held->key.name);
	if (names.count > 0)
		report_warning(
			report, config->path,
			"held %s for %s: in force for this project's sandboxed commands, but "
			"not for your own git; to apply or discard: cordon changes",
			strings_name_some(&arena, &names),
			places_shorten(&arena, configs->places, config->path));
	warn_of_lfs(&arena, config->path, &names, report);
}

void git_configs_finish(struct git_configs *configs, struct report *report) {
	if (configs == NULL)
		return;
	vec_each (config, &configs->files) {
		if (configs->copies >= 0)
			collect(configs, config, true, report);
		if (config->held.count > 0)
			name_held(configs, config, report);
		buffer_free(&config->base);
	}
	fd_close(&configs->copies);
}
