/* caller.c: looking into a process whose system call the filter has trapped. */
#include "platform/linux/caller.h"

#include <limits.h>
#include <linux/openat2.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "platform/base/fd.h"
#include "platform/base/file.h"

enum { PIDFD_FOR_THREAD = O_EXCL }; /* PIDFD_THREAD, Linux 6.9 */
enum { MAX_THREAD_DISTANCE = 32768 };

static uint64_t proc_field(const char *path, const char *label, int base) {
	auto_arena struct arena arena = {0};
	const char *text = file_text(&arena, path, 16384);
	const char *field = text != NULL ? strstr(text, label) : NULL;

	return field != NULL ? strtoull(field + strlen(label), NULL, base) : 0;
}

bool proc_is_ours(void) {
	static int answer = -1;
	char self[2];

	if (answer < 0)
		answer = readlink("/proc/self", self, sizeof(self)) == 1 && self[0] == '1';
	return answer == 1;
}

static pid_t thread_group_of(pid_t thread) {
	auto_arena struct arena arena = {0};
	static pid_t last; /* reading /proc is a large part of a connect() */

	if (last > 0 && syscall(SYS_tgkill, last, thread, 0) == 0)
		return last;
	if (proc_is_ours())
		return last = (pid_t)proc_field(arena_printf(&arena, "/proc/%d/status", thread),
						"\nTgid:", 10);
	for (pid_t leader = thread; leader > 0 && thread - leader < MAX_THREAD_DISTANCE; leader--)
		if (syscall(SYS_tgkill, leader, thread, 0) == 0)
			return leader;
	return 0;
}

bool caller_receive(struct caller *caller, int listener) {
	auto_arena struct arena arena = {0};

	*caller = (struct caller){.listener = listener, .pidfd = -1};
	if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &caller->call) != 0)
		return false;

	pid_t thread = (pid_t)caller->call.pid;
	caller->pidfd = (int)syscall(SYS_pidfd_open, thread, PIDFD_FOR_THREAD);
	if (caller->pidfd < 0)
		caller->pidfd = (int)syscall(SYS_pidfd_open, thread_group_of(thread), 0);
	caller->proc_id = thread;
	if (!proc_is_ours())
		caller->proc_id = (pid_t)proc_field(
			arena_printf(&arena, "/proc/self/fdinfo/%d", caller->pidfd), "\nPid:", 10);
	return true;
}

void caller_close(struct caller *caller) {
	fd_close(&caller->pidfd);
}

bool caller_waits(int listener, uint64_t id) {
	return ioctl(listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &id) == 0;
}

bool caller_answer(int listener, uint64_t id, int code) {
	return ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND,
		     &(struct seccomp_notif_resp){.id = id, .error = -code}) == 0;
}

void caller_continue(const struct caller *caller) {
	ioctl(caller->listener, SECCOMP_IOCTL_NOTIF_SEND,
	      &(struct seccomp_notif_resp){.id = caller->call.id,
					   .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE});
}

/* Stops early at memory that is not mapped, which the kernel promises only between iovecs. */
static ssize_t read_memory(const struct caller *caller, uint64_t address, void *into, size_t size) {
	/* No page is smaller than PATH_MAX, the most that is read, so two pieces are enough. */
	size_t in_page = PATH_MAX - address % PATH_MAX;
	size_t first = size < in_page ? size : in_page;
	struct iovec here = {into, size};
	struct iovec there[] = {{(void *)(uintptr_t)address, first},
				{(void *)(uintptr_t)(address + first), size - first}};

	return process_vm_readv((pid_t)caller->call.pid, &here, 1, there, 2, 0);
}

bool caller_read(const struct caller *caller, uint64_t address, void *into, size_t size) {
	return read_memory(caller, address, into, size) == (ssize_t)size;
}

bool caller_read_string(const struct caller *caller, uint64_t address, char *into, size_t size) {
	ssize_t got = read_memory(caller, address, into, size);

	return got > 0 && memchr(into, '\0', (size_t)got) != NULL;
}

int caller_take_fd(const struct caller *caller, int fd) {
	return (int)syscall(SYS_pidfd_getfd, caller->pidfd, fd, 0);
}

char *caller_proc_path(struct arena *arena, const struct caller *caller, const char *entry) {
	return arena_printf(arena, "/proc/%d/%s", caller->proc_id, entry);
}

int caller_open(const struct caller *caller, int directory, const char *path, int flags) {
	auto_arena struct arena arena = {0};
	bool absolute = path[0] == '/';
	const char *base = directory == AT_FDCWD ? "cwd" : arena_printf(&arena, "fd/%d", directory);
	auto_close int start = open(caller_proc_path(&arena, caller, absolute ? "root" : base),
				    O_PATH | O_CLOEXEC);
	/* No magic links: /proc/self would be init, which holds the host's directories. */
	struct open_how how = {.flags = (unsigned)flags | O_PATH | O_CLOEXEC,
			       .resolve = RESOLVE_NO_MAGICLINKS | (absolute ? RESOLVE_IN_ROOT : 0)};
	int fd = -1;

	for (int attempt = 0; start >= 0 && fd < 0 && attempt < 8; attempt++)
		if ((fd = (int)syscall(SYS_openat2, start, path, &how, sizeof(how))) < 0 &&
		    errno != EAGAIN)
			break;
	return fd;
}

void caller_name(const struct caller *caller, char name[PROCESS_NAME_SIZE]) {
	auto_arena struct arena arena = {0};
	pid_t thread = (pid_t)caller->call.pid;
	pid_t process = caller->proc_id;

	/* Threads have names of their own, such as "tokio-worker", which tell a person nothing. */
	if (proc_is_ours() && syscall(SYS_tgkill, thread, thread, 0) != 0)
		process = thread_group_of(thread);
	auto_close int fd =
		open(arena_printf(&arena, "/proc/%d/comm", process), O_RDONLY | O_CLOEXEC);
	ssize_t length = read(fd, name, PROCESS_NAME_SIZE);
	name[length > 0 ? length - 1 : 0] = '\0';
}

/*
 * A trapped thread sleeps interruptibly until a signal wakes it, and only then goes on to the deep
 * sleep that WAIT_KILLABLE_RECV asks for. The masks of pending signals tell less: not which thread
 * the kernel has chosen, nor that another one has begun to stop the process.
 */
bool caller_is_interrupted(pid_t proc_id) {
	auto_arena struct arena arena = {0};
	const char *status =
		file_text(&arena, arena_printf(&arena, "/proc/%d/status", proc_id), 16384);

	return status != NULL && strstr(status, "\nState:\tD") != NULL;
}

enum file_intent file_call_intent(const struct caller *caller, const struct file_call *call) {
	if (call->intent != FILE_READ)
		return call->intent;

	uint64_t flags = caller->call.data.args[call->path + 1];

	if (call->number == SYS_openat2 && !caller_read(caller, flags, &flags, sizeof(flags)))
		return FILE_READ;
	if (flags & O_CREAT)
		return flags & O_EXCL ? FILE_CREATE : FILE_WRITE_OR_CREATE;
	return (flags & O_ACCMODE) != O_RDONLY ? FILE_WRITE : FILE_READ;
}
