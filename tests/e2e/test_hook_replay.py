"""The installed hook and prefix, called as each agent calls them."""

import json
import os
import shlex

import pytest

from wire import Claude, hook_lines, request_of, shell_words

PROBE = "touch inside ~/outside; echo ${CORDON:+inside} $((6 * 7))"
OTHERS = ["codex", "gemini", "opencode"]


def was_confined(box, result):
    return result.stdout == "inside 42\n" and not box.path("~/outside").exists()


def installed(box, *arguments, scope="local"):
    box.prepare(f"cordon hook --install --scope {scope}")
    return Claude(box, *arguments, scope=scope)


def marked(claude, command=PROBE, **fields):
    reply = claude.ask(command, dangerouslyDisableSandbox=True, **fields)
    assert reply["permissionDecision"] == "ask"
    return reply["updatedInput"]["command"]


@pytest.mark.parametrize("scope", ["local", "user"])
def test_a_call_is_not_rewritten_and_its_cd_lasts_but_moves_no_root(box, scope):
    claude = installed(box, scope=scope)
    box.mkdir("it's sub")
    assert claude.ask("make") == {"hookEventName": "PreToolUse", "permissionDecision": "allow",
                                  "permissionDecisionReason": "runs inside Cordon"}
    assert claude.call('cd "it\'s sub"').stderr == ""
    claude.call("touch here ../up; exec 4>&- 5>&-; cd ~")
    assert box.path("it's sub/here").exists() and box.path("up").exists()
    assert claude.cwd == str(box.home)
    assert was_confined(box, claude.call(PROBE)) and was_confined(box, claude.start(PROBE))
    assert not box.path("~/inside").exists()


def test_leave_is_for_one_call_once(user):
    claude = installed(user)
    command = marked(claude)
    for other in PROBE, command + " ", command.replace(": ", ": 0", 1):
        assert was_confined(user, claude.start(other))
    assert was_confined(user, Claude(user).start(command))
    assert claude.start(command).stdout == "42\n"
    user.path("~/outside").unlink()
    again = claude.start(command)
    assert was_confined(user, again) and "has no leave" in again.stderr


@pytest.mark.parametrize("after", ["PostToolBatch", "UserPromptSubmit", "garbage", "a new call"])
def test_a_no_leaves_nothing_usable(user, after):
    claude = installed(user)
    command = marked(claude)
    if after == "garbage":
        assert claude.own(*hook_lines(claude.settings, "PostToolBatch"), input="{").returncode == 0
    elif after == "a new call":
        claude.ask(command)
    else:
        claude.event(after)
    assert was_confined(user, claude.start(command))


def test_a_subagents_question_outlasts_the_others_calls(user):
    claude = installed(user)
    command = marked(claude, subagent="a1")
    claude.call("true")
    assert claude.start(command).stdout == "42\n"


def test_a_command_can_neither_read_nor_forge_leave_nor_change_the_launcher(user):
    user.settings("user", {"sandbox": {"filesystem": {"allowWrite": ["~"]}}})
    claude = installed(user)
    marked(claude, subagent="a1")
    [handover] = user.path("~/.local/state/cordon/handovers").glob("*/*")
    result = claude.call(f"cat {handover}; touch {handover}2; echo >>{claude.prefix}; touch ~/ok")
    assert result.stdout == "" and user.path("~/ok").exists()
    assert len(os.listdir(handover.parent)) == 1
    assert user.path(claude.prefix).read_text().endswith('"$@"\n')


def test_only_claude_codes_own_commands_run_outside(user):
    user.settings("user", {"statusLine": {"command": "echo status $CORDON"}})
    claude = installed(user)
    assert claude.own("cat; echo $CORDON", input="through").stdout == "through\n"
    assert claude.own("exit 2").returncode == 2
    unnamed = {"AI_AGENT": None}
    assert claude.own("echo status $CORDON", env=unnamed).stdout == "status\n"
    assert was_confined(user, claude.own(PROBE, env=unnamed))
    assert was_confined(user, claude.own(PROBE, env={"CLAUDE_PROJECT_DIR": None}))
    assert was_confined(user, claude.start(PROBE, env={
        "CLAUDE_PROJECT_DIR": user.home, "AI_AGENT": "claude-code_2_harness"}))


def test_the_prefix_writes_no_file_but_claude_codes(user):
    claude = installed(user)
    victim = user.write("~/victim", "kept")
    user.host(claude.prefix, f"eval true && pwd -P >| {victim}", env=claude.env)
    user.prepare(f"ln -s {victim} /tmp/claude-1a2b-cwd")
    assert claude.start("cd /").stderr == ""
    assert (victim.read_text(), claude.cwd) == ("kept", "/")


def test_claude_codes_options_and_added_directories_count(user):
    first, second, later, other = (user.mkdir(f"/tmp/{name}") for name in "abcd")
    user.write("secret", "SECRET")
    claude = installed(user, "--add-dir", first, "../../b", "-p", other,
                       "--allowedTools", "Bash", "Bash(id *)",
                       "--disallowedTools=Write,Read(./secret) Bash(uname *)")
    claude.event("DirectoryAdded", directory=str(later))
    result = claude.start(f"cat secret; touch {first}/f {second}/f {later}/f {other}/f")
    assert [(path / "f").exists() for path in (first, second, later, other)] == [1, 1, 1, 0]
    assert result.stdout == "" and claude.ask("uname -a")["permissionDecision"] == "deny"
    assert [claude.ask(line, dangerouslyDisableSandbox=True)["permissionDecision"]
            for line in ("id -u", "make")] == ["allow", "ask"]
    Claude(user).start(f"touch {later}/g")
    assert not (later / "g").exists()


def test_the_mode_reaches_the_prefix_and_the_rewritten_call(box):
    claude = installed(box)
    line = f"curl -sf http://a.example.test:{box.web('a.example.test').port}/"
    refused = claude.call(line)
    assert refused.stderr.startswith("\n<sandbox_violations>\ndeny network-outbound a.example")
    box.terminal("cordon").expect("Mode")
    assert claude.call(line, "bypassPermissions").stdout == "hello\n"
    reply = json.loads(box.prepare("cordon hook", input=json.dumps({
        "tool_name": "Bash", "permission_mode": "bypassPermissions",
        "tool_input": {"command": line}})))
    assert box.prepare(reply["hookSpecificOutput"]["updatedInput"]["command"]) == "hello\n"


def test_the_briefing_offers_only_what_there_is(user):
    claude = installed(user)
    for event in "SessionStart", "SubagentStart":
        text = claude.event(event)["additionalContext"]
        assert "$TMPDIR" in text and "dangerouslyDisableSandbox" in text
    user.prepare("cordon config set sandbox.allowUnsandboxedCommands false")
    assert "dangerously" not in claude.event("SessionStart")["additionalContext"]
    user.prepare("cordon config set cordon.enabled false")
    assert claude.event("SessionStart") is None
    assert claude.call(PROBE).stdout == "42\n"


def test_the_log_has_the_models_own_commands(user):
    user.settings("user", {"permissions": {"deny": ["Bash(nc *)"]}})
    claude = installed(user)
    claude.call("echo 'a && eval b'")
    assert "tell the user" in claude.ask("nc h 1")["permissionDecisionReason"]
    claude.call("mkdir ~/out", dangerouslyDisableSandbox=True)
    events = map(json.loads, user.cordon("log", "--json").stdout.splitlines())
    assert [(event["command"], event["verdict"], event["sandboxed"]) for event in events] == [
        ("echo 'a && eval b'", "allow", True), ("nc h 1", "deny", False),
        ("mkdir ~/out", "allow", False)]


def test_credentials_are_hidden(user):
    user.write("~/.ssh/id_test", "SECRET")
    line = "cat ~/.ssh/id_test; echo ran"
    assert installed(user).call(line).stdout == "ran\n"
    user.prepare("cordon hook --uninstall; cordon hook --install --agent codex")
    assert user.host(*shell_words(user, "codex", line)).stdout == "ran\n"


def test_the_plain_prefix_confines_everything_and_keeps_the_directory(user):
    user.path("/tmp/bin/cordon-prefix").symlink_to("cordon")
    user.settings("local", {"env": {"CLAUDE_CODE_SHELL_PREFIX": "/tmp/bin/cordon-prefix"}})
    claude = Claude(user)
    assert was_confined(user, claude.own(PROBE))
    assert claude.start("cd ~").returncode == 0 and claude.cwd == str(user.home)
    assert was_confined(user, claude.start(PROBE))
    assert was_confined(user, user.host("cordon-prefix", "-c", PROBE))


def test_inside_cordon_calls_run_in_place_but_a_variable_cannot_claim_that(user):
    claude = installed(user)
    request = json.dumps({"tool_name": "Bash", "tool_input": {"command": PROBE}})
    reply = json.loads(user.run("cordon", "hook", input=request).stdout)["hookSpecificOutput"]
    assert reply["permissionDecisionReason"] == "runs inside Cordon"
    user.prepare("cordon hook --install --agent codex")
    for argv in (["bash", "-c", reply["updatedInput"]["command"]],
                 [claude.prefix, f"eval {shlex.quote(PROBE)}"], shell_words(user, "codex", PROBE)):
        result = user.run(*argv)
        assert was_confined(user, result) and "cordon:" not in result.stderr
    assert was_confined(user, claude.start(PROBE, env={"CORDON": 1, "SANDBOX_RUNTIME": 1}))


@pytest.mark.parametrize("variable, cause", [("SANDBOX_RUNTIME", "Claude Code's own sandbox"),
                                             ("CODEX_SANDBOX_NETWORK_DISABLED", "codex's own")])
def test_where_no_sandbox_can_be_built_nothing_runs(user, variable, cause):
    claude = installed(user)
    user.prepare("cordon hook --install --agent codex")
    for argv in [claude.prefix, claude.text("touch ran")], shell_words(user, "codex", "touch ran"):
        result = user.host("unshare", "-Ur", "sh", "-c",
                           'echo 0 >/proc/sys/user/max_user_namespaces; exec "$@"', "sh", *argv,
                           env={variable: 1})
        assert result.returncode == 125 and cause in result.stderr
    assert not user.path("ran").exists()


@pytest.mark.parametrize("agent", OTHERS)
def test_the_others_run_confined_or_not_at_all(user, agent):
    user.settings("user", {"sandbox": {"excludedCommands": ["touch *"]}, "permissions": {
        "deny": ["Bash(rmdir *)"], "ask": ["Bash(mkdir *)"], "allow": ["Bash(touch *)"]}})
    user.prepare(f"mkdir kept; cordon hook --install --agent {agent}")

    def call(command, cwd="."):
        argv = shell_words(user, agent, command, cwd)
        return argv and user.host(*argv, cwd=cwd)

    assert was_confined(user, call(PROBE)) and was_confined(user, call(PROBE, "~/"))
    assert call("touch excluded", "~/").returncode == 1
    assert call(f"touch {user.home}/excluded").returncode == 0
    assert "nobody was there" in call("mkdir asked").stderr
    call("rmdir kept")
    user.path("/tmp/bin/cordon").unlink()
    call("mkdir unguarded")
    assert {"kept", "asked", "unguarded"} & set(os.listdir(user.project)) == {"kept"}


def test_a_model_that_holds_the_terminal_is_never_asked(user):
    user.settings("user", {"permissions": {"ask": ["Bash(mkdir *)"]}})
    screen = user.terminal(*shell_words(user, "codex", "mkdir asked", line="cordon hook"))
    assert screen.wait() == 126 and "nobody was there" in screen.text.replace("\n", "")


@pytest.mark.parametrize("agent", ["codex", "gemini"])
def test_the_plain_hook_knows_each_shape(user, agent):
    assert was_confined(user, user.host(*shell_words(user, agent, PROBE, line="cordon hook")))


@pytest.mark.parametrize("agent, change, named", [
    ("codex", {"tool_name": "new_shell"}, "new_shell"),
    ("codex", {"tool_name": "exec_command", "tool_input": {"cmd": "ls"}}, "exec_command"),
    ("codex", {"tool_input": {"command": ["ls"]}}, "as text"),
    ("codex", request_of("gemini", "ls", "/"), "BeforeTool"),
    ("gemini", {"hook_event_name": "BeforeShell"}, "BeforeShell"),
    ("gemini", {"tool_input": {"script": "ls"}}, "tool_input.command"),
])
def test_an_unknown_shape_blocks_the_call(user, agent, change, named):
    request = {**request_of(agent, "ls", user.project), **change}
    result = user.cordon("hook", "--agent", agent, input=json.dumps(request))
    assert (result.returncode, result.stdout) == (2, "") and named in result.stderr


@pytest.mark.parametrize("lines, allowed", [
    ("*** Update File: a\n*** Move to: sub/b\n+*** Add File: /etc/x", True),
    ("*** Add File: a\n  *** Delete File: ../a", False),
    ("*** Update File: a\n*** Move to: .codex/hooks.json", False),
    ("*** Add File: link/x", False),
    ("*** Add File: .mcp.json\u00a0", False),
    ("*** Rename File: a", False),
])
def test_codex_patches_only_what_a_command_could_write(user, lines, allowed):
    user.prepare("ln -s ~ link; cordon hook --install --agent codex")
    request = request_of("codex", f"*** Begin Patch\n{lines}\n*** End Patch", user.project)
    reply = user.prepare("cordon hook", input=json.dumps({**request, "tool_name": "apply_patch"}))
    assert reply == "" if allowed else '"permissionDecision":"deny"' in reply


def test_a_patch_is_refused_with_the_cause_where_no_command_could_run(user):
    user.prepare("cordon hook --install --agent codex")
    user.prepare("git init -q x; truncate -s 17M x/.git/config")
    request = request_of("codex", "*** Begin Patch\n*** Add File: a\n*** End Patch", user.project)
    reply = user.prepare("cordon hook", input=json.dumps({**request, "tool_name": "apply_patch"}))
    assert '"permissionDecision":"deny"' in reply and "x/.git/config" in reply


def test_in_auto_mode_the_reviewer_answers_for_a_retry(user):
    review = user.write("~/review", "#!/bin/sh\ncase $(cat) in *good*) echo yes ;; "
                                    "*bad*) echo no ;; *) exit 1 ;; esac", 0o755)
    user.settings("user", {"cordon": {"reviewer": str(review)}})
    claude = installed(user)
    assert [claude.ask(f"mkdir ~/{name}", "auto", dangerouslyDisableSandbox=True)
            ["permissionDecision"] for name in ("good", "bad", "odd")] == ["allow", "deny", "ask"]


def test_after_a_no_the_model_is_offered_no_cure(user):
    claude = installed(user)
    panel = user.terminal("cordon")
    panel.expect("Mode")
    call = user.spawn(claude.prefix, claude.text("curl -s http://a.example.test/"), env=claude.env)
    panel.expect("allow this connection")
    panel.answer("n")
    assert call.communicate(timeout=30)[1].endswith("user denied\n")
