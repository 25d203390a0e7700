/* trial.c: sending an installed hook a call, as its agent would. */
#include "engine/agents/trial.h"

#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

#include "engine/explain/scratch.h"
#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/pipe.h"

#define TRIAL_COMMAND "echo confined=$CORDON"
#define TRIAL_OUTPUT "confined=1"

enum { MAX_OUTPUT = 16384 };

/* All that the line prints. */
static const char *shell_output(struct arena *arena, const char *directory, const char *line) {
	const char *script = arena_printf(arena,
					  "exec </dev/null 2>&1; cd %s && unset CORDON CLAUDE_PID "
					  "AI_AGENT GEMINI_PROJECT_DIR && %s",
					  shell_quote(arena, directory), line);
	auto_buffer struct buffer output = {0};
	posix_spawn_file_actions_t actions;
	int ends[2];
	pid_t pid;

	if (!pipe_open(ends))
		return strerror(errno);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	int code = posix_spawn(&pid, "/bin/sh", &actions, NULL,
			       (char *[]){"sh", "-c", (char *)script, NULL}, environ);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	fd_read_all(ends[0], &output, MAX_OUTPUT);
	close(ends[0]);
	if (code != 0)
		return strerror(code);
	waitpid(pid, NULL, 0);
	return text_trim(arena, buffer_text(&output));
}

static const char *ask_hook(struct arena *arena, const struct site *site, const char *directory,
			    const char *self) {
	const struct known_agent *agent = &known_agents[site->agent];
	const char *line = site_hook_line(arena, self, site->agent, &(strings){0});

	if (site->launcher != NULL)
		line = arena_printf(
			arena, "CLAUDE_PROJECT_DIR=$PWD AI_AGENT=claude-code_doctor_harness %s %s",
			shell_quote(arena, site->launcher), shell_quote(arena, line));
	return shell_output(
		arena, directory,
		arena_printf(arena,
			     "echo '{\"hook_event_name\": \"%s\", \"tool_name\": \"%s\", "
			     "\"tool_input\": {\"command\": \"" TRIAL_COMMAND "\"}}' | %s",
			     agent->event, agent->tool, line));
}

/* The line that the agent would run for the trial call. If NULL, *answer has what the hook said. */
static const char *line_for_trial(struct arena *arena, const struct site *site,
				  const char *directory, const char *scratch, const char **answer) {
	struct error err;
	const char *self = site_own_path(arena, &err);

	if (site->agent == AGENT_OPENCODE)
		return arena_printf(arena, "OPENCODE_PID=$$ %s -c '" TRIAL_COMMAND "'",
				    shell_quote(arena, site->launcher));
	*answer = self != NULL ? ask_hook(arena, site, directory, self)
			       : arena_strdup(arena, err.text);

	auto_json cJSON *reply = json_parse(*answer, strlen(*answer));
	const cJSON *output = json_get(reply, "hookSpecificOutput");
	const char *wrapped = json_text(
		json_get(output, "updatedInput") ?: json_get(output, "tool_input"), "command");
	if (site->agent != AGENT_CLAUDE)
		return arena_copy(arena, wrapped);
	if (output == NULL || wrapped != NULL ||
	    text_equal(json_text(output, "permissionDecision"), "deny"))
		return NULL;

	const char *file = shell_quote(arena, path_join(arena, scratch, "claude-doctor-cwd"));
	const char *call = arena_printf(arena, "eval '" TRIAL_COMMAND "' && pwd -P >| %s", file);
	return arena_printf(arena, "%s %s", shell_quote(arena, site->launcher),
			    shell_quote(arena, call));
}

const char *trial_call(struct arena *arena, const struct site *site, const char *directory) {
	struct scratch scratch;
	const char *output = "";

	if (!scratch_enter(arena, &scratch))
		return arena_printf(arena, "cannot create a scratch directory: %s",
				    strerror(errno));

	const char *line = line_for_trial(arena, site, directory, scratch.path, &output);
	if (line != NULL)
		output = shell_output(arena, directory, line);
	scratch_leave(&scratch);

	strings lines = strings_split(arena, output, "\n");
	return line != NULL && strings_contain(&lines, TRIAL_OUTPUT) ? NULL : output;
}
