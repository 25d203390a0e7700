/* check.h: what would happen, by the same functions that make it happen. */
#pragma once

#include "engine/policy/hosts.h"

#define CHECK_KINDS "read write socket host request command"

struct check {
	const char *kind;      /* one of CHECK_KINDS */
	const char *target;    /* for a request: METHOD URL */
	const char *directory; /* where relative paths start */
	struct host_grants grants;
	bool retry; /* these two are for a command */
	strings hosts;
};

struct check_result {
	struct verdict verdict;
	bool is_command, sandboxed;
	const char *cure; /* for a request that is not allowed, or NULL */
};

/* The result borrows from settings. */
bool check_run(struct arena *arena, const struct settings *settings, const struct check *check,
	       struct check_result *result, struct error *err);
cJSON *check_json(const struct settings *settings, const struct check_result *result);
/* As in "deny: outside the writable directories". */
const char *check_line(struct arena *arena, const struct check_result *result);
