/* inherited.c: keeping the descriptors that a command inherits from leading out of the sandbox. */
#include "platform/linux/inherited.h"

#include <sys/socket.h>

#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/linux/bind.h"
#include "platform/socket.h"

/* It belongs to the host's network, and sendto() takes any address, even once it is connected. */
static bool check_socket(int fd, const struct plan_switches *switches, struct error *err) {
	int type = socket_option(fd, SOL_SOCKET, SO_TYPE);

	if (type == SOCK_STREAM || (socket_option(fd, SOL_SOCKET, SO_DOMAIN) == AF_UNIX &&
				    (type == SOCK_SEQPACKET || switches->all_unix_sockets)))
		return true;
	error_set(err, 0, "descriptor %d is a datagram socket, a way out of the sandbox", fd);
	return error_cure(err, "pass a pipe or a stream socket");
}

/* Whether the command could change a file that it was given for reading, by way of /proc. */
static bool is_exposed(int fd, const struct stat *info) {
	char self[FD_PATH_SIZE];

	if (!S_ISREG(info->st_mode) || info->st_nlink == 0 ||
	    (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY || (fcntl(fd, F_GETFD) & FD_CLOEXEC) ||
	    on_read_only_mount(fd))
		return false;
	return info->st_uid == geteuid() ||
	       faccessat(AT_FDCWD, path_of_fd(self, fd), W_OK, AT_EACCESS) == 0;
}

/* A descriptor remembers its mount, which is the host's writable one. Give it a read-only one. */
static bool reopen(struct reopened_files *reopened, int fd, const struct stat *given) {
	auto_arena struct arena arena = {0};
	char self[FD_PATH_SIZE];
	const char *path = path_of_open_file(&arena, fd);
	int flags = fcntl(fd, F_GETFL) & (O_PATH | O_NONBLOCK | O_DIRECT);
	struct stat found;

	if (reopened->count == 0)
		reopened->tree = mount_clone(AT_FDCWD, "/", MOUNT_READONLY);
	auto_close int file = path != NULL ? path_open_exact(reopened->tree, path, O_PATH) : -1;
	if (file < 0 || fstat(file, &found) != 0)
		return false;
	if (!same_file(given, &found)) {
		errno = ESTALE;
		return false;
	}

	struct reopened_file *entry = &reopened->files[reopened->count++];
	entry->given = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	entry->copy = open(path_of_fd(self, file), flags | O_RDONLY | O_CLOEXEC);
	if (entry->given < 0 || entry->copy < 0)
		return false;
	entry->start = lseek(fd, 0, SEEK_CUR);
	if (entry->start > 0 && lseek(entry->copy, entry->start, SEEK_SET) < 0)
		return false;
	return dup2(entry->copy, fd) >= 0;
}

bool inherited_confine(struct reopened_files *reopened, const int *fds, size_t count,
		       const struct plan_switches *switches, struct error *err) {
	for (const int *fd = fds; fd < fds + count; fd++) {
		struct stat info;

		if (fstat(*fd, &info) != 0)
			continue;
		if (S_ISDIR(info.st_mode)) {
			error_set(err, 0, "descriptor %d is a directory, a way out of the sandbox",
				  *fd);
			return error_cure(err, "pass a file or a pipe, or use --add-dir");
		}
		if (S_ISSOCK(info.st_mode) && !check_socket(*fd, switches, err))
			return false;
		if (is_exposed(*fd, &info) && !reopen(reopened, *fd, &info)) {
			error_set(err, errno, "cannot keep the file of descriptor %d read-only",
				  *fd);
			return error_cure(err, "pass it through a pipe: cat FILE | cordon run ...");
		}
	}
	return true;
}

void inherited_finish(const struct reopened_files *reopened) {
	for (size_t i = 0; i < reopened->count; i++) {
		const struct reopened_file *file = &reopened->files[i];
		off_t end = lseek(file->copy, 0, SEEK_CUR);

		if (end >= 0 && end != file->start)
			lseek(file->given, end, SEEK_SET);
	}
}
