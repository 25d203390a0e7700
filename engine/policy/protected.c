/*
 * protected.c: paths that stay read-only even inside writable directories, because writing them
 * would run code outside the sandbox, or widen the next one.
 */
#include "engine/policy/protected.h"

#include "engine/policy/paths.h"
#include "engine/policy/protect.h"
#include "engine/policy/protected_git.h"
#include "engine/policy/search.h"
#include "engine/policy/unprotect.h"
#include "engine/settings/dialect.h"
#include "engine/settings/profiles.h"
#include "platform/base/directory.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/sandbox.h"

#define WHY_OTHER_AGENT "protected: another agent runs what it names"
#define WHY_HOME "protected: the host runs or obeys it"
#define WHY_BARE "protected: would make this a bare repository"

#define AGENT_NAMES                                                                                \
	"settings.json settings.local.json skills agents commands hooks workflows "                \
	"scheduled_tasks.json"

static bool is_open_to_commands(struct paths *paths, const char *child) {
	if (!S_ISDIR(file_type(child)))
		return false;
	return !text_among(path_name(child), AGENT_NAMES) ||
	       (text_among(path_name(child), AGENT_PROMPTS) && unprotect_lifts(paths, child));
}

static void protect_editor(struct paths *paths, const char *path, enum if_absent if_absent) {
	if (!unprotect_lifts(paths, path))
		protect_path(paths, path, if_absent, WHY_EDITOR);
}

/* Read-only as a whole, so that a file which the host saves there is never uncovered. */
static void protect_agent_directory(struct paths *paths, const char *directory) {
	struct arena *arena = &paths->arena;
	struct resolved real = paths_resolve(paths, directory);
	strings names = strings_split(arena, AGENT_NAMES, " ");

	if (real.type != 0 && !is_placeholder(real.path)) {
		strings children = directory_names(arena, real.path);

		paths_restrict(paths, (struct path_rule){RULE_SEAL, directory, NULL, WHY_AGENT,
							 ABSENT_HOLD});
		vec_each (child, &children) {
			const char *path = path_join(arena, real.path, *child);

			if (is_open_to_commands(paths, path))
				paths_add(paths,
					  (struct path_rule){RULE_UNSEAL, path, .unlisted = true});
		}
	}
	vec_each (name, &names) {
		const char *path = path_join(arena, directory, *name);

		if (!strings_contain(&paths->unprotected, path))
			protect_path(paths, path, ABSENT_HOLD, WHY_AGENT);
	}
}

static void protect_other_agent(struct paths *paths, const char *path) {
	protect_path(paths, path, ABSENT_QUARANTINE, WHY_OTHER_AGENT);
	protect_link_targets(paths, path, WHY_OTHER_AGENT, NULL);
}

/* Agents look for their files from where they start, upwards. */
static void protect_agents_from(struct paths *paths, const char *directory) {
	struct arena *arena = &paths->arena;
	const char *claude = path_join(arena, directory, ".claude");
	bool writable = paths_state(paths, directory).granted != NULL;
	strings others = strings_split(arena, OTHER_AGENTS, " ");

	protect_names(paths, directory, ".mcp.json", ABSENT_HOLD, WHY_AGENT);
	if (writable || file_type(claude) != 0)
		protect_agent_directory(paths, claude);
	if (writable && !text_equal(directory, paths->settings->places.home))
		vec_each (name, &others)
			protect_other_agent(paths, path_join(arena, directory, *name));
	if (!text_equal(directory, "/"))
		protect_agents_from(paths, path_parent(arena, directory));
}

static bool is_restricted_from_above(const struct settings *settings) {
	for (enum key_id list = 0; list < KEY_COUNT; list++)
		settings_each (entry, settings, list)
			if ((keys[list].flags & RESTRICTS) && (keys[list].flags & IS_LIST) &&
			    entry_in(entry, IN_REPOSITORY) &&
			    !path_within(entry_scope_file(entry), settings->places.working))
				return true;
	return false;
}

static void protect_absent_git(struct paths *paths, const char *working) {
	const char *dot_git = path_join(&paths->arena, working, ".git");

	if (file_type(dot_git) != 0)
		return;
	if (is_restricted_from_above(paths->settings))
		protect_path(paths, dot_git, ABSENT_QUARANTINE,
			     "protected: would shake off the repository's denies");
	else if (paths_state(paths, dot_git).access == ACCESS_WRITABLE)
		vec_push(&paths->arena, &paths->quarantine,
			 path_join(&paths->arena, dot_git, "commondir"));
}

/* HEAD is what makes git take a directory for a repository; without it the rest is harmless. */
static void protect_from_becoming_bare(struct paths *paths, const char *working) {
	const char *config = path_join(&paths->arena, working, "config");

	protect_names(paths, working, "HEAD", ABSENT_QUARANTINE, WHY_BARE);
	if (file_type(path_join(&paths->arena, working, "HEAD")) != 0)
		protect_names(paths, working, "objects refs config hooks", ABSENT_IGNORE, WHY_BARE);
	else if (!is_directory(config))
		protect_names(paths, working, "config", ABSENT_IGNORE, WHY_BARE);
}

static void protect_start_up_files(struct paths *paths, const char *working) {
	strings editors = strings_split(&paths->arena, EDITOR_DIRECTORIES, " ");
	const char *zdotdir = env_value("ZDOTDIR");
	bool at_home = text_equal(working, paths->settings->places.home) ||
		       (zdotdir != NULL && zdotdir[0] == '/' &&
			text_equal(working, paths_real(paths, zdotdir)));

	/* At home, a directory of such a name would trip up the user's own shell and git. */
	protect_names(paths, working, SHELL_FILES_ALWAYS, at_home ? ABSENT_QUARANTINE : ABSENT_HOLD,
		      WHY_SHELL);
	protect_names(paths, working, SHELL_FILES_AT_HOME,
		      at_home ? ABSENT_QUARANTINE : ABSENT_IGNORE, WHY_SHELL);
	protect_names(paths, working, ".gitconfig", at_home ? ABSENT_QUARANTINE : ABSENT_HOLD,
		      WHY_GIT);
	vec_each (name, &editors)
		protect_editor(paths, path_join(&paths->arena, working, *name), ABSENT_HOLD);
	protect_names(paths, working, TOOL_FILES, ABSENT_IGNORE, WHY_TOOL);
}

static void protect_at_home(struct paths *paths, const char *names, bool directories,
			    const char *why) {
	struct arena *arena = &paths->arena;
	strings list = strings_split(arena, names, " ");

	vec_each (name, &list) {
		const char *path = path_join(arena, paths->settings->places.home, *name);
		bool exposed = paths_state(paths, path).granted != NULL ||
			       (S_ISLNK(file_type(path)) && paths_expose(paths, path));

		if (!exposed || paths_grant_by_name(paths, path))
			continue;
		/* Holding a path holds its absent parent too, and ~/.config must stay free. */
		bool hold = directories && is_directory(path_parent(arena, path));
		protect_path(paths, path, hold ? ABSENT_HOLD : ABSENT_QUARANTINE, why);
	}
}

/* Starting in the home directory, or above it, is no decision to let commands run code later. */
static void protect_home(struct paths *paths) {
	vec_each (grant, &paths->grants)
		if ((*grant)->entry != NULL &&
		    text_equal((*grant)->path, paths->settings->places.home)) {
			paths_add_gap(paths, "grant only the directories that they need",
				      "the home directory is granted, so commands can change what "
				      "the host runs later: shell start-up files, ~/.ssh, "
				      "autostart and git's configuration");
			return;
		}
	protect_at_home(paths, HOME_DIRECTORIES, true, WHY_HOME);
	protect_at_home(paths, HOME_FILES, false, WHY_HOME);
	protect_at_home(paths, SHELL_FILES_ALWAYS " " SHELL_FILES_AT_HOME, false, WHY_SHELL);
	protect_at_home(paths, OTHER_AGENTS, false, WHY_OTHER_AGENT);
}

/* A name that exists. Those of directories count only at the top of a project, or near a root. */
static void protect_found(struct paths *paths, const char *directory, const char *name,
			  bool directories) {
	const char *path = path_join(&paths->arena, directory, name);

	if (text_equal(name, ".mcp.json"))
		protect_path(paths, path, ABSENT_IGNORE, WHY_AGENT);
	else if (text_among(name, TOOL_FILES " .gitconfig"))
		protect_path(paths, path, ABSENT_IGNORE, WHY_TOOL);
	else if (text_among(name, PROTECTED_FILES))
		protect_path(paths, path, ABSENT_IGNORE, WHY_SHELL);
	else if (directories && text_among(name, EDITOR_DIRECTORIES))
		protect_editor(paths, path, ABSENT_IGNORE);
	else if (text_among(name, OTHER_AGENTS))
		protect_other_agent(paths, path);
	else if (text_equal(name, ".claude") && !is_placeholder(path))
		protect_agent_directory(paths, path);
}

static void protect_below(struct paths *paths, const struct scan_entry *directory) {
	const struct places *places = &paths->settings->places;
	const char *path = directory->path;
	bool is_checkout = scan_find(directory, ".git") != NULL;

	if (directory->error != 0) {
		protect_if_closed(paths, path);
		return;
	}
	vec_push(&paths->arena, &paths->searched, path);
	vec_each (entry, &directory->entries)
		if (entry->scope != NULL)
			protect_below(paths, entry);
	if (scan_find(directory, "refs") != NULL && git_is_bare(&paths->arena, path))
		git_survey_bare(&paths->git, path);
	if (is_checkout)
		git_survey_checkout(&paths->git, path);
	/* These two have rules of their own, for what is absent too. */
	if (text_equal(path, places->working) || text_equal(path, places->home) ||
	    paths->stage != NULL)
		return;
	vec_each (entry, &directory->entries)
		if (search_wants(entry->name))
			protect_found(paths, path, entry->name,
				      is_checkout || !search_ends_at(directory));
}

/* Git looks for a repository upwards, and one further up may name a file in here too. */
static void protect_root(struct paths *paths, const char *root) {
	struct arena *arena = &paths->arena;

	if (!is_directory(root))
		return;
	for (const char *above = root;; above = path_parent(arena, above)) {
		git_survey_checkout(&paths->git, above);
		if (text_equal(above, "/"))
			break;
	}
	protect_below(paths, search_root(paths, root));
}

static void protect_state(struct paths *paths) {
	const char *state = paths->settings->places.state;
	struct path_rule rule = {RULE_SECRET, state, NULL, "Cordon's trust records and log"};
	void (*add)(struct paths *, struct path_rule) = paths_restrict;

	if (!paths->for_real && file_type(state) == 0) { /* the next run creates it */
		rule.path = paths_real(paths, state);
		add = paths_add;
	}
	add(paths, rule);
	rule.kind = RULE_DENY_WRITE;
	rule.why = "protected: Cordon's trust records and log";
	add(paths, rule);
}

static void protect_profiles(struct paths *paths) {
	const char *directory = profiles_directory(&paths->arena, &paths->settings->places);
	strings files = directory_names(&paths->arena, directory);
	const char *base = path_parent(&paths->arena, path_parent(&paths->arena, directory));
	const char *why = "protected: Cordon's profiles";

	/* All of ~/.config must not be held, so a run that could create it finds it there. */
	bool lacking = file_type(base) == 0 &&
		       paths_state(paths, paths_real(paths, base)).access == ACCESS_WRITABLE;
	if (lacking && !paths->for_real) {
		paths_add(paths, (struct path_rule){RULE_DENY_WRITE, paths_real(paths, directory),
						    NULL, why, ABSENT_HOLD, .absent = true});
		return;
	}
	if (lacking)
		make_directories(base, 0700);
	protect_path(paths, directory, ABSENT_HOLD, why);
	protect_path(paths, places_launchers(&paths->arena, &paths->settings->places), ABSENT_HOLD,
		     "protected: agents run what is there");
	vec_each (file, &files) {
		const char *path = path_join(&paths->arena, directory, *file);

		if (S_ISLNK(file_type(path)))
			protect_path(paths, path, ABSENT_HOLD, why);
	}
}

static void protect_configuration(struct paths *paths) {
	const struct settings *settings = paths->settings;
	const struct places *places = &settings->places;
	const struct entry *reviewer = settings_first(settings, KEY_REVIEWER);

	vec_each (source, &settings->sources)
		if ((*source)->file != NULL)
			protect_path(paths, (*source)->file, ABSENT_HOLD,
				     "protected: a settings file in use");
	protect_state(paths);
	if (dialect_of(settings->options)->standalone)
		return;
	protect_profiles(paths);
	if (reviewer != NULL)
		protect_path(paths, reviewer->path, ABSENT_HOLD, "protected: Cordon's reviewer");
	protect_path(paths, MANAGED_DIRECTORY, ABSENT_HOLD, "protected: managed settings");
	protect_path(paths, places->config, ABSENT_HOLD, WHY_AGENT);
	protect_names(paths, places->config, ".credentials.json skills agents commands hooks",
		      ABSENT_IGNORE, WHY_AGENT);
	protect_names(paths, places->home, ".claude.json", ABSENT_QUARANTINE, WHY_AGENT);
}

bool paths_add_protected(struct paths *paths, struct error *err) {
	const char *working = paths->settings->places.working;
	/* srt protects nothing but in the working directory, and its users count on that. */
	bool everywhere = !dialect_of(paths->settings->options)->standalone;

	vec_each (rule, &paths->rules)
		if (rule_grants(*rule))
			vec_push(&paths->arena, &paths->grants, *rule);
	/* Under this default of srt's, the file lists all that is to be protected. */
	if (text_equal(settings_text(paths->settings, KEY_SRT_FILES_DEFAULT), "allow")) {
		protected_git_begin(paths, &paths->arena, NULL, &paths->git);
		protect_state(paths);
		return true;
	}
	/* Held writes make the host run nothing. But git must still find hidden files unchanged. */
	if (paths->stage != NULL) {
		protected_git_begin(paths, &paths->arena, NULL, &paths->git);
		protect_root(paths, paths->root);
		protect_state(paths);
		return true;
	}
	protect_agents_from(paths, working);
	for (const char *level = working;; level = path_parent(&paths->arena, level)) {
		protect_start_up_files(paths, level);
		protect_absent_git(paths, level);
		protect_from_becoming_bare(paths, level);
		if (text_equal(level, paths->root))
			break;
	}
	if (everywhere)
		protect_home(paths);

	protected_git_begin(paths, &paths->arena, NULL, &paths->git);
	protect_root(paths, working);
	if (!text_equal(paths->root, working))
		protect_root(paths, paths->root);
	/* The temp directory and the caches have no entry. The host runs nothing from them. */
	vec_each (grant, &paths->grants)
		if (everywhere && (*grant)->entry != NULL && !text_equal((*grant)->path, working))
			protect_root(paths, (*grant)->path);
	protect_configuration(paths);

	bool complete = protected_git_add(paths, err);
	unprotect_settle(paths);
	return complete;
}
