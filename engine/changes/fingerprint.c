/* fingerprint.c: recognising a version of a tree, wherever it has been moved or copied. */
#include "engine/changes/fingerprint.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#include "engine/git/digest.h"
#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/tree.h"

static uint64_t hash_of(uint64_t a, uint64_t b, uint64_t c) {
	const uint64_t parts[] = {a, b, c};

	return text_hash((const char *)parts, sizeof(parts)) | 1;
}

static uint64_t hash_file(const struct stat *info) {
	return hash_of((uint64_t)info->st_size, (uint64_t)info->st_mtim.tv_sec,
		       (uint64_t)info->st_mtim.tv_nsec);
}

uint64_t fingerprint_inode(const struct stat *info) {
	if (info->st_mode == 0)
		return 0;
	return hash_of(info->st_mode, info->st_ino, S_ISDIR(info->st_mode) ? 0 : hash_file(info));
}

uint64_t fingerprint_index(int parent, const char *name) {
	auto_close int fd = text_equal(name, "index") ? tree_open_at(parent, name) : -1;

	return fd >= 0 ? git_index_digest(fd) : 0;
}

static bool fingerprint_at(int parent, const char *name, uint64_t *fingerprint);

static bool hash_directory(int parent, const char *name, uint64_t *hash) {
	auto_arena struct arena arena = {0};
	auto_leave struct tree_directory directory = tree_descend(parent, name, TREE_READ);
	strings names = {0};

	if (!tree_list(&arena, &directory, &names))
		return false;
	vec_each (child, &names) {
		uint64_t below;

		if (!fingerprint_at(directory.fd, *child, &below))
			return false;
		*hash = hash_of(*hash, text_hash(*child, strlen(*child)), below);
	}
	return true;
}

static uint64_t hash_link(int parent, const char *name) {
	char text[PATH_MAX];
	ssize_t length = readlinkat(parent, name, text, sizeof(text));

	return text_hash(text, length > 0 ? (size_t)length : 0);
}

static bool fingerprint_at(int parent, const char *name, uint64_t *fingerprint) {
	uint64_t content = 0;
	struct stat info;

	if (!tree_stat_at(parent, name, &info) ||
	    (S_ISDIR(info.st_mode) && !hash_directory(parent, name, &content)))
		return false;
	if (S_ISLNK(info.st_mode))
		content = hash_link(parent, name);

	/* The host's "git status" makes no other version of an index. */
	uint64_t index = S_ISREG(info.st_mode) ? fingerprint_index(parent, name) : 0;
	if (S_ISREG(info.st_mode))
		content = hash_file(&info);
	*fingerprint = index ?: info.st_mode != 0 ? hash_of(info.st_mode, content, 0) : 0;
	return true;
}

static bool fingerprint_in(int parent, const char *path, uint64_t *fingerprint) {
	return (parent >= 0 || tree_means_absent(errno)) &&
	       fingerprint_at(parent, path_name(path), fingerprint);
}

bool fingerprint_tree(const char *path, uint64_t *fingerprint) {
	auto_leave struct tree_directory parent = tree_enter_parent(path, TREE_READ);

	return fingerprint_in(parent.fd, path, fingerprint);
}

bool fingerprint_cached(struct tree_cache *cache, const char *path, uint64_t *fingerprint) {
	auto_leave struct tree_directory parent = tree_cache_enter_parent(cache, path, TREE_READ);

	return fingerprint_in(parent.fd, path, fingerprint);
}
