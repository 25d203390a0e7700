/* paths.c: rules on real paths, and the access that follows from them. */
#include "engine/policy/paths.h"

#include <string.h>
#include <unistd.h>

#include "engine/policy/expand.h"
#include "engine/policy/protected.h"
#include "engine/policy/read_block.h"
#include "engine/policy/staged.h"
#include "engine/policy/tools.h"
#include "engine/settings/dialect.h"
#include "engine/settings/locks.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/sandbox.h"

bool path_is_kernels(const char *path) {
	return path_within(path, "/proc") || path_within(path, "/sys") ||
	       (path_within(path, "/dev") && !path_within(path, "/dev/shm"));
}

struct path_node *paths_node(struct paths *paths, const char *path) {
	struct path_node *node = map_get(&paths->nodes, path);

	if (node == NULL) {
		node = arena_new(&paths->arena, struct path_node);
		map_put(&paths->arena, &paths->nodes, path, node);
		vec_push(&paths->arena, &paths->node_paths, path);
	}
	return node;
}

void paths_add(struct paths *paths, struct path_rule rule) {
	struct path_node *node = paths_node(paths, rule.path);
	const struct path_rule *rival = node->rules[rule.kind];

	node->held_as_directory |= rule.if_absent == ABSENT_HOLD && !rule.is_file;
	if (rival != NULL && rival->entry == rule.entry && rival->if_absent >= rule.if_absent &&
	    !rival->unlisted)
		return;

	struct path_rule *added = arena_new(&paths->arena, struct path_rule);
	*added = rule;
	if (rival == NULL || (rule.if_absent == ABSENT_HOLD && rival->if_absent != ABSENT_HOLD) ||
	    (rule.kind == RULE_MASK && rival->unlisted))
		node->rules[rule.kind] = added;
	if (!rule.unlisted)
		vec_push(&paths->arena, &paths->rules, added);
}

/* In one look, since another run's placeholder may come and go between two. */
static bool is_vacant(const struct paths *paths, const char *path) {
	const mode_t *mode = map_get(&paths->directories, path);

	if (mode != NULL && !could_be_placeholder(*mode))
		return false;
	errno = 0;
	return is_placeholder(path) || errno == ENOENT;
}

void paths_restrict(struct paths *paths, struct path_rule rule) {
	struct arena *arena = &paths->arena;
	struct resolved real = path_resolve_with(arena, &paths->directories, rule.path);
	const char *missing = real.stop;
	const char *written = rule.path;

	vec_each (link, &real.links)
		vec_push(arena, &paths->pinned, *link);
	rule.path = real.path;
	if (real.error == EACCES && file_is_ours(path_parent(arena, missing))) {
		/* We cannot look inside, but a command could change the mode and then would. */
		rule.path = path_parent(arena, missing);
		missing = NULL;
	} else if (real.error == ENOTDIR && is_vacant(paths, missing)) {
		real.error = ENOENT;
	} else if (real.error == ENOTDIR) {
		vec_push(arena, &paths->pinned, missing);
	} else if ((S_ISDIR(real.type) || S_ISSOCK(real.type)) && is_vacant(paths, real.path)) {
		missing = real.path;
	} else if (missing != NULL && is_vacant(paths, path_parent(arena, missing))) {
		missing = path_parent(arena, missing);
	}
	/* Where the host has had a directory, an empty one misleads nobody. */
	if (rule.if_absent == ABSENT_QUARANTINE && missing == NULL && S_ISDIR(real.type))
		rule.if_absent = ABSENT_HOLD;
	if (rule.if_absent == ABSENT_HOLD && !settings_flag(paths->settings, KEY_HOLD_ABSENT) &&
	    paths->stage == NULL)
		rule.if_absent = ABSENT_QUARANTINE;
	rule.absent = missing != NULL;
	if (rule.if_absent == ABSENT_QUARANTINE && !rule.absent)
		vec_push(arena, &paths->quarantine_later, rule.path);
	if (rule.if_absent == ABSENT_QUARANTINE && real.links.count > 0 &&
	    S_ISLNK(file_type(written)))
		vec_push(arena, &paths->quarantine_later,
			 path_join(arena, path_real(arena, path_parent(arena, written)),
				   path_name(written)));
	if (rule.absent && rule.if_absent != ABSENT_HOLD && paths->for_real && paths->stage == NULL)
		placeholder_sweep(missing); /* one that a power cut left */
	if (real.links.count > 0 || (rule.absent && rule.kind == RULE_DENY_READ)) {
		vec_push(arena, &paths->followed, rule);
		paths->followed.items[paths->followed.count - 1].path = written;
	}
	if (rule.absent && rule.if_absent == ABSENT_IGNORE)
		return;
	if (rule.absent && real.error != 0 && real.error != ENOENT)
		rule.if_absent = ABSENT_IGNORE; /* it cannot come to exist */
	if (rule.absent && rule.if_absent == ABSENT_QUARANTINE &&
	    paths_state_later(paths, rule.path).access == ACCESS_WRITABLE)
		vec_push(arena, &paths->quarantine, rule.path);
	paths_add(paths, rule);

	if (missing != NULL && rule.if_absent == ABSENT_HOLD && !text_equal(missing, rule.path)) {
		rule.path = missing;
		rule.is_file = false;
		rule.unlisted = true;
		/* A built-in one, such as .claude, is itself protected once it exists. */
		rule.kind = rule.entry != NULL ? RULE_MISSING_PARENT : rule.kind;
		paths_add(paths, rule);
	}
}

struct descent {
	struct path_state state;
	const struct path_rule *sealed, *blocked, *secret, *content, *staged;
};

/* The rule that puts something of the sandbox's own in place of the host's tree. */
static const struct path_rule *special_among(const struct path_rule *const *rules) {
	for (enum rule_kind kind = RULE_PRIVATE; kind <= RULE_PROCESSES; kind++)
		if (rules[kind] != NULL)
			return rules[kind];
	return NULL;
}

static void descend(struct descent *at, const struct path_rule *const *rules) {
	struct path_state *state = &at->state;
	const struct path_rule *grant = rules[RULE_GRANT] ?: rules[RULE_WORKING];
	const struct path_rule *opener = rules[RULE_ALLOW_READ] ?: rules[RULE_GRANT];
	const struct path_rule *special = special_among(rules);

	if (rules[RULE_OWN] != NULL)
		*at = (struct descent){.state.granted = rules[RULE_OWN]};
	if (special != NULL) {
		state->special = special;
		state->granted = NULL;
	}
	bool below_private =
		special == NULL && state->special != NULL && state->special->kind == RULE_PRIVATE;
	if (grant != NULL || (opener != NULL && below_private))
		state->special = NULL;
	state->granted = grant ?: state->granted;
	state->denied = state->denied ?: rules[RULE_DENY_WRITE];
	at->sealed = rules[RULE_UNSEAL] != NULL ? NULL : at->sealed;
	at->sealed = rules[RULE_SEAL] ?: at->sealed;

	/* The narrowest read rule decides, and on a tie the allow. */
	state->hidden = rules[RULE_DENY_READ] ?: state->hidden;
	at->blocked = rules[RULE_BLOCK] ?: at->blocked;
	if (opener != NULL && (state->hidden != NULL || at->blocked != NULL))
		state->reopened = opener;
	if (opener != NULL)
		state->hidden = NULL;
	if (opener != NULL || grant != NULL || rules[RULE_UNBLOCK] != NULL)
		at->blocked = NULL;
	at->secret = at->secret ?: rules[RULE_SECRET];
	at->staged = at->staged ?: rules[RULE_STAGED];
	/* A layer ends at a deny, even for what is opened again below that. */
	if (state->special != NULL && state->special->kind == RULE_LAYERED &&
	    (state->hidden != NULL || state->denied != NULL || at->sealed != NULL))
		state->special = NULL;
	at->content = rules[RULE_MASK];
}

static enum access access_in(const struct path_state *state, const struct path_rule *content) {
	enum rule_kind special = state->special != NULL ? state->special->kind : RULE_KINDS;

	if (special == RULE_DEVICES)
		return content != NULL ? ACCESS_MASKED : ACCESS_DEVICES;
	if (special == RULE_PRIVATE) {
		/* Of the host's tree nothing shows there, so only a deny of the whole matters. */
		bool denied = state->denied != NULL &&
			      path_within(state->special->path, state->denied->path);

		return denied ? ACCESS_HIDDEN : ACCESS_PRIVATE;
	}
	if (state->hidden != NULL)
		return ACCESS_HIDDEN;
	if (special == RULE_LAYERED)
		return content != NULL ? ACCESS_MASKED : ACCESS_LAYERED;
	if (special != RULE_KINDS)
		return special == RULE_DEVICE ? ACCESS_DEVICE : ACCESS_PROCESSES;
	if (content != NULL)
		return ACCESS_MASKED;
	return state->granted != NULL && state->denied == NULL ? ACCESS_WRITABLE : ACCESS_READONLY;
}

/* Without as_now: once the host has created the missing parents. */
static struct path_state state_at(const struct paths *paths, const char *path, bool as_now) {
	struct descent at = {0};

	for (size_t length = 1;; length += 1 + strcspn(path + length + 1, "/")) {
		const struct path_node *node = map_get_prefix(&paths->nodes, path, length);

		at.content = NULL;
		if (node != NULL)
			descend(&at, node->rules);
		if (node != NULL && as_now)
			at.state.denied = at.state.denied ?: node->rules[RULE_MISSING_PARENT];
		if (path[length] == '\0')
			break;
	}
	at.state.denied = at.state.denied ?: at.sealed;
	at.state.hidden = at.secret ?: at.state.hidden ?: at.blocked;
	at.state.access = access_in(&at.state, at.content);
	bool own = at.state.granted != NULL && at.state.granted->kind == RULE_OWN;
	if (paths->stage != NULL && !own &&
	    (at.state.access == ACCESS_WRITABLE ||
	     (at.state.access == ACCESS_READONLY && at.staged != NULL &&
	      at.state.denied == NULL))) {
		at.state.access = ACCESS_STAGED;
		at.state.special = at.state.granted ?: at.staged;
	}
	if (at.state.access == ACCESS_MASKED)
		at.state.special = at.content;
	return at.state;
}

struct path_state paths_state(const struct paths *paths, const char *path) {
	return state_at(paths, path, true);
}

struct path_state paths_state_later(const struct paths *paths, const char *path) {
	return state_at(paths, path, false);
}

bool rule_denies_within_allowed(const struct paths *paths, const struct path_rule *rule) {
	if (rule->kind != RULE_DENY_WRITE && rule->kind != RULE_SEAL)
		return false;
	if (rule->entry != NULL || paths_state(paths, rule->path).granted != NULL)
		return true;
	vec_each (other, &paths->rules)
		if ((*other)->kind <= RULE_GRANT && path_within((*other)->path, rule->path))
			return true;
	return false;
}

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
		arena_printf(&paths->arena, "%s/cordon-%u/%.12s", path_real(&paths->arena, parent),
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

	/* A link in the cache's place may be a command's work, and must not choose what is
	 * writable. */
	const char *cache = path_real(&paths->arena, places->cache);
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
			  (struct path_rule){RULE_PRIVATE, path_real(&paths->arena, "/tmp"),
					     settings_first(paths->settings, KEY_PRIVATE_TMP),
					     "a private, throwaway directory"});
	if (ca_key != NULL)
		paths_restrict(paths, (struct path_rule){RULE_SECRET, ca_key->path, ca_key,
							 "the CA's key"});
}

static struct paths *build(const struct settings *settings, bool create,
			   const struct staged_places *stage, struct error *err) {
	struct paths *paths = xcalloc(1, sizeof(*paths));
	const struct entry *disabled = settings_first(settings, KEY_FILESYSTEM_DISABLED);

	paths->settings = settings;
	paths->for_real = create;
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
	if (create) /* only what exists can be hidden */
		make_directories(settings->places.state, 0700);
	paths_add_entries(paths);
	if (!paths_add_protected(paths, err) && create) {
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

struct paths *paths_build(const struct settings *settings, bool create, struct error *err) {
	return build(settings, create, NULL, err);
}

struct paths *paths_build_staged(const struct settings *settings, const struct staged_places *stage,
				 struct error *err) {
	struct paths *paths = build(settings, true, stage, err);

	if (paths == NULL || paths_finish_staged(paths, err))
		return paths;
	paths_free(paths);
	return NULL;
}

void paths_free(struct paths *paths) {
	if (paths != NULL)
		arena_free(&paths->arena);
	free(paths);
}
