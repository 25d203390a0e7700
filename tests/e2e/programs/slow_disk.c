/* slow_disk.c: preloaded, it holds up the listing of a directory while that has a file "busy". */
#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t getdents64(int fd, void *buffer, size_t length) {
	while (faccessat(fd, "busy", F_OK, 0) == 0)
		usleep(10000);
	return syscall(SYS_getdents64, fd, buffer, length);
}
