/* protections.c: the protected paths, and the gaps in them, as findings. */
#include "engine/explain/protections.h"

#include "engine/policy/tracked.h"
#include "platform/base/file.h"
#include "platform/base/map.h"
#include "platform/base/path.h"

static void warn(struct arena *arena, findings *found, const char *name, const char *detail,
		 const char *cure) {
	vec_push(arena, found, (struct finding){name, FINDING_WARN, detail, cure});
}

/* One finding for each reason. Config has the same under "Denied within allowed". */
static void list_by_reason(struct arena *arena, findings *found, const struct paths *paths) {
	struct map by_reason = {0};
	strings reasons = {0};

	vec_each (each, &paths->rules) {
		const struct path_rule *rule = *each;

		if (rule->entry != NULL || !rule_denies_within_allowed(paths, rule))
			continue;
		if (map_get(&by_reason, rule->why) == NULL) {
			map_put(arena, &by_reason, rule->why, arena_new(arena, strings));
			vec_push(arena, &reasons, rule->why);
		}
		strings *names = map_get(&by_reason, rule->why);
		vec_push(arena, names, places_shorten(arena, &paths->settings->places, rule->path));
	}
	vec_each (why, &reasons)
		vec_push(arena, found,
			 (struct finding){
				 "Read-only", FINDING_OK,
				 arena_printf(arena, "%s (%s)",
					      strings_join(arena, map_get(&by_reason, *why), ", "),
					      *why),
				 "", .listed_elsewhere = true});
}

static void warn_of_history(struct arena *arena, findings *found, const struct paths *paths) {
	covered_checkouts checkouts = tracked_find_covered(arena, paths);

	vec_each (checkout, &checkouts) {
		strings names = {0};

		vec_each (entry, &checkout->masked)
			vec_push(arena, &names, entry->name);
		vec_each (entry, &checkout->hidden)
			vec_push(arena, &names, entry->name);
		if (names.count > 0)
			warn(arena, found, "Git",
			     arena_printf(arena,
					  "git tracks hidden or masked files in %s, so "
					  "its history still shows them to commands: %s",
					  checkout->git.root, strings_name_some(arena, &names)),
			     "if one holds a secret, replace that, and untrack the "
			     "file: git rm --cached FILE");
	}
}

/* Whether the entry, were it started at that other root, would hide more. */
static bool misses_checkout(struct arena *arena, const struct paths *paths,
			    const struct entry *entry, const char *other) {
	const char *root = paths->settings->places.git.root;

	if (entry->key == KEY_CREDENTIAL_PRESET || !path_within(entry->path, root))
		return false;

	const char *twin = path_join(arena, other, path_below(entry->path, root));
	return (entry->pattern != NULL || file_type(twin) != 0) && paths_show(paths, twin) &&
	       settings_covering(paths->settings, KEY_DENY_READ, twin) == NULL;
}

/* An untracked .env is often copied to each worktree. */
static void warn_of_other_checkouts(struct arena *arena, findings *found,
				    const struct paths *paths) {
	const struct places *places = &paths->settings->places;
	strings others = git_other_checkouts(arena, &places->git);
	strings denies = {0};
	strings open = {0};

	vec_each (other, &others)
		settings_each (entry, paths->settings, KEY_DENY_READ)
			if (misses_checkout(arena, paths, entry, *other)) {
				strings_add(arena, &denies, entry->text);
				strings_add(arena, &open, places_shorten(arena, places, *other));
			}
	if (open.count > 0)
		warn(arena, found, "Not protected",
		     arena_printf(
			     arena,
			     "these denies do not reach the repository's other checkouts (%s): %s",
			     strings_name_some(arena, &open), strings_name_some(arena, &denies)),
		     "deny the same files there by their full paths, in your user settings");
}

void findings_in_protections(struct arena *arena, findings *found, const struct paths *paths) {
	const struct error *failure = &paths->git.failure;

	if (failure->text[0] != '\0')
		vec_push(arena, found,
			 (struct finding){"Git", FINDING_FAIL, failure->text, failure->cure});
	vec_each (gap, &paths->gaps)
		warn(arena, found, "Not protected", gap->problem, gap->cure);
	vec_each (advice, &paths->cache_advice)
		warn(arena, found, "Caches", advice->problem, advice->cure);
	vec_each (stray, &paths->strays)
		warn(arena, found, "Git",
		     arena_printf(arena,
				  "%s makes git take its configuration and hooks from "
				  "elsewhere, and git did not write it",
				  *stray),
		     "run no git there until it is gone; any sandboxed command "
		     "quarantines it");
	vec_each (path, &paths->unprotected)
		warn(arena, found, "Not protected",
		     arena_printf(arena,
				  "cordon.unprotect lets commands change %s, which programs "
				  "outside the sandbox run or obey",
				  places_shorten(arena, &paths->settings->places, *path)),
		     "read each change that Cordon names there, or remove the entry");
	warn_of_history(arena, found, paths);
	warn_of_other_checkouts(arena, found, paths);
	list_by_reason(arena, found, paths);
}
