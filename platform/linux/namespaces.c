/* namespaces.c: entering fresh namespaces, and explaining why that failed. */
#include "platform/linux/namespaces.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/process.h"

static bool kernel_says(const char *name, const char *value) {
	auto_arena struct arena arena = {0};
	const char *text = file_text(&arena, path_join(&arena, "/proc/sys", name), 64);

	return text != NULL && text_equal(text_trim(&arena, text), value);
}

static bool explain_failure(struct error *err, int code, const char *step) {
	auto_arena struct arena arena = {0};
	const char *self = process_own_path(&arena);
	struct utsname system;

	if (uname(&system) == 0 && text_ends(system.release, "-Microsoft")) {
		error_set(err, 0, "Sandboxing requires WSL2");
		return error_cure(err, "convert this distribution: wsl --set-version NAME 2");
	}
	error_set(err, code, "cannot %s", step);
	if (code == EAGAIN || code == ENOMEM || code == EMFILE)
		return error_cure(err, "this user is at a resource limit: end some processes, or "
				       "raise it (ulimit -a)");
	if (code == ENOENT)
		return error_cure(err, "mount /proc, which Cordon needs");
	if (env_value("CORDON") != NULL)
		return error_cure(err, "this is already a Cordon sandbox: to nest one, set "
				       "cordon.allowNestedUserNamespaces outside");
	if (kernel_says("kernel/apparmor_restrict_unprivileged_userns", "1"))
		return error_cure(
			err,
			"AppArmor restricts user namespaces: put `abi <abi/4.0>, profile cordon %s "
			"flags=(unconfined) { userns, }` in /etc/apparmor.d/cordon, then run: "
			"sudo systemctl reload apparmor",
			self != NULL ? self : "/usr/bin/cordon");
	if (kernel_says("kernel/unprivileged_userns_clone", "0"))
		return error_cure(err, "allow user namespaces: sudo sysctl -w "
				       "kernel.unprivileged_userns_clone=1");
	if (code == ENOSPC)
		return error_cure(err, "raise the limits in /proc/sys/user, as in: sudo sysctl -w "
				       "user.max_user_namespaces=15000");
	return error_cure(err,
			  "allow unprivileged user namespaces; a container needs a seccomp "
			  "profile that permits them (docker: --security-opt seccomp=unconfined)");
}

static bool map_id(const char *file, unsigned id) {
	char line[32];

	snprintf(line, sizeof(line), "%u %u 1", id, id);
	return file_put(file, line);
}

pid_t namespaces_fork(struct error *err) {
	uid_t uid = geteuid();
	gid_t gid = getegid();
	pid_t pid = (pid_t)syscall(SYS_clone, CLONE_NEWUSER | CLONE_NEWPID | SIGCHLD, 0, 0, 0, 0);

	err->text[0] = '\0';
	if (pid < 0)
		explain_failure(err, errno, "create a user namespace");
	if (pid == 0 && !(file_put("/proc/self/setgroups", "deny") &&
			  map_id("/proc/self/uid_map", uid) && map_id("/proc/self/gid_map", gid)))
		explain_failure(err, errno, "map this user into a user namespace");
	return pid;
}

/*
 * Commands share a temp directory, and name files in it by their process number. So each sandbox
 * starts counting elsewhere: the stride takes the host's numbers, which lie close, far apart.
 */
static void spread_process_numbers(void) {
	enum { LOWEST = 300, SPAN = 32003, STRIDE = 19779 }; /* within the least usual pid_max */
	char text[16] = "";
	uint64_t outside;

	if (readlink("/proc/self", text, sizeof(text) - 1) > 0 &&
	    text_number(text, INT32_MAX, &outside)) {
		snprintf(text, sizeof(text), "%u", (unsigned)(LOWEST + outside * STRIDE % SPAN));
		file_put("/proc/sys/kernel/ns_last_pid", text);
	}
}

bool namespaces_enter(struct error *err) {
	if (unshare(CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWIPC) != 0)
		return explain_failure(err, errno, "create namespaces in a user namespace");
	/* Private, not slave: a mount that arrived later would be writable. */
	if (mount(NULL, "/", NULL, MS_PRIVATE | MS_REC, NULL) != 0)
		return explain_failure(err, errno, "change mounts in a user namespace");
	spread_process_numbers();
	return true;
}

int filesystem_create(const char *type, unsigned attributes, const char *const *options) {
	auto_close int context = fsopen(type, FSOPEN_CLOEXEC);

	if (context < 0)
		return -1;
	for (; options != NULL && *options != NULL; options += 2)
		if (fsconfig(context, options[1] != NULL ? FSCONFIG_SET_STRING : FSCONFIG_SET_FLAG,
			     options[0], options[1], 0) != 0)
			return -1;
	if (fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) != 0)
		return -1;
	return fsmount(context, FSMOUNT_CLOEXEC, attributes | MOUNT_ATTR_NOSUID);
}

int filesystem_create_proc(void) {
	return filesystem_create("proc", MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC, NULL);
}

bool explain_proc_failure(struct error *err, int code) {
	error_set(err, code, "cannot mount a fresh /proc (a container may cover parts of its own)");
	return error_cure(err,
			  "uncover it (docker: --security-opt systempaths=unconfined), or accept "
			  "that commands see outer processes: cordon config set "
			  "sandbox.enableWeakerNestedSandbox true");
}
