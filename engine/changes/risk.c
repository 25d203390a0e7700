/* risk.c: which changes the host may run or obey, and which it never gets. */
#include "engine/changes/risk.h"

#include <limits.h>
#include <string.h>

#include "engine/explain/sensitive.h"
#include "engine/policy/protect.h"
#include "platform/base/directory.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

#define WHY_HIDDEN "the settings hide or mask it"
#define WHY_DENIED "the settings deny writing it"
#define WHY_HOLDING "the settings hide, mask or deny writing something in it"
#define GIT_OBEYS "config config.worktree hooks commondir gitdir attributes git-rebase-todo"

const char risk_outside[] = "outside the writable directories";

/* Each map is from a real path to a reason. */
struct risks {
	const struct paths *paths;
	struct map obeyed; /* though no rule protects it */
	struct map ways;   /* where a link would lead the host elsewhere */
	struct map barred;
	struct map holding; /* the directories above what is barred and exists */
};

static void mark_above(struct arena *arena, struct map *map, const char *path, const char *why) {
	while (path[1] != '\0' && map_get(map, path = path_parent(arena, path)) == NULL)
		map_put(arena, map, path, (void *)why);
}

static void take_rule(struct arena *arena, struct risks *risks, const struct path_rule *rule) {
	if (rule->kind == RULE_DENY_WRITE && rule->entry != NULL)
		map_put(arena, &risks->barred, rule->path, WHY_DENIED);
	if (rule->kind == RULE_DENY_WRITE || rule->kind == RULE_SEAL)
		mark_above(arena, &risks->ways, rule->path,
			   "a link on the way to a protected path");
	if (risks_bar(risks, rule->path) != NULL && file_type(rule->path) != 0)
		mark_above(arena, &risks->holding, rule->path, WHY_HOLDING);
}

static void take_hidden(struct arena *arena, struct risks *risks, const char *path) {
	const char *real = path_real(arena, path);

	map_put(arena, &risks->barred, real, WHY_HIDDEN);
	if (file_type(real) != 0)
		mark_above(arena, &risks->holding, real, WHY_HOLDING);
}

static void take_place(struct arena *arena, struct risks *risks, const char *place,
		       const char *why) {
	const char *forms[] = {path_absolute(arena, "/", place), path_real(arena, place)};

	for (size_t i = 0; i < COUNT(forms); i++) {
		map_put(arena, &risks->obeyed, forms[i], (void *)why);
		mark_above(arena, &risks->ways, forms[i],
			   "a link on the way to what the host runs or obeys");
	}
}

/* A start-up file is often a link into a repository of dotfiles, where it has a harmless name. */
static void take_home_links(struct arena *arena, struct risks *risks, const char *home) {
	strings names = directory_names(arena, home);

	vec_each (name, &names) {
		const char *path = path_join(arena, home, *name);

		if (is_dangerous_name(*name) && S_ISLNK(file_type(path)))
			take_place(arena, risks, path_real(arena, path),
				   arena_printf(arena, "the host obeys it as ~/%s", *name));
	}
}

struct risks *risks_find(struct arena *arena, const struct paths *paths) {
	struct risks *risks = arena_new(arena, struct risks);
	strings places = sensitive_places(arena, &paths->settings->places);
	strings programs = strings_split(arena, getenv("PATH") ?: "", ":"); /* relative ones too */

	risks->paths = paths;
	vec_each (rule, &paths->rules)
		take_rule(arena, risks, *rule);
	/* No rule stands for a mask before a run, nor for a hidden path that is absent. */
	settings_each (entry, paths->settings, KEY_CREDENTIAL_FILES)
		take_hidden(arena, risks, entry->path);
	vec_each (rule, &paths->followed)
		if (rule->kind == RULE_DENY_READ && rule->absent)
			take_hidden(arena, risks, rule->path);
	vec_each (place, &places)
		take_place(arena, risks, *place, "the host runs or obeys what is there");
	vec_each (directory, &programs)
		take_place(arena, risks,
			   path_absolute(arena, paths->settings->places.working, *directory),
			   "in a directory on PATH");
	take_home_links(arena, risks, paths->settings->places.home);
	vec_each (link, &paths->pinned)
		map_put(arena, &risks->obeyed, *link, "on the way to a protected path");
	return risks;
}

/* The reason at the deepest of path and its ancestors that is at least that long. */
static const char *find_above(const struct map *map, const char *path, size_t shortest) {
	const char *why = NULL;

	for (size_t length = strlen(path); why == NULL && length > 1 && length >= shortest;
	     length--)
		if (path[length] == '\0' || path[length] == '/')
			why = map_get_prefix(map, path, length);
	return why;
}

/* The rules know only what exists, so the entries are asked too: a new file may match a glob. */
const char *risks_bar(const struct risks *risks, const char *path) {
	const struct settings *settings = risks->paths->settings;
	struct path_state state = paths_state(risks->paths, path);

	if (state.hidden != NULL || state.access == ACCESS_MASKED ||
	    settings_covering(settings, KEY_CREDENTIAL_FILES, path) != NULL ||
	    (state.reopened == NULL && settings_covering(settings, KEY_DENY_READ, path) != NULL &&
	     settings_covering(settings, KEY_ALLOW_READ, path) == NULL))
		return WHY_HIDDEN;
	if (settings_covering(settings, KEY_DENY_WRITE, path) != NULL)
		return WHY_DENIED;
	return find_above(&risks->barred, path, 0);
}

const char *risks_bar_within(const struct risks *risks, const char *path) {
	return risks_bar(risks, path) ?: map_get(&risks->holding, path);
}

/* Copies the next component, and returns the rest; or NULL at the end. */
static const char *next_name(const char *path, char name[NAME_MAX + 1]) {
	path += *path == '/';
	size_t length = strcspn(path, "/");

	text_copy(name, (length < NAME_MAX ? length : NAME_MAX) + 1, path);
	return length > 0 ? path + length : NULL;
}

/* Most of a git directory is data, which any command may write. A branch may have any name. */
static const char *judge_git(const char *below) {
	char name[NAME_MAX + 1];
	bool in_submodule = text_starts(below, "modules/") || text_starts(below, "worktrees/");

	while ((below = next_name(below, name)) != NULL) {
		if (text_among(name, GIT_OBEYS))
			return WHY_GIT;
		if (text_among(name, "refs logs") && !in_submodule)
			break;
	}
	return NULL;
}

/* As when paths are protected, what packages bring along in node_modules does not count. */
static const char *judge_names(const char *below, bool in_git) {
	char name[NAME_MAX + 1];

	while ((below = next_name(below, name)) != NULL && !text_equal(name, "node_modules"))
		if (is_dangerous_name(name) && !(in_git && text_equal(name, ".git")))
			return "a shell, git, an editor or an agent obeys files of this name";
	return NULL;
}

/* These two belong to every program, even where they are new. */
static bool is_own_tree(const struct risks *risks, const char *tree) {
	const char *home = risks->paths->settings->places.home;

	return tree != NULL && path_within(tree, home) &&
	       strchr(path_below(tree, home), '/') == NULL &&
	       !text_among(path_name(tree), ".config .local");
}

const char *risks_judge(const struct risks *risks, const struct risk_case *change) {
	const struct paths *paths = risks->paths;
	const char *path = change->path;
	struct path_state state = paths_state(paths, path);
	/* A project may itself lie in ~/go, /usr/src or .claude/worktrees. */
	const char *top = path_within(path, paths->root) ? paths->root : "/";
	const char *why = state.denied != NULL ? state.denied->why : NULL;

	why = why ?: find_above(&risks->obeyed, path, strlen(top));
	why = why ?: change->is_link ? map_get(&risks->ways, path) : NULL;
	why = why ?: judge_names(path_below(path, top), change->git_directory != NULL);
	if (change->git_directory != NULL)
		why = why ?: judge_git(path_below(path, change->git_directory));
	if (why == NULL && state.granted == NULL && !is_own_tree(risks, change->new_tree))
		return risk_outside;
	if (why == NULL && paths->git.failure.text[0] != '\0')
		return "git may run it: not all of its configuration could be read";
	return why;
}
