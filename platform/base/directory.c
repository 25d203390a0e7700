/* directory.c: making, opening and listing directories. */
#include "platform/base/directory.h"

#include <dirent.h>
#include <string.h>

#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/path.h"

/* Takes fd. */
static strings list_names(struct arena *arena, int fd, bool all) {
	DIR *directory = fd >= 0 ? fdopendir(fd) : NULL;
	strings names = {0};

	if (directory == NULL) {
		fd_close(&fd);
		return names;
	}
	for (const struct dirent *entry; (entry = readdir(directory)) != NULL;)
		if (!path_is_dots(entry->d_name) &&
		    (all || entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN))
			vec_push(arena, &names, arena_strdup(arena, entry->d_name));
	closedir(directory);
	strings_sort(&names);
	return names;
}

bool make_directories(const char *path, mode_t mode) {
	auto_arena struct arena arena = {0};

	if (is_directory(path))
		return true;
	if (errno == ENOENT && strchr(path + 1, '/') != NULL &&
	    !make_directories(path_parent(&arena, path), mode))
		return false;
	return mkdir(path, mode) == 0 || (errno == EEXIST && is_directory(path));
}

strings directory_names(struct arena *arena, const char *path) {
	return list_names(arena, open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), true);
}

strings directory_subdirectories(struct arena *arena, const char *path) {
	return list_names(arena, open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), false);
}

int directory_open(int parent, const char *path) {
	return path_open_exact(parent, path, O_RDONLY | O_DIRECTORY);
}

int directory_make(int parent, const char *path) {
	auto_arena struct arena arena = {0};
	int fd = directory_open(parent, path);

	if (fd >= 0 || errno != ENOENT)
		return fd;
	const char *slash = strrchr(path + 1, '/');
	auto_close int above =
		slash != NULL ? directory_make(parent,
					       arena_strndup(&arena, path, (size_t)(slash - path)))
			      : -1;
	mkdirat(slash != NULL ? above : parent, slash != NULL ? slash + 1 : path, 0755);
	return directory_open(parent, path);
}

strings directory_list(struct arena *arena, int directory) {
	return list_names(arena, directory_open(directory, "."), true);
}
