/* analysis.h: the invocations in a call, and the directories that each may run in. */
#pragma once

#include "engine/gate/gate.h"
#include "engine/gate/invocation.h"

struct analysis {
	struct arena *arena;
	const struct settings *settings;
	const struct call *call;
	struct script script;
	VEC(struct invocation) invocations; /* one for each of the script's commands */
	size_t cd_count;
	bool changes_directory; /* unlike "cd ." */
	bool cd_in_loop;	/* so an invocation's list of directories may be incomplete */
	bool sets_home, sets_pwd;
	size_t *budget; /* see analysis_spend(); shared with inner scripts */
};

struct analysis analysis_of_call(struct arena *arena, const struct settings *settings,
				 const struct call *call);
/* For a script that the call hands to "sh -c" or "eval". */
struct analysis analysis_of_inner_script(const struct analysis *outer, const struct call *call);
/*
 * Braces, globs and inner scripts multiply a call's text. Their bytes come out of one budget,
 * which bounds the time to decide. False once it is used up; the gate then asks the user.
 */
bool analysis_spend(const struct analysis *analysis, size_t bytes);
