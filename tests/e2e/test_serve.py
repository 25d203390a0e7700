"""`cordon serve`, as a program's shell tool."""

import fcntl
import json
import re

import pytest

from box import CHECKOUT, wait_until
from client import Client

AUTO = {"enabled": True}


def serve(box, *flags, sandbox=AUTO, **permissions):
    settings = json.dumps({"sandbox": sandbox, "permissions": permissions})
    return Client(box, "--settings", settings, *flags)


def is_held(path):
    with open(path) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def test_run_answers_with_output_status_and_violations(box):
    box.mkdir("sub")
    result = serve(box).call("run", cwd="sub", command=(
        "pwd; printf '\\377\\0' >&2; touch ../made; exit 3"))
    assert result == {
        "exitCode": 3, "sandboxed": True, "stdout": f"{box.project}/sub\n",
        "stderr": "\ufffd\ufffd", "violations": [], "verdict": "allow", "truncated": False,
        "cancelled": False}
    assert box.path("made").exists()


def test_cwd_does_not_move_the_writable_root(user):
    result = serve(user).call("run", cwd=str(user.home), command="touch x", trace=True)
    assert result["violations"] == [f"deny openat {user.home}/x"]
    assert "<sandbox_violations>" in result["stderr"] and not user.path("~/x").exists()


def test_fifty_calls_keep_their_output_and_prompts_apart(user):
    web = user.web(*(f"h{n}.example.test" for n in range(50)))
    client = serve(user)
    calls = {client.start("run", command=f"echo {n}; curl -s h{n}.example.test:{web.port}"): n
             for n in range(50)}
    for _ in calls:
        prompt = client.request("prompt")
        n = calls[prompt["params"]["call"]]
        assert prompt["params"]["kind"] == "host"
        assert prompt["params"]["host"] == f"h{n}.example.test"
        client.answer(prompt, "yes" if n % 2 else "no")
    for call, n in calls.items():
        result = client.result(call)
        body = "hello\n" if n % 2 else "Connection blocked by network allowlist"
        refusals = [] if n % 2 else [
            f"deny network-outbound h{n}.example.test:{web.port} (user denied)"]
        assert (result["stdout"], result["violations"]) == (f"{n}\n{body}", refusals)


def test_command_prompts_and_the_saved_rule(user):
    client = serve(user, sandbox={**AUTO, "autoAllowBashIfSandboxed": False})
    for answer, status in [("no", 126), ("nonsense", 126), ("yes", 0), ("always", 0)]:
        call = client.start("run", command="touch made")
        prompt = client.request("prompt")
        assert prompt["params"]["kind"] == "command" and prompt["params"]["sandboxed"]
        client.answer(prompt, answer)
        assert client.result(call)["exitCode"] == status
        assert user.path("made").exists() == (status == 0)
    assert client.call("run", command="touch made")["exitCode"] == 0


def test_only_a_rule_that_would_help_is_offered(user):
    client = serve(user, sandbox={}, ask=["Bash(make *)"])
    offers = {"cc x": True, "make x": False, "cc *.c": False, "cc x >y": False, "cc '": False,
              "a; b; c; d; e; f": False}
    for line, offered in offers.items():
        call = client.start("run", command=line)
        prompt = client.request("prompt")
        assert prompt["params"]["canRemember"] == offered, line
        client.answer(prompt, "no")
        assert client.result(call)["verdict"] == "deny"


def test_carried_hosts_are_open_to_that_call_alone_and_the_deny_list_wins(user):
    web = user.web("a.example.test", "b.example.test")
    client = serve(user, "--permission-mode", "auto",
                   sandbox={**AUTO, "network": {"deniedDomains": ["b.example.test"]}})
    line = f"curl -sf a.example.test:{web.port} b.example.test:{web.port}"
    call = client.start("run", command=line, hosts=["*.example.test"])
    prompt = client.request("prompt")
    assert prompt["params"]["hosts"] == ["*.example.test"]
    client.answer(prompt, "yes")
    assert client.result(call)["stdout"] == "hello\n"
    assert client.call("check", kind="host", target="a.example.test")["verdict"] == "ask"


def test_streaming_keeps_characters_whole_and_capture_is_capped(user):
    client = serve(user)
    call = client.start("run", stream=True, command=(
        "printf 'a\\303'; until test -e seen; do sleep 0.01; done; printf '\\251'"))
    for data in "a", "é":
        assert client.request("output")["params"] == {"id": call, "stream": "stdout", "data": data}
        user.write("seen", "")
    assert client.result(call)["stdout"] == ""
    result = client.call("run", command="yes | head -c 5000000")
    assert result["truncated"] and result["stdout"].endswith("is cut here, at 1 MiB]\n")
    assert result["stdout"].count("y\n") == 1 << 19


def test_cancel_and_timeout_end_a_call_and_withdraw_its_prompt(user):
    client = serve(user)
    assert client.call("run", command="sleep 60", timeoutMs=100)["exitCode"] == 124
    call = client.start("run", command="curl -s a.example.test")
    prompt = client.request("prompt")
    assert client.call("cancel", id=call) == {"cancelled": True}
    assert client.result(call)["cancelled"]
    assert client.request("promptWithdrawn")["params"]["id"] == prompt["id"]
    assert client.call("cancel", id=call) == {"cancelled": False}


@pytest.mark.parametrize("sandbox", [AUTO, {}], ids=["sandboxed", "unsandboxed"])
def test_commands_end_when_the_client_goes_away(user, sandbox):
    lock = user.write("lock", "")
    client = serve(user, "--dangerously-skip-permissions", sandbox=sandbox)
    client.start("run", command="(trap '' TERM; flock lock sleep 60) & wait")
    wait_until(lambda: is_held(lock), "the command to start")
    client.process.stdin.close()
    assert client.process.wait(30) == 0
    wait_until(lambda: not is_held(lock), "the command to end")


def test_bad_lines_get_an_error_and_the_server_goes_on(user):
    client = serve(user)
    request = '{{"jsonrpc": "2.0", "id": 0, "method": "{}", "params": {}}}'.format
    for line, id, code in [
        ("{", None, -32700), ("[1]", None, -32600), ('{"id": 0, "method": "run"}', 0, -32600),
        ("x" * (5 << 20), None, -32600), ("[" * 100000, None, -32700),
        (request("dance", "{}"), 0, -32601), (request("run", "{}"), 0, -32602),
        (request("run", '{"command": "ls", "cwd": "/nowhere"}'), 0, -32602),
        (request("run", '{"command": "ls", "hosts": [1]}'), 0, -32602),
        (request("run", '{"command": "ls\\u0000x"}'), None, -32700),
        (request("check", "{}"), 0, -32602), (request("cancel", "{}"), 0, -32602),
    ]:
        client.write(line)
        assert client.reply(id)["error"]["code"] == code, line[:80]
    assert client.call("run", command="echo alive")["stdout"] == "alive\n"
    assert client.call("config")["settings"]["sandbox"]["enabled"] is True


def test_the_client_in_the_manual_works(user):
    manual = (CHECKOUT / "docs/serve.md").read_text()
    user.write("client.py", re.search(r"```python\n(.*?)```", manual, re.S)[1])
    result = user.host("/usr/bin/python3", "client.py")
    assert result.returncode == 0, result.stderr
    assert result.stdout == re.search(r"It prints:\n\n```\n(.*?)```", manual, re.S)[1]
