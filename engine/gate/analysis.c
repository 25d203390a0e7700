/* analysis.c: the invocations in a call, and the directories that each may run in. */
#include "engine/gate/analysis.h"

#include <string.h>

#include "engine/gate/word_paths.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

enum { MAX_DIRECTORIES = 8, BUDGET = 2 << 20 };

bool analysis_spend(const struct analysis *analysis, size_t bytes) {
	*analysis->budget -= bytes < *analysis->budget ? bytes : *analysis->budget;
	return *analysis->budget > 0;
}

/* The current directory of one shell or subshell. A cd may fail or be skipped, so it is a set. */
struct cwd {
	bool initialised, unknown, after_cd;
	strings candidates;
	strings if_skipped; /* more candidates once the && list ends: it may stop before its cd */
};

static void add_all(struct arena *arena, strings *to, const strings *from) {
	vec_each (directory, from)
		strings_add(arena, to, *directory);
}

/* A subshell starts where its parent is at its first command. */
static struct cwd *subshell_cwd(const struct analysis *analysis, struct cwd *cwds, size_t index) {
	if (!cwds[index].initialised) {
		const struct cwd *outer =
			subshell_cwd(analysis, cwds, analysis->script.parent_shells.items[index]);

		cwds[index] = (struct cwd){true, outer->unknown, outer->after_cd};
		add_all(analysis->arena, &cwds[index].candidates, &outer->candidates);
	}
	return &cwds[index];
}

static void follow_cd(struct analysis *analysis, const struct invocation *invocation,
		      struct cwd *cwd) {
	struct arena *arena = analysis->arena;
	const struct simple_command *command = invocation->command;
	words operands = invocation_operands(arena, invocation);
	strings places = {0};
	strings reached = {0};
	bool all_exist = true;

	analysis->cd_count++;
	cwd->after_cd = true;
	if (invocation->count == 1 && text_equal(invocation->name, "cd"))
		vec_push(arena, &places, analysis->settings->places.home);
	else if (operands.count != 1 ||
		 !word_paths_expand_globs(analysis, invocation, &operands.items[0], &places) ||
		 (env_value("CDPATH") != NULL && strchr("/.~", operands.items[0].text[0]) == NULL))
		cwd->unknown = true;
	analysis->cd_in_loop |= command->in_loop;
	if (cwd->unknown || places.count > MAX_DIRECTORIES) {
		*cwd = (struct cwd){.initialised = true, .unknown = true, .after_cd = true};
		analysis->changes_directory = true;
		return;
	}
	vec_each (place, &places) {
		strings_add(arena, &reached,
			    invocation_has_option(invocation, "-P")
				    ? path_real(arena, *place)
				    : path_absolute(arena, "/", *place));
		all_exist &= is_directory(*place);
	}
	analysis->changes_directory |= reached.count != 1 || cwd->candidates.count != 1 ||
				       !text_equal(reached.items[0], cwd->candidates.items[0]);

	/* A cd may be skipped, or run in the subshell of a pipeline or a background job. */
	bool always_applies = !command->in_compound && command->before != CONTROL_OR &&
			      command->before != CONTROL_PIPE && command->after != CONTROL_PIPE &&
			      command->after != CONTROL_BACKGROUND;
	if (!always_applies || (!all_exist && command->after != CONTROL_AND))
		add_all(arena, &reached, &cwd->candidates);
	else if (!all_exist || command->before == CONTROL_AND)
		add_all(arena, &cwd->if_skipped, &cwd->candidates);
	cwd->candidates = reached;
	cwd->unknown |= reached.count + cwd->if_skipped.count > MAX_DIRECTORIES;
}

static struct analysis analyse(struct arena *arena, const struct settings *settings,
			       const struct call *call, size_t *budget) {
	struct analysis analysis = {arena, settings, call, script_parse(arena, call->command)};
	struct cwd *cwds = arena_alloc(arena, analysis.script.parent_shells.count * sizeof(*cwds));

	analysis.sets_home = strstr(call->command, "HOME=") != NULL;
	analysis.sets_pwd = strstr(call->command, "PWD=") != NULL;
	analysis.budget = budget;
	cwds[0].initialised = true;
	vec_push(arena, &cwds[0].candidates, call->directory);
	vec_each (command, &analysis.script.commands) {
		struct cwd *cwd = subshell_cwd(&analysis, cwds, command->subshell);
		struct invocation invocation =
			invocation_unwrap(arena, command, &analysis.script.opaque);

		if (command->before != CONTROL_AND && command->before != CONTROL_PIPE) {
			add_all(arena, &cwd->candidates, &cwd->if_skipped);
			cwd->if_skipped.count = 0;
		}
		if (!cwd->unknown)
			add_all(arena, &invocation.directories, &cwd->candidates);
		invocation.after_cd = cwd->after_cd;
		if (text_among(invocation.name, "cd pushd popd"))
			follow_cd(&analysis, &invocation, cwd);
		vec_push(arena, &analysis.invocations, invocation);
	}
	return analysis;
}

struct analysis analysis_of_call(struct arena *arena, const struct settings *settings,
				 const struct call *call) {
	size_t *budget = arena_new(arena, size_t);

	*budget = BUDGET;
	return analyse(arena, settings, call, budget);
}

struct analysis analysis_of_inner_script(const struct analysis *outer, const struct call *call) {
	return analyse(outer->arena, outer->settings, call, outer->budget);
}
