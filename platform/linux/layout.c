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
	struct map pinned;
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

/* Moving a directory would take the mounts below it along, and free their names. */
static void pin(struct builder *builder, const char *path, bool itself) {
	struct arena *arena = builder->arena;
	size_t root = mount_above(builder, path);
	const struct mount *above = &builder->layout.mounts.items[root];

	if (above->access != ACCESS_WRITABLE && above->access != ACCESS_STAGED)
		return;
	for (path = itself ? path : path_parent(arena, path); !text_equal(path, above->path);
	     path = path_parent(arena, path)) {
		if (map_get(&builder->indexes, path) != NULL ||
		    !map_mark(arena, &builder->pinned, path))
			break;
		vec_push(arena, &builder->layout.pins, (struct pin){root, path});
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
static void hold_cover_of(struct builder *builder, const char *path) {
	struct mount *mounts = builder->layout.mounts.items;

	for (size_t i = mount_above(builder, path); i != 0; i = mounts[i].parent) {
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
	const struct mount *parent =
		&builder->layout.mounts.items[mount_above(builder, rule->path)];
	enum access above = parent->access;
	bool hold = rule->hold && above == ACCESS_WRITABLE;

	if (rule->hold && !hold)
		hold_cover_of(builder, rule->path);
	/* In a stage, the placeholder is made up too. */
	if (rule->absent && rule->hold && above == ACCESS_STAGED) {
		add_mount(builder, (struct mount){MOUNT_RULE, ACCESS_HIDDEN, rule->path,
						  .is_file = rule->is_file, .vacant = true});
		pin(builder, rule->path, false);
		return;
	}
	if (changes_nothing(rule, parent) || (rule->absent && !hold))
		return;
	if (rule->layer != NULL) {
		add_mount(builder, (struct mount){MOUNT_RULE, rule->access, rule->path,
						  .content = rule->layer,
						  .content_size = strlen(rule->layer) + 1});
		if (above == ACCESS_STAGED)
			pin(builder, rule->path, false);
		return;
	}
	add_mount(builder,
		  (struct mount){MOUNT_RULE, rule->access, rule->path, .content = rule->content,
				 .content_size = rule->content_size, .hold = hold,
				 .is_file = rule->absent && rule->is_file,
				 .guarded = restricts(rule->access, above)});
	pin(builder, rule->path, false);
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
	if (map_mark(arena, &builder->pinned, beside))
		vec_push(arena, &builder->layout.blanks, (struct blank){beside, -1, true});
}

static int deepest_first(const void *a, const void *b) {
	return strcmp(((const struct pin *)b)->path, ((const struct pin *)a)->path);
}

struct layout layout_build(struct arena *arena, const struct plan *plan) {
	struct builder builder = {arena, {&plan->switches}};
	struct layout *layout = &builder.layout;

	layout->stage = plan->stage;
	vec_push(arena, &layout->mounts,
		 (struct mount){MOUNT_RULE, plan->rules.items[0].access, "/"});
	for (size_t i = 1; i < plan->rules.count; i++) {
		const struct access_rule *rule = &plan->rules.items[i];

		add_rule(&builder, rule);
		if (rule->has_secrets)
			add_mount(&builder, (struct mount){MOUNT_MIRROR, rule->access, rule->path});
	}
	vec_each (rule, &plan->followed)
		vec_push(arena, &layout->followed,
			 (struct mount){MOUNT_RULE, rule->access, rule->path,
					.hold = rule->hold && plan->stage.work == NULL,
					.guarded = true});

	vec_each (link, &plan->kept_links) {
		const char *text = path_link_text(arena, *link);

		if (text != NULL && access_is_made_up(access_above(&builder, *link)))
			add_mount(&builder,
				  (struct mount){MOUNT_LINK, ACCESS_HIDDEN, *link, .content = text,
						 .content_size = strlen(text)});
	}
	/* A command needs a directory to start in, even if all of it is hidden. */
	if (map_get(&builder.indexes, plan->directory) == NULL &&
	    access_is_made_up(access_above(&builder, plan->directory)))
		add_mount(&builder, (struct mount){MOUNT_STUB, ACCESS_HIDDEN, plan->directory});

	vec_each (likeness, &plan->likenesses)
		add_likeness(&builder, likeness);
	vec_each (stand_in, &plan->stand_ins)
		add_stand_in(&builder, stand_in);

	vec_each (path, &plan->pinned)
		pin(&builder, *path, true);
	if (layout->pins.count > 1)
		qsort(layout->pins.items, layout->pins.count, sizeof(*layout->pins.items),
		      deepest_first);
	vec_each (path, &plan->quarantine)
		if (access_above(&builder, *path) == ACCESS_WRITABLE)
			strings_add(arena, &layout->quarantine, *path);
	vec_each (path, &plan->quarantine_later)
		if (access_above(&builder, *path) == ACCESS_WRITABLE)
			vec_push(arena, &layout->quarantine_later, *path);
	vec_each (path, &plan->blanks)
		if (access_above(&builder, *path) == ACCESS_WRITABLE)
			vec_push(arena, &layout->blanks, (struct blank){*path, -1});
	vec_each (receipt, &plan->receipts)
		vec_push(arena, &layout->receipts, *receipt);
	return *layout;
}
