/*
 * tools.c: where tools keep their caches and temp files, and where they go in the sandbox.
 *
 * The host runs what is in its caches, so a command gets the project's own. For some tools an empty
 * one will not do: their settings lie in it, or their output records its path. Those get a layer
 * over the real one.
 */
#include "engine/policy/tools.h"

#include <string.h>
#include <unistd.h>

#include "engine/policy/hard_links.h"
#include "engine/policy/judge.h"
#include "platform/base/directory.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/programs.h"
#include "platform/base/text.h"

enum { MAX_TOOL_SETTINGS = 1 << 20 };

enum method {
	REDIRECT, /* to a directory of the project's */
	LAYER,	  /* over the real directory; redirected where that is absent or hidden */
	TEMP,	  /* to the temp directory */
};

struct tool {
	const char *name; /* of its directory among the project's */
	enum method method;
	const char *variable; /* that moves it */
	const char *usual;    /* where it is otherwise */
	const char *part;     /* of that, if not all of it is the cache */
	const char *other_spelling;
	/* Whether to create it on the host, empty, so that its path is the same on both sides. */
	bool (*is_needed)(struct paths *paths);
	/* What else it takes for the tool to use place. */
	void (*finish)(struct paths *paths, const char *place);
	bool finish_always; /* even where its cache is left alone */
	/* Files of a project that it may hard-link to its cache, and how to have it copy them. */
	const char *linked, *cure_for_links;
};

static bool uses_pnpm(struct paths *paths);
static void prepare_pnpm(struct paths *paths, const char *place);
static void name_maven_repository(struct paths *paths, const char *place);

static const struct tool tools[] = {
	{"cargo", LAYER, "CARGO_HOME", "~/.cargo"},
	{"go", LAYER, "GOPATH", "~/go", .part = "pkg"},
	{"go-mod", LAYER, "GOMODCACHE"},
	{"go-build", REDIRECT, "GOCACHE", "~/.cache/go-build"},
	{"maven", LAYER, "MAVEN_USER_HOME", "~/.m2", .finish = name_maven_repository},
	{"gradle", LAYER, "GRADLE_USER_HOME", "~/.gradle"},
	{"npm", REDIRECT, "npm_config_cache", "~/.npm", .other_spelling = "NPM_CONFIG_CACHE"},
	{"yarn", REDIRECT, "YARN_CACHE_FOLDER", "~/.cache/yarn"},
	{"berry", REDIRECT, "YARN_GLOBAL_FOLDER", "~/.yarn/berry"},
	{"pnpm", LAYER, "PNPM_HOME", "~/.local/share/pnpm", .is_needed = uses_pnpm,
	 .finish = prepare_pnpm, .finish_always = true,
	 .linked = "node_modules/.pnpm/*@[0-9]*/node_modules/*/package.json",
	 .cure_for_links = "pnpm config set --global package-import-method clone-or-copy; remove "
			   "node_modules, and install again"},
	{"pnpm-cache", LAYER, "pnpm_config_cache_dir", "~/.cache/pnpm", .is_needed = uses_pnpm},
	{"pip", REDIRECT, "PIP_CACHE_DIR", "~/.cache/pip"},
	{"uv", REDIRECT, "UV_CACHE_DIR", "~/.cache/uv",
	 .linked = ".venv/lib/python*/site-packages/*.dist-info/METADATA",
	 .cure_for_links = "set UV_LINK_MODE=copy; remove .venv, and install again"},
	{"pre-commit", LAYER, "PRE_COMMIT_HOME", "~/.cache/pre-commit"},
	{"ccache", REDIRECT, "CCACHE_DIR", "~/.cache/ccache"},
	{"chromium", REDIRECT, "CHROME_CONFIG_HOME"},
	{"zsh", TEMP, "TMPPREFIX", "/tmp/zsh"},
	{"", TEMP, "TMUX_TMPDIR", "/tmp"},
};

/* As the command would get it. */
static const char *variable_value(const struct paths *paths, const char *name) {
	const char *value = getenv(name);

	settings_each (entry, paths->settings, KEY_ENV)
		if (text_equal(entry->name, name))
			value = entry->text;
	return value != NULL && value[0] != '\0' ? value : NULL;
}

static void set_variable(struct paths *paths, const char *name, const char *value) {
	vec_push(&paths->arena, &paths->tool_variables, (struct tool_variable){name, value});
}

/* The launchers split these variables at blanks, and know no common way to quote. */
static void add_java_property(struct paths *paths, const char *variable, const char *name,
			      const char *value) {
	if (strpbrk(value, " \t\n'\"\\*?[") == NULL)
		vec_push(&paths->arena, &paths->tool_variables,
			 (struct tool_variable){variable,
						arena_printf(&paths->arena, "-D%s=%s", name, value),
						.is_option = true});
}

/* Follows the XDG variables. */
static const char *expand(struct paths *paths, const char *path) {
	static const char *const bases[][2] = {{"~/.cache", "XDG_CACHE_HOME"},
					       {"~/.config", "XDG_CONFIG_HOME"},
					       {"~/.local/share", "XDG_DATA_HOME"}};
	struct arena *arena = &paths->arena;
	const char *home = paths->settings->places.home;

	for (size_t i = 0; i < COUNT(bases); i++)
		if (path_within(path, bases[i][0]))
			return path_join(arena, path_xdg(arena, home, bases[i][1], bases[i][0] + 2),
					 path_below(path, bases[i][0]));
	return path_expand_home(arena, path, home);
}

static bool is_writable(struct paths *paths, const char *path) {
	return paths_judge_write(&paths->arena, paths, path).decision == ALLOW;
}

static bool mentions(const char *file, const char *word) {
	auto_arena struct arena arena = {0};

	return strstr(file_text(&arena, file, MAX_TOOL_SETTINGS) ?: "", word) != NULL;
}

static void name_maven_repository(struct paths *paths, const char *place) {
	struct arena *arena = &paths->arena;

	if (!mentions(expand(paths, "~/.m2/settings.xml"), "<localRepository>"))
		add_java_property(paths, "MAVEN_OPTS", "maven.repo.local",
				  path_join(arena, place, "repository"));
}

static bool project_has(struct paths *paths, const char *name) {
	const struct places *places = &paths->settings->places;

	return file_type(path_join(&paths->arena, places->working, name)) != 0 ||
	       (places->git.root != NULL &&
		file_type(path_join(&paths->arena, places->git.root, name)) != 0);
}

static bool uses_pnpm(struct paths *paths) {
	if (!paths->pnpm.known)
		paths->pnpm.used = project_has(paths, "pnpm-lock.yaml") ||
				   (program_find(&paths->arena, "pnpm") != NULL &&
				    !project_has(paths, "package-lock.json"));
	paths->pnpm.known = true;
	return paths->pnpm.used;
}

/* pnpm 12 locks its store there, or else in /tmp. But clients look there for allowed sockets. */
static void move_runtime_directory(struct paths *paths) {
	const char *chosen = variable_value(paths, "XDG_RUNTIME_DIR");
	strings sockets = paths_socket_patterns(&paths->arena, paths);

	if (chosen != NULL && (chosen[0] != '/' || is_writable(paths, chosen) ||
			       settings_flag(paths->settings, KEY_ALL_UNIX_SOCKETS)))
		return;
	vec_each (socket, &sockets)
		if (chosen != NULL && path_within(*socket, chosen))
			return;
	set_variable(paths, "XDG_RUNTIME_DIR", paths->temp);
}

/*
 * Left to itself, pnpm shuns a store that it cannot hard-link from, and then refuses a node_modules
 * that was made with it. Not for every project, since npm warns of the first variable.
 */
static void name_pnpm_store(struct paths *paths, const char *place) {
	static const char *const files[] = {"~/.npmrc", "~/.config/pnpm/rc",
					    "~/.config/pnpm/config.yaml", ".npmrc",
					    "pnpm-workspace.yaml"};
	static const char *const names[] = {"npm_config_store_dir", "pnpm_config_store_dir"};

	if (variable_value(paths, names[0]) || variable_value(paths, names[1]))
		return;
	for (size_t i = 0; i < COUNT(files); i++)
		if (mentions(expand(paths, files[i]), "store-dir") ||
		    mentions(expand(paths, files[i]), "storeDir"))
			return;
	for (size_t i = 0; i < COUNT(names); i++)
		set_variable(paths, names[i], path_join(&paths->arena, place, "store"));
}

static void prepare_pnpm(struct paths *paths, const char *place) {
	if (uses_pnpm(paths)) {
		name_pnpm_store(paths, place);
		move_runtime_directory(paths);
	}
}

/* Whether the user has made it writable, or a part of it. */
static bool is_granted(const struct paths *paths, const char *real) {
	struct path_state state = paths_state(paths, real);

	if (state.access == ACCESS_WRITABLE ||
	    (state.access == ACCESS_STAGED && state.granted != NULL))
		return state.granted->entry != NULL;
	vec_each (rule, &paths->rules)
		if ((*rule)->kind == RULE_GRANT && (*rule)->entry != NULL &&
		    path_within((*rule)->path, real))
			return true;
	return false;
}

/* A layer would swallow what is written to a working directory below it. */
static bool holds_writable(const struct paths *paths, const char *real) {
	vec_each (rule, &paths->rules)
		if (rule_grants(*rule) && path_within((*rule)->path, real))
			return true;
	return false;
}

/* No link that a command could have made, or cannot see, may choose what is mounted. */
static bool has_sound_links(const struct paths *paths, const struct resolved *real) {
	vec_each (link, &real->links)
		if (paths_state(paths, *link).access != ACCESS_READONLY)
			return false;
	return true;
}

/* In a user namespace the kernel refuses an overlay that would show what a mount covers. */
static bool holds_mount(struct paths *paths, const struct tool *tool, const char *real) {
	struct arena *arena = &paths->arena;
	const struct places *places = &paths->settings->places;

	if (paths->mount_points.count == 0)
		paths->mount_points = mount_points(arena);
	vec_each (point, &paths->mount_points) {
		if (!path_within(*point, real) || text_equal(*point, real))
			continue;
		vec_push(
			arena, &paths->cache_advice,
			(struct notice){
				NOTICE_ADVICE,
				.problem = arena_printf(
					arena,
					"%s stays read-only, since a file system is mounted on %s, "
					"so %s starts with an empty directory of this project's",
					places_shorten(arena, places, real),
					places_shorten(arena, places, *point), tool->name),
				.cure = "to use what is in it, mount the whole directory instead"});
		return true;
	}
	return false;
}

/* No mount can keep a file from being changed under another name. */
static void warn_of_links(struct paths *paths, const struct tool *tool) {
	const struct places *places = &paths->settings->places;

	if (tool->linked == NULL || !(hard_links_found(places->working, tool->linked) ||
				      (!text_equal(paths->root, places->working) &&
				       hard_links_found(paths->root, tool->linked))))
		return;
	vec_push(&paths->arena, &paths->cache_advice,
		 (struct notice){
			 NOTICE_ADVICE,
			 .problem = arena_printf(
				 &paths->arena,
				 "%s has hard-linked %.*s to its real cache, so a command that "
				 "edits a package there changes it for all your projects",
				 tool->name, (int)strcspn(tool->linked, "/"), tool->linked),
			 .cure = arena_printf(&paths->arena, "outside the sandbox: %s",
					      tool->cure_for_links)});
}

/* Returns whether commands can then write there. */
static bool add_layer(struct paths *paths, const struct tool *tool, const char *directory) {
	struct arena *arena = &paths->arena;

	/* Installers put programs there too, which must come up for review. */
	if (paths->stage != NULL)
		return is_writable(paths, directory);
	if (!is_directory(directory) && (tool->is_needed == NULL || !tool->is_needed(paths)))
		return false;

	struct resolved real = paths_resolve(paths, directory);
	struct path_state state = paths_state(paths, real.path);
	if (state.access == ACCESS_WRITABLE || state.access == ACCESS_LAYERED ||
	    holds_writable(paths, real.path))
		return true;
	if (state.access != ACCESS_READONLY || state.denied != NULL ||
	    !has_sound_links(paths, &real) || holds_mount(paths, tool, real.path) ||
	    (!S_ISDIR(real.type) && paths->for_real && !make_directories(real.path, 0755)))
		return false;

	const char *layer =
		path_join(arena, path_join(arena, paths->cache, tool->name), tool->part ?: "");
	paths_add(paths, (struct path_rule){RULE_LAYERED, real.path, NULL,
					    "a cache: changes go to this project's own layer",
					    .layer = layer});
	return true;
}

/* Where the tool is to keep its cache, or NULL if it is left alone. */
static const char *place_cache(struct paths *paths, const struct tool *tool, const char *chosen) {
	struct arena *arena = &paths->arena;
	const char *own = path_join(arena, paths->cache, tool->name);
	const char *place = chosen ?: tool->usual != NULL ? expand(paths, tool->usual) : NULL;

	if (place == NULL)
		return tool->method == REDIRECT ? own : NULL;
	if (place[0] != '/')
		return NULL;
	/* Of a list, as GOPATH is, the first takes the downloads. */
	const char *first = arena_strndup(arena, place, strcspn(place, ":"));
	const char *directory = path_absolute(arena, first, tool->part ?: ".");
	const char *real = file_type(directory) != 0 ? paths_real(paths, directory) : directory;

	if (is_granted(paths, real) || (chosen != NULL && is_writable(paths, directory)))
		return tool->finish_always ? place : NULL;
	warn_of_links(paths, tool);
	/* A repository's variables must not choose what is mounted. */
	if (tool->method == LAYER &&
	    (chosen == NULL ||
	     text_equal(chosen, settings_control(paths->settings, tool->variable))) &&
	    add_layer(paths, tool, directory))
		return place;
	return own;
}

/* A client would try that server's socket, and nothing else. */
static bool may_reach_hosts_tmux(struct paths *paths) {
	const char *session = variable_value(paths, "TMUX");
	const char *socket =
		session != NULL && session[0] == '/'
			? arena_strndup(&paths->arena, session, strcspn(session, ","))
			: arena_printf(&paths->arena, "/tmp/tmux-%u/default", geteuid());

	return paths_judge_socket(&paths->arena, paths, socket, true).decision == ALLOW;
}

static const char *place_temp(struct paths *paths, const struct tool *tool, const char *chosen) {
	if (text_equal(tool->variable, "TMUX_TMPDIR")) {
		if (may_reach_hosts_tmux(paths))
			return NULL;
		set_variable(paths, "TMUX", NULL);
	}
	if (chosen != NULL && (chosen[0] != '/' || is_writable(paths, chosen)))
		return NULL;
	return path_join(&paths->arena, paths->temp, tool->name);
}

bool tool_hangs_without_tmp(const char *program) {
	return text_among(path_name(program), "xvfb-run Xvfb");
}

void paths_add_tools(struct paths *paths) {
	for (const struct tool *tool = tools; tool < tools + COUNT(tools); tool++) {
		const char *other = tool->other_spelling ?: tool->variable;
		const char *chosen =
			variable_value(paths, tool->variable) ?: variable_value(paths, other);
		const char *place = tool->method == TEMP   ? place_temp(paths, tool, chosen)
				    : paths->cache != NULL ? place_cache(paths, tool, chosen)
							   : NULL;

		if (place == NULL)
			continue;
		set_variable(paths, other, NULL);
		set_variable(paths, tool->variable, place);
		if (tool->finish != NULL)
			tool->finish(paths, place);
	}
	/* Java ignores TMPDIR, and announces on stderr each variable that every JVM reads. */
	add_java_property(paths, "MAVEN_OPTS", "java.io.tmpdir", paths->temp);
	add_java_property(paths, "GRADLE_OPTS", "java.io.tmpdir", paths->temp);
	/* Its daemon could not outlive the command, and would be reported as left running. */
	add_java_property(paths, "GRADLE_OPTS", "org.gradle.daemon", "false");
}
