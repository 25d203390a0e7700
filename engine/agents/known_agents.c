/* known_agents.c: the agents whose calls Cordon can take. */
#include "engine/agents/known_agents.h"

#include "platform/base/text.h"
#include "platform/inspect.h"

const struct known_agent known_agents[AGENT_COUNT] = {
	[AGENT_CLAUDE] = {"claude", "Claude Code", "PreToolUse", "Bash", "CLAUDE_PROJECT_DIR",
			  "CLAUDE_PID"},
	[AGENT_CODEX] = {"codex", "codex", "PreToolUse", "Bash"},
	[AGENT_GEMINI] = {"gemini", "gemini", "BeforeTool", "run_shell_command",
			  "GEMINI_PROJECT_DIR"},
	[AGENT_OPENCODE] = {"opencode", "opencode", .pid_variable = "OPENCODE_PID"},
};

enum agent_id agent_find(const char *name) {
	enum agent_id agent = 0;

	while (agent < AGENT_COUNT && !text_equal(name, known_agents[agent].name))
		agent++;
	return agent;
}

pid_t agent_pid(enum agent_id agent) {
	const char *text = env_value(known_agents[agent].pid_variable);
	uint64_t pid;

	return text != NULL && text_number(text, INT32_MAX, &pid) ? (pid_t)pid : 0;
}

const char *agent_working_directory(struct arena *arena, enum agent_id agent) {
	return inspect_directory(arena, agent_pid(agent));
}
