/* tracked.c: the hidden and masked files that git tracks. */

#include "engine/policy/tracked.h"

#include "platform/base/path.h"
#include "platform/base/text.h"

enum { MAX_COVERED = 100000 };

/* A preview has read no secret, and so has no rule for a mask. */
static bool is_masked(struct arena *arena, const struct paths *paths, const char *path) {
	if (paths->for_real)
		return paths_state(paths, path).access == ACCESS_MASKED;
	settings_each (entry, paths->settings, KEY_CREDENTIAL_FILES)
		if (entry->credential->mask && text_equal(path_real(arena, entry->path), path))
			return true;
	return false;
}

static strings covered_paths(struct arena *arena, const struct paths *paths) {
	strings covered = {0};

	vec_each (each, &paths->rules) {
		enum rule_kind kind = (*each)->kind;

		if (kind == RULE_DENY_READ || kind == RULE_SECRET || kind == RULE_MASK)
			vec_push(arena, &covered, (*each)->path);
	}
	settings_each (entry, paths->settings, KEY_CREDENTIAL_FILES)
		if (!paths->for_real && entry->credential->mask)
			vec_push(arena, &covered, path_real(arena, entry->path));
	return covered;
}

static void sort_entries(struct arena *arena, const struct paths *paths, const strings *names,
			 struct covered_checkout *checkout) {
	const char *root = checkout->git.root;
	git_entries listed = {0};
	struct error err;

	if (git_entries_recall(arena, paths->settings->places.state, root, names, &listed, &err) ==
	    GIT_FAILED)
		checkout->failure = arena_strdup(arena, err.text);
	vec_each (entry, &listed) {
		const char *path = path_join(arena, root, entry->name);

		if (checkout->hidden.count == MAX_COVERED) {
			checkout->failure = "there are more than 100,000";
			return;
		}
		if (entry->skipped)
			continue;
		if (paths_state(paths, path).access == ACCESS_HIDDEN)
			vec_push(arena, &checkout->hidden, *entry);
		else if (is_masked(arena, paths, path))
			vec_push(arena, &checkout->masked, *entry);
	}
}

covered_checkouts tracked_find_covered(struct arena *arena, const struct paths *paths) {
	strings covered = covered_paths(arena, paths);
	covered_checkouts found = {0};

	vec_each (git, &paths->git.repositories) {
		struct covered_checkout checkout = {*git};
		strings names = {0};

		vec_each (path, &covered)
			if (git->root != NULL && path_within(*path, git->root) &&
			    !text_equal(*path, git->root))
				vec_push(arena, &names, path_below(*path, git->root));
		/* The result must tell a command nothing that it could not read there. */
		if (names.count == 0 || !paths_show(paths, git->root) ||
		    !paths_show(paths, path_real(arena, path_join(arena, git->directory, "index"))))
			continue;
		sort_entries(arena, paths, &names, &checkout);
		if (checkout.hidden.count + checkout.masked.count > 0 || checkout.failure != NULL)
			vec_push(arena, &found, checkout);
	}
	return found;
}
