/* idle.c: the entries that do nothing, and why. */
#include "engine/explain/idle.h"

#include "engine/policy/judge.h"
#include "engine/settings/describe.h"
#include "engine/settings/entry.h"
#include "platform/base/file.h"
#include "platform/base/glob.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

static const char *cause_of(struct arena *arena, const struct settings *settings,
			    const struct path_rule *rule) {
	return rule->why ?: entry_origin(arena, settings, rule->entry, ", ");
}

/* The directory or file that holds all that the entry can match. */
static const char *real_root(struct arena *arena, const struct entry *entry) {
	return path_real(arena,
			 entry->pattern != NULL ? glob_root(arena, entry->pattern) : entry->path);
}

/* A seal, and the hold on a missing parent, give way to a directory that the host creates. */
static const struct path_rule *lasting_deny(const struct paths *paths, const char *path) {
	const struct path_rule *first = paths_state(paths, path).denied;

	if (first == NULL)
		return NULL;
	vec_each (rule, &paths->rules)
		if ((*rule)->kind == RULE_DENY_WRITE && path_within(path, (*rule)->path))
			return *rule;
	return first->kind == RULE_SEAL && file_type(path) != 0 ? first : NULL;
}

static const char *overruled_write(struct arena *arena, const struct paths *paths,
				   const struct entry *entry) {
	const struct path_rule *deny = lasting_deny(paths, real_root(arena, entry));

	if (deny == NULL || (deny->kind == RULE_SEAL && entry->pattern != NULL))
		return NULL;
	return arena_printf(arena, "%s is write-denied, and that always wins (%s)", deny->path,
			    cause_of(arena, paths->settings, deny));
}

static const char *overruled_read(struct arena *arena, const struct paths *paths,
				  const struct entry *entry) {
	const struct path_rule *hider = paths_state(paths, real_root(arena, entry)).hidden;

	if (hider == NULL || hider->kind != RULE_SECRET)
		return NULL;
	return arena_printf(arena, "%s is always hidden (%s)", hider->path,
			    cause_of(arena, paths->settings, hider));
}

static const char *overruled_socket(struct arena *arena, const struct paths *paths,
				    const struct entry *entry) {
	if (entry->pattern != NULL || is_directory(entry->path))
		return NULL;

	struct verdict verdict = paths_judge_socket(
		arena, paths, entry->path, settings_flag(paths->settings, KEY_CONNECT_BROKER));
	return verdict.decision == DENY ? verdict.reason : NULL;
}

/* Whether all that allow matches, deny matches too. */
static bool host_covers(const struct host_pattern *deny, const struct host_pattern *allow) {
	if (deny->port != 0 && deny->port != allow->port)
		return false;
	if (deny->kind == HOST_ANY)
		return true;
	if (allow->kind == HOST_EXACT)
		return host_pattern_matches(deny, &allow->host, allow->port);
	if (allow->kind != deny->kind || allow->bits < deny->bits)
		return false;
	return text_equal(deny->host.name, allow->host.name) ||
	       host_pattern_matches(deny, &allow->host, allow->port);
}

static const char *overruled_by(struct arena *arena, const struct settings *settings,
				const struct entry *entry, enum key_id list) {
	settings_each (rival, settings, list)
		if (list == KEY_DENIED_DOMAINS ? host_covers(rival->host, entry->host)
					       : text_equal(rival->text, entry->text))
			return arena_printf(arena, "a stricter entry always wins (%s)",
					    entry_origin(arena, settings, rival, ", "));
	return NULL;
}

/* Why an allow that counts gives nothing, whether or not its path exists; or NULL. */
static const char *overruled(struct arena *arena, const struct paths *paths,
			     const struct entry *entry) {
	const struct settings *settings = paths->settings;

	switch (entry->list) {
	case KEY_ALLOW_WRITE:
		return overruled_write(arena, paths, entry);
	case KEY_ALLOW_READ:
		return overruled_read(arena, paths, entry);
	case KEY_UNIX_SOCKETS:
		return overruled_socket(arena, paths, entry);
	case KEY_ALLOWED_DOMAINS:
		return overruled_by(arena, settings, entry, KEY_DENIED_DOMAINS);
	case KEY_ALLOW:
		return overruled_by(arena, settings, entry, KEY_DENY)
			       ?: overruled_by(arena, settings, entry, KEY_ASK);
	default:
		return NULL;
	}
}

/* The readings of one written entry share a node. Returns whether that was not marked yet. */
static bool mark_node(struct arena *arena, struct map *seen, const struct entry *entry) {
	return map_mark(arena, seen, arena_printf(arena, "%p", (const void *)entry->node));
}

static bool awaits_its_path(const struct paths *paths, const struct entry *entry) {
	return entry->path != NULL && file_type(entry->path) == 0 &&
	       !settings_flag(paths->settings, KEY_FILESYSTEM_DISABLED);
}

/* A built-in profile lists paths that most machines lack, and the user cannot remove those. */
static bool is_absent_from_built_in(const struct paths *paths, const struct entry *entry) {
	return entry->source->profile != NULL && entry->source->file == NULL &&
	       entry->list != KEY_ALLOW_WRITE && awaits_its_path(paths, entry);
}

idle_entries idle_find(struct arena *arena, const struct paths *paths) {
	idle_entries idle = {0};
	struct map seen = {0};

	for (enum key_id list = 0; list < KEY_COUNT; list++) {
		settings_each_written (entry, paths->settings, list) {
			const char *reason = entry->ignored ?: overruled(arena, paths, entry);

			if (reason != NULL && mark_node(arena, &seen, entry))
				vec_push(arena, &idle, (struct idle_entry){entry, reason});
		}
	}
	/* A deny does something if any of its readings does. */
	vec_each (rule, &paths->rules)
		if ((*rule)->entry != NULL && entry_restricts((*rule)->entry))
			mark_node(arena, &seen, (*rule)->entry);
	vec_each (each, &paths->idle)
		if (!is_absent_from_built_in(paths, each->entry) &&
		    mark_node(arena, &seen, each->entry))
			vec_push(arena, &idle, *each);
	vec_each (each, &paths->rules) {
		const struct path_rule *rule = *each;

		if (rule->kind == RULE_DENY_READ && rule->entry != NULL &&
		    rule->entry->pattern == NULL && paths_state(paths, rule->path).hidden == NULL)
			vec_push(arena, &idle,
				 (struct idle_entry){rule->entry,
						     "an allow for the very same path wins"});
	}
	return idle;
}

struct idle_entry idle_after_edit(struct arena *arena, const struct paths *paths, enum scope scope,
				  const struct edit *edit) {
	entries made = edit_entries(arena, paths->settings, scope, edit);
	idle_entries idle = idle_find(arena, paths);

	vec_each (entry, &made) {
		vec_each (each, &idle) {
			if (each->entry != *entry || each->entry->ignored != NULL)
				continue;
			if (each->missing != NULL || !awaits_its_path(paths, *entry) ||
			    overruled(arena, paths, *entry) != NULL)
				return *each;
		}
	}
	return (struct idle_entry){0};
}

const char *idle_awaited_path(const struct settings *settings, enum scope scope,
			      const struct edit *edit) {
	auto_arena struct arena arena = {0};
	entries made = edit_entries(&arena, settings, scope, edit);
	const char *path = NULL;

	vec_each (each, &made) {
		const struct entry *entry = *each;

		if (entry->list != KEY_DENY_READ)
			continue;
		if (entry->pattern != NULL || file_type(entry->path) != 0)
			return NULL;
		path = path ?: entry->path;
	}
	return path;
}
