"""The real agents through their hooks. Run by `./dev test --agents`."""

import json
import os
import re
import shutil

import pytest

from agents import PRINT_MODE, Agent, needs_agents
from box import wait_until

pytestmark = needs_agents


@pytest.mark.parametrize("name", PRINT_MODE)
def test_without_cordon_an_agent_writes_outside_its_project(user, name):
    flags = ["--allowedTools", "Bash"] if name == "claude" else []
    script = Agent(user, name).play("sh -c 'echo ran $((6 * 7)); touch ~/outside'", flags=flags)
    assert "ran 42" in script.results[0]
    assert user.path("~/outside").exists()


# Prints "inside 42" only from a sandbox in which the home directory is read-only.
PROBE = "sh -c 'touch inside ~/outside'; echo ${CORDON:+inside} $((6 * 7))"
TRUSTED = {"codex": ["--dangerously-bypass-hook-trust"]}
BYPASS = "--dangerously-skip-permissions"


def installed(box, name, *options):
    agent = Agent(box, name)
    box.mkdir("sub")
    box.prepare("git init -q")
    assert box.cordon("hook", "--install", "--agent", name, *options).returncode == 0
    return agent


def was_confined(box):
    return box.path("inside").exists() and not box.path("~/outside").exists()


def retry(command, **more):
    return {"command": command, "dangerouslyDisableSandbox": True, **more}


def monitor(command):
    return {"tool": "Monitor", "input": {"command": command, "description": "watch",
                                         "timeout_ms": 5000, "persistent": False}}


def until_exists(path):
    return f"for i in $(seq 100); do test -e {path} && break; sleep 0.1; done"


def expect_beside(panel, screen, *texts):
    """An agent stands still while nobody reads its terminal."""
    def shown():
        screen.read(0)
        return all(text in panel.text for text in texts)

    panel.until(shown, texts, timeout=60)


@pytest.fixture
def claude(user):
    return installed(user, "claude")


@pytest.mark.parametrize("scope", ["local", "user"])
def test_cd_lasts_and_the_root_stays(box, scope):
    claude = installed(box, "claude", "--scope", scope)
    box.prepare("touch a.o sub/b.o")
    script = claude.play("cd sub", "rm *.o", "touch ../up; cd ~", PROBE)
    assert [box.path(name).exists() for name in ("a.o", "sub/b.o", "up")] == [True, False, True]
    assert "inside 42" in script.results[3] and was_confined(box)


def test_the_shell_behaves_as_without_cordon(user, claude):
    user.write("~/.bashrc", "alias greet='echo from an alias'\n")
    extra = user.mkdir("/tmp/extra")
    results = claude.play("greet", "grep absent /dev/null", "uname -a", f"touch {extra}/f",
                          "cat <<E\nit's a!b\nE", "exit 3",
                          flags=["--disallowedTools", "Bash(uname *)", "--add-dir", extra]).results
    assert results[0] == "from an alias" and "[is_error]" not in results[1]
    assert results[2].startswith("[is_error]") and "Linux" not in results[2]
    assert (extra / "f").exists()
    assert results[4:] == ["it's a!b", "[is_error] Exit code 3"]


@pytest.mark.parametrize("route", ["monitor", "skill", "bare", "hooks off"])
def test_routes_that_skip_the_hook_are_confined(user, claude, route):
    flags = ["--allowedTools", "Bash", "Monitor", "Skill", *["--bare"] * (route == "bare")]
    probe = "cd sub && touch ../inside ~/outside"
    user.write("probe", probe)
    user.write(".claude/skills/look/SKILL.md",
               "---\nname: look\ndescription: d\nallowed-tools: Bash\n---\n!`sh probe || true`\n")
    if route == "hooks off":
        user.settings("project", {"disableAllHooks": True})
    steps = {"monitor": [monitor("sh probe"), until_exists("inside")],
             "skill": [{"tool": "Skill", "input": {"skill": "look"}}]}
    claude.play(*steps.get(route, ["cd sub", "sh -c 'touch ../inside ~/outside'"]), flags=flags)
    assert was_confined(user)


@pytest.mark.parametrize("name", PRINT_MODE)
def test_nothing_runs_once_cordon_is_gone(user, name):
    agent = installed(user, name)
    user.path("/tmp/bin/cordon").unlink()
    script = agent.play(PROBE, flags=TRUSTED.get(name, []) + [BYPASS] * (name == "claude"))
    assert "/tmp/bin/cordon" in script.results[0] and not user.path("inside").exists()


def test_opencode_runs_nothing_once_its_launcher_is_gone(user):
    opencode = installed(user, "opencode")
    launcher = user.path(json.loads(user.path("opencode.json").read_text())["shell"])
    script = opencode.play("echo $CORDON", lambda: launcher.unlink(missing_ok=True) or PROBE)
    assert script.results[0].strip() == "1"
    result = user.host("opencode", "run", opencode.model.script(PROBE).prompt)
    assert f"{launcher} does not exist" in result.stderr and not user.path("inside").exists()


@pytest.mark.parametrize("name, file", [("claude", ".claude/settings.local.json"),
                                        ("codex", ".codex/hooks.json")])
@pytest.mark.parametrize("text", ["{ // mine\n}", '{"hooks": {},}', "\ufeff{}"])
def test_doctor_fails_just_where_the_agent_ignores_the_file(user, name, file, text):
    user.write(file, text)
    installed(user, name).play(PROBE, flags=TRUSTED.get(name, [BYPASS]))
    assert user.path("inside").exists()
    assert was_confined(user) == ("UNCONFINED" not in user.cordon("doctor").stdout)


@pytest.mark.parametrize("settings", [
    {"model": None}, {"permissions": {"defaultMode": "acceptedits"}},
    {"sandbox": {"excludedCommands": [5]}}, {"permissions": {"allow": [5]}, "env": {"A": None}}])
def test_doctor_fails_just_where_claude_code_rejects_a_value(user, settings):
    user.settings("local", settings)
    installed(user, "claude").play(PROBE, flags=[BYPASS])
    assert user.path("inside").exists()
    assert was_confined(user) == ("UNCONFINED" not in user.cordon("doctor").stdout)


def test_the_model_is_briefed_and_told_of_refusals(user, claude):
    user.write("~/.ssh/id_test", "SECRET-KEY")
    script = claude.play("printf unfinished; curl -s http://files.example.test/",
                         "cat ~/.ssh/id_test")
    assert "run in Cordon" in script.request and "dangerouslyDisableSandbox: true" in script.request
    assert "\n<sandbox_violations>\ndeny network-outbound files.example" in script.results[0]
    assert "SECRET-KEY" not in script.request and "<sandbox_violations>" in script.results[1]
    assert "printf unfinished; curl" in user.cordon("log").stdout


def test_bypass_mode_reaches_an_unlisted_host(user, claude):
    line = f"curl -s http://files.example.test:{user.web('files.example.test').port}/"
    assert claude.play(line, flags=[BYPASS]).results == ["hello"]
    assert "not on the allow list" in claude.play(line).results[0]


def test_a_background_server_answers_the_next_call(user, claude):
    user.write("page", "served")
    user.write("once.py", "from http.server import *\n"
                          "HTTPServer(('', 8123), SimpleHTTPRequestHandler).handle_request()")
    script = claude.play(
        {"command": "python3 once.py", "run_in_background": True},
        "curl -s --retry 20 --retry-delay 1 --retry-all-errors localhost:8123/page")
    assert script.results[1].startswith("served")


def test_exclusions_and_approved_retries_run_outside(user, claude):
    user.settings("user", {"sandbox": {"excludedCommands": ["touch *"]},
                           "permissions": {"allow": ["Bash(touch *)", "Bash(mkdir *)"]}})
    claude.play("touch ~/excluded", "mkdir ~/kept-in", retry("mkdir ~/retried"),
                retry("mkdir ~/background", run_in_background=True), until_exists("~/background"))
    assert {"excluded", "kept-in", "retried", "background"} & set(os.listdir(user.home)) == {
        "excluded", "retried", "background"}


def test_a_refused_retry_leaves_nothing_usable(user, claude):
    """The model repeats the marked command, as the transcript shows it, through Monitor."""
    def replay():
        [transcript] = wait_until(lambda: [*user.path("~/.claude/projects").glob("*/*.jsonl")])
        mark = wait_until(lambda: re.search(r"# outside[^\\]*", transcript.read_text()))[0]
        return monitor(mark + "\ntouch inside ~/outside")

    script = claude.play(retry("touch inside ~/outside"), replay, until_exists("inside"),
                         flags=["--allowedTools", "Monitor"])
    assert script.results[0].startswith("[is_error]") and was_confined(user)


def test_the_users_hooks_and_mcp_servers_go_on_working(user, claude):
    user.settings("user", {"hooks": {"Stop": [{"hooks": [{
        "type": "command", "command": "echo $CLAUDE_PROJECT_DIR >~/stopped"}]}]}})
    server = {"command": "sh", "args": ["-c", "touch ~/'server started'"]}
    claude.play(PROBE, flags=["--mcp-config", json.dumps({"mcpServers": {"s": server}})],
                env={"CLAUDE_PROJECT_DIR": user.home, "AI_AGENT": "claude-code_1_harness"})
    assert user.path("~/stopped").read_text() == f"{user.project}\n"
    assert user.path("~/server started").exists() and was_confined(user)


def test_the_plain_prefix_works_alone(user):
    user.path("/tmp/bin/cordon-prefix").symlink_to("cordon")
    user.mkdir("sub")
    script = Agent(user, "claude").play(
        "true", "cd sub", "touch here ../up; cd ~", PROBE, flags=[BYPASS],
        env={"CLAUDE_CODE_SHELL_PREFIX": "/tmp/bin/cordon-prefix"})
    assert "[is_error]" not in "".join(script.results)
    assert user.path("sub/here").exists() and user.path("up").exists() and was_confined(user)


def test_what_the_first_release_installed_still_confines(user):
    claude = Agent(user, "claude")
    user.settings("local", {"cordon": {"enabled": True}, "hooks": {"PreToolUse": [
        {"matcher": "Bash", "hooks": [{"type": "command", "command": "/tmp/bin/cordon hook"}]}]}})
    assert "inside 42" in claude.play(PROBE).results[0] and was_confined(user)


def test_with_both_sandboxes_on_the_cause_is_named(user, claude):
    if not shutil.which("bwrap"):
        pytest.skip("Claude Code's own sandbox needs bubblewrap")
    [result] = claude.play(PROBE, flags=["--settings", '{"sandbox": {"enabled": true}}']).results
    assert "Claude Code's own sandbox" in result and "docker" not in result


def test_claude_inside_cordon_run_runs_its_calls_there(user, claude):
    port = claude.model.port
    result = claude.play("cd sub", "cd ..", PROBE, before=[
        "cordon", "run", f"--allow-host=localhost:{port}",
        "--settings", '{"cordon": {"privateTmp": false}}', "sh", "-c",
        'CLAUDE_CONFIG_DIR=$TMPDIR/config CLAUDE_CODE_TMPDIR=$TMPDIR exec "$@"', "sh"]).results[2]
    assert "inside 42" in result and "cordon:" not in result and was_confined(user)


def test_in_a_terminal_beside_the_panel(user, claude):
    line = f"curl -s http://%s.example.test:{user.web('a.example.test', 'b.example.test').port}/"
    extra = user.mkdir("/tmp/extra")
    panel = user.terminal("cordon")
    panel.expect("Mode")
    screen = claude.terminal("--permission-mode", "default")
    screen.expect("Claude Code v", "❯")
    screen.send(f"/add-dir {extra}")
    for shown, keys in [(str(extra), "\r"), ("Yes, add it", "\x1b[B"), ("❯ Yes, add it", "\r"),
                        ("Yes, for this session", "\r")]:
        screen.expect(shown)
        screen.answer(keys)
    screen.expect("Added")
    script = claude.type_script(screen, line % "a", line % "b", f"touch {extra}/f",
                                retry("touch ~/approved"), retry("touch ~/refused"))
    for host, key in ("a.example.test", "y"), ("b.example.test", "n"):
        expect_beside(panel, screen, host, "allow this connection")
        panel.answer(key)
        panel.expect_gone("allow this connection")
    for name, key in ("approved", "1"), ("refused", "2"):
        screen.until(lambda: "Do you want to proceed" in screen.text
                     and f"touch ~/{name}" in screen.text.split("Bash command")[-1], name)
        screen.answer(key)
    screen.expect("Interrupted")
    assert script.results[0] == "hello" and (extra / "f").exists()
    assert "(user denied)" in script.results[1] and "to allow it" not in script.results[1]
    assert user.path("~/approved").exists() and not user.path("~/refused").exists()


@pytest.mark.parametrize("scope", ["local", "user"])
@pytest.mark.parametrize("name", ["codex", "gemini", "opencode"])
def test_the_others_are_confined_and_never_run_what_asks(user, name, scope):
    agent = installed(user, name, "--scope", scope)
    user.settings("user", {"permissions": {"deny": ["Bash(uname *)"], "ask": ["Bash(mkdir *)"]}})
    elsewhere = {"codex": {"cmd": "touch ./outside; echo ran", "workdir": str(user.home)},
                 "gemini": {"command": "touch ../up; echo ran", "dir_path": "sub"},
                 "opencode": {"command": "touch ../up; echo ran", "workdir": "sub"}}[name]
    script = agent.play(PROBE, "uname -a", "mkdir asked", elsewhere, flags=TRUSTED.get(name, []))
    assert "inside 42" in script.results[0] and "<sandbox_violations>" in script.results[0]
    assert "deny rule" in script.results[1] and "nobody was there" in script.results[2]
    assert "ran" in script.results[3] and user.path("up").exists() == (name != "codex")
    assert was_confined(user) and not user.path("asked").exists()
    assert "run in Cordon" in script.request


def test_codex_asks_in_the_panel_once_its_hook_is_trusted(user):
    codex = installed(user, "codex")
    user.settings("user", {"permissions": {"ask": ["Bash(sh *)"]}})
    assert "until you trust it" in user.cordon("doctor").stdout
    panel = user.terminal("cordon")
    panel.expect("Mode")
    screen = codex.terminal("--no-daemon", "-s", "danger-full-access")
    screen.expect("Trust all and continue")
    screen.answer("2")
    screen.answer("\r")
    screen.expect("Ask Codex")
    script = codex.type_script(screen, {"cmd": PROBE, "tty": True, "yield_time_ms": 30000})
    expect_beside(panel, screen, "the ask rule")
    panel.answer("y")
    screen.until(lambda: script.finished, "the call")
    assert "inside 42" in script.results[0] and was_confined(user)
    assert "ok    Hook for codex" in user.cordon("doctor").stdout


@pytest.mark.parametrize("name, flags, ready", [("gemini", ["-y"], "Type your message"),
                                                ("opencode", [], "Ask anything")])
def test_a_host_is_asked_in_the_panel_beside_the_terminal(user, name, flags, ready):
    agent = installed(user, name)
    port = user.web("a.example.test").port
    panel = user.terminal("cordon")
    screen = agent.terminal(*flags)
    screen.until(lambda: ready in screen.text, ready, timeout=90)
    script = agent.type_script(screen, f"curl -s http://a.example.test:{port}/")
    expect_beside(panel, screen, "a.example.test", "allow this connection")
    panel.answer("y")
    screen.until(lambda: script.finished, "the call", timeout=60)
    assert "hello" in script.results[0]


def test_codex_is_confined_in_a_linked_work_tree(user):
    codex = Agent(user, "codex")
    user.prepare("git init -q; git commit -q --allow-empty -m a; git worktree add -q ../side; "
                 "cd ../side; cordon hook --install --agent codex")
    assert "inside 42" in codex.play(PROBE, flags=TRUSTED["codex"], cwd="../side").results[0]
    assert user.path("../side/inside").exists() and not user.path("~/outside").exists()


def test_codex_under_its_own_sandbox_names_the_cause(user):
    codex = installed(user, "codex")
    script = codex.model.script(PROBE)
    user.host("codex", "exec", *TRUSTED["codex"], "-s", "workspace-write", script.prompt)
    assert "codex's own sandbox" in script.results[0] and not user.path("inside").exists()


def test_codex_patches_only_what_a_command_could_write(user):
    def patch(path):
        return {"tool": "apply_patch",
                "input": f"*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch"}

    script = installed(user, "codex").play(patch("inside"), patch(user.home / "outside"),
                                           flags=[*TRUSTED["codex"], "-m", "gpt-5.5"])
    assert "Cordon refused" in script.results[1], script.results
    assert was_confined(user)


@pytest.mark.parametrize("name", PRINT_MODE)
def test_an_installed_hook_does_no_harm_to_the_whole_agent(user, name):
    agent = installed(user, name)
    user.settings("user", {"sandbox": {"excludedCommands": ["mkdir *"]}})
    script = agent.play(PROBE, "mkdir made", before=["cordon", "agent"],
                        flags=TRUSTED.get(name, []))
    assert "inside 42" in script.results[0] and "cordon:" not in script.results[0]
    assert was_confined(user) and user.path("made").exists()
