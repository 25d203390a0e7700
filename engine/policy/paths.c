/* paths.c: rules on real paths, and the access that follows from them. */
#include "engine/policy/paths.h"

#include <string.h>
#include <unistd.h>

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

void paths_add_content(struct paths *paths, const char *path, const char *content) {
	paths_add(paths,
		  (struct path_rule){RULE_MASK, path, NULL, "the sandbox's own", .unlisted = true,
				     .content = content, .content_size = strlen(content)});
}

void paths_add_gap(struct paths *paths, const char *cure, const char *format, ...) {
	va_list args;

	va_start(args, format);
	vec_push(&paths->arena, &paths->gaps,
		 (struct notice){NOTICE_WARNING,
				 .problem = arena_vprintf(&paths->arena, format, args),
				 .cure = arena_strdup(&paths->arena, cure)});
	va_end(args);
}

struct resolved paths_resolve(struct paths *paths, const char *path) {
	return path_resolve_with(&paths->arena, &paths->directories, path);
}

const char *paths_real(struct paths *paths, const char *path) {
	return paths_resolve(paths, path).path;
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
	struct resolved real = paths_resolve(paths, rule.path);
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

bool paths_show(const struct paths *paths, const char *path) {
	enum access access = paths_state(paths, path).access;

	return access == ACCESS_READONLY || access == ACCESS_WRITABLE || access == ACCESS_STAGED;
}

bool rule_denies_within_allowed(const struct paths *paths, const struct path_rule *rule) {
	if (rule->kind != RULE_DENY_WRITE && rule->kind != RULE_SEAL)
		return false;
	if (rule->entry != NULL || paths_state(paths, rule->path).granted != NULL)
		return true;
	vec_each (other, &paths->rules)
		if (rule_grants(*other) && path_within((*other)->path, rule->path))
			return true;
	return false;
}

void paths_free(struct paths *paths) {
	if (paths != NULL)
		arena_free(&paths->arena);
	free(paths);
}
