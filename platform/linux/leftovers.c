/* leftovers.c: ending the processes that outlive the command. */
#include "platform/linux/leftovers.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "platform/base/clock.h"
#include "platform/base/directory.h"
#include "platform/base/file.h"
#include "platform/base/text.h"
#include "platform/linux/caller.h"

enum { MAX_NAMES = 5, GRACE_MS = 300, MAX_LOOKED_AT = 64 };

static bool is_any_busy(void) {
	auto_arena struct arena arena = {0};
	strings names = directory_subdirectories(&arena, "/proc");
	size_t looked_at = 0;

	vec_each (name, &names) {
		uint64_t pid;

		if (!text_number(*name, INT32_MAX, &pid) || pid == 1 ||
		    looked_at++ >= MAX_LOOKED_AT)
			continue;
		const char *status =
			file_text(&arena, arena_printf(&arena, "/proc/%s/stat", *name), 4096);
		const char *state = status != NULL ? strrchr(status, ')') : NULL;
		if (state == NULL || text_starts(state, ") R") || text_starts(state, ") D"))
			return true;
	}
	return false;
}

/* One look is no snapshot: a process may wake another that it has passed already. */
bool leftovers_settled(struct leftovers *leftovers) {
	if (kill(-1, 0) != 0 || !proc_is_ours() || now_ms() - leftovers->since >= GRACE_MS)
		return true;
	leftovers->idle_looks = is_any_busy() ? 0 : leftovers->idle_looks + 1;
	return leftovers->idle_looks >= 5;
}

static void add_name(struct arena *arena, strings *names, pid_t pid) {
	if (names->count == MAX_NAMES)
		return;

	const char *name = proc_is_ours()
				   ? file_text(arena, arena_printf(arena, "/proc/%d/comm", pid), 64)
				   : NULL;
	strings_add(arena, names, name != NULL ? text_trim(arena, name) : "name unknown");
}

/*
 * Each becomes our child as its parent dies, and keeps its name until we reap it. One that was on
 * its way out already has another status than ours.
 */
void leftovers_end(struct outbox *outbox) {
	auto_arena struct arena arena = {0};
	strings names = {0};
	int count = 0;

	kill(-1, SIGKILL);
	for (siginfo_t ended; waitid(P_ALL, 0, &ended, WEXITED | WNOWAIT | __WALL) == 0;) {
		if (ended.si_code == CLD_KILLED && ended.si_status == SIGKILL) {
			count++;
			add_name(&arena, &names, ended.si_pid);
		}
		waitpid(ended.si_pid, NULL, __WALL);
	}
	while (waitpid(-1, NULL, __WALL) > 0) /* nothing may be left, even if waitid() failed */
		continue;
	if (count > 0)
		outbox_report(outbox, SANDBOX_LEFT_RUNNING, strings_join(&arena, &names, ", "),
			      count);
}
