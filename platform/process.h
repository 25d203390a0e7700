/* process.h: this process, and starting this program again. */
#pragma once

#include "platform/base/arena.h"
#include "platform/base/error.h"

void process_set_name(const char *name);
/* Keeps our memory out of core dumps, and away from debuggers. */
void process_forbid_dumps(void);
void process_raise_fd_limit(void);
/* The same, but process_spawn_self() gives its children the old limit. Returns the new one. */
size_t process_raise_own_fd_limit(void);
/* Gives freed memory back to the system, where the C library would keep it. */
void process_release_memory(void);

/* Where this program is installed, or NULL. */
const char *process_own_path(struct arena *arena);
/* Opens the running program, even if its file has been replaced. */
int process_open_self(void);
/* Starts this program again, in a session of its own, with fds as its 0, 1, 2 and so on. */
pid_t process_spawn_self(const strings *argv, const int *fds, size_t fd_count,
			 char *const *environment, struct error *err);

/* Whether LD_LIBRARY_PATH led to any library that is loaded. */
bool process_uses_library_path(void);

/* Does not reap the child: until then its group's number cannot pass to another process. */
bool process_has_ended(pid_t pid);

/* Sends the signal with its default action, to us or to our whole group. */
void process_die_by(int signal_number, bool whole_group);
/* Ends this process as the one with that wait() status did. */
__attribute__((noreturn)) void process_exit_like(int wait_status);
