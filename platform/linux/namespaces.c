/* namespaces.c: entering fresh namespaces, and explaining why that failed. */
#include "platform/linux/namespaces.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/linux/privileges.h"
#include "platform/process.h"

static bool kernel_says(const char *name, const char *value) {
	auto_arena struct arena arena = {0};
	const char *text = file_text(&arena, path_join(&arena, "/proc/sys", name), 64);

	return text != NULL && text_equal(text_trim(&arena, text), value);
}

/* The AppArmor profile that confines us, or NULL. Not the one that Ubuntu's restriction imposes. */
static const char *apparmor_profile(struct arena *arena) {
	const char *label = file_text(arena, "/proc/self/attr/apparmor/current", 256);
	const char *mode = label != NULL ? strstr(label, " (enforce)") : NULL;

	if (mode == NULL || text_starts(label, "unprivileged_userns"))
		return NULL;
	return arena_strndup(arena, label, (size_t)(mode - label));
}

/* Docker's profile allows the namespace and refuses each mount. Its seccomp filter comes first. */
static bool blame_profile(struct error *err, const char *profile, bool restricted) {
	const char *seccomp = err->code == EPERM ? "--security-opt seccomp=unconfined " : "";

	/* There a container without a profile would meet the restriction instead. */
	if (restricted)
		return error_cure(err,
				  "the AppArmor profile %.64s is in the way: on the host, put `abi "
				  "<abi/4.0>, profile nesting flags=(unconfined) { userns, }` in "
				  "/etc/apparmor.d/nesting, run `sudo systemctl reload apparmor`, "
				  "and use that one (docker: %s--security-opt apparmor=nesting)",
				  profile, seccomp);
	return error_cure(err,
			  "the AppArmor profile %.64s is in the way: use one that allows mounts "
			  "(docker: %s--security-opt apparmor=unconfined)",
			  profile, seccomp);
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

	const char *profile = apparmor_profile(&arena);
	bool restricted = kernel_says("kernel/apparmor_restrict_unprivileged_userns", "1");
	if (profile != NULL && (code == EACCES || code == EPERM))
		return blame_profile(err, profile, restricted);
	if (restricted)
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

/* may_map: as it was before the namespace, in which we have every capability. */
static void map_user(uid_t uid, gid_t gid, bool may_map, struct error *err) {
	static const char step[] = "map this user into a user namespace";
	bool denied_groups = file_put("/proc/self/setgroups", "deny");

	if (denied_groups && map_id("/proc/self/uid_map", uid) && map_id("/proc/self/gid_map", gid))
		return;
	if (!denied_groups || may_map || errno != EPERM) {
		explain_failure(err, errno, step);
		return;
	}
	error_set(err, EPERM, "cannot %s", step);
	error_cure(err, "root needs CAP_SETFCAP for that: grant it (docker: --cap-add SETFCAP), or "
			"run as an ordinary user");
}

pid_t namespaces_fork(struct error *err) {
	uid_t uid = geteuid();
	gid_t gid = getegid();
	bool may_map = uid != 0 || privileges_may_map_root();
	pid_t pid = (pid_t)syscall(SYS_clone, CLONE_NEWUSER | CLONE_NEWPID | SIGCHLD, 0, 0, 0, 0);

	err->text[0] = '\0';
	if (pid < 0)
		explain_failure(err, errno, "create a user namespace");
	if (pid == 0)
		map_user(uid, gid, may_map, err);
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
