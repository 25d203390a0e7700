/* note_listings.c: preloaded, it adds the path of each directory that is listed to ~/listed. */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t getdents64(int fd, void *buffer, size_t length) {
	char link[32];
	char path[PATH_MAX];
	int notes = open("/tmp/home/listed", O_WRONLY | O_APPEND | O_CLOEXEC);

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	ssize_t size = readlink(link, path, sizeof(path));
	if (size > 0)
		dprintf(notes, "%.*s\n", (int)size, path);
	close(notes);
	return syscall(SYS_getdents64, fd, buffer, length);
}
