/* private.c: files in a directory that a command can change. */
#include "engine/agents/whole/private.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "platform/base/directory.h"
#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/base/random.h"
#include "platform/base/text.h"

static const char *unused_name(struct arena *arena, const char *prefix) {
	uint64_t number;

	random_bytes(&number, sizeof(number));
	return arena_printf(arena, ".%s-%016" PRIx64, prefix, number);
}

/* Renames what is there, unless it has that type. */
static void make_way(int parent, const char *name, mode_t type) {
	auto_arena struct arena arena = {0};
	struct stat info;

	if (fstatat(parent, name, &info, AT_SYMLINK_NOFOLLOW) == 0 &&
	    (info.st_mode & S_IFMT) != type)
		renameat(parent, name, parent, unused_name(&arena, "replaced"));
}

/* Opens the directory that holds path, and creates the way to it. */
static int open_parent(int directory, const char *path) {
	auto_arena struct arena arena = {0};
	strings names = strings_split(&arena, path, "/");
	int at = directory_open(directory, ".");

	for (size_t i = 0; i + 1 < names.count && at >= 0; i++) {
		auto_close int above = at;

		make_way(above, names.items[i], S_IFDIR);
		mkdirat(above, names.items[i], 0700);
		at = directory_open(above, names.items[i]);
	}
	return at;
}

bool private_make_directory(int directory, const char *path) {
	auto_free char *inner = xprintf("%s/.", path);
	auto_close int made = open_parent(directory, inner);

	return made >= 0;
}

const char *private_read(struct arena *arena, int directory, const char *path, size_t limit) {
	auto_close int fd = path_open_exact(directory, path, O_RDONLY | O_NONBLOCK);
	auto_buffer struct buffer text = {0};
	struct stat info;

	if (fd < 0 || fstat(fd, &info) != 0)
		return NULL;
	errno = EINVAL;
	if (!S_ISREG(info.st_mode) || !fd_read_all(fd, &text, limit))
		return NULL;
	return arena_strdup(arena, buffer_text(&text));
}

bool private_write(int directory, const char *path, const char *text) {
	auto_arena struct arena arena = {0};
	auto_close int parent = open_parent(directory, path);
	const char *name = path_name(path);
	const char *draft = unused_name(&arena, "draft");

	if (parent < 0)
		return false;
	make_way(parent, name, S_IFREG);
	if (text == NULL)
		return unlinkat(parent, name, 0) == 0 || errno == ENOENT;

	auto_close int fd = openat(parent, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd >= 0 && fd_write_text(fd, text) && renameat(parent, draft, parent, name) == 0)
		return true;
	int code = errno;
	unlinkat(parent, draft, 0);
	errno = code;
	return false;
}

static bool leads_to(int parent, const char *name, const char *target) {
	char text[PATH_MAX] = "";

	return readlinkat(parent, name, text, sizeof(text) - 1) > 0 && text_equal(text, target);
}

bool private_link(int directory, const char *path, const char *target) {
	auto_close int parent = open_parent(directory, path);

	if (parent < 0)
		return false;
	if (leads_to(parent, path_name(path), target))
		return true;
	make_way(parent, path_name(path), 0);
	return symlinkat(target, parent, path_name(path)) == 0;
}

void private_unlink(int directory, const char *path, const char *target) {
	auto_close int parent = open_parent(directory, path);

	if (parent >= 0 && leads_to(parent, path_name(path), target))
		unlinkat(parent, path_name(path), 0);
}
