/* access_rules.c: turning the rules on paths into the part of a plan that the sandbox enforces. */
#include "engine/policy/access_rules.h"

#include "engine/policy/staged.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

static struct access_rule access_rule_at(const struct paths *paths, const char *path) {
	const struct path_node *node = map_get(&paths->nodes, path);
	const struct path_rule *deny =
		node != NULL ? node->rules[RULE_DENY_WRITE] ?: node->rules[RULE_SEAL] : NULL;
	struct path_state state = paths_state_later(paths, path);
	struct access_rule rule = {path, state.access};

	if (deny != NULL) {
		rule.absent = deny->absent;
		rule.hold = deny->if_absent == ABSENT_HOLD;
		rule.is_file = !node->held_as_directory;
	}
	if (rule.access == ACCESS_LAYERED)
		rule.layer = state.special->layer;
	if (rule.access == ACCESS_STAGED)
		rule.layer = paths_are_scratch(paths, path) ? paths->stage->scratch
							    : paths->stage->changes;
	if (rule.access == ACCESS_MASKED) {
		rule.content = state.special->content;
		rule.content_size = state.special->content_size;
	}
	return rule;
}

/* Returns the read-only directories that hold a hidden or masked file, and gives each a node. */
static struct map find_secrets(struct paths *paths) {
	struct arena *arena = &paths->arena;
	struct map asked = {0};
	struct map found = {0};

	vec_each (each, &paths->rules) {
		const struct path_rule *rule = *each;
		size_t length = (size_t)(path_name(rule->path) - 1 - rule->path);

		if ((rule->kind != RULE_DENY_READ && rule->kind != RULE_SECRET &&
		     rule->kind != RULE_MASK) ||
		    length == 0 || map_get_prefix(&asked, rule->path, length) != NULL)
			continue;

		const char *parent = path_parent(arena, rule->path);
		if (paths_state_later(paths, parent).access != ACCESS_READONLY) {
			map_mark(arena, &asked, parent);
		} else if (paths_state(paths, rule->path).access != ACCESS_READONLY &&
			   !path_is_kernels(parent) && S_ISREG(file_type(rule->path))) {
			map_mark(arena, &asked, parent);
			map_mark(arena, &found, parent);
			paths_node(paths, parent);
		}
	}
	return found;
}

static bool is_allowed_by_name(const struct paths *paths, const char *path) {
	static const enum key_id lists[] = {KEY_ALLOW_READ, KEY_ALLOW_WRITE};

	for (size_t i = 0; i < COUNT(lists); i++)
		settings_each (entry, paths->settings, lists[i])
			if (text_equal(entry->path, path))
				return true;
	return false;
}

/* Whether a restriction wins at its path, or would once something is there. */
static bool prevails(struct paths *paths, const struct path_rule *rule) {
	if (rule->kind == RULE_DENY_WRITE || rule->kind == RULE_SEAL)
		return !rule->absent || rule->if_absent == ABSENT_HOLD;
	if (rule->absent)
		return rule->kind == RULE_DENY_READ && !is_allowed_by_name(paths, rule->path);

	enum access access = paths_state(paths, path_real(&paths->arena, rule->path)).access;
	return access == ACCESS_HIDDEN || access == ACCESS_MASKED;
}

static void plan_followed(struct paths *paths, struct plan *plan) {
	vec_each (rule, &paths->followed) {
		bool write = rule->kind == RULE_DENY_WRITE || rule->kind == RULE_SEAL;

		if (prevails(paths, rule))
			vec_push(&paths->arena, &plan->followed,
				 (struct access_rule){rule->path,
						      write ? ACCESS_READONLY : ACCESS_HIDDEN,
						      .hold = rule->if_absent == ABSENT_HOLD});
	}
}

void paths_plan(struct paths *paths, struct plan *plan) {
	struct map with_secrets = find_secrets(paths);

	vec_push(&paths->arena, &plan->rules, access_rule_at(paths, "/"));
	strings_sort(&paths->node_paths);
	vec_each (path, &paths->node_paths) {
		const struct path_node *node = map_get(&paths->nodes, *path);
		struct access_rule rule = access_rule_at(paths, *path);

		rule.has_secrets = map_get(&with_secrets, *path) != NULL;

		/* Inside a private directory, such a rule would ask for another. */
		if (!text_equal(*path, "/") &&
		    (rule.access != ACCESS_PRIVATE || node->rules[RULE_PRIVATE] != NULL))
			vec_push(&paths->arena, &plan->rules, rule);
	}
	plan_followed(paths, plan);
	plan->pinned = paths->pinned;
	plan->kept_links = paths->kept_links;
	plan->quarantine = paths->quarantine;
	plan->quarantine_later = paths->quarantine_later;
	plan->blanks = paths->blanks;
}
