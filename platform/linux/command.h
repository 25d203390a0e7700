/* command.h: starting the command, with its last rights given up. */
#pragma once

#include <signal.h>
#include <sys/resource.h>

#include "platform/base/error.h"
#include "platform/linux/filter.h"
#include "platform/linux/inherited.h"
#include "platform/linux/layout.h"
#include "platform/plan.h"

/* What the caller left for the command, kept while init has its own. */
struct inheritance {
	int fds[MAX_INHERITED_FDS];
	size_t fd_count;
	sigset_t blocked;
	struct sigaction on_child;
	mode_t umask;
	struct rlimit open_files;
};

struct command {
	pid_t pid;
	int terminal;  /* the command's side of its pty, or -1 */
	int exec_code; /* errno, if the program could not be executed */
	struct filter_listener listener;
};

/* Sets *master if a pty takes the place of some inherited descriptors. */
bool command_prepare(struct command *command, const struct inheritance *inheritance, int *master,
		     struct error *err);
/* Returns once the program runs or has failed to. */
bool command_start(struct command *command, const struct plan *plan, const struct layout *layout,
		   const struct inheritance *inheritance, struct error *err);
