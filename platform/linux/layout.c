/* layout.c: the mounts that carry out a plan's access rules: one wherever the access changes. */
#include "platform/linux/layout.h"

#include <string.h>

#include "platform/base/map.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

struct builder {
	struct arena *arena;
	struct layout layout;
	struct map indexes; /* a mount's path to its index, plus one */
	struct map pinned, with_stand_ins;
};

bool access_is_made_up(enum access access) {
	return access == ACCESS_HIDDEN || access == ACCESS_PRIVATE || access == ACCESS_DEVICES;
}

static size_t mount_above(const struct builder *builder, const char *path) {
	for (size_t length = strlen(path); length-- > 1;) {
		size_t found = path[length] == '/'
				       ? (size_t)map_get_prefix(&builder->indexes, path, length)
				       : 0;
		if (found > 0)
			return found - 1;
	}
	return 0;
}

static enum access access_above(const struct builder *builder, const char *path) {
	return builder->layout.mounts.items[mount_above(builder, path)].access;
}

static void add_mount(struct builder *builder, struct mount mount) {
	mount.parent = mount_above(builder, mount.path);
	vec_push(builder->arena, &builder->layout.mounts, mount);
	if (mount.kind == MOUNT_RULE)
		map_put(builder->arena, &builder->indexes, mount.path,
			(void *)builder->layout.mounts.count);
}

static size_t parent_length(const char *path, size_t length) {
	return (size_t)((const char *)memrchr(path, '/', length) - path);
}

/*
 * Pins the first length bytes of path, and their ancestors below the mount at index root. Moving a
 * directory would take the mounts below it along, and free their names.
 */
static void pin(struct builder *builder, size_t root, const char *path, size_t length) {
	const struct mount *above = &builder->layout.mounts.items[root];

	if (above->access != ACCESS_WRITABLE && above->access != ACCESS_STAGED)
		return;
	for (; length > strlen(above->path); length = parent_length(path, length)) {
		if (map_get_prefix(&builder->pinned, path, length) != NULL ||
		    map_get_prefix(&builder->indexes, path, length) != NULL)
			break;

		char *pinned = arena_strndup(builder->arena, path, length);
		map_put(builder->arena, &builder->pinned, pinned, pinned);
		vec_push(builder->arena, &builder->layout.pins, (struct pin){root, pinned});
	}
}

/* Whether losing the mount would show more of the host's tree, or make more of it writable. */
static bool restricts(enum access access, enum access above) {
	if (access == ACCESS_HIDDEN || access == ACCESS_MASKED)
		return above == ACCESS_READONLY || above == ACCESS_WRITABLE ||
		       above == ACCESS_LAYERED || above == ACCESS_STAGED;
	return access == ACCESS_READONLY && above == ACCESS_WRITABLE;
}

/* A path to hold may lie under a cover, which then must outlast the host's removing it. */
static void hold_cover(struct builder *builder, size_t above) {
	struct mount *mounts = builder->layout.mounts.items;

	for (size_t i = above; i != 0; i = mounts[i].parent) {
		if (mounts[mounts[i].parent].access == ACCESS_WRITABLE) {
			mounts[i].hold |= mounts[i].guarded;
			return;
		}
	}
}

static bool changes_nothing(const struct access_rule *rule, const struct mount *above) {
	return rule->access == above->access && rule->access != ACCESS_PRIVATE &&
	       (rule->access != ACCESS_STAGED || text_equal(rule->layer, above->content));
}

static void add_rule(struct builder *builder, const struct access_rule *rule) {
	size_t parent = mount_above(builder, rule->path);
	enum access above = builder->layout.mounts.items[parent].access;
	bool hold = rule->hold && above == ACCESS_WRITABLE;
	struct mount mount = {MOUNT_RULE, rule->access, rule->path};

	if (rule->hold && !hold)
		hold_cover(builder, parent);
	if (rule->absent && rule->hold && above == ACCESS_STAGED) {
		/* In a stage, the placeholder is made up too. */
		mount.access = ACCESS_HIDDEN;
		mount.is_file = rule->is_file;
		mount.vacant = true;
	} else if (changes_nothing(rule, &builder->layout.mounts.items[parent]) ||
		   (rule->absent && !hold)) {
		return;
	} else if (rule->layer != NULL) {
		mount.content = rule->layer;
		mount.content_size = strlen(rule->layer) + 1;
	} else {
		mount.content = rule->content;
		mount.content_size = rule->content_size;
		mount.hold = hold;
		mount.is_file = rule->absent && rule->is_file;
		mount.guarded = restricts(rule->access, above);
	}
	add_mount(builder, mount);
	if (rule->layer == NULL || above == ACCESS_STAGED)
		pin(builder, parent, rule->path, parent_length(rule->path, strlen(rule->path)));
}

static void add_likeness(struct builder *builder, const struct likeness *likeness) {
	size_t found = (size_t)map_get(&builder->indexes, likeness->path);

	if (found > 0)
		builder->layout.mounts.items[found - 1].looks = likeness->looks;
	else if (access_above(builder, likeness->path) == ACCESS_HIDDEN)
		add_mount(builder, (struct mount){MOUNT_LIKENESS, ACCESS_HIDDEN, likeness->path,
						  .looks = likeness->looks});
}

static void add_stand_in(struct builder *builder, const struct stand_in *stand_in) {
	struct arena *arena = builder->arena;
	size_t found = (size_t)map_get(&builder->indexes, stand_in->path);
	struct mount *mount = &builder->layout.mounts.items[found > 0 ? found - 1 : 0];
	const char *beside =
		path_join(arena, path_parent(arena, stand_in->path), STAND_IN_DIRECTORY);

	if (mount->access != ACCESS_READONLY || !mount->guarded)
		return;
	mount->stand_in = stand_in->slot;
	mount->content = stand_in->content;
	mount->content_size = strlen(stand_in->content);
	if (map_mark(arena, &builder->with_stand_ins, beside))
		vec_push(arena, &builder->layout.blanks, (struct blank){beside, -1, true});
}

static int deepest_first(const void *a, const void *b) {
	return strcmp(((const struct pin *)b)->path, ((const struct pin *)a)->path);
}

/* What must show even inside a made-up directory. */
static void add_made_up_entries(struct builder *builder, const struct plan *plan) {
	vec_each (link, &plan->kept_links) {
		const char *text = path_link_text(builder->arena, *link);

		if (text != NULL && access_is_made_up(access_above(builder, *link)))
			add_mount(builder,
				  (struct mount){MOUNT_LINK, ACCESS_HIDDEN, *link, .content = text,
						 .content_size = strlen(text)});
	}
	/* A command needs a directory to start in, even if all of it is hidden. */
	if (map_get(&builder->indexes, plan->directory) == NULL &&
	    access_is_made_up(access_above(builder, plan->directory)))
		add_mount(builder, (struct mount){MOUNT_STUB, ACCESS_HIDDEN, plan->directory});
}

/* The paths that init looks after without a mount of their own. */
static void add_watched_paths(struct builder *builder, const struct plan *plan) {
	struct arena *arena = builder->arena;
	struct layout *layout = &builder->layout;

	vec_each (rule, &plan->followed)
		vec_push(arena, &layout->followed,
			 (struct mount){MOUNT_RULE, rule->access, rule->path,
					.hold = rule->hold && plan->stage.work == NULL,
					.guarded = true});
	vec_each (path, &plan->quarantine)
		if (access_above(builder, *path) == ACCESS_WRITABLE)
			strings_add(arena, &layout->quarantine, *path);
	vec_each (path, &plan->quarantine_later)
		if (access_above(builder, *path) == ACCESS_WRITABLE)
			vec_push(arena, &layout->quarantine_later, *path);
	vec_each (path, &plan->blanks)
		if (access_above(builder, *path) == ACCESS_WRITABLE)
			vec_push(arena, &layout->blanks, (struct blank){*path, -1});
	vec_each (receipt, &plan->receipts)
		vec_push(arena, &layout->receipts, *receipt);
}

struct layout layout_build(struct arena *arena, const struct plan *plan) {
	struct builder builder = {arena, {&plan->switches, .stage = plan->stage}};
	struct layout *layout = &builder.layout;

	/* To grow step by step would touch three times the memory. */
	layout->mounts.capacity = plan->rules.count + 1;
	layout->mounts.items = arena_alloc(arena, layout->mounts.capacity * sizeof(struct mount));
	vec_push(arena, &layout->mounts,
		 (struct mount){MOUNT_RULE, plan->rules.items[0].access, "/"});
	for (size_t i = 1; i < plan->rules.count; i++) {
		const struct access_rule *rule = &plan->rules.items[i];

		add_rule(&builder, rule);
		if (rule->has_secrets)
			add_mount(&builder, (struct mount){MOUNT_MIRROR, rule->access, rule->path});
	}
	add_made_up_entries(&builder, plan);
	vec_each (likeness, &plan->likenesses)
		add_likeness(&builder, likeness);
	vec_each (stand_in, &plan->stand_ins)
		add_stand_in(&builder, stand_in);
	vec_each (path, &plan->pinned)
		pin(&builder, mount_above(&builder, *path), *path, strlen(*path));
	if (layout->pins.count > 1)
		qsort(layout->pins.items, layout->pins.count, sizeof(*layout->pins.items),
		      deepest_first);
	add_watched_paths(&builder, plan);
	return *layout;
}
