/* wsl1.c: preloaded, it gives the kernel the name that WSL1 has. */
#include <sys/utsname.h>

int uname(struct utsname *name) {
	*name = (struct utsname){.sysname = "Linux", .release = "4.4.0-19041-Microsoft"};
	return 0;
}
