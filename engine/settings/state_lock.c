/* state_lock.c: one writer of settings and trust at a time. */
#include "engine/settings/state_lock.h"

#include "platform/base/directory.h"
#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

enum { LOCK_SILENCE_MS = 1000, LOCK_LIMIT_MS = 10000 };

/* A save takes milliseconds, so a holder that stays is stopped or stuck. */
static bool wait_for_lock(int fd, const char *path) {
	if (fd_lock(fd, LOCK_EX, LOCK_SILENCE_MS))
		return true;
	if (errno != EWOULDBLOCK)
		return false;
	say("waiting for another process to finish saving: it holds the lock %s", path);
	return fd_lock(fd, LOCK_EX, LOCK_LIMIT_MS - LOCK_SILENCE_MS);
}

int state_lock(const struct places *places, struct error *err) {
	auto_arena struct arena arena = {0};
	const char *path = path_join(&arena, places->state, "lock");
	auto_close int fd = make_directories(places->state, 0700)
				    ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600)
				    : -1;

	if (fd >= 0 && wait_for_lock(fd, path))
		return take_fd(&fd);
	if (errno == EWOULDBLOCK) {
		error_set(err, 0, "nothing is saved: another process has held the lock %s for %d s",
			  path, LOCK_LIMIT_MS / 1000);
		error_cure(err, "resume or end it (`lslocks` names it), then try again");
		return -1;
	}
	error_set(err, errno, "cannot lock %s", path);
	error_cure(err, env_value("CORDON") != NULL
				? "a sandboxed command cannot change settings: run this outside"
				: "make that directory writable, or set XDG_STATE_HOME");
	return -1;
}
