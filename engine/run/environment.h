/* environment.h: the variables that a command gets. */
#pragma once

#include "engine/secrets/secrets.h"

#define TRUST_BUNDLE "/dev/cordon/ca-bundle.pem"

/* direct: programs that ignore the proxy variables are carried too. */
strings environment_sandboxed(struct arena *arena, const struct paths *paths,
			      const struct secrets *secrets, bool direct);
strings environment_unsandboxed(struct arena *arena, const struct settings *settings,
				const char *command);

/* Adds a setting that outranks git's files. */
void environment_configure_git(struct arena *arena, strings *variables, const char *key,
			       const char *value);
