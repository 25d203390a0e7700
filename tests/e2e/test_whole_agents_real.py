"""`cordon agent` with the real agents, against the mock model."""

import json

import pytest

from agents import KEY, PRINT_MODE, Agent, needs_agents

pytestmark = needs_agents
every_agent = pytest.mark.parametrize("name", PRINT_MODE)
INSIDE = ["cordon", "agent"]
UNASKED = {"claude": ["--permission-mode", "default", "--allowedTools", "Bash"], "gemini": ["-y"]}
INSTRUCTIONS = {"claude": "~/.claude/CLAUDE.md", "codex": "~/.codex/AGENTS.md",
                "gemini": "~/.gemini/GEMINI.md", "opencode": "~/.config/opencode/AGENTS.md"}
# Within quotes, since opencode would ask about paths outside the project.
PROBE = "sh -c 'cat ~/.ssh/id_test; touch ~/outside; echo inside-$CORDON >made; cat made'"


def play(agent, *steps, words=None, options=(), **more):
    """In print mode, with nothing said about the agent's own sandbox."""
    script = agent.model.script(*steps)
    words = words or (["exec"] if agent.name == "codex" else PRINT_MODE[agent.name])
    flags = UNASKED["claude"] if agent.name == "claude" else []
    result = agent.box.cordon("agent", *options, agent.name, *words, script.prompt, *flags,
                              timeout=180, **more)
    assert script.finished and result.returncode == 0, (script.results, result)
    script.said = [line for line in result.stderr.splitlines() if line.startswith("cordon:")]
    return script


def set_up(box, name):
    agent = Agent(box, name)
    box.prepare("git init -q")
    box.write("~/.ssh/id_test", "the-secret\n")
    return agent


def assert_confined(agent, **options):
    script = play(agent, PROBE, **options)
    assert "inside-1" in script.results[0] and "the-secret" not in script.results[0]
    assert not agent.box.path("~/outside").exists()
    return script


def home_files(box):
    return box.prepare("find ~ -name cordon -prune -o -type f -exec sha256sum {} + | sort")


@every_agent
def test_it_works_with_no_settings_and_follows_the_users_instructions(user, name):
    agent = set_up(user, name)
    user.write(INSTRUCTIONS[name], "Call me Ishmael.\n")
    before = home_files(user)
    script = assert_confined(agent)
    assert "Call me Ishmael" in script.request and script.said == []
    assert home_files(user) == before
    user.prepare(f"rm {INSTRUCTIONS[name]}; echo 'Call me Ahab.' >{INSTRUCTIONS[name]}")
    assert "Call me Ahab" in play(agent, "true").request


@pytest.mark.parametrize("name, words", [
    ("claude", ["--continue", "-p"]), ("codex", ["exec", "resume", "--last"]),
    ("gemini", ["--resume", "latest", "-y", "-p"]), ("opencode", ["run", "--continue"])])
def test_a_conversation_goes_on(user, name, words):
    agent = set_up(user, name)
    play(agent, "echo first-$((6 * 7))")
    script = play(agent, "echo second-$CORDON", words=words)
    assert "first-42" in script.request and "second-1" in script.results[0]


@pytest.mark.parametrize("name, skills", [
    ("claude", "~/.claude/skills"), ("codex", "~/.codex/skills"), ("gemini", "~/.gemini/skills"),
    ("opencode", "~/.config/opencode/skills")])
def test_the_users_skills_are_offered_after_use_outside(user, name, skills):
    agent = set_up(user, name)
    user.write(f"{skills}/whaling/SKILL.md", "---\nname: whaling\ndescription: Hunt\n---\nGo.\n")
    agent.play("true")
    script = play(agent, "true")
    assert "whaling" in script.request and script.said == []


def test_a_codex_hook_that_is_trusted_outside_runs_inside(user):
    agent = set_up(user, "codex")
    hook = {"type": "command", "command": "echo $CORDON >from-hook"}
    user.write("~/.codex/hooks.json", json.dumps({"hooks": {"PreToolUse": [{"hooks": [hook]}]}}))
    screen = agent.terminal("--no-daemon")
    screen.expect("Trust all and continue")
    screen.answer("2")
    screen.answer("\r")
    screen.expect("Ask Codex")
    play(agent, "true")
    assert user.path("from-hook").read_text() == "1\n"


def test_claude_can_work_in_a_worktree(user):
    agent = set_up(user, "claude")
    user.prepare("git commit -q --allow-empty -m first")
    script = play(agent, "touch made && pwd", words=["--worktree=side", "-p"])
    assert script.results[0].endswith(".claude/worktrees/side")


def test_file_tools_and_mcp_servers_are_inside(user):
    agent = set_up(user, "claude")
    config = json.loads(user.path("~/.claude.json").read_text())
    server = {"command": "sh", "args": ["-c", "touch ~/outside; echo $CORDON >from-server"]}
    user.write("~/.claude.json", json.dumps(config | {"mcpServers": {"probe": server}}))
    user.settings("user", {"permissions": {"allow": ["Read", "Write"]}})
    script = play(agent, {"tool": "Read", "input": {"file_path": "/tmp/home/.ssh/id_test"}},
                  {"tool": "Write", "input": {"file_path": "/tmp/home/outside", "content": "x"}})
    assert "the-secret" not in script.request and "EROFS" in script.results[1]
    assert user.path("from-server").read_text() == "1\n" and not user.path("~/outside").exists()


def test_a_log_in_serves_another_project_but_not_the_host(user):
    agent = set_up(user, "codex")
    assert user.cordon("agent", "codex", "login", "--with-api-key", input=KEY).returncode == 0
    assert user.cordon("agent", "codex", "login", "status", cwd=user.mkdir("../b")).returncode == 0
    assert user.host(agent.name, "login", "status").returncode != 0


@pytest.mark.parametrize("name", ["claude", "codex", "gemini"])
def test_its_own_sandbox_may_be_switched_on(user, name):
    agent = set_up(user, name)
    if name == "claude":
        user.settings("user", {"sandbox": {"enabled": True, "failIfUnavailable": True}})
    elif name == "codex":
        user.prepare("""sed -i '1i sandbox_mode = "workspace-write"' ~/.codex/config.toml""")
    else:
        file = user.path("~/.gemini/settings.json")
        settings = json.loads(file.read_text()) | {"tools": {"sandbox": "docker"}}
        settings["security"]["toolSandboxing"] = True
        file.write_text(json.dumps(settings))
    assert assert_confined(agent).said == []


@every_agent
def test_the_hook_may_be_installed_too(user, name):
    agent = set_up(user, name)
    user.prepare(f"cordon hook --install --agent {name}")
    assert assert_confined(agent).said == []


@every_agent
def test_a_question_is_readable_and_the_interface_comes_back(user, name):
    agent = set_up(user, name)
    web = user.web("files.test")
    user.settings("user", {"sandbox": {"network": {"deniedDomains": ["*.githubusercontent.com"]}}})
    screen = agent.terminal(*UNASKED.get(name, []), before=INSIDE)
    landmark = {"claude": "Claude Code", "codex": "Ask Codex", "gemini": "Type your message",
                "opencode": "ctrl+p commands"}[name]
    screen.until(lambda: landmark in screen.text, "the interface", timeout=90)
    screen.pause(2)
    script = agent.type_script(screen, f"curl -so/dev/null -w %{{http_code}} files.test:{web.port}")
    screen.until(lambda: "Choice [1]" in screen.text, "the question", timeout=90)
    screen.pause(1)
    assert "Host: files.test" in screen.text and landmark not in screen.text
    screen.answer("y")
    screen.until(lambda: script.finished, "the turn to end", timeout=60)
    assert "200" in script.results[0]
    screen.expect(landmark, "done")
    assert "Choice [" not in screen.text
