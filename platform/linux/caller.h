/* caller.h: looking into a process whose system call the filter has trapped. */
#pragma once

#include <linux/seccomp.h>
#include <sys/types.h>

#include "platform/brokered.h"
#include "platform/linux/filecalls.h"

struct caller {
	int listener;
	struct seccomp_notif call;
	int pidfd;
	pid_t proc_id; /* the thread's number in the /proc that init sees */
};

/* Takes the next trapped call. Release it with caller_close(). */
bool caller_receive(struct caller *caller, int listener);
void caller_close(struct caller *caller);

/* Whether the call still waits, so that what was read belongs to it and not to a new process. */
bool caller_waits(int listener, uint64_t id);
/* Makes the call return 0, or fail with code. False if it waits no longer. */
bool caller_answer(int listener, uint64_t id, int code);
/* Lets the kernel run the call. The caller can change its arguments first: never for a decision. */
void caller_continue(const struct caller *caller);

bool caller_read(const struct caller *caller, uint64_t address, void *into, size_t size);
bool caller_read_string(const struct caller *caller, uint64_t address, char *into, size_t size);
/* A copy of one of its descriptors, or -1. */
int caller_take_fd(const struct caller *caller, int fd);
/* What path names for it, from its descriptor directory, as an O_PATH descriptor; or -1. */
int caller_open(const struct caller *caller, int directory, const char *path, int flags);
/* The name of one of its entries in /proc, such as "cwd". */
char *caller_proc_path(struct arena *arena, const struct caller *caller, const char *entry);
void caller_name(const struct caller *caller, char name[PROCESS_NAME_SIZE]);
/* Whether the thread has a signal to handle, or must stop, as soon as its call returns. */
bool caller_is_interrupted(pid_t proc_id);

/* The same as the row says, but for an open by its flags. */
enum file_intent file_call_intent(const struct caller *caller, const struct file_call *call);

/* False where the sandbox shows the outer /proc, in which our process numbers mean nothing. */
bool proc_is_ours(void);
