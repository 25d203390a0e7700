"""A session's limits outlive its trouble, and its grants do not outlive it."""

import os
import re
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from box import wait_until
from client import Client
from panel import open_panel
from peers import Inside, Server, assert_relays, policy
from processes import is_alive, state, survivors

HOST = "files.example.test"
SANDBOX_ON = {"sandbox": {"enabled": True}}


def open_session(box, *flags, **options):
    client = Client(box, *flags, **options)
    client.call("config")
    return client


def stop(process):
    process.send_signal(signal.SIGSTOP)
    wait_until(lambda: state(process.pid) == "T", "the session to stop")


@pytest.fixture
def stopped_plan(user):
    """A session in plan mode that is stopped, in a project where a call would run unasked."""
    user.settings("user", SANDBOX_ON)
    assert user.cordon("gate", "-c", "touch unasked").returncode == 0
    client = open_session(user, "--permission-mode", "plan")
    stop(client.process)
    return client


def test_a_call_waits_for_a_suspended_panel_and_is_then_asked_about(user):
    user.settings("user", SANDBOX_ON)
    screen = open_panel(user, "--permission-mode", "plan")
    stop(screen.process)
    call = user.spawn("cordon", "gate", "--quiet", "-c", "touch x")
    line = call.stderr.readline()
    assert "waiting for this project's session" in line and f"process {screen.process.pid}" in line
    screen.process.send_signal(signal.SIGCONT)
    screen.expect("$ touch x")
    assert not user.path("x").exists()
    screen.answer("y")
    screen.until(lambda: call.poll() is not None, "the call to end")
    assert call.returncode == 0 and user.path("x").exists()


def test_a_call_that_may_not_wait_does_not_run(user, stopped_plan):
    calls = [user.spawn("cordon", "gate", *flags, "-c", "touch x")
             for flags in (["--no-prompt"], ["--timeout", "1"])]
    check = user.cordon("check", "command", "touch x")
    assert (check.returncode, check.stdout) == (2, "") and "stopped or busy" in check.stderr
    for call in calls:
        assert "nothing ran" in call.communicate(timeout=30)[1] and call.returncode == 125
    assert not user.path("x").exists()


def test_killing_the_session_does_not_release_a_waiting_call(user, stopped_plan):
    call = user.spawn("cordon", "gate", "-c", "touch x")
    assert "waiting" in call.stderr.readline()
    stopped_plan.process.kill()
    assert "ended before it answered" in call.communicate(timeout=30)[1]
    assert call.returncode == 125 and not user.path("x").exists()


def test_a_session_whose_queue_is_full_is_still_a_session(user):
    user.settings("user", SANDBOX_ON)
    Path("/proc/sys/net/core/somaxconn").write_text("1")  # of the box's own network
    client = open_session(user, "--permission-mode", "plan")
    stop(client.process)
    calls = [user.spawn("cordon", "gate", "-c", f"touch x{n}") for n in range(5)]
    assert all("waiting" in call.stderr.readline() for call in calls)
    client.process.send_signal(signal.SIGCONT)
    for _ in calls:
        client.answer(client.request("prompt"), "no")
    assert [call.wait(30) for call in calls] == [126] * 5 and not list(user.project.glob("x*"))


def test_a_run_starts_beside_a_stopped_session_but_without_a_bypass(user):
    web = user.web(HOST)
    user.settings("user", {"permissions": {"defaultMode": "bypassPermissions"}})
    fetch = f"echo ran; curl -s {HOST}:{web.port}"
    assert user.sh(fetch).stdout == "ran\nhello\n"
    stop(open_session(user, "--permission-mode", "dontAsk").process)
    result = user.sh(fetch, flags=["--no-prompt"])
    assert result.stdout.startswith("ran\nConnection blocked") and len(web.requests) == 1
    assert "stopped or busy" in result.stderr


class Fetcher:
    """A running command that asks for the host whenever it is told to."""

    def __init__(self, box, *flags):
        web = box.web(HOST)
        line = f"while read; do curl -so /dev/null -w '%{{http_code}}\\n' {HOST}:{web.port}; done"
        self.process = box.spawn("cordon", "run", *flags, "-c", line, stdin=subprocess.PIPE)

    def reaches_host(self):
        print(file=self.process.stdin, flush=True)
        return {"200": True, "403": False}[self.process.stdout.readline().strip()]


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("flags", [
    ["--dangerously-skip-permissions"],
    ["--allow-dangerously-skip-permissions", "--permission-mode", "plan"]])
def test_a_bypass_ends_with_its_session(user, flags, ending):
    session = open_session(user, *flags).process
    command = Fetcher(user)
    assert command.reaches_host()
    session.send_signal(ending)
    session.wait(15)
    assert not command.reaches_host()


def test_a_bypass_ends_even_while_the_settings_are_broken(user):
    session = open_session(user, "--dangerously-skip-permissions").process
    command = Fetcher(user)
    assert command.reaches_host()
    user.write(user.settings_file("user"), "{")
    session.kill()
    session.wait()
    assert not command.reaches_host()


def test_a_commands_own_bypass_outlives_the_session(user):
    session = open_session(user, "--dangerously-skip-permissions").process
    command = Fetcher(user, "--dangerously-skip-permissions")
    assert command.reaches_host()
    session.kill()
    session.wait()
    assert command.reaches_host()


def test_a_mode_that_restricts_stays_until_another_session_opens(user):
    user.settings("user", {"permissions": {"defaultMode": "bypassPermissions"}})
    session = open_session(user, "--permission-mode", "dontAsk").process
    command = Fetcher(user)
    assert not command.reaches_host()
    session.kill()
    session.wait()
    assert not command.reaches_host()
    open_session(user)
    wait_until(command.reaches_host, "the command to join the new session")


def test_a_yes_ends_with_its_session(user):
    client = open_session(user)
    command = Fetcher(user)
    print(file=command.process.stdin, flush=True)
    client.answer(client.request("prompt"), "yes")
    assert command.process.stdout.readline() == "200\n" and command.reaches_host()
    client.process.kill()
    client.process.wait()
    assert not command.reaches_host()


def test_only_the_connections_that_needed_a_session_end_with_it(user):
    session = open_session(user, "--dangerously-skip-permissions").process
    listed, unlisted = Server(user, "listed.test"), Server(user, HOST)
    inside = Inside(user, policy("listed.test"))
    lasting, lapsing = inside.tunnel(listed), inside.tunnel(unlisted)
    assert_relays(*lapsing)
    session.kill()
    assert all(end.is_reset() for end in lapsing)
    assert_relays(*lasting)


STUBBORN = "trap '' TERM HUP PIPE; sleep 600 & echo $! >started; wait"


@pytest.mark.parametrize("sandboxed", [True, False])
def test_the_commands_of_a_killed_server_end(box, sandboxed):
    box.settings("user", {"sandbox": {"enabled": sandboxed}})
    client = open_session(box)
    client.start("run", command=STUBBORN)
    if not sandboxed:
        client.answer(client.request("prompt"), "yes")
    wait_until(box.path("started").exists, "the command to start")
    outsider = box.spawn("cordon", "run", "-c", "echo up; cat", stdin=subprocess.PIPE)
    assert outsider.stdout.readline() == "up\n"
    client.process.kill()
    client.process.wait()
    assert outsider.communicate("still here\n", timeout=15) == ("still here\n", "")
    wait_until(lambda: not survivors(), "every process to end")
    assert os.listdir(box.project) == ["started"]


def test_cancelling_ends_all_of_an_unsandboxed_call_with_a_timeout(user):
    client = open_session(user)
    call = client.start("run", command=STUBBORN, timeoutMs=600_000)
    client.answer(client.request("prompt"), "yes")
    started = user.path("started")
    pid = int(wait_until(lambda: started.exists() and started.read_text()))
    client.call("cancel", id=call)
    assert client.result(call)["cancelled"]
    wait_until(lambda: not is_alive(pid), "its child to end")


def serve_with_limit(box, option):
    box.settings("user", SANDBOX_ON)
    box.write("/tmp/limited/cordon", f'#!/bin/bash\nulimit {option}\nexec /tmp/bin/cordon "$@"\n',
              0o755)
    return Client(box, env={"PATH": "/tmp/limited:" + box.env["PATH"]})


def test_a_low_soft_limit_on_files_costs_no_call_and_reaches_the_command(user):
    client = serve_with_limit(user, "-Sn 256")
    os.mkfifo(user.path("go"), 0o666)
    user.own(user.path("go"))
    calls = [client.start("run", command="ulimit -Sn; : <go") for _ in range(100)]
    client.call("cancel", id=0)  # by now it has started them all
    with open(os.open(user.path("go"), os.O_RDWR), "wb"):
        assert [client.result(call)["stdout"] for call in calls] == ["256\n"] * 100


def test_a_low_hard_limit_refuses_the_calls_that_do_not_fit(user):
    client = serve_with_limit(user, "-n 100")
    calls = [client.start("run", command="sleep 1") for _ in range(30)]
    replies = [client.reply(call) for call in calls]
    assert all(reply["result"]["exitCode"] == 0 for reply in replies[:15])
    assert "ulimit -Hn" in replies[15]["error"]["message"]


def status_field(pid, name):
    return int(re.search(rf"^{name}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text(), re.M)[1])


def test_the_servers_memory_returns_after_large_results(user):
    if "sanitize" in os.environ.get("CORDON_BUILD", ""):
        pytest.skip("the sanitizer's allocator keeps what is freed")
    user.settings("user", SANDBOX_ON)
    client = open_session(user)
    before = status_field(client.process.pid, "VmRSS")
    calls = [client.start("run", command="yes '\1' | head -c 1000000") for _ in range(20)]
    assert all(len(client.result(call)["stdout"]) == 1000000 for call in calls)
    wait_until(lambda: status_field(client.process.pid, "VmRSS") < before + 4096, "the memory")


FLOOD = "touch started; exec yes"


@pytest.mark.parametrize("line", [FLOOD, "trap '' TERM; " + FLOOD])
def test_a_timeout_holds_on_a_terminal_that_nobody_reads(user, line):
    screen = user.terminal("cordon", "run", "--timeout", "1", "-c", line)
    assert screen.process.wait(20) == 124 and os.listdir(user.project) == ["started"]
    assert "icanon" in user.prepare("stty -a", stdin=screen.slave).split()


def test_a_timeout_holds_for_an_unsandboxed_call_on_such_a_terminal(user):
    user.settings("user", {"permissions": {"allow": ["Bash(yes)"]}})
    screen = user.terminal("cordon", "gate", "--timeout", "1", "-c", "yes")
    assert screen.process.wait(20) == 124


def test_a_timeout_holds_with_a_prompt_that_cannot_be_drawn(user):
    web = user.web(HOST)
    screen = user.terminal("cordon", "run", "--timeout", "2", "-c",
                           f"yes & sleep 0.5; curl -s {HOST}:{web.port}")
    assert screen.process.wait(20) == 124 and not web.requests


def test_a_timeout_holds_with_a_pipe_that_nobody_reads(user):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        processes = [user.spawn("cordon", "run", "--timeout", "1", "-c", "yes >&2", stderr=stderr)
                     for stderr in (subprocess.PIPE, theirs)]
        assert [process.wait(20) for process in processes] == [124, 124]


@pytest.mark.parametrize("line", [FLOOD, "timeout 0.3 yes; touch started"])
def test_sigterm_ends_a_run_on_a_terminal_that_nobody_reads(user, line):
    screen = user.terminal("cordon", "run", "-c", line)
    wait_until(user.path("started").exists, "the command")
    with pytest.raises(subprocess.TimeoutExpired):
        screen.process.wait(1)  # with no reason to end, it waits for the reader
    screen.process.terminate()
    assert screen.process.wait(20) == -signal.SIGTERM


def test_a_reader_that_comes_late_gets_everything(user):
    screen = user.terminal("cordon", "run", "--timeout", "600", "-c",
                           "timeout 0.3 yes; touch started; echo the end")
    wait_until(user.path("started").exists, "the command")
    with pytest.raises(subprocess.TimeoutExpired):
        screen.process.wait(1.2)
    screen.expect("the end")
    assert screen.wait() == 0


def test_an_idle_run_wakes_at_most_once_a_second(user):
    process = user.spawn("cordon", "run", "-c", "echo up; exec sleep 600")
    assert process.stdout.readline() == "up\n"
    wait_until(lambda: state(process.pid) == "S", "Cordon to wait")
    before = status_field(process.pid, "voluntary_ctxt_switches")
    with pytest.raises(subprocess.TimeoutExpired):
        process.wait(4)
    assert status_field(process.pid, "voluntary_ctxt_switches") - before <= 4
