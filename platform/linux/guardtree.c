/* guardtree.c: the names that the guard looks after, and the directories on the way to them. */
#include "platform/linux/guardtree.h"

#include <limits.h>
#include <string.h>

#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

enum { MAX_NODES_FOR_LINKS = 16384 };

static struct guard_node *new_node(struct guard_tree *tree, struct guard_node *parent,
				   const char *path) {
	struct guard_node *node = arena_new(&tree->arena, struct guard_node);

	*node = (struct guard_node){path, path_name(path), parent, .fd = -1};
	vec_push(&tree->arena, &tree->nodes, node);
	if (parent != NULL) {
		vec_push(&tree->arena, &parent->children, node);
		map_put(&tree->arena, &parent->by_name, node->name, node);
	}
	return node;
}

/* The node that path names, starting at from. Without create, NULL if there is none. */
static struct guard_node *find(struct guard_tree *tree, struct guard_node *from, const char *path,
			       bool create) {
	struct guard_node *node = path[0] == '/' ? tree->nodes.items[0] : from;

	for (size_t length; node != NULL && *(path += strspn(path, "/")) != '\0'; path += length) {
		length = strcspn(path, "/");
		if (length <= 2 && strncmp(path, "..", length) == 0) {
			node = length == 2 && node->parent != NULL ? node->parent : node;
			continue;
		}

		struct guard_node *child = map_get_prefix(&node->by_name, path, length);
		if (child == NULL && create)
			child = new_node(tree, node,
					 path_join(&tree->arena, node->path,
						   arena_strndup(&tree->arena, path, length)));
		node = child;
	}
	return node;
}

/* Hiding beats making read-only. Returns whether the node has gained anything. */
static bool restrict_node(struct guard_node *node, const struct mount *cover) {
	bool stronger = node->cover == NULL || (node->cover->access == ACCESS_READONLY &&
						cover->access != ACCESS_READONLY);
	bool newly_held = cover->hold && !node->hold;

	if (stronger)
		node->cover = cover;
	for (; cover->hold && node != NULL; node = node->parent)
		node->hold = true;
	return stronger || newly_held;
}

struct guard_node *guard_tree_find(struct guard_tree *tree, const char *path) {
	return find(tree, NULL, path, false);
}

static void mark_granted(struct guard_tree *tree, const char *path) {
	for (struct guard_node *node = find(tree, NULL, path, false); node != NULL;
	     node = node->parent)
		node->granted = true;
}

void guard_tree_build(struct guard_tree *tree, const struct layout *layout, struct mounts *mounts,
		      const char *working_directory) {
	new_node(tree, NULL, "/");
	for (size_t i = 0; i < layout->mounts.count; i++) {
		const struct mount *mount = &layout->mounts.items[i];
		struct mount_state *state = &mounts->states[i];

		if (state->mirror != NULL)
			find(tree, NULL, mount->path, true)->mirror = state->mirror;
		if (!mount->guarded)
			continue;

		struct guard_node *node = find(tree, NULL, mount->path, true);
		restrict_node(node, mount);
		node->fd = take_fd(&state->hold.fd);
		node->held = node->fd >= 0;
		node->held_as_file = state->hold.is_file;
	}
	vec_each (mount, &layout->followed)
		restrict_node(find(tree, NULL, mount->path, true), mount);
	for (size_t i = 0; i < layout->pins.count; i++) {
		struct guard_node *node = find(tree, NULL, layout->pins.items[i].path, true);

		node->pin = true;
		node->pinned_at_start = mounts->pinned[i];
	}
	vec_each (path, &layout->quarantine)
		find(tree, NULL, *path, true)->quarantine = true;
	vec_each (path, &layout->quarantine_later)
		find(tree, NULL, *path, true)->quarantine_later = true;
	vec_each (mount, &layout->mounts)
		if (mount->access == ACCESS_WRITABLE)
			mark_granted(tree, mount->path);
	mark_granted(tree, working_directory);
	/* Besides, each node may be copied once for each directory above it that is renamed. */
	tree->limit = 4 * tree->nodes.count + MAX_NODES_FOR_LINKS;
}

static bool is_within(const struct guard_node *node, const struct guard_node *directory) {
	while (node != NULL && node != directory)
		node = node->parent;
	return node != NULL;
}

/* Covering these would hide nothing of the host's, and init needs them. */
static bool is_the_sandboxes_own(const char *path) {
	return text_equal(path, "/") || path_within(path, "/proc") ||
	       (path_within(path, "/dev") && !text_starts(path, "/dev/shm/"));
}

static bool graft(struct guard_tree *tree, const struct guard_node *from, struct guard_node *onto,
		  bool *gained) {
	if (tree->nodes.count > tree->limit)
		return false;
	if (from->cover != NULL && !is_the_sandboxes_own(onto->path) &&
	    !(onto->quarantine && from->cover->access == ACCESS_READONLY))
		*gained |= restrict_node(onto, from->cover);
	for (size_t i = 0; i < from->children.count && strlen(onto->path) < PATH_MAX; i++) {
		const struct guard_node *child = from->children.items[i];

		if (!graft(tree, child, find(tree, onto, child->name, true), gained))
			return false;
	}
	return true;
}

bool guard_tree_follow(struct guard_tree *tree, const struct guard_node *link, const char *text,
		       struct guard_node **changed) {
	struct guard_node *target = find(tree, link->parent, text, true);
	bool gained = false;

	*changed = NULL;
	if (tree->nodes.count > tree->limit ||
	    (!is_within(target, link) && !graft(tree, link, target, &gained))) {
		errno = ENOSPC;
		return false;
	}
	while (target->parent != NULL && !target->parent->entered)
		target = target->parent;
	*changed = gained ? target : NULL;
	return true;
}

static struct guard_node *copy(struct guard_tree *tree, const struct guard_node *node,
			       struct guard_node *parent) {
	struct guard_node *fresh = new_node(tree, parent, node->path);

	fresh->cover = node->cover;
	fresh->hold = node->hold;
	fresh->pin = node->pin;
	fresh->quarantine = node->quarantine;
	fresh->quarantine_later = node->quarantine_later;
	vec_each (child, &node->children)
		if (!(*child)->moved)
			copy(tree, *child, fresh);
	return fresh;
}

struct guard_node *guard_tree_split(struct guard_tree *tree, struct guard_node *node) {
	node->moved = true;
	return copy(tree, node, node->parent);
}
