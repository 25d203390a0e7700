/* judge.h: saying in words what the sandbox will do with a path. */
#pragma once

#include "engine/policy/paths.h"
#include "engine/policy/verdict.h"

/* Paths are absolute, and may lead through links. */
struct verdict paths_judge_read(struct arena *arena, const struct paths *paths, const char *path);
struct verdict paths_judge_write(struct arena *arena, const struct paths *paths, const char *path);
struct verdict paths_judge_socket(struct arena *arena, const struct paths *paths, const char *path,
				  bool broker);
/* The state where path lands, or at the first link on the way that a command cannot see. */
struct path_state paths_follow(struct arena *arena, const struct paths *paths, const char *path);
/* The patterns of the sockets that are allowed, with links resolved. */
strings paths_socket_patterns(struct arena *arena, const struct paths *paths);
