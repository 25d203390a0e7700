/* layout.c: the mounts that give each path its access: one wherever the access changes. */
#include <string.h>

#include "engine/policy/paths.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

struct layout {
	struct paths *paths;
	struct plan *plan;
	struct map indexes; /* a mount's path to its index, plus one */
	struct map pinned;
};

static size_t mount_above(const struct layout *layout, const char *path) {
	for (size_t length = strlen(path); length-- > 1;) {
		size_t found = path[length] == '/'
				       ? (size_t)map_get_prefix(&layout->indexes, path, length)
				       : 0;

		if (found > 0)
			return found - 1;
	}
	return 0;
}

static enum mount_kind kind_above(const struct layout *layout, const char *path) {
	return layout->plan->mounts.items[mount_above(layout, path)].kind;
}

static void add_mount(struct layout *layout, struct plan_mount mount) {
	struct arena *arena = &layout->paths->arena;

	mount.parent = mount_above(layout, mount.path);
	vec_push(arena, &layout->plan->mounts, mount);
	if (mount.kind != MOUNT_LINK && mount.kind != MOUNT_STUB)
		map_put(arena, &layout->indexes, mount.path, (void *)layout->plan->mounts.count);
}

/* Moving a directory would take the mounts below it along, and free their names. */
static void pin(struct layout *layout, const char *path, bool itself) {
	struct arena *arena = &layout->paths->arena;
	size_t root = mount_above(layout, path);
	const struct plan_mount *above = &layout->plan->mounts.items[root];

	if (above->kind != MOUNT_WRITABLE)
		return;
	for (path = itself ? path : path_parent(arena, path); !text_equal(path, above->path);
	     path = path_parent(arena, path)) {
		if (map_get(&layout->indexes, path) != NULL ||
		    !map_mark(arena, &layout->pinned, path))
			break;
		vec_push(arena, &layout->plan->pins, (struct plan_pin){root, path});
	}
}

/* Whether losing the mount would show more of the host's tree, or make more of it writable. */
static bool restricts(enum mount_kind kind, enum mount_kind above) {
	if (kind == MOUNT_HIDDEN || kind == MOUNT_CONTENT)
		return above == MOUNT_READONLY || above == MOUNT_WRITABLE;
	return kind == MOUNT_READONLY && above == MOUNT_WRITABLE;
}

static void lay_out_path(struct layout *layout, const char *path) {
	const struct path_node *node = map_get(&layout->paths->nodes, path);
	const struct path_rule *deny = node->rules[RULE_DENY_WRITE] ?: node->rules[RULE_SEAL];
	struct path_state state = paths_state(layout->paths, path);
	enum mount_kind above = kind_above(layout, path);
	struct plan_mount mount = {.kind = state.access, .path = path};

	if (mount.kind == above &&
	    !(mount.kind == MOUNT_PRIVATE && node->rules[RULE_PRIVATE] != NULL))
		return;
	mount.hold = deny != NULL && deny->if_absent == ABSENT_HOLD && above == MOUNT_WRITABLE;
	if (deny != NULL && deny->absent && !mount.hold)
		return;
	if (mount.kind == MOUNT_CONTENT) {
		mount.content = state.special->content;
		mount.content_size = state.special->content_size;
	}
	mount.guarded = restricts(mount.kind, above);
	add_mount(layout, mount);
	pin(layout, path, false);
}

static bool is_made_up(enum mount_kind kind) {
	return kind == MOUNT_HIDDEN || kind == MOUNT_PRIVATE || kind == MOUNT_DEVICES;
}

static int deepest_first(const void *a, const void *b) {
	return strcmp(((const struct plan_pin *)b)->path, ((const struct plan_pin *)a)->path);
}

void paths_lay_out(struct paths *paths, struct plan *plan) {
	struct arena *arena = &paths->arena;
	struct layout layout = {paths, plan};

	vec_push(arena, &plan->mounts,
		 (struct plan_mount){.kind = paths_state(paths, "/").access, .path = "/"});
	strings_sort(&paths->node_paths);
	vec_each (path, &paths->node_paths)
		if (!text_equal(*path, "/"))
			lay_out_path(&layout, *path);

	vec_each (link, &paths->kept_links) {
		const char *text = path_link_text(arena, *link);

		if (text != NULL && is_made_up(kind_above(&layout, *link)))
			add_mount(&layout, (struct plan_mount){MOUNT_LINK, *link, .content = text,
							       .content_size = strlen(text)});
	}
	/* A command needs a directory to start in, even if all of it is hidden. */
	if (map_get(&layout.indexes, plan->directory) == NULL &&
	    is_made_up(kind_above(&layout, plan->directory)))
		add_mount(&layout, (struct plan_mount){MOUNT_STUB, plan->directory});

	vec_each (path, &paths->pinned)
		pin(&layout, *path, true);
	if (plan->pins.count > 1)
		qsort(plan->pins.items, plan->pins.count, sizeof(*plan->pins.items), deepest_first);
	vec_each (path, &paths->quarantine)
		if (kind_above(&layout, *path) == MOUNT_WRITABLE)
			strings_add(arena, &plan->quarantine, *path);
}
