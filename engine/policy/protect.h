/* protect.h: making a path read-only because the host would run it. */
#pragma once

#include "engine/policy/paths.h"
#include "platform/base/path.h"

#define WHY_AGENT "protected: agent configuration"
#define WHY_SHELL "protected: a shell runs it"
#define WHY_GIT "protected: git runs programs that it names"
#define WHY_EDITOR "protected: an editor runs its tasks"
#define WHY_TOOL "protected: a tool on the host obeys it"

typedef bool path_test(struct paths *paths, const char *path);

void protect_path(struct paths *paths, const char *path, enum if_absent if_absent, const char *why);
/* If the host removes it, a placeholder follows, which a checkout can replace. */
void protect_program(struct paths *paths, const char *path, const char *why);
/* names has spaces between them. */
void protect_names(struct paths *paths, const char *directory, const char *names,
		   enum if_absent if_absent, const char *why);
/*
 * Protects the targets of the links in a directory, and in the directories just below it. It
 * passes over each link that spare accepts; spare may be NULL.
 */
void protect_link_targets(struct paths *paths, const char *directory, const char *why,
			  path_test *spare);
/* A command could close a directory to hide what is in it from us, and open it in its next run. */
void protect_if_closed(struct paths *paths, const char *directory);

/* Whether a grant covers where a path leads, or a link on the way. */
bool paths_grant_covers(const struct paths *paths, const struct resolved *real);
/* Whether a command could change what path leads to, were it not protected. */
bool paths_expose(struct paths *paths, const char *path);
/* Whether a grant starts at or below a real path. */
bool paths_grant_below(const struct paths *paths, const char *path);
/* Whether the user chose this place: to work in it, or granted it, or home, in an entry. */
bool paths_grant_by_name(struct paths *paths, const char *path);
