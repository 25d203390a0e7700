/* privileges.h: giving up the capabilities that come with a new user namespace. */
#pragma once

#include <stdbool.h>

/* Stage one: no program started from here on can gain a capability, not even root's. */
bool privileges_seal(void);

enum privilege_level {
	PRIVILEGES_NONE,   /* the command, and the proxy; cannot be left */
	PRIVILEGES_BROKER, /* init at rest: may inspect the command, and otherwise is the user */
	PRIVILEGES_MOUNT,  /* may also mount, yet obeys file modes as the command does */
	PRIVILEGES_TIDY,   /* may also ignore the modes of the user's own files */
};

bool privileges_set(enum privilege_level level);
/* The kernel asks for CAP_SETFCAP from one who maps root into a new user namespace. */
bool privileges_may_map_root(void);
