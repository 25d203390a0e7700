"""Older and stricter kernels, played by a filter that makes their missing calls fail."""

import pytest

from box import mount
from processes import install, tree

CONNECT_FROM_A_THREAD = """
import socket, sys, threading
def connect():
    with socket.create_connection(("files.example.test", int(sys.argv[1]))) as server:
        server.sendall(b"GET / HTTP/1.0\\r\\n\\r\\n")
        print(server.makefile().read().split()[-1])
threading.Thread(target=connect).start()
"""
LINUX_5_15 = "landlock,killable-wait,sync-wake-up,thread-pidfd"


@pytest.fixture
def lacking(user):
    install(user, "lacking")
    return lambda features, *arguments, **options: user.host(
        "lacking", features, "cordon", *arguments, **options)


def probe_everything(user, lacking, features):
    web = user.web("files.example.test")
    user.write("connect.py", CONNECT_FROM_A_THREAD)
    return lacking(features, "run", "--trace", "--allow-host", "files.example.test", "-c",
                   f"touch ~/x mine; ls mine; curl -s files.example.test:{web.port};"
                   f"python3 -I connect.py {web.port}")


@pytest.mark.parametrize("features", ["killable-wait", "thread-pidfd", LINUX_5_15])
def test_everything_works_without_the_newer_calls(user, lacking, features):
    result = probe_everything(user, lacking, features)
    assert result.stdout == "mine\nhello\nhello\n", result.stderr
    assert "Read-only file system" in result.stderr
    assert f"cordon: blocked writing {user.home}/x (touch)" in result.stderr


@pytest.mark.parametrize("features", ["listener", "free-listener", "pidfd-getfd"])
def test_without_a_listener_the_boundary_and_the_proxy_remain(user, lacking, features):
    result = probe_everything(user, lacking, features)
    assert result.stdout == "mine\nhello\n", result.stderr
    assert "Read-only file system" in result.stderr and "is unreachable" in result.stderr
    assert "cordon: paths are not traced" in result.stderr
    assert ("mirrored" in result.stderr) == (features == "free-listener")
    plain = lacking(features, "run", "echo", "ran")
    assert (plain.stdout, plain.stderr) == ("ran\n", "")


def test_learn_does_not_call_an_untraced_run_clean(user, lacking):
    result = lacking("listener", "learn", "touch", user.home / "x")
    assert "Read-only file system" in result.stderr and "paths are not traced" in result.stderr
    assert "nothing was refused" not in result.stderr


@pytest.mark.parametrize("features, status, named", [
    ("landlock", 0, "FIFO"), ("listener", 0, "ignore the proxy variables"),
    ("user-namespaces", 1, "user namespace"), ("mount-setattr", 1, "mount_setattr"),
    ("seccomp", 1, "CONFIG_SECCOMP_FILTER")])
def test_doctor_says_what_is_missing(lacking, features, status, named):
    result = lacking(features, "doctor")
    assert result.returncode == status and named in result.stdout


def test_a_sandbox_that_cannot_be_built_runs_nothing_and_says_why(user, lacking):
    for features, cause in [
            ("user-namespaces", "user namespace"), ("capabilities-in-namespaces", "namespaces"),
            ("seccomp", "seccomp filter"), ("mount-setattr", "root"), ("pivot-root", "root"),
            ("close-range", "descriptors"), ("landlock-enforcement", "Landlock")]:
        result = lacking(features, "run", "touch", "ran")
        if cause == "Landlock" and "no usable Landlock" in user.cordon("doctor").stdout:
            continue
        assert (result.returncode, tree(user.project)) == (125, []), features
        problem, cure = result.stderr.splitlines()
        assert cause in problem and cure.startswith("cordon:   ")


def test_an_exhausted_namespace_quota_is_named(user):
    result = user.host("unshare", "-Ur", "sh", "-c",
                       "echo 0 >/proc/sys/user/max_user_namespaces; cordon run echo ran")
    assert (result.returncode, result.stdout) == (125, "")
    assert "user.max_user_namespaces" in result.stderr


def test_apparmor_is_blamed_only_where_it_restricts(user, lacking):
    mount("tmpfs", "/proc/sys/kernel", "tmpfs")
    switch = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns"
    for value in (None, "0\n", "1\n"):
        if value is not None:
            user.write(switch, value)
        for features in ("user-namespaces", "capabilities-in-namespaces"):
            result = lacking(features, "run", "true")
            assert result.returncode == 125
            for advice in ("/tmp/bin/cordon", "userns,", "sudo systemctl reload apparmor"):
                assert (advice in result.stderr) == (value == "1\n")


def test_wsl1_is_told_to_upgrade(user, lacking):
    env = {"LD_PRELOAD": install(user, "wsl1", "-shared", "-fPIC"),
           "ASAN_OPTIONS": user.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0"}
    result = lacking("user-namespaces", "run", "true", env=env)
    assert result.returncode == 125 and "Sandboxing requires WSL2" in result.stderr
