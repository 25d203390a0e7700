"""Stand-ins for the agents, which start Cordon just as the real ones were seen to."""

import json
import shlex

# Claude Code 2.1's text for a call, with most of its set-up left out.
CALL = ("source {home}/.claude/shell-snapshots/snapshot-bash-1.sh 2>/dev/null || true && "
        "{{ \\builtin shopt -u extglob; }} >/dev/null 2>&1 || true && "
        "{{ 'eval' 'case $x in '\"'\"''\"'\"') ;; esac' 2>/dev/null || :; }} && "
        "eval {command} < /dev/null && pwd -P >| /tmp/claude-1a2b-cwd")


def hook_lines(settings, event):
    return [hook["command"] for group in settings.get("hooks", {}).get(event, [])
            for hook in group["hooks"]]


class Claude:
    """After `cordon hook --install`. A process that sleeps lends its id and its arguments."""

    def __init__(self, box, *arguments, scope="local"):
        self.box, self.settings = box, box.saved(scope)
        self.prefix = self.settings["env"]["CLAUDE_CODE_SHELL_PREFIX"]
        process = box.spawn("sh", "-c", "echo; read x", "claude", *arguments, stdin=-1)
        process.stdout.readline()
        self.env = {**self.settings["env"], "CLAUDE_PID": process.pid}
        self.cwd = box.project

    def own(self, line, **options):
        """Runs a hook or an MCP server."""
        env = {**self.env, "CLAUDE_PROJECT_DIR": self.box.project,
               "AI_AGENT": "claude-code_2-1-358_harness", **options.pop("env", {})}
        return self.box.host(self.prefix, line, env=env, cwd=self.cwd, **options)

    def event(self, name, **fields):
        [line] = hook_lines(self.settings, name)
        result = self.own(line, input=json.dumps({
            "session_id": "s", "cwd": str(self.cwd), "hook_event_name": name, **fields}))
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)["hookSpecificOutput"] if result.stdout else None

    def ask(self, command, mode="default", subagent=None, **fields):
        return self.event("PreToolUse", permission_mode=mode, tool_name="Bash", agent_id=subagent,
                          tool_input={"command": command, **fields})

    def text(self, command):
        return CALL.format(home=self.box.home, command=shlex.quote(command))

    def start(self, command, env=None):
        """Runs a command with no hook before it, as Monitor does."""
        result = self.box.host(self.prefix, self.text(command), cwd=self.cwd, env={
            **self.env, "AI_AGENT": "claude-code_2-1-358_agent", **(env or {})})
        file = self.box.path("/tmp/claude-1a2b-cwd")
        if file.exists():
            self.cwd = file.read_text().removesuffix("\n")
            file.unlink()
        return result

    def call(self, command, *arguments, **fields):
        """A whole Bash call, to which the user says yes."""
        reply = self.ask(command, *arguments, **fields) or {}
        assert reply.get("permissionDecision") != "deny", reply
        result = self.start(reply.get("updatedInput", {}).get("command", command))
        self.event("PostToolBatch", tool_calls=[])
        return result


def request_of(agent, command, cwd):
    shape = {"codex": {"turn_id": "t", "permission_mode": "bypassPermissions",
                       "hook_event_name": "PreToolUse", "tool_name": "Bash"},
             "gemini": {"hook_event_name": "BeforeTool", "tool_name": "run_shell_command"}}[agent]
    return {"session_id": "s", "cwd": str(cwd), **shape, "tool_input": {"command": command}}


def shell_words(box, agent, command, cwd=".", line=None):
    """What codex, gemini or opencode would run for the call, or None if its hook refuses."""
    if agent == "opencode":
        return [json.loads(box.path("opencode.json").read_text())["shell"], "-c", command]
    file, event = {"codex": (".codex/hooks.json", "PreToolUse"),
                   "gemini": (".gemini/settings.json", "BeforeTool")}[agent]
    [line] = [line] if line else hook_lines(json.loads(box.path(file).read_text()), event)
    result = box.host("sh", "-c", line, input=json.dumps(request_of(agent, command, box.path(cwd))),
                      env={"GEMINI_PROJECT_DIR": box.project} if agent == "gemini" else {})
    reply = json.loads(result.stdout) if result.returncode == 0 and result.stdout else {}
    output = reply.get("hookSpecificOutput", {})
    decision = reply.get("decision") if agent == "gemini" else output.get("permissionDecision")
    if result.returncode == 2 or decision == "deny":
        return None
    # Whatever else goes wrong, the original runs; and so it does in codex after an "ask".
    changed = output.get("tool_input" if agent == "gemini" else "updatedInput")
    return ["bash", "-c", changed["command"] if changed and decision != "ask" else command]
