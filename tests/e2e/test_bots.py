"""What a chat bot gets: its .env file with nobody to ask, and a server that cannot sandbox."""

import pytest

from client import Client
from policy import nest

OUTSIDE = "touch ~/made"


def env_file(box, *lines):
    text = "\n".join(["APPROVED_DIRECTORY=/tmp/work", "SANDBOX_EXCLUDED_COMMANDS=touch,rm", *lines])
    return ["--env-file", box.write("/tmp/work/.env", text)]


def gate(box, line, flags):
    return box.cordon("gate", *flags, "-c", line)


@pytest.mark.parametrize("setting, line", [("", OUTSIDE), ("SANDBOX_ENABLED=false", ": >~/made")])
def test_with_no_session_it_runs_and_says_so(box, setting, line):
    result = gate(box, line, env_file(box, setting))
    assert result.returncode == 0 and box.path("~/made").exists()
    assert result.stderr.count("\n") == 1 and "unconfined" in result.stderr


def test_a_session_is_asked(user):
    flags = env_file(user)
    client = Client(user, *flags)
    call = client.start("run", command=OUTSIDE)
    client.answer(client.request("prompt"), "no")
    assert client.result(call)["exitCode"] == 126 and not user.path("~/made").exists()


@pytest.mark.parametrize("settings", [
    {"permissions.deny": ["Bash(touch *)"]}, {"permissions.ask": ["Bash(touch *)"]},
    {"permissions.ask": ["Bash"]}, {"permissions.defaultMode": "plan"},
    {"permissions.defaultMode": "dontAsk"}, {"allowManagedPermissionRulesOnly": True},
    {"permissions.disableBypassPermissionsMode": "disable"}])
def test_rules_and_locks_still_hold(user, settings):
    user.settings("managed", nest(settings))
    assert gate(user, OUTSIDE, env_file(user)).returncode == 126
    assert not user.path("~/made").exists()


def test_a_retry_and_a_critical_path_still_need_a_person(user):
    flags = env_file(user)
    assert gate(user, "mkdir ~/made", [*flags, "--dangerously-disable-sandbox"]).returncode == 126
    assert user.json("check", *flags, "command", "rm -r ~")["verdict"] == "ask"
    assert gate(user, "rm -r .", flags).returncode == 126


@pytest.mark.parametrize("value, refused", [
    ("Bash", ["echo a", "echo b,c"]), ('["WebFetch", "Bash"]', ["echo a", "echo b,c"]),
    ("Read(x,Bash), Bash(echo b,c)", ["echo b,c"]), ("BashOutput", [])])
def test_disallowed_tools(user, value, refused):
    for unchecked in False, True:
        flags = env_file(user, f"CLAUDE_DISALLOWED_TOOLS={value}",
                         f"DISABLE_TOOL_VALIDATION={unchecked}")
        assert [line for line in ("echo a", "echo b,c") if gate(user, line, flags).returncode] == (
            [] if unchecked else refused)


@pytest.mark.parametrize("value", ["Bash(echo", "[Bash"])
def test_a_broken_list_of_tools_runs_nothing(user, value):
    result = gate(user, "echo ran", env_file(user, f"CLAUDE_DISALLOWED_TOOLS={value}"))
    assert (result.returncode, result.stdout) == (125, "") and "not closed" in result.stderr


@pytest.mark.parametrize("required, possible", [(True, False), (True, True), (False, False)])
def test_serve_does_not_start_without_a_required_sandbox(user, required, possible):
    user.settings("user", {"sandbox": {"enabled": True, "failIfUnavailable": required}})
    limit = "" if possible else "echo 0 >/proc/sys/user/max_user_namespaces;"
    result = user.host("unshare", "-Ur", "sh", "-c", limit + "exec cordon serve",
                       input='{"jsonrpc": "2.0", "id": 1, "method": "config"}\n')
    if required and not possible:
        assert (result.returncode, result.stdout) == (1, "") and "user namespace" in result.stderr
    else:
        assert result.returncode == 0 and '"result"' in result.stdout
