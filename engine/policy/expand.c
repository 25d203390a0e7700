/* expand.c: turning the path entries, globs included, into rules on what is on the disk now. */
#include "engine/policy/expand.h"

#include <string.h>
#include <unistd.h>

#include "engine/policy/judge.h"
#include "engine/policy/paths.h"
#include "engine/settings/entry.h"
#include "engine/settings/preset.h"
#include "platform/base/clock.h"
#include "platform/base/directory.h"
#include "platform/base/file.h"
#include "platform/base/glob.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/walk.h"

enum { SLOW_WALK_MS = 1000 };

/* One path that an entry names. */
struct target {
	const struct entry *entry;
	const char *path;
	bool matched; /* by a glob */
	bool real;    /* known to exist, with no link on the way */
};

struct expansion {
	struct paths *paths;
	strings patterns;
	VEC(const struct entry *) owners; /* of each pattern */
	struct map matched;		  /* the patterns that found something */
	VEC(struct target) targets;
};

static void note_idle(struct paths *paths, const struct target *target, const char *reason,
		      const char *missing) {
	if (!target->matched && target->entry->key != KEY_CREDENTIAL_PRESET)
		vec_push(&paths->arena, &paths->idle,
			 (struct idle_entry){target->entry, reason, missing});
}

static void add_pattern(struct expansion *expansion, const struct entry *entry,
			const char *pattern) {
	vec_push(&expansion->paths->arena, &expansion->patterns, pattern);
	vec_push(&expansion->paths->arena, &expansion->owners, entry);
}

static void collect(struct expansion *expansion, const struct entry *entry) {
	struct paths *paths = expansion->paths;
	struct arena *arena = &paths->arena;
	const struct settings *settings = paths->settings;

	if (entry->pattern == NULL || file_type(entry->path) != 0)
		vec_push(arena, &expansion->targets, (struct target){entry, entry->path});
	if (entry->pattern == NULL)
		return;
	if (!text_starts(entry->pattern, "/**/")) {
		add_pattern(expansion, entry, entry->pattern);
		return;
	}
	/* Walking the whole disk before every command would take minutes. */
	add_pattern(
		expansion, entry,
		path_join(arena, glob_escape(arena, settings->places.working), entry->pattern + 1));
	settings_each (added, settings, KEY_ADDITIONAL_DIRECTORIES)
		add_pattern(expansion, entry,
			    path_join(arena, glob_escape(arena, added->path), entry->pattern + 1));
}

static void on_match(const struct glob_match *match, void *context) {
	struct expansion *expansion = context;
	struct arena *arena = &expansion->paths->arena;
	const struct entry *entry = expansion->owners.items[match->pattern];

	/* What we cannot list may hold a match: that denies all of it, and allows none. */
	if (match->unlistable && !entry_restricts(entry))
		return;
	map_mark(arena, &expansion->matched, entry->pattern);
	vec_push(arena, &expansion->targets,
		 (struct target){entry, arena_strdup(arena, match->path), true, !match->via_link});
}

/* The sooner a pattern spans directories, the more of the disk it ranges over. */
static size_t narrowness(const struct entry *entry) {
	const char *stars = strstr(entry->pattern, "**");

	return stars != NULL ? (size_t)(stars - entry->pattern) : SIZE_MAX;
}

static void warn_of_widest(struct expansion *expansion, const char *trouble) {
	struct arena *arena = &expansion->paths->arena;
	const struct entry *widest = expansion->owners.items[0];

	vec_each (owner, &expansion->owners)
		if (narrowness(*owner) < narrowness(widest))
			widest = *owner;
	vec_push(arena, &expansion->paths->warnings,
		 arena_printf(arena,
			      "expanding the glob \"%s\" %s; start it from a narrower directory",
			      widest->text, trouble));
}

static void walk(struct expansion *expansion) {
	struct paths *paths = expansion->paths;
	struct arena *arena = &paths->arena;

	if (expansion->patterns.count == 0)
		return;
	uint64_t start = now_ms();
	bool complete =
		glob_walk(&expansion->patterns, paths->settings->places.state, on_match, expansion);
	uint64_t elapsed = now_ms() - start;

	if (!complete)
		warn_of_widest(expansion, "met too many paths, so the directories that were left "
					  "count as unreadable");
	else if (elapsed > SLOW_WALK_MS)
		warn_of_widest(expansion,
			       arena_printf(arena, "took %.1f s", (double)elapsed / 1000));
	vec_each (owner, &expansion->owners)
		if (map_mark(arena, &expansion->matched, (*owner)->pattern) &&
		    file_type((*owner)->path) == 0)
			vec_push(arena, &paths->idle,
				 (struct idle_entry){*owner, "matches nothing now"});
}

/* Of a real target's type, callers need only know that it has one. */
static struct resolved resolve(struct arena *arena, const struct target *target) {
	return target->real ? (struct resolved){target->path, S_IFREG}
			    : path_resolve(arena, target->path);
}

/* A link that a command could have made says nothing about what the user meant to allow. */
static const char *planted_link(const struct paths *paths, const struct resolved *real) {
	vec_each (link, &real->links)
		if (paths_state(paths, *link).granted != NULL)
			return *link;
	return NULL;
}

static void keep_links(struct paths *paths, const struct resolved *real) {
	vec_each (link, &real->links)
		vec_push(&paths->arena, &paths->kept_links, *link);
}

static void add_grant(struct paths *paths, const struct target *target, bool through_links) {
	struct arena *arena = &paths->arena;
	struct resolved real = resolve(arena, target);
	const char *link = planted_link(paths, &real);

	if ((real.links.count > 0) != through_links)
		return;
	if (real.type == 0) {
		note_idle(paths, target, "does not exist, so it is skipped",
			  real.error == ENOENT && link == NULL ? real.path : NULL);
	} else if (path_is_kernels(real.path)) {
		note_idle(paths, target,
			  "/dev, /proc and /sys are the sandbox's own; see cordon.devices", NULL);
	} else if (link != NULL) {
		if (paths_state(paths, real.path).granted == NULL)
			note_idle(
				paths, target,
				arena_printf(arena,
					     "commands can change the link %s; name its target, %s",
					     link, real.path),
				NULL);
	} else {
		keep_links(paths, &real);
		paths_add(paths, (struct path_rule){RULE_GRANT, real.path, target->entry});
	}
}

/* The root itself cannot be covered, so each of its entries is. */
static void hide_root(struct paths *paths, const struct entry *entry) {
	strings names = directory_names(&paths->arena, "/");

	settings_each (allow, paths->settings, KEY_ALLOW_READ)
		if (text_equal(allow->path, "/"))
			return;
	vec_each (name, &names) {
		const char *path = path_join(&paths->arena, "/", *name);

		if (!path_is_kernels(path) && !S_ISLNK(file_type(path)))
			paths_add(paths, (struct path_rule){RULE_DENY_READ, path, entry});
	}
}

/* As in "out/". */
static bool is_spelled_as_directory(const struct entry *entry) {
	const char *text = entry->specifier ?: entry->text;

	return text_ends(text, "/") || text_ends(text, "/**");
}

static void add_deny(struct paths *paths, const struct target *target) {
	bool write = target->entry->list == KEY_DENY_WRITE;
	struct path_rule rule = {write ? RULE_DENY_WRITE : RULE_DENY_READ, target->path,
				 target->entry};
	size_t before = paths->rules.count;

	if (write && !target->matched)
		rule.if_absent = ABSENT_HOLD;
	rule.is_file = !is_spelled_as_directory(target->entry);
	if (!write && !target->real && text_equal(path_real(&paths->arena, target->path), "/"))
		hide_root(paths, target->entry);
	else if (target->real)
		paths_add(paths, rule);
	else
		paths_restrict(paths, rule);
	if (paths->rules.count == before && access(target->path, F_OK) != 0)
		note_idle(paths, target, "does not exist, so it hides nothing until it appears",
			  NULL);
}

/* Links on the way are fine while they stay inside the deny that the entry was written for. */
static bool escapes_deny(const struct paths *paths, const struct target *target,
			 const struct resolved *real, const struct path_rule *hider) {
	if (real->links.count == 0)
		return false;
	if (S_ISLNK(file_type(target->path)) || planted_link(paths, real) != NULL)
		return true;
	return hider != NULL && hider->entry != NULL && !entry_covers(hider->entry, target->path);
}

static void add_allow_read(struct paths *paths, const struct target *target) {
	struct arena *arena = &paths->arena;
	struct resolved real = resolve(arena, target);
	const struct path_rule *hider = paths_state(paths, real.path).hidden;

	keep_links(paths, &real);
	if (real.type == 0) {
		note_idle(paths, target, "does not exist, so it opens nothing", NULL);
		return;
	}
	if (!escapes_deny(paths, target, &real, hider))
		paths_add(paths, (struct path_rule){RULE_ALLOW_READ, real.path, target->entry});
	else if (hider != NULL)
		note_idle(paths, target,
			  arena_printf(arena, "it leads through a link to %s, which stays hidden",
				       real.path),
			  NULL);
}

static bool is_hidden_by_entry(const struct paths *paths, const char *path) {
	vec_each (rule, &paths->rules)
		if ((*rule)->kind == RULE_DENY_READ && path_within(path, (*rule)->path) &&
		    ((*rule)->entry == NULL || (*rule)->entry->key != KEY_CREDENTIAL_PRESET))
			return true;
	return false;
}

/* These undo the preset alone: an allowRead entry would beat the user's own denies too. */
static void add_preset_exceptions(struct paths *paths) {
	struct arena *arena = &paths->arena;
	const struct entry *preset = preset_in_force(paths->settings);

	if (preset == NULL || settings_flag(paths->settings, KEY_BLOCK_READS))
		return;
	strings files = preset_exceptions(arena, &paths->settings->places);

	vec_each (file, &files)
		if (!is_hidden_by_entry(paths, path_real(arena, *file)))
			add_allow_read(paths, &(struct target){preset, *file});
}

static void add_device(struct paths *paths, const struct target *target) {
	struct resolved real = path_resolve(&paths->arena, target->path);

	keep_links(paths, &real);
	if (real.type == 0 || !text_starts(real.path, "/dev/") ||
	    path_within(real.path, "/dev/pts"))
		note_idle(paths, target, "there is no such device", NULL);
	else
		paths_add(paths, (struct path_rule){RULE_DEVICE, real.path, target->entry});
}

static void collect_all(struct expansion *expansion, bool disabled) {
	static const enum key_id lists[] = {KEY_DEVICES, KEY_ALLOW_WRITE, KEY_DENY_WRITE,
					    KEY_DENY_READ, KEY_ALLOW_READ};
	struct paths *paths = expansion->paths;

	for (size_t i = 0; i < COUNT(lists); i++) {
		settings_each (entry, paths->settings, lists[i]) {
			if (disabled && lists[i] != KEY_DEVICES)
				vec_push(&paths->arena, &paths->idle,
					 (struct idle_entry){
						 entry, "sandbox.filesystem.disabled is in force"});
			else
				collect(expansion, entry);
		}
	}
	/* A credential glob cannot be masked, so it is denied. */
	settings_each (entry, paths->settings, KEY_CREDENTIAL_FILES)
		if (!disabled && entry->credential->mask && entry->pattern != NULL)
			collect(expansion, entry);
}

void paths_add_entries(struct paths *paths) {
	struct expansion expansion = {.paths = paths};
	bool disabled = settings_flag(paths->settings, KEY_FILESYSTEM_DISABLED);

	collect_all(&expansion, disabled);
	walk(&expansion);

	/* Each pass needs to know what the earlier ones made writable or hidden. */
	for (int through_links = 0; through_links < 2; through_links++)
		vec_each (target, &expansion.targets)
			if (target->entry->list == KEY_ALLOW_WRITE)
				add_grant(paths, target, through_links);
	vec_each (target, &expansion.targets) {
		if (entry_restricts(target->entry))
			add_deny(paths, target);
		else if (target->entry->list == KEY_DEVICES)
			add_device(paths, target);
	}
	vec_each (target, &expansion.targets)
		if (target->entry->list == KEY_ALLOW_READ)
			add_allow_read(paths, target);
	if (!disabled)
		add_preset_exceptions(paths);
}

static void show_socket(const struct glob_match *match, void *context) {
	struct paths *paths = context;
	struct path_state state = paths_state(paths, match->path);

	if (!match->via_link && !match->unlistable && state.access == ACCESS_PRIVATE &&
	    state.special->entry != NULL && state.hidden == NULL)
		paths_add(paths, (struct path_rule){RULE_ALLOW_READ,
						    arena_strdup(&paths->arena, match->path), NULL,
						    "an allowed socket", .unlisted = true});
}

void paths_show_allowed_sockets(struct paths *paths) {
	strings patterns = paths_socket_patterns(&paths->arena, paths);

	glob_walk(&patterns, paths->settings->places.state, show_socket, paths);
}
