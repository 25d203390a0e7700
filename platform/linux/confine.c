/* confine.c: giving up everything but the descriptors that are open. */
#include "platform/confine.h"

#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/prctl.h>

#include "platform/base/fd.h"
#include "platform/linux/bind.h"
#include "platform/linux/filter.h"
#include "platform/linux/privileges.h"
#include "platform/process.h"

/* The filter alone refuses all of this. Each step is for the day that it has a hole. */
static bool leave_the_host(struct error *err) {
	if (unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWIPC) != 0)
		return error_set(err, errno, "cannot create namespaces");

	/* It is mounted nowhere, so no ".." leads out of it. */
	auto_close int empty = filesystem_create(
		"tmpfs", MOUNT_ATTR_RDONLY | MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC, NULL);
	if (empty < 0 || fchdir(empty) != 0 || chroot(".") != 0)
		return error_set(err, errno, "cannot enter an empty root");
	if (!privileges_seal() || !privileges_set(PRIVILEGES_NONE))
		return error_set(err, errno, "cannot drop capabilities");
	return true;
}

bool process_confine(struct error *err) {
	if (!leave_the_host(err))
		return false;
	/* After the change of credentials, which resets both. */
	process_forbid_dumps();
	prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
	return filter_allow_only(ALLOW_LIST_PROXY) ||
	       error_set(err, errno, "cannot install the seccomp filter");
}
