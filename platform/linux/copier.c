/*
 * copier.c: init's thread that copies a staged path up, while the call that needs it waits.
 *
 * A large tree takes long, and init must not wait. We never make the call itself, so
 * nothing is decided here, and a caller that swaps its arguments only spoils its own call.
 */
#include "platform/linux/copier.h"

#include <linux/fs.h>
#include <linux/magic.h>
#include <pthread.h>
#include <sched.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>

#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/linux/copyup.h"
#include "platform/linux/filter.h"

struct job {
	uint64_t id;
	int targets[2]; /* -1 where there is none */
};

static struct {
	bool started;
	pthread_t thread;
	int jobs[2]; /* a pipe */
	int listener;
	atomic_bool stop;
} copier;

static void close_targets(struct job *job) {
	for (size_t i = 0; i < COUNT(job->targets); i++)
		fd_close(&job->targets[i]);
}

static void *work(UNUSED void *context) {
	/* Init can leave its mount namespace only if it shares its root with no thread. */
	if (unshare(CLONE_FS) != 0 || !filter_allow_only(ALLOW_LIST_INIT))
		copier.stop = true;
	for (struct job job; read(copier.jobs[0], &job, sizeof(job)) == sizeof(job);) {
		int code = 0;

		for (size_t i = 0; code == 0 && i < COUNT(job.targets); i++)
			if (job.targets[i] >= 0 && !copier.stop &&
			    caller_waits(copier.listener, job.id))
				code = copy_up(job.targets[i], &copier.stop);
		close_targets(&job);
		/* For these the kernel's own answer would mislead. */
		if (code == ENOSPC || code == EDQUOT)
			caller_answer(copier.listener, job.id, code);
		else
			caller_continue(
				&(struct caller){.listener = copier.listener, .call.id = job.id});
	}
	return NULL;
}

bool copier_start(int listener, struct error *err) {
	copier.listener = fcntl(listener, F_DUPFD_CLOEXEC, 0);
	copier.started = copier.listener >= 0 && pipe2(copier.jobs, O_CLOEXEC) == 0 &&
			 (errno = pthread_create(&copier.thread, NULL, work, NULL)) == 0;
	if (!copier.started) {
		error_set(err, errno, "cannot start the thread that a stage needs");
		return error_cure(err, "end some processes, or raise their limit (ulimit -u)");
	}
	fd_set_blocking(copier.jobs[1], false);
	return true;
}

static bool is_staged(int fd) {
	struct statfs system;

	return fstatfs(fd, &system) == 0 && system.f_type == OVERLAYFS_SUPER_MAGIC &&
	       !(system.f_flags & ST_RDONLY);
}

/* What the argument names, if the kernel would fail to move or write it; or -1. */
static int find_target(const struct caller *caller, const struct file_call *call) {
	const __u64 *arguments = caller->call.data.args;
	enum file_intent intent = file_call_intent(caller, call);
	bool moves = file_call_renames(call) &&
		     (intent == FILE_REMOVE ||
		      (call->number == SYS_renameat2 && (arguments[4] & RENAME_EXCHANGE)));
	char path[PATH_MAX];
	char self[FD_PATH_SIZE];
	struct stat info;

	if ((!moves && intent != FILE_WRITE && intent != FILE_WRITE_OR_CREATE) ||
	    call->path == NO_ARGUMENT ||
	    !caller_read_string(caller, arguments[call->path], path, sizeof(path)))
		return -1;

	auto_close int fd = caller_open(
		caller, call->directory == NO_ARGUMENT ? AT_FDCWD : (int)arguments[call->directory],
		path, moves ? O_NOFOLLOW : 0);
	if (fd < 0 || fstat(fd, &info) != 0 ||
	    (S_ISDIR(info.st_mode) ? !moves : !is_foreign(&info)))
		return -1;
	/* A copy must not give the command a right that it lacks. */
	if (!moves && info.st_uid != geteuid() &&
	    faccessat(AT_FDCWD, path_of_fd(self, fd), W_OK, AT_EACCESS) != 0)
		return -1;
	return is_staged(fd) ? take_fd(&fd) : -1;
}

bool copier_take(const struct caller *caller) {
	struct job job = {caller->call.id, {-1, -1}};
	size_t count = 0;

	for (size_t i = 0; copier.started && i < COUNT(file_calls); i++)
		if (file_calls[i].number == caller->call.data.nr &&
		    (job.targets[count] = find_target(caller, &file_calls[i])) >= 0)
			count++;
	if (count > 0 && write(copier.jobs[1], &job, sizeof(job)) == sizeof(job))
		return true;
	close_targets(&job);
	return false;
}

void copier_stop(void) {
	if (!copier.started)
		return;
	copier.stop = true;
	fd_close(&copier.jobs[1]);
	pthread_join(copier.thread, NULL);
}
