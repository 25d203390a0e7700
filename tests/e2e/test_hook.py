"""`cordon hook`, called as Claude Code calls it."""

import json

import pytest


def hook(box, command="true", mode="default", cwd=None, env=None, **fields):
    request = {"session_id": "s", "cwd": str(cwd or box.project), "permission_mode": mode,
               "hook_event_name": "PreToolUse", "tool_name": "Bash", "future": 1,
               "tool_input": {"command": command, **fields}}
    result = box.cordon("hook", input=json.dumps(request), env=env)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["hookSpecificOutput"] if result.stdout else None


def test_a_call_is_wrapped_byte_for_byte_and_keeps_its_other_fields(box):
    box.prepare("cordon hook --install")
    command = "printf '%s\\n' \"it's\" 'a!b' é\ntouch ~/x; echo $CORDON"
    output = hook(box, command, timeout=30000, description="d")
    wrapped = output["updatedInput"].pop("command")
    assert output == {"hookEventName": "PreToolUse", "permissionDecision": "allow",
                      "permissionDecisionReason": "runs inside Cordon",
                      "updatedInput": {"timeout": 30000, "description": "d"}}
    assert wrapped.startswith(f"/tmp/bin/cordon run --project {box.project} -c '")
    assert box.host("bash", "-c", wrapped).stdout == "it's\na!b\né\n1\n"
    assert not box.path("~/x").exists()
    assert hook(box, wrapped)["updatedInput"]["command"].count("cordon run") == 2


def test_an_agent_cannot_move_its_writable_root_with_cd(user):
    user.prepare("cordon hook --install")
    output = hook(user, f"touch here {user.project}/there", cwd=user.home,
                  env={"CLAUDE_PROJECT_DIR": user.project})
    user.host("bash", "-c", output["updatedInput"]["command"], cwd="~/")
    assert user.path("there").exists() and not user.path("~/here").exists()


def test_decisions_follow_the_rules_the_mode_and_the_parameters(user):
    user.settings("user", {"cordon": {"enabled": True}, "sandbox": {"excludedCommands": ["git *"]},
                           "permissions": {"deny": ["Bash(nc *)", "Bash(run_in_background:true)"]}})

    def outcome(*arguments, **fields):
        output = hook(user, *arguments, **fields)
        return output["permissionDecision"], "updatedInput" in output

    assert outcome("nc h 1") == ("deny", False)
    assert outcome("make", run_in_background=True) == ("deny", False)
    assert outcome("make", run_in_background=False) == ("allow", True)
    assert outcome("make", "plan") == ("ask", True)
    assert outcome("git push") == ("ask", False)
    assert outcome("make", dangerouslyDisableSandbox=True) == ("ask", False)


def test_doctor_warns_while_the_agents_own_sandbox_is_on_too(user):
    for both in (True, False):
        user.settings("user", {"cordon": {"enabled": True}, "sandbox": {"enabled": both}})
        assert ("are both on" in json.dumps(user.json("doctor"))) == both


def test_no_opinion_on_other_tools_or_while_switched_off(user):
    assert hook(user, "make") is None
    user.settings("user", {"cordon": {"enabled": True}})
    other = user.cordon("hook", input='{"tool_name": "Read", "tool_input": {}}')
    assert (other.returncode, other.stdout) == (0, "")


@pytest.mark.parametrize("text, settings", [
    ("", "{}"), ("{", "{}"), ("[]", "{}"), ('{"tool_name": "Bash"}', "{}"),
    ('{"tool_name": "Bash", "tool_input": {"command": "ls\\u0000; make"}}', "{}"),
    ('{"tool_name": "Bash", "tool_input": {"command": "ls", "command": "make"}}', "{}"),
    ('{"tool_name": "Bash", "cwd": "/nowhere", "tool_input": {"command": "ls"}}', "{}"),
    ('{"tool_name": "Bash", "tool_input": {"command": "ls"}}', "{broken"),
    pytest.param(json.dumps({"tool_name": "Bash", "tool_input": {
        "command": "ls", **{str(n): 0 for n in range(1000)}}}), "{}", id="endless-fields"),
])
def test_every_error_blocks_the_call(user, text, settings):
    user.write(user.settings_file("project"), settings)
    result = user.cordon("hook", input=text)
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith("cordon: ")


@pytest.mark.parametrize("before", [
    {"model": "x"},
    {"sandbox": {"enabled": True}, "hooks": {"PreToolUse": [
        {"matcher": "Edit", "hooks": [{"type": "command", "command": "lint"}]}]}},
])
def test_install_is_repeatable_and_uninstall_gives_the_file_back(user, before):
    user.settings("user", {"sandbox": {"enabled": True}})
    text = user.settings("local", before).read_text()
    user.prepare("cordon hook --install; cordon hook --install")
    ours = {"matcher": "Bash", "hooks": [{"type": "command", "command": "/tmp/bin/cordon hook"}]}
    assert user.saved("local")["hooks"]["PreToolUse"].count(ours) == 1
    effective = user.json("config")["settings"]
    assert effective["cordon"]["enabled"] and not effective["sandbox"]["enabled"]
    user.prepare("cordon hook --uninstall")
    assert user.settings_file("local").read_text() == text
