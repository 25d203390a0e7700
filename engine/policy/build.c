/* build.c: putting together all the rules on paths that the settings call for. */
#include "engine/policy/build.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "engine/policy/expand.h"
#include "engine/policy/protected.h"
#include "engine/policy/read_block.h"
#include "engine/policy/staged.h"
#include "engine/policy/tools.h"
#include "engine/settings/dialect.h"
#include "engine/settings/locks.h"
#include "platform/base/directory.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

static void add_built_in(struct paths *paths, enum rule_kind kind, const char *path,
			 const char *why) {
	paths_add(paths, (struct path_rule){.kind = kind, .path = path, .why = why});
}

static bool make_private_directory(const char *path, struct error *err) {
	struct stat info;

	if ((lstat(path, &info) != 0 &&
	     ((mkdir(path, 0700) != 0 && errno != EEXIST) || lstat(path, &info) != 0)))
		error_set(err, errno, "cannot create the temp directory %s", path);
	else if (!S_ISDIR(info.st_mode) || info.st_uid != geteuid())
		error_set(err, 0, "the temp directory %s is a link, or belongs to someone else",
			  path);
	else if ((info.st_mode & ACCESSPERMS) == S_IRWXU || chmod(path, S_IRWXU) == 0)
		return true;
	else
		error_set(err, errno, "cannot make the temp directory %s private", path);
	return error_cure(err, "remove it, or set CLAUDE_CODE_TMPDIR to another place");
}

static const char *temp_below(struct paths *paths, const char *parent, size_t limit) {
	if (parent == NULL || parent[0] != '/')
		return NULL;
	const char *path =
		arena_printf(&paths->arena, "%s/cordon-%u/%.12s", paths_real(paths, parent),
			     geteuid(), paths->settings->places.project_id);
	return strlen(path) <= limit ? path_absolute(&paths->arena, "/", path) : NULL;
}

static bool add_temp(struct paths *paths, struct error *err) {
	const char *system = env_value("TMPDIR");

	paths->temp = temp_below(paths, settings_control(paths->settings, "CLAUDE_CODE_TMPDIR"),
				 MAX_TEMP_PATH);
	if (paths->temp == NULL && system != NULL && is_directory(system))
		paths->temp = temp_below(paths, system, PATH_MAX);
	if (paths->temp == NULL)
		paths->temp = temp_below(paths, "/tmp", PATH_MAX);
	add_built_in(paths, RULE_GRANT, paths->temp, "temp directory");

	const char *own = path_parent(&paths->arena, paths->temp);
	if (!paths->for_real)
		return true;
	make_directories(path_parent(&paths->arena, own), 0700);
	return make_private_directory(own, err) && make_private_directory(paths->temp, err);
}

static void add_default_grants(struct paths *paths) {
	const struct settings *settings = paths->settings;
	struct default_grants grants =
		dialect_of(settings->options)->default_grants(&paths->arena, &settings->places);

	paths->temp = grants.temp;
	vec_each (grant, &grants.list)
		add_built_in(paths, grant->opens_hidden ? RULE_GRANT : RULE_WORKING, grant->path,
			     grant->why);
}

static bool add_working_places(struct paths *paths, struct error *err) {
	const struct settings *settings = paths->settings;
	const struct places *places = &settings->places;

	if (!path_is_kernels(places->working))
		add_built_in(paths, RULE_WORKING, places->working, "working directory");
	if (text_equal(settings_text(settings, KEY_WRITABLE_ROOT), "repository"))
		paths->root = places_work_tree(&paths->arena, places);
	if (!text_equal(paths->root, places->working))
		add_built_in(paths, RULE_WORKING, paths->root,
			     "the work tree, by cordon.writableRoot");
	if (places->git.common != NULL && !path_within(places->git.common, paths->root) &&
	    !text_equal(places->git.root, places->home))
		add_built_in(paths, RULE_WORKING, places->git.common,
			     "the repository's git directory");
	if (!add_temp(paths, err))
		return false;

	/* A link there may be a command's work, and must not choose what is writable. */
	const char *cache = paths_real(paths, places->cache);
	if (paths->stage != NULL && !is_directory(cache)) /* the host must not get one */
		cache = path_join(&paths->arena, paths->temp, "cache");
	if (settings_flag(settings, KEY_REDIRECT_CACHES) && !S_ISLNK(file_type(places->cache)) &&
	    (!paths->for_real || paths->stage != NULL || make_directories(cache, 0700))) {
		paths->cache = cache;
		if (!path_within(cache, paths->temp) || paths->stage == NULL)
			add_built_in(paths, RULE_GRANT, cache, "this project's tool caches");
	}
	return true;
}

static void add_system(struct paths *paths) {
	const struct entry *ca_key = settings_first(paths->settings, KEY_TLS_KEY);

	add_built_in(paths, RULE_DEVICES, "/dev", "only the usual devices are there");
	add_built_in(paths, RULE_PRIVATE, "/dev/shm", "a private, throwaway directory");
	add_built_in(paths, RULE_PROCESSES, "/proc", "the sandbox's own /proc");
	paths_restrict(paths, (struct path_rule){RULE_DENY_WRITE, "/sys", NULL,
						 "protected: kernel controls"});
	if (settings_flag(paths->settings, KEY_PRIVATE_TMP))
		paths_add(paths,
			  (struct path_rule){RULE_PRIVATE, paths_real(paths, "/tmp"),
					     settings_first(paths->settings, KEY_PRIVATE_TMP),
					     "a private, throwaway directory"});
	if (ca_key != NULL)
		paths_restrict(paths, (struct path_rule){RULE_SECRET, ca_key->path, ca_key,
							 "the CA's key"});
}

static struct paths *build(const struct settings *settings, bool for_real,
			   const struct staged_places *stage, struct error *err) {
	struct paths *paths = xcalloc(1, sizeof(*paths));
	const struct entry *disabled = settings_first(settings, KEY_FILESYSTEM_DISABLED);

	paths->settings = settings;
	paths->for_real = for_real;
	paths->stage = stage;
	paths->root = settings->places.working;
	add_system(paths);
	if (settings_flag(settings, KEY_FILESYSTEM_DISABLED)) {
		paths_add(paths,
			  (struct path_rule){RULE_GRANT, "/", disabled, "path rules are off"});
		paths_add_entries(paths);
		return paths;
	}
	if (text_equal(settings_text(settings, KEY_SRT_FILES_DEFAULT), "allow"))
		paths_add(paths, (struct path_rule){RULE_GRANT, "/",
						    settings_first(settings, KEY_SRT_FILES_DEFAULT),
						    "filesystem.default allows it"});
	if (dialect_of(settings->options)->default_grants != NULL) {
		add_default_grants(paths);
	} else if (!add_working_places(paths, err)) {
		paths_free(paths);
		return NULL;
	}
	if (stage != NULL)
		paths_stage_home(paths);
	if (for_real) /* only what exists can be hidden */
		make_directories(settings->places.state, 0700);
	paths_add_entries(paths);
	if (!paths_add_protected(paths, err) && for_real) {
		paths_free(paths);
		return NULL;
	}
	if (settings_flag(settings, KEY_BLOCK_READS) &&
	    settings_read_block_obstacle(settings) == NULL)
		paths_add_read_block(paths);
	if (settings_flag(settings, KEY_PRIVATE_TMP))
		paths_show_allowed_sockets(paths);
	if (!dialect_of(settings->options)->standalone)
		paths_add_tools(paths);
	return paths;
}

struct paths *paths_build(const struct settings *settings, bool for_real, struct error *err) {
	return build(settings, for_real, NULL, err);
}

struct paths *paths_build_staged(const struct settings *settings, const struct staged_places *stage,
				 struct error *err) {
	struct paths *paths = build(settings, true, stage, err);

	if (paths == NULL || paths_finish_staged(paths, err))
		return paths;
	paths_free(paths);
	return NULL;
}
