/*
 * copyup.c: making a staged path one that the kernel can rename or write.
 *
 * In a user namespace an overlay renames no directory that the host has (EXDEV), and copies up no
 * file of another owner or group (EOVERFLOW). So we put a new one with the same content in its
 * place, by calls that the command could have made itself.
 */
#include "platform/linux/copyup.h"

#include <limits.h>
#include <stdio.h>
#include <sys/sendfile.h>

#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/base/random.h"
#include "platform/linux/backdrop.h"
#include "platform/tree.h"

enum { MAX_DEPTH = 256, CHUNK = 16 << 20 };

struct copying {
	const char *spare; /* a name that is free in every directory */
	const atomic_bool *stop;
};

bool is_foreign(const struct stat *info) {
	return info->st_uid != geteuid() || info->st_gid != getegid();
}

static bool copy_content(const struct copying *copying, int parent, const char *name,
			 const struct stat *info) {
	auto_close int from = path_open_exact(parent, name, O_RDONLY | O_NONBLOCK);
	char self[FD_PATH_SIZE];

	if (from < 0)
		return false;
	auto_close int to = openat(parent, copying->spare, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
				   backdrop_mode(path_of_fd(self, from), info) & ACCESSPERMS);
	ssize_t sent = -1;
	while (to >= 0 && !*copying->stop && (sent = sendfile(to, from, NULL, CHUNK)) > 0)
		continue;
	return sent == 0;
}

static bool copy_link(const struct copying *copying, int parent, const char *name) {
	auto_arena struct arena arena = {0};
	const char *text = path_link_text_at(&arena, parent, name);

	return text != NULL && symlinkat(text, parent, copying->spare) == 0;
}

static bool replace_with_copy(const struct copying *copying, int parent, const char *name,
			      const struct stat *info) {
	if ((S_ISLNK(info->st_mode)
		     ? copy_link(copying, parent, name)
		     : S_ISREG(info->st_mode) && copy_content(copying, parent, name, info)) &&
	    file_set_times(parent, copying->spare, info) &&
	    renameat(parent, copying->spare, parent, name) == 0)
		return true;
	int code = errno;
	unlinkat(parent, copying->spare, 0);
	errno = code;
	return false;
}

/* The slow part, and the one that can fail, comes first: it moves nothing. */
static bool copy_files(const struct copying *copying, int parent, const char *name,
		       unsigned depth) {
	auto_arena struct arena arena = {0};
	strings names = {0};
	struct stat info;

	if (*copying->stop || fstatat(parent, name, &info, AT_SYMLINK_NOFOLLOW) != 0)
		return false;
	/* Any change makes the kernel copy a file up. */
	if (!S_ISDIR(info.st_mode))
		return is_foreign(&info) ? replace_with_copy(copying, parent, name, &info)
					 : file_set_times(parent, name, &info);

	auto_leave struct tree_directory directory = tree_descend(parent, name, TREE_WRITE);
	if (depth == MAX_DEPTH || !tree_list(&arena, &directory, &names))
		return false;
	vec_each (child, &names)
		if (!copy_files(copying, directory.fd, *child, depth + 1))
			return false;
	return true;
}

static bool move(int from, const char *name, int to, const char *new_name);

static bool move_entries(int from, const char *name, int to, const char *new_name) {
	auto_arena struct arena arena = {0};
	auto_leave struct tree_directory source = tree_descend(from, name, TREE_WRITE);
	auto_leave struct tree_directory target = tree_descend(to, new_name, TREE_WRITE);
	strings names = {0};

	if (!tree_list(&arena, &source, &names))
		return false;
	vec_each (child, &names)
		if (!move(source.fd, *child, target.fd, *child))
			return false;
	return true;
}

/* A directory that has the new name already takes the entries in. */
static bool move(int from, const char *name, int to, const char *new_name) {
	struct stat info;

	if (renameat2(from, name, to, new_name, RENAME_NOREPLACE) == 0)
		return true;
	return fstatat(from, name, &info, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(info.st_mode) &&
	       (mkdirat(to, new_name, S_IRWXU) == 0 || errno == EEXIST) &&
	       move_entries(from, name, to, new_name) &&
	       tree_set_mode_at(to, new_name, info.st_mode) &&
	       file_set_times(to, new_name, &info) && unlinkat(from, name, AT_REMOVEDIR) == 0;
}

/* Only trying tells whether it is needed. A pinned directory gives EBUSY, and stays as it is. */
static int rebuild(const struct copying *copying, int parent, const char *name) {
	int code = 0;

	if (renameat2(parent, name, parent, copying->spare, RENAME_NOREPLACE) != 0) {
		if (errno != EXDEV || !copy_files(copying, parent, name, 0))
			return errno;
		code = move(parent, name, parent, copying->spare) ? 0 : errno;
	}
	move(parent, copying->spare, parent, name); /* all of it, or what got there */
	return code;
}

int copy_up(int target, const atomic_bool *stop) {
	auto_arena struct arena arena = {0};
	const char *path = path_of_open_file(&arena, target) ?: "";
	auto_close int parent =
		path[0] == '/' ? path_open_exact(AT_FDCWD, path_parent(&arena, path), O_PATH) : -1;
	const char *name = path_name(path);
	struct stat info;
	struct stat named;
	uint64_t number;

	if (fstat(target, &info) != 0 || fstatat(parent, name, &named, AT_SYMLINK_NOFOLLOW) != 0 ||
	    !same_file(&info, &named))
		return ESTALE;
	random_bytes(&number, sizeof(number));

	struct copying copying = {arena_printf(&arena, ".cordon-%jx", (uintmax_t)number), stop};
	if (S_ISDIR(info.st_mode))
		return rebuild(&copying, parent, name);
	return replace_with_copy(&copying, parent, name, &info) ? 0 : errno;
}
