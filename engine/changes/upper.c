/* upper.c: editing a stage's upper tree, so that one change can leave it without the others. */
#include "engine/changes/upper.h"

#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/overlay.h"

bool upper_is_opaque(const struct tree_directory *staged) {
	auto_close int fd = openat(staged->fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return overlay_is_opaque(fd);
}

bool upper_clear_opaque(const struct tree_directory *staged) {
	auto_close int fd = openat(staged->fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return !overlay_is_opaque(fd) || overlay_clear_opaque(fd);
}

/* From the bottom up, so that the stage means the same at every moment. */
bool upper_make_transparent(struct stage *stage, const char *path,
			    const struct tree_directory *staged,
			    const struct tree_directory *host) {
	auto_arena struct arena arena = {0};
	strings names = {0};

	if (!tree_list(&arena, host, &names))
		return false;
	vec_each (name, &names) {
		const char *child = path_join(&arena, path, *name);

		bases_inherit(&stage->bases, child);
		if (overlay_make_whiteout(staged->fd, *name))
			continue;
		if (errno != EEXIST)
			return false;

		auto_leave struct tree_directory ours = tree_enter(staged->fd, *name, TREE_WRITE);
		auto_leave struct tree_directory theirs = tree_enter(host->fd, *name, TREE_READ);
		if (ours.fd >= 0 && theirs.fd >= 0
			    ? !upper_make_transparent(stage, child, &ours, &theirs)
			    : !tree_means_absent(errno))
			return false;
	}

	return upper_clear_opaque(staged);
}

bool upper_make_directory(struct stage *stage, const char *path) {
	auto_arena struct arena arena = {0};
	const char *staged = stage_path(&arena, stage, path);
	struct stat info;

	if (path[1] == '\0' || (tree_stat(staged, &info) && info.st_mode != 0))
		return path[1] == '\0' || S_ISDIR(info.st_mode);
	if (!upper_make_directory(stage, path_parent(&arena, path)))
		return false;

	mode_t host = tree_mode(path);
	return tree_make_directory(staged, S_ISDIR(host) ? host : 0755);
}

void upper_mark_removed(struct stage *stage, const char *path) {
	auto_arena struct arena arena = {0};
	auto_leave struct tree_directory parent =
		upper_make_directory(stage, path_parent(&arena, path))
			? tree_enter_parent(stage_path(&arena, stage, path), TREE_WRITE)
			: NO_DIRECTORY;

	overlay_make_whiteout(parent.fd, path_name(path));
}

/* Where path or what holds it was removed, stages the removal of each name in it instead. */
static bool split_removal(struct stage *stage, const char *path) {
	auto_arena struct arena arena = {0};
	const char *staged = stage_path(&arena, stage, path);
	struct stat info;

	if (!tree_stat(staged, &info) ||
	    (info.st_mode == 0 && path[1] != '\0' &&
	     !(split_removal(stage, path_parent(&arena, path)) && tree_stat(staged, &info))))
		return false;
	if (!overlay_is_whiteout(&info))
		return true;
	if (!tree_remove(staged) || !upper_make_directory(stage, path))
		return false;

	auto_leave struct tree_directory ours = tree_enter_path(staged, TREE_WRITE);
	auto_leave struct tree_directory theirs = tree_enter_path(path, TREE_READ);
	return upper_make_transparent(stage, path, &ours, &theirs);
}

bool upper_forget(struct stage *stage, const char *path) {
	auto_arena struct arena arena = {0};

	return split_removal(stage, path_parent(&arena, path)) &&
	       tree_remove(stage_path(&arena, stage, path));
}
