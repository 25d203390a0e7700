/* pseudofs.c: the sandbox's /dev and /proc. */
#include "platform/linux/pseudofs.h"

#include <ctype.h>
#include <sys/mount.h>

#include "platform/base/directory.h"
#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/linux/bind.h"

static const char *const nodes[] = {"null", "zero", "full", "random", "urandom", "tty"};

static const struct {
	const char *name, *text;
} links[] = {
	{"fd", "/proc/self/fd"},       {"stdin", "/proc/self/fd/0"}, {"stdout", "/proc/self/fd/1"},
	{"stderr", "/proc/self/fd/2"}, {"ptmx", "pts/ptmx"},
};

bool devices_prepare(const struct mounts *mounts, const char *name) {
	auto_close int directory = path_open_exact(mounts->scratch, name, O_PATH);

	for (size_t i = 0; i < COUNT(nodes); i++)
		if (mknodat(directory, nodes[i], S_IFREG, 0) != 0)
			return false;
	for (size_t i = 0; i < COUNT(links); i++)
		if (symlinkat(links[i].text, directory, links[i].name) != 0)
			return false;
	return mkdirat(directory, "pts", 0755) == 0;
}

static bool bind_read_only(int source, int directory, const char *name) {
	auto_close int target = path_open_exact(directory, name, O_PATH);

	return mount_bind(source, name, target, MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID);
}

bool devices_attach(const struct mounts *mounts, const char *path) {
	auto_close int host = path_open_exact(mounts->host, path, O_PATH);
	auto_close int directory = path_open_exact(mounts->root, path, O_PATH);
	auto_close int pts = path_open_exact(directory, "pts", O_PATH);

	for (size_t i = 0; i < COUNT(nodes); i++)
		if (!bind_read_only(host, directory, nodes[i]) && errno != ENOENT)
			return false;
	return mount_attach(mounts->pts, pts);
}

/* Even without capabilities root owns the kernel's control files, and may write or chmod them. */
static bool seal_controls(int proc) {
	auto_arena struct arena arena = {0};
	char self[FD_PATH_SIZE];
	strings names = directory_names(&arena, path_of_fd(self, proc));

	vec_each (name, &names)
		if (!isdigit((unsigned char)**name) && !bind_read_only(proc, proc, *name) &&
		    errno != ELOOP)
			return false;
	return names.count > 0;
}

bool proc_attach(const struct mounts *mounts, const struct layout *layout, const char *path) {
	auto_close int outer = path_open_exact(mounts->root, path, O_PATH);
	struct stat info;

	if (mounts->proc < 0)
		return layout->switches->host_processes &&
		       mount_bind(outer, "", outer, MOUNT_ATTR_RDONLY);
	if (!mount_attach(mounts->proc, outer) || fstat(mounts->proc, &info) != 0)
		return false;
	if (info.st_uid == geteuid())
		return seal_controls(mounts->proc);
	/* A nested sandbox can mount its own /proc only if nothing covers a part of this one. */
	return layout->switches->nested_namespaces ||
	       bind_read_only(mounts->proc, mounts->proc, "sys");
}
