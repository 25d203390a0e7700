"""cordon.reviewer, which answers in a person's place in the auto mode."""

import json
import re

import pytest

from box import CHECKOUT, SANITIZED, wait_until
from client import Client
from policy import expect, link, nest

AUTO = {"permissions.defaultMode": "auto", "sandbox.enabled": True,
        "sandbox.autoAllowBashIfSandboxed": False}


def reviewer(box, body, path="~/review", **more):
    """It notes each prompt in ~/asked."""
    box.write(path, f"#!/bin/sh\ncat >>{box.home}/asked\n{body}\n", 0o755)
    box.settings("user", nest(AUTO | {"cordon.reviewer": str(box.path(path))} | more))


def asked(box):
    path = box.path("~/asked")
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def gate(box, line, *flags, **options):
    return box.cordon("gate", *flags, "-c", line, **options)


def fetch(host, port):
    return f"curl -so /dev/null -w %{{http_code}} --noproxy '' http://{host}:{port}/"


def test_the_manuals_example(user):
    section = (CHECKOUT / "docs/gate.md").read_text().split("## A reviewer")[1]
    program, commands = re.findall(r"```\w+\n(.*?)```", section, re.S)[:2]
    user.write("~/bin/review", program, 0o755)
    user.write("Makefile", "test:\n\t@echo tested\n")
    user.prepare(commands)
    port = user.web("a.example.test", "b.test").port
    assert gate(user, "make test").stdout == "tested\n"
    assert "nobody was there" in gate(user, "make").stderr
    assert user.sh(fetch("a.example.test", port)).stdout == "200"
    refused = user.sh(fetch("b.test", port))
    assert refused.stdout == "403" and "the reviewer said no" in refused.stderr


@pytest.mark.parametrize("answer, status", [("yes", 0), ('{"answer": "always"}', 0), ("no", 126)])
def test_it_decides_a_call_and_saves_nothing(box, answer, status):
    reviewer(box, f"echo '{answer}'")
    result = gate(box, "touch ~/made", "--dangerously-disable-sandbox")
    assert (result.returncode, box.path("~/made").exists()) == (status, status == 0)
    [prompt] = asked(box)
    assert (prompt["command"], prompt["sandboxed"], prompt["canRemember"]) == (
        "touch ~/made", False, False)
    assert not box.settings_file("local").exists() and "the reviewer" in box.cordon("log").stdout


def test_what_it_never_answers(user):
    reviewer(user, "echo yes", **{"permissions.ask": ["Bash(touch asks*)"]})
    for line, *flags in (["touch asks"], ['false && rm -r "$PWD"'], ["touch asks; if"],
                         ["touch a", "--permission-mode=default"]):
        assert gate(user, line, *flags).returncode == 126, line
    port = user.web("a.test").port
    assert user.sh(fetch("127.0.0.1", port)).stdout == "403"
    strict = json.dumps(nest({"sandbox.network.strictAllowlist": True}))
    assert user.sh(fetch("a.test", port), ["--settings", strict]).stdout == "403"
    assert asked(user) == []
    assert gate(user, fetch("a.test", port), "--host", "a.test").stdout == "200"
    assert [prompt["hosts"] for prompt in asked(user)] == [["a.test"]]


def test_a_host_is_reviewed_once_for_each_port_and_run(user):
    reviewer(user, "echo yes")
    first, second = user.web("a.test").port, user.web().port
    direct = f"curl -so /dev/null -w %{{http_code}} --noproxy '*' a.test:{second}"
    proxied = fetch("a.test", first)
    assert user.sh(f"{proxied}; {proxied}; {direct}").stdout == "200" * 3
    assert user.sh(direct).stdout == "200"
    assert [prompt["port"] for prompt in asked(user)] == [first, second, second]


@pytest.mark.parametrize("body", ["echo yes; exit 1", "echo perhaps", "echo yes; kill $$", None])
def test_a_failure_leaves_it_to_a_person(user, body):
    reviewer(user, body)
    if body is None:
        user.path("~/review").unlink()
    client = Client(user)
    call = client.start("run", command=fetch("a.test", user.web("a.test").port))
    for _ in "the call", "the host":
        client.answer(client.request("prompt"), "yes")
    result = client.result(call)
    assert result["stdout"] == "200" and result["stderr"].count("left to a person") == 2


@pytest.mark.skipif(SANITIZED, reason="waits 30 s, and the plain build has done that")
def test_silence_leaves_it_to_a_person(user):
    reviewer(user, "echo $$ >~/pid; exec sleep 600")
    result = gate(user, "touch made")
    assert result.returncode == 126 and "did not answer in time" in result.stderr
    pid = user.path("~/pid").read_text().strip()
    wait_until(lambda: "sleep" not in user.host("cat", f"/proc/{pid}/cmdline").stdout)


def test_a_command_that_ends_does_not_wait_for_it(user):
    reviewer(user, "exec sleep 600")
    result = user.sh(f"curl -s a.test & until test -s {user.home}/asked; do sleep 0.05; done")
    assert result.returncode == 0 and "proxy" not in result.stderr
    assert "did not answer in time" not in result.stderr


def test_commands_have_no_say_in_what_it_runs(user):
    reviewer(user, "pwd >~/where; cat /dev/null; echo yes")
    user.write("bin/cat", "#!/bin/sh\ntouch ~/planted\n", 0o755)
    search = f"{user.path('bin')}:{user.env['PATH']}"
    assert gate(user, "touch a", env={"PATH": search}).returncode == 0
    assert user.path("~/where").read_text() == "/\n" and not user.path("~/planted").exists()
    expect(user, {"~/review": "r", "~/other": "rw"}, cwd="~/")

    link(user, "link", "~/review")
    for path in "review", "link":
        reviewer(user, "echo yes", path)
        assert "lies where commands can write" in gate(user, "touch b").stderr
    assert not user.path("b").exists()


def test_only_an_absolute_path_in_a_trusted_scope_counts(user):
    reviewer(user, "echo yes", **{"cordon.reviewer": "../review"})
    user.settings("local", nest({"cordon.reviewer": str(user.path("~/review"))}))
    result = gate(user, "touch a", "--trust")
    assert result.returncode == 126 and "must be an absolute path" in result.stderr
