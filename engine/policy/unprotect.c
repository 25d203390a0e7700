/*
 * unprotect.c: the built-in protections that cordon.unprotect lifts.
 *
 * An entry is no rule. The few places that protect such a path ask here first, so every other rule
 * on it stands. Entries are compared as written: a command could redirect a link on the way.
 */
#include "engine/policy/unprotect.h"

#include "engine/git/entries.h"
#include "engine/policy/protected.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/sandbox.h"

static const char *path_of(struct arena *arena, const struct places *places,
			   const struct entry *entry) {
	return path_absolute(arena, places->project,
			     path_expand_home(arena, entry->text, places->home));
}

static bool is_named(struct paths *paths, const char *path) {
	settings_each (entry, paths->settings, KEY_UNPROTECT)
		if (text_equal(path_of(&paths->arena, &paths->settings->places, entry), path))
			return true;
	return false;
}

bool unprotect_lifts(struct paths *paths, const char *path) {
	if (!is_named(paths, path) || S_ISLNK(file_type(path)))
		return false;
	strings_add(&paths->arena, &paths->unprotected, path);
	return true;
}

static bool is_tracked(struct arena *arena, const struct paths *paths, const char *path) {
	vec_each (git, &paths->git.repositories) {
		git_entries listed = {0};
		strings names = {0};
		struct error err;

		if (git->root == NULL || !path_within(path, git->root) ||
		    path_within(path, git->common) || text_equal(path, git->root))
			continue;
		vec_push(arena, &names, path_below(path, git->root));
		git_entries_recall(arena, paths->settings->places.state, git->root, &names, &listed,
				   &err);
		if (listed.count > 0 && text_equal(listed.items[0].name, names.items[0]))
			return true;
	}
	return false;
}

bool unprotect_lifts_hook(struct paths *paths, const char *path) {
	if (settings_first(paths->settings, KEY_UNPROTECT) == NULL)
		return false;
	path = path_real(&paths->arena, path);
	return is_named(paths, path) && is_tracked(&paths->arena, paths, path) &&
	       unprotect_lifts(paths, path);
}

void unprotect_settle(struct paths *paths) {
	struct arena *arena = &paths->arena;
	strings lifted = paths->unprotected;

	paths->unprotected = (strings){0};
	settings_each (entry, paths->settings, KEY_UNPROTECT) {
		const char *path = path_of(arena, &paths->settings->places, entry);
		struct path_state state = paths_state(paths, path);
		const char *reason =
			"it is not protected, or lies outside the writable directories";

		if (state.access == ACCESS_WRITABLE && strings_contain(&lifted, path)) {
			strings_add(arena, &paths->unprotected, path);
			continue;
		}
		if (state.denied != NULL && state.denied->entry != NULL) {
			reason = "a deny covers it";
		} else if (state.denied != NULL && (file_type(path) == 0 || is_placeholder(path)) &&
			   text_among(path_name(path), AGENT_PROMPTS)) {
			reason = "it does not exist; create it outside the sandbox";
		} else if (state.denied != NULL || S_ISLNK(file_type(path))) {
			reason = "only .vscode, .idea, a project's .claude/commands, agents or "
				 "skills, or a hook script that git tracks can be named, and no "
				 "link";
			vec_push(arena, &paths->warnings,
				 arena_printf(arena, "cordon.unprotect leaves %s protected: %s",
					      entry->text, reason));
		}
		vec_push(arena, &paths->idle, (struct idle_entry){entry, reason});
	}
}

static bool is_hook(struct arena *arena, const struct paths *paths, const char *path) {
	vec_each (input, &paths->git.inputs)
		if (input->role == GIT_HOOKS &&
		    text_equal(path_real(arena, input->path), path_parent(arena, path)))
			return true;
	return false;
}

const char *unprotect_entry_for(struct arena *arena, const struct paths *paths, const char *path) {
	const struct places *places = &paths->settings->places;
	struct path_state state = paths_state(paths, path);

	if (state.access != ACCESS_READONLY || state.denied == NULL || state.denied->entry != NULL)
		return NULL;

	const char *rule = state.denied->path;
	if (is_hook(arena, paths, path) && is_tracked(arena, paths, path))
		rule = path;
	else if (!text_among(path_name(rule), EDITOR_DIRECTORIES) &&
		 !(text_among(path_name(rule), AGENT_PROMPTS) &&
		   text_ends(path_parent(arena, rule), "/.claude")))
		return NULL;
	return path_within(rule, places->project) ? path_below(rule, places->project) : rule;
}
