/* path.c: absolute paths, as text and as the kernel would follow them. */
#include "platform/base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "platform/base/buffer.h"
#include "platform/base/text.h"

enum { MAX_LINKS = 40 }; /* as the kernel */

char *path_join(struct arena *arena, const char *directory, const char *name) {
	size_t length = strlen(directory);
	char *path = arena_alloc(arena, length + strlen(name) + 2);
	char *end = stpcpy(path, directory);

	if (name[0] != '\0' && length > 0 && end[-1] != '/')
		*end++ = '/';
	stpcpy(end, name);
	return path;
}

bool path_is_dots(const char *name) {
	return name[0] == '.' && (name[1] == '\0' || (name[1] == '.' && name[2] == '\0'));
}

/* Applies the next component of *rest to path. Returns whether that added a name. */
static bool step(struct buffer *path, const char **rest) {
	const char *name = *rest + strspn(*rest, "/");
	size_t length = strcspn(name, "/");

	*rest = name + length;
	if (length == 0 || (length == 1 && name[0] == '.'))
		return false;
	if (length == 2 && name[0] == '.' && name[1] == '.') {
		const char *slash = strrchr(buffer_text(path), '/');

		buffer_truncate(path, slash != NULL ? (size_t)(slash - path->data) : 0);
		return false;
	}
	buffer_add_byte(path, '/');
	buffer_add(path, name, length);
	return true;
}

static char *finish(struct arena *arena, const struct buffer *path) {
	return path->length > 0 ? buffer_copy(arena, path) : arena_strdup(arena, "/");
}

char *path_absolute(struct arena *arena, const char *base, const char *path) {
	auto_buffer struct buffer clean = {0};

	for (const char *rest = path[0] == '/' ? "" : base; *rest != '\0';)
		step(&clean, &rest);
	while (*path != '\0')
		step(&clean, &path);
	return finish(arena, &clean);
}

char *path_parent(struct arena *arena, const char *path) {
	const char *slash = strrchr(path, '/');

	if (slash == NULL)
		return arena_strdup(arena, ".");
	return arena_strndup(arena, path, slash == path ? 1 : (size_t)(slash - path));
}

const char *path_name(const char *path) {
	const char *slash = strrchr(path, '/');

	return slash != NULL ? slash + 1 : path;
}

bool path_within(const char *path, const char *directory) {
	size_t length = strlen(directory);

	return strncmp(path, directory, length) == 0 &&
	       (path[length] == '\0' || path[length] == '/' || strcmp(directory, "/") == 0);
}

const char *path_below(const char *path, const char *directory) {
	path += strlen(directory);
	return *path == '/' ? path + 1 : path;
}

const char *path_expand_home(struct arena *arena, const char *path, const char *home) {
	return path_within(path, "~") ? arena_printf(arena, "%s%s", home, path + 1) : path;
}

const char *path_current(struct arena *arena) {
	auto_free char *path = getcwd(NULL, 0);

	return arena_copy(arena, path);
}

const char *path_xdg(struct arena *arena, const char *home, const char *variable,
		     const char *fallback) {
	const char *value = env_value(variable);

	return path_absolute(arena, home, value != NULL && value[0] == '/' ? value : fallback);
}

const char *path_abbreviate(struct arena *arena, const char *path, const char *home) {
	if (strcmp(home, "/") == 0 || !path_within(path, home))
		return path;
	return path_join(arena, "~", path_below(path, home));
}

char *path_link_text_at(struct arena *arena, int directory, const char *name) {
	char text[PATH_MAX];
	ssize_t length = readlinkat(directory, name, text, sizeof(text));

	return length > 0 ? arena_strndup(arena, text, (size_t)length) : NULL;
}

char *path_link_text(struct arena *arena, const char *path) {
	return path_link_text_at(arena, AT_FDCWD, path);
}

/* The type and mode of path itself, or 0. */
static mode_t mode_of(struct arena *arena, struct map *directories, const char *path) {
	const mode_t *known = directories != NULL ? map_get(directories, path) : NULL;
	struct stat info;

	if (known != NULL)
		return *known;
	if (lstat(path, &info) != 0)
		return 0;
	if (directories != NULL && S_ISDIR(info.st_mode)) {
		mode_t *mode = arena_new(arena, mode_t);

		*mode = info.st_mode;
		map_put(arena, directories, arena_strdup(arena, path), mode);
	}
	return info.st_mode;
}

struct resolved path_resolve_with(struct arena *arena, struct map *directories, const char *path) {
	auto_buffer struct buffer real = {0};
	struct resolved result = {.type = S_IFDIR};

	while (*path != '\0') {
		size_t parent = real.length;

		if (result.stop == NULL && result.type != S_IFDIR &&
		    path[strspn(path, "/")] != '\0') {
			result.stop = finish(arena, &real);
			result.error = ENOTDIR;
		}
		bool named = step(&real, &path);
		if (result.stop != NULL && real.length < strlen(result.stop)) {
			/* ".." led back to what exists, as it will once "mkdir -p" has run. */
			result = (struct resolved){.type = S_IFDIR, .links = result.links};
		}
		if (!named || result.stop != NULL)
			continue;

		mode_t type = mode_of(arena, directories, real.data) & S_IFMT;
		if (type == 0) {
			result.error = errno;
			result.stop = finish(arena, &real);
		} else if (!S_ISLNK(type)) {
			result.type = type;
		} else {
			const char *text = path_link_text(arena, real.data);

			if (text == NULL || result.links.count == MAX_LINKS) {
				result.error = ELOOP;
				result.stop = finish(arena, &real);
				continue;
			}
			vec_push(arena, &result.links, finish(arena, &real));
			buffer_truncate(&real, text[0] == '/' ? 0 : parent);
			path = arena_printf(arena, "%s%s", text, path);
		}
	}
	result.path = finish(arena, &real);
	if (result.stop != NULL)
		result.type = 0;
	return result;
}

struct resolved path_resolve(struct arena *arena, const char *path) {
	return path_resolve_with(arena, NULL, path);
}

const char *path_real(struct arena *arena, const char *path) {
	return path_resolve(arena, path).path;
}

int path_open_exact(int directory_fd, const char *path, int flags) {
	struct open_how how = {.flags = (unsigned)(flags | O_CLOEXEC),
			       .resolve = RESOLVE_NO_SYMLINKS};

	if (directory_fd != AT_FDCWD)
		path += strspn(path, "/");
	return (int)syscall(SYS_openat2, directory_fd, *path != '\0' ? path : ".", &how,
			    sizeof(how));
}

const char *path_of_fd(char path[FD_PATH_SIZE], int fd) {
	snprintf(path, FD_PATH_SIZE, "/proc/self/fd/%d", fd);
	return path;
}

const char *path_of_open_file(struct arena *arena, int fd) {
	char self[FD_PATH_SIZE];

	return path_link_text(arena, path_of_fd(self, fd));
}

int fd_of_path(const char *path) {
	uint64_t fd;

	return (text_starts(path, "/dev/fd/") || text_starts(path, "/proc/self/fd/")) &&
			       text_number(path_name(path), INT32_MAX, &fd)
		       ? (int)fd
		       : -1;
}
