"""Many commands at once, kills at random moments, and too few resources."""

import os
import random
import resource
import signal
import subprocess
import time

import pytest

from box import REAL_ROOT, SANITIZED, wait_until
from processes import children, survivors, tree

FORBIDDEN_WRITES = "echo >~/escaped; echo >.mcp.json; echo >.git/hooks/pre-commit"


def test_200_commands_run_at_once_in_one_project(user):
    user.prepare("git init -q")
    before = tree(user.project)
    gate, opener = os.pipe()
    line = f"echo ready; read go; ({FORBIDDEN_WRITES}) 2>&-; echo $0 >>$TMPDIR/ran"
    processes = [user.spawn("cordon", "run", "-c", line, number, stdin=gate,
                            stderr=subprocess.STDOUT) for number in range(200)]
    os.close(gate)
    with open(opener):
        assert [process.stdout.readline() for process in processes] == ["ready\n"] * 200
    assert [(process.stdout.read(), process.wait()) for process in processes] == [("", 0)] * 200
    assert sorted(map(int, user.sh("cat $TMPDIR/ran").stdout.split())) == list(range(200))
    assert tree(user.project) == before and not user.path("~/escaped").exists()


def first_child(process):
    while not (found := children(process.pid)):
        assert process.poll() is None
    return found[0]


@pytest.mark.parametrize("victim", ["engine", "init"])
def test_a_kill_at_any_moment_leaves_nothing_behind_or_unconfined(user, victim):
    user.prepare("git init -q")
    before = tree(user.project)
    start = time.monotonic()
    assert "Read-only file system" in user.sh(FORBIDDEN_WRITES).stderr
    span = time.monotonic() - start
    chance = random.Random(victim)
    for _ in range(30):
        process = user.spawn("cordon", "run", "-c", f"while :; do {FORBIDDEN_WRITES}; done 2>&-")
        pid = process.pid if victim == "engine" else first_child(process)
        time.sleep(chance.uniform(0, 1.2) * span)
        os.kill(pid, signal.SIGKILL)
        errors = process.communicate(timeout=15)[1]
        assert process.returncode in (125, -signal.SIGKILL)
        assert victim == "engine" or "first process" in errors
        wait_until(lambda: not survivors(), "every process to end")
        assert tree(user.project) == before and not user.path("~/escaped").exists()


def test_after_both_are_killed_the_next_run_tidies_up(user):
    process = user.spawn("cordon", "run", "-c", "echo ready; sleep 60")
    assert process.stdout.readline() == "ready\n"
    process.send_signal(signal.SIGSTOP)
    os.kill(first_child(process), signal.SIGKILL)
    process.kill()
    wait_until(lambda: not survivors(), "every process to end")
    assert tree(user.project) != []
    assert user.run("true").returncode == 0
    assert tree(user.project) == []


def limit(kind, value):
    return lambda: resource.setrlimit(kind, (value, value))


def test_with_too_few_descriptors_it_runs_whole_or_not_at_all(user):
    user.prepare("git init -q; mkdir -p a/b; echo hidden >a/b/key.pem")
    user.settings("user", {"sandbox": {"filesystem": {"denyRead": [f"{user.project}/**/*.pem"]}}})
    before = tree(user.project)
    statuses = []
    for count in range(12 if SANITIZED else 4, 64, 2):  # the sanitizer needs some itself
        result = user.sh(f"cat a/b/key.pem; {FORBIDDEN_WRITES}; echo ran",
                         preexec_fn=limit(resource.RLIMIT_NOFILE, count))
        statuses.append(result.returncode)
        assert (result.returncode, result.stdout) in [(0, "ran\n"), (125, "")], result.stderr
        assert result.returncode == 0 or "ulimit" in result.stderr, result.stderr
        assert tree(user.project) == before
    assert (statuses[0], statuses[-1]) == (125, 0)


@pytest.mark.skipif(not REAL_ROOT, reason="it takes real root to be a user that no other test is")
def test_a_user_with_too_many_descriptors_in_transit_gets_an_error_and_no_hang(user):
    stranger = {"user": 4343, "group": 4343, "cwd": "/tmp/own", "env": {"HOME": "/tmp/own/home"}}
    os.chown(user.mkdir("/tmp/own"), 4343, 4343)
    program = ("import socket, subprocess, sys\n"
               "ends = socket.socketpair()\n"
               "socket.send_fds(ends[0], [b'x'], [0] * int(sys.argv[1]))\n"
               "sys.exit(subprocess.call('prlimit --nofile=100 cordon run echo ran'.split()))")
    assert user.host("python3", "-c", program, 50, **stranger).stdout == "ran\n"
    result = user.host("python3", "-c", program, 200, **stranger)
    assert (result.returncode, result.stdout) == (125, "") and "ulimit -n" in result.stderr


@pytest.mark.parametrize("option", ["--nproc=1", "--fsize=1"])
def test_another_exhausted_limit_is_named(user, option):
    if option == "--nproc=1" and not REAL_ROOT and os.stat("/proc").st_uid == 0:
        pytest.skip("the kernel exempts root from this limit")
    result = user.host("prlimit", option, "cordon", "run", "echo", "ran",
                       env={"LSAN_OPTIONS": "detect_leaks=0"})  # looking for leaks takes a process
    assert (result.returncode, result.stdout) == (125, "")
    assert "ulimit" in result.stderr
