/*
 * protected.c: paths that stay read-only even inside writable directories, because writing them
 * would run code outside the sandbox, or widen the next one.
 */
#include "engine/policy/protected.h"

#include <dirent.h>

#include "engine/policy/paths.h"
#include "engine/settings/dialect.h"
#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/sandbox.h"

#define AGENT "protected: agent configuration"
#define SHELL "protected: a shell runs it"
#define GIT "protected: git runs programs that it names"
#define EDITOR "protected: an editor runs its tasks"
#define TOOL "protected: a tool on the host obeys it"
#define BARE "protected: would make this a bare repository"

#define AGENT_NAMES                                                                                \
	"settings.json settings.local.json skills agents commands hooks workflows "                \
	"scheduled_tasks.json"

enum { MAX_MODULE_DEPTH = 12 };

static void protect(struct paths *paths, const char *directory, const char *names,
		    enum if_absent if_absent, const char *why) {
	strings list = strings_split(&paths->arena, names, " ");

	vec_each (name, &list) {
		const char *path = path_join(&paths->arena, directory, *name);

		if (if_absent != ABSENT_IGNORE || file_type(path) != 0 || errno == EACCES)
			paths_restrict(paths, (struct path_rule){RULE_DENY_WRITE, path, NULL, why,
								 if_absent});
	}
}

static void protect_path(struct paths *paths, const char *path, enum if_absent if_absent,
			 const char *why) {
	paths_restrict(paths, (struct path_rule){RULE_DENY_WRITE, path, NULL, why, if_absent});
}

/* A command could close a directory to hide what is in it from us, and open it in its next run. */
static void protect_if_closed(struct paths *paths, const char *directory) {
	if (access(directory, R_OK | X_OK) != 0 && errno == EACCES && file_is_ours(directory))
		protect_path(paths, directory, ABSENT_IGNORE,
			     "protected: its mode keeps Cordon from looking inside");
}

static strings look_inside(struct paths *paths, const char *directory) {
	protect_if_closed(paths, directory);
	return directory_names(&paths->arena, directory);
}

/* Read-only as a whole, so that a file which the host saves there is never uncovered. */
static void protect_agent_directory(struct paths *paths, const char *parent) {
	struct arena *arena = &paths->arena;
	const char *directory = path_join(arena, parent, ".claude");

	protect(paths, parent, ".mcp.json", ABSENT_HOLD, AGENT);
	if (file_type(directory) == 0 && paths_state(paths, directory).granted == NULL)
		return;

	struct resolved real = path_resolve(arena, directory);
	if (real.type != 0 && !is_placeholder(real.path)) {
		strings children = directory_names(arena, real.path);

		paths_restrict(paths,
			       (struct path_rule){RULE_SEAL, directory, NULL, AGENT, ABSENT_HOLD});
		vec_each (child, &children) {
			const char *path = path_join(arena, real.path, *child);

			if (!text_among(*child, AGENT_NAMES) && S_ISDIR(file_type(path)))
				paths_add(paths,
					  (struct path_rule){RULE_UNSEAL, path, .unlisted = true});
		}
	}
	protect(paths, directory, AGENT_NAMES, ABSENT_HOLD, AGENT);
}

static void protect_modules(struct paths *paths, const char *directory, int depth);

/* Git would choke on a directory in place of most of its files, so those are quarantined. */
static void protect_git_directory(struct paths *paths, const char *directory, int depth) {
	struct arena *arena = &paths->arena;
	const char *worktrees = path_join(arena, directory, "worktrees");
	strings names = look_inside(paths, worktrees);

	protect(paths, directory, "hooks", ABSENT_HOLD, GIT);
	protect(paths, directory, "config commondir", ABSENT_QUARANTINE, GIT);
	protect(paths, directory, "config.worktree", ABSENT_IGNORE, GIT);
	vec_each (name, &names) {
		const char *worktree = path_join(arena, worktrees, *name);

		protect(paths, worktree, "commondir config.worktree", ABSENT_IGNORE, GIT);
		protect_modules(paths, path_join(arena, worktree, "modules"), depth);
	}
	protect_modules(paths, path_join(arena, directory, "modules"), depth);
}

/* A submodule's name may have slashes, so its git directory lies at any depth. */
static void protect_modules(struct paths *paths, const char *directory, int depth) {
	strings names = depth < MAX_MODULE_DEPTH ? look_inside(paths, directory) : (strings){0};

	vec_each (name, &names) {
		const char *path = path_join(&paths->arena, directory, *name);

		if (!S_ISDIR(file_type(path)))
			continue;
		if (S_ISREG(file_type(path_join(&paths->arena, path, "config"))) ||
		    S_ISREG(file_type(path_join(&paths->arena, path, "HEAD"))))
			protect_git_directory(paths, path, depth + 1);
		else
			protect_modules(paths, path, depth + 1);
	}
}

static bool is_restricted_from_above(const struct settings *settings) {
	for (enum key_id list = 0; list < KEY_COUNT; list++)
		settings_each (entry, settings, list)
			if ((keys[list].flags & RESTRICTS) && (keys[list].flags & IS_LIST) &&
			    entry_in(entry, IN_REPOSITORY) &&
			    !path_within(entry->source->file, settings->places.working))
				return true;
	return false;
}

static void protect_git(struct paths *paths) {
	const struct places *places = &paths->settings->places;
	const char *dot_git = path_join(&paths->arena, places->working, ".git");

	if (is_directory(dot_git))
		protect_git_directory(paths, dot_git, 0);
	else if (file_type(dot_git) != 0)
		protect_path(paths, dot_git, ABSENT_IGNORE, GIT);
	else if (is_restricted_from_above(paths->settings))
		protect_path(paths, dot_git, ABSENT_QUARANTINE,
			     "protected: would shake off the repository's denies");
	else if (paths_state(paths, dot_git).access == ACCESS_WRITABLE)
		vec_push(&paths->arena, &paths->quarantine,
			 path_join(&paths->arena, dot_git, "commondir"));

	if (places->git.common != NULL && !text_equal(places->git.common, dot_git))
		protect_git_directory(paths, places->git.common, 0);
	if (places->git.directory != NULL &&
	    !text_equal(places->git.directory, places->git.common)) {
		protect(paths, places->git.directory, "gitdir commondir config.worktree",
			ABSENT_QUARANTINE, GIT);
		protect(paths, places->git.root, ".git", ABSENT_IGNORE, GIT);
	}
}

/* HEAD is what makes git take a directory for a repository; without it the rest is harmless. */
static void protect_from_becoming_bare(struct paths *paths, const char *working) {
	const char *config = path_join(&paths->arena, working, "config");

	protect(paths, working, "HEAD", ABSENT_QUARANTINE, BARE);
	if (file_type(path_join(&paths->arena, working, "HEAD")) != 0)
		protect(paths, working, "objects refs config hooks", ABSENT_IGNORE, BARE);
	else if (!is_directory(config))
		protect(paths, working, "config", ABSENT_IGNORE, BARE);
}

static void protect_start_up_files(struct paths *paths, const char *working) {
	const char *zdotdir = env_value("ZDOTDIR");
	bool at_home = text_equal(working, paths->settings->places.home) ||
		       (zdotdir != NULL && zdotdir[0] == '/' &&
			text_equal(working, path_real(&paths->arena, zdotdir)));

	/* At home, a directory of such a name would trip up the user's own shell and git. */
	protect(paths, working, SHELL_FILES_ALWAYS, at_home ? ABSENT_QUARANTINE : ABSENT_HOLD,
		SHELL);
	protect(paths, working, SHELL_FILES_AT_HOME, at_home ? ABSENT_QUARANTINE : ABSENT_IGNORE,
		SHELL);
	protect(paths, working, ".gitconfig", at_home ? ABSENT_QUARANTINE : ABSENT_HOLD, GIT);
	protect(paths, working, EDITOR_DIRECTORIES, ABSENT_HOLD, EDITOR);
	protect(paths, working, TOOL_FILES, ABSENT_IGNORE, TOOL);
}

static const char *why_protected(const char *name) {
	if (text_equal(name, ".mcp.json"))
		return AGENT;
	if (text_among(name, EDITOR_DIRECTORIES))
		return EDITOR;
	return text_among(name, TOOL_FILES " .gitconfig") ? TOOL : SHELL;
}

/* An entry whose own path has room for this many more components. */
static void protect_found(struct paths *paths, const char *directory, const char *name, int room) {
	const char *path = path_join(&paths->arena, directory, name);

	if (text_among(name, PROTECTED_FILES) || (room > 0 && text_among(name, EDITOR_DIRECTORIES)))
		protect_path(paths, path, ABSENT_IGNORE, why_protected(name));
	else if (text_equal(name, ".git") && !is_directory(path))
		protect_path(paths, path, ABSENT_IGNORE, GIT);
	else if (room > 0 && text_equal(name, ".git"))
		protect_git_directory(paths, path, 0);
	else if (room > 0 && text_equal(name, ".claude"))
		protect(paths, path, "commands agents", ABSENT_IGNORE, AGENT);
}

static void search(struct paths *paths, int parent, const char *name, const char *directory,
		   int room) {
	bool top = parent == AT_FDCWD;
	const char *skipped =
		text_equal(directory, "/") ? "node_modules .git proc sys dev" : "node_modules .git";
	int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	DIR *listing = fd >= 0 ? fdopendir(fd) : NULL;

	if (listing == NULL) {
		fd_close(&fd);
		protect_if_closed(paths, directory);
		return;
	}
	for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
		const char *child = entry->d_name;

		if (path_is_dots(child))
			continue;
		if (child[0] == '.' && !top)
			protect_found(paths, directory, child, room);
		if (room > 0 && (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) &&
		    !text_among(child, skipped))
			search(paths, fd, child, path_join(&paths->arena, directory, child),
			       room - 1);
	}
	closedir(listing);
}

static void protect_state(struct paths *paths) {
	const char *state = paths->settings->places.state;
	struct path_rule rule = {RULE_SECRET, state, NULL, "Cordon's trust records and log"};
	void (*add)(struct paths *, struct path_rule) = paths_restrict;

	if (!paths->for_real && file_type(state) == 0) { /* the next run creates it */
		rule.path = path_real(&paths->arena, state);
		add = paths_add;
	}
	add(paths, rule);
	rule.kind = RULE_DENY_WRITE;
	rule.why = "protected: Cordon's trust records and log";
	add(paths, rule);
}

static void protect_configuration(struct paths *paths) {
	const struct settings *settings = paths->settings;
	const struct places *places = &settings->places;

	vec_each (source, &settings->sources)
		if ((*source)->file != NULL)
			protect_path(paths, (*source)->file, ABSENT_HOLD,
				     "protected: a settings file in use");
	protect_state(paths);
	if (dialect_of(settings->options)->standalone)
		return;
	protect_path(paths, MANAGED_DIRECTORY, ABSENT_HOLD, "protected: managed settings");
	protect_path(paths, places->config, ABSENT_HOLD, AGENT);
	protect(paths, places->config, ".credentials.json skills agents commands hooks",
		ABSENT_IGNORE, AGENT);
	protect(paths, places->home, ".claude.json", ABSENT_QUARANTINE, AGENT);
}

void paths_add_protected(struct paths *paths) {
	const char *working = paths->settings->places.working;

	for (const char *directory = working;; directory = path_parent(&paths->arena, directory)) {
		protect_agent_directory(paths, directory);
		if (text_equal(directory, "/"))
			break;
	}
	protect_start_up_files(paths, working);
	protect_git(paths);
	protect_from_becoming_bare(paths, working);
	search(paths, AT_FDCWD, working, working,
	       (int)settings_number(paths->settings, KEY_SRT_SEARCH_DEPTH) - 1);
	protect_configuration(paths);
}
