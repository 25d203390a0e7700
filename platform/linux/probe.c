/* probe.c: what this kernel lets Cordon do, found by trying. */
#include "platform/probe.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/linux/bind.h"
#include "platform/linux/filter.h"
#include "platform/linux/landlock.h"
#include "platform/linux/mounts.h"
#include "platform/linux/namespaces.h"
#include "platform/linux/network.h"
#include "platform/linux/unixsock.h"

typedef bool trial(struct error *err);

static bool try_in_child(trial *try, bool in_namespaces, struct error *err) {
	struct outcome {
		bool works;
		struct error err;
	} *outcome = mmap(NULL, sizeof(*outcome), PROT_READ | PROT_WRITE,
			  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct error spawning = {0};

	if (outcome == MAP_FAILED)
		return error_set(err, errno, "cannot start a trial");
	error_set(&outcome->err, 0, "the trial did not finish");
	pid_t pid = in_namespaces ? namespaces_fork(&spawning) : fork();
	bool started = spawning.text[0] == '\0';
	if (!started)
		outcome->err = spawning;
	if (pid == 0) {
		outcome->works = started && (!in_namespaces || namespaces_enter(&outcome->err)) &&
				 try(&outcome->err);
		_exit(0);
	}
	if (pid > 0)
		TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));

	bool works = outcome->works;
	*err = outcome->err;
	munmap(outcome, sizeof(*outcome));
	return works;
}

static bool try_namespaces(UNUSED struct error *err) {
	return true;
}

static bool try_network(struct error *err) {
	struct sandbox_handles handles;

	return network_prepare(&handles, err);
}

static bool try_mounts(struct error *err) {
	struct mounts mounts;
	int proc_code;

	if (!mounts_prepare(&mounts, &proc_code, err))
		return false;
	auto_close int root = path_open_exact(AT_FDCWD, "/", O_PATH);
	if (root >= 0 && mount_bind(root, "", root, MOUNT_ATTR_RDONLY))
		return true;
	error_set(err, errno, "cannot make a read-only copy of the mounts");
	return error_cure(err, "use Linux 5.15 or later; a container's seccomp profile must allow "
			       "openat2, open_tree, move_mount and mount_setattr");
}

static bool try_proc(struct error *err) {
	return filesystem_create_proc() >= 0 || explain_proc_failure(err, errno);
}

static bool install_filter(unsigned options) {
	struct filter_listener listener;

	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && filter_install(options, &listener);
}

static bool try_filter(struct error *err) {
	if (install_filter(0))
		return true;
	error_set(err, errno, "cannot install a seccomp filter");
	return error_cure(err, "use a kernel built with CONFIG_SECCOMP_FILTER");
}

static bool ptrace_is_forbidden(void) {
	auto_arena struct arena arena = {0};
	const char *scope = file_text(&arena, "/proc/sys/kernel/yama/ptrace_scope", 16);

	return scope != NULL && scope[0] == '3';
}

static bool try_broker(struct error *err) {
	char byte = 0;
	struct iovec memory = {&byte, 1};

	if (!install_filter(FILTER_BROKER)) {
		error_set(err, errno, "cannot listen to seccomp notifications");
		return error_cure(err, err->code == EBUSY
					       ? "an outer program already listens; on WSL2, turn "
						 "networkingMode=mirrored off in .wslconfig"
					       : "use a kernel with seccomp user notification");
	}
	int self = (int)syscall(SYS_pidfd_open, getpid(), 0);
	errno = EPERM;
	if (self >= 0 && syscall(SYS_pidfd_getfd, self, self, 0) >= 0 &&
	    process_vm_readv(getpid(), &memory, 1, &memory, 1, 0) == 1 && !ptrace_is_forbidden())
		return true;
	error_set(err, errno, "cannot take over a command's sockets");
	return error_cure(err, "keep kernel.yama.ptrace_scope below 3; a container must allow "
			       "pidfd_getfd and process_vm_readv");
}

bool probe_broker(struct error *err) {
	uint32_t action = SECCOMP_RET_USER_NOTIF;

	/* With no filter above us, nothing can hold the one listener or block our calls. */
	if (prctl(PR_GET_SECCOMP, 0, 0, 0, 0) == 0 && !ptrace_is_forbidden() &&
	    syscall(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0, &action) == 0)
		return true;
	return try_in_child(try_broker, false, err);
}

static bool try_landlock(struct error *err) {
	struct layout nothing_writable = {&(struct plan_switches){0}};
	int ruleset;

	if (landlock_prepare(&nothing_writable, NULL, 0, &ruleset, err) && ruleset >= 0 &&
	    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && landlock_enforce(ruleset) &&
	    open("/dev/null", O_WRONLY | O_CLOEXEC) < 0)
		return true;
	error_set(err, 0, "this kernel offers no usable Landlock");
	return error_cure(err, "use Linux 5.19 or later, with landlock in the lsm= boot parameter");
}

static bool try_socket_list(struct error *err) {
	if (unix_sockets_listable())
		return true;
	error_set(err, 0, "this kernel cannot list Unix sockets");
	return error_cure(err, "load the module: sudo modprobe unix_diag");
}

static const struct {
	const char *name;
	trial *try;
	enum { OPTIONAL = 0, REQUIRED = 1, IN_NAMESPACES = 2 } flags;
	const char *purpose, *loss;
} features[] = {
	{"User namespaces", try_namespaces, REQUIRED | IN_NAMESPACES,
	 "isolation without privileges", NULL},
	{"Mounts", try_mounts, REQUIRED | IN_NAMESPACES, "read-only and hidden paths", NULL},
	{"Network namespace", try_network, REQUIRED | IN_NAMESPACES, "no route but the proxy",
	 NULL},
	{"Fresh /proc", try_proc, REQUIRED | IN_NAMESPACES,
	 "the host's processes stay out of sight", "commands see the outer processes"},
	{"Seccomp filter", try_filter, REQUIRED, "no new namespaces, keyring or io_uring", NULL},
	{"Landlock", try_landlock, OPTIONAL, "a second lock on writes",
	 "commands can write to the host's FIFOs and reopen inherited files for writing"},
	{"Connect broker", try_broker, OPTIONAL, "any TCP client; Unix sockets by path",
	 "programs that ignore the proxy variables reach nothing, Unix sockets are refused, and "
	 "--trace is off"},
	{"Unix socket list", try_socket_list, OPTIONAL,
	 "tells a command's own sockets from the host's",
	 "commands cannot connect to their own Unix sockets by path"},
};

probes probe_all(struct arena *arena, bool host_processes) {
	probes results = {0};

	for (size_t i = 0; i < COUNT(features); i++) {
		struct probe result = {
			.name = features[i].name, .detail = features[i].purpose, .cure = ""};
		struct error err;

		result.required = (features[i].flags & REQUIRED) &&
				  !(host_processes && features[i].try == try_proc);
		result.works =
			try_in_child(features[i].try, features[i].flags & IN_NAMESPACES, &err);
		if (!result.works) {
			result.detail = arena_printf(arena, "%s; %s", err.text,
						     result.required ? "nothing can run"
								     : features[i].loss);
			result.cure = arena_strdup(arena, err.cure);
		}
		vec_push(arena, &results, result);
	}
	return results;
}
