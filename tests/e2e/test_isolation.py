"""What a command is kept from: privileges, the host's processes, the kernel's controls."""

import os
import signal
import subprocess

import pytest

from box import REAL_ROOT, bind, mount
from processes import descendants, install

NESTING = {"cordon": {"allowNestedUserNamespaces": True}}
WEAKER = {"sandbox": {"enableWeakerNestedSandbox": True}}


def fields(text):
    return dict(line.replace(":", " ").split(None, 1) for line in text.splitlines())


def test_the_command_has_its_own_namespaces_and_ids_but_no_privilege(box):
    probe = ("for n in user mnt pid ipc net; do echo $n $(readlink /proc/self/ns/$n); done;"
             "grep -E '^(Cap|NoNew|Seccomp:)' /proc/self/status; echo ids $(id -u) $(id -g)")
    inside, outside = fields(box.sh(probe).stdout), fields(box.prepare(probe))
    assert all(inside[name] != outside[name] for name in ("user", "mnt", "pid", "ipc", "net"))
    assert {int(inside[f"Cap{name}"], 16) for name in ("Inh", "Prm", "Eff", "Bnd", "Amb")} == {0}
    assert (inside["NoNewPrivs"], inside["Seccomp"], inside["ids"]) == ("1", "2", outside["ids"])


def test_dev_is_minimal_and_its_own(box):
    mount("tmpfs", "/dev/shm", "tmpfs")
    box.write("/dev/shm/of-the-host", "")
    result = box.sh("echo $(ls /dev); echo $(ls /dev/pts); touch /dev/shm/own && ls /dev/shm;"
                    "head -c 3 /dev/urandom | wc -c; echo >/dev/null && script -qc tty /dev/null")
    assert result.stdout.splitlines() == [
        "fd full null ptmx pts random shm stderr stdin stdout tty urandom zero",
        "ptmx", "own", "3", "/dev/pts/0"]
    assert os.listdir("/dev/shm") == ["of-the-host"]


def test_a_device_node_outside_dev_is_dead(box):
    bind("/dev/zero", box.write("zero", ""))
    assert box.prepare("head -c 3 zero | wc -c") == "3\n"
    result = box.sh("head -c 3 zero | wc -c")
    assert result.stdout == "0\n" and "Permission denied" in result.stderr


def test_the_kernels_control_files_are_read_only(box):
    # Writing to /proc/pressure only subscribes to its events.
    result = box.sh("find /proc/[a-z]* /sys/kernel /sys/fs -maxdepth 3 -type f -writable "
                    "! -path '/proc/pressure/*' 2>&-;"
                    "printf renamed >/proc/$$/comm; cat /proc/$$/comm; :")
    assert result.stdout == "renamed\n"


@pytest.mark.skipif(not REAL_ROOT, reason="it takes real root to make another user's file")
def test_another_users_file_is_not_writable_even_for_root(box):
    os.chown(box.write("theirs", "kept"), 5151, 5151)
    result = box.sh("echo x >theirs; echo x >mine")
    assert "Permission denied" in result.stderr
    assert (box.path("theirs").read_text(), box.path("mine").read_text()) == ("kept", "x\n")


def test_the_hosts_processes_are_out_of_sight_and_reach(box):
    bystander = box.spawn("sleep", "60")
    assert box.host("kill", "-0", bystander.pid).returncode == 0
    result = box.sh(f"ps -eo comm=; kill -0 {bystander.pid}")
    assert result.stdout.split() == ["cordon-init", "bash", "ps"]
    assert "No such process" in result.stderr


def test_init_shows_nothing_of_cordon_and_cannot_be_disturbed(box):
    result = box.sh("tr -d '\\0' </proc/1/cmdline; echo; cat /proc/1/environ; head -c1 /proc/1/mem;"
                    "readlink -v /proc/1/fd/3 /proc/1/root; prlimit --pid 1 --nofile=0;"
                    "for s in KILL STOP TERM; do kill -$s 1; done; prlimit --pid $$ --nofile=99 &&"
                    "ulimit -n")
    assert (result.returncode, result.stdout) == (0, "cordon-init\n99\n")
    assert result.stderr.count("Permission denied") == 4
    assert "Operation not permitted" in result.stderr


def test_orphans_are_reaped(user):
    result = user.sh("(sleep 0.01 & echo $! >pid); while [ -e /proc/$(cat pid) ]; do sleep 0.01; "
                     "done; echo reaped")
    assert result.stdout == "reaped\n"


@pytest.mark.parametrize("bits", ["64", "32"])
def test_the_filter_refuses_the_dangerous_calls_and_no_others(user, bits):
    install(user, "calls")
    bare = user.host("calls", bits)
    if bare.returncode == -signal.SIGSEGV and bits == "32":
        pytest.skip("this kernel takes no 32-bit x86 calls")
    outside = fields(bare.stdout)
    harmless = ["getpid", "tcp-socket", "listen", "unix-socket", "own-limits", "connect"]
    expected = {name: outside[name] if name in harmless else "EPERM" for name in outside}
    expected["clone3"] = "ENOSYS"
    assert [outside[name] for name in harmless] == ["ok"] * 5 + ["EBADF"]
    brokered = {"datagram-pair": outside["datagram-pair"]} if bits == "64" else {}
    for flags in ([], ["--trace"]):
        assert fields(user.run("calls", bits, flags=flags).stdout) == expected | brokered
    user.settings("user", {"cordon": {"connectBroker": False}})
    assert fields(user.run("calls", bits).stdout) == {**expected, "unix-socket": "EPERM"}


def test_nested_namespaces_need_their_setting(box):
    line = "unshare -Urm true && echo nested; cordon run echo inner; touch ~/x"
    refused = box.sh(line)
    assert refused.stdout == "" and "cordon.allowNestedUserNamespaces" in refused.stderr
    box.settings("user", NESTING)
    allowed = box.sh(line)
    assert "Read-only file system" in allowed.stderr
    # Mapping user 0 takes a capability, and no command has one.
    assert allowed.stdout == ("" if box.as_root else "nested\ninner\n"), allowed.stderr


def test_a_nested_namespace_cannot_shed_the_rules(user):
    user.write("~/hidden/key", "content")
    user.settings("user", {**NESTING, "sandbox": {"filesystem": {"denyRead": ["~/hidden"]}}})
    result = user.run("unshare", "-Urm", "sh", "-c", "umount ~/hidden; cat ~/hidden/key;"
                      "mount -o remount,bind,rw /tmp; touch ~/x; echo ran")
    assert result.stdout == "ran\n" and not user.path("~/x").exists()


def test_a_covered_proc_stops_the_run_until_the_weaker_mode_is_chosen(box):
    bind("/dev/null", "/proc/uptime")
    refused = box.run("echo", "ran")
    assert (refused.returncode, refused.stdout) == (125, "")
    assert "fresh /proc" in refused.stderr
    box.prepare("cordon config" + refused.stderr.split("cordon config")[1])
    web = box.web("files.example.test")
    result = box.sh(f"test -d /proc/{os.getpid()} && echo outer; kill -0 {os.getpid()}; touch ~/x;"
                    f"cat /proc/{os.getpid()}/environ;"
                    f"curl -s --noproxy '*' files.example.test:{web.port}",
                    flags=["--allow-host", "files.example.test", "--trace"])
    assert result.stdout == "outer\nhello\n"
    assert all(text in result.stderr for text in
               ["No such process", "Permission denied", f"writing {box.home}/x (touch)"])


def test_the_weaker_mode_still_takes_a_fresh_proc_where_it_can(user):
    user.settings("user", WEAKER)
    assert user.run("ps", "-eo", "comm=").stdout.split() == ["cordon-init", "ps"]


def test_the_weaker_mode_is_ignored_under_the_scrub(user):
    bind("/dev/null", "/proc/uptime")
    user.settings("user", WEAKER)
    assert user.run("true").returncode == 0
    assert user.run("true", env={"CLAUDE_CODE_SUBPROCESS_ENV_SCRUB": "1"}).returncode == 125


@pytest.mark.skipif(not REAL_ROOT, reason="it takes real root to read init's memory")
def test_init_keeps_no_copy_of_a_denied_variable(user):
    user.settings("user", {"sandbox": {"credentials": {
        "envVars": [{"name": "TOKEN", "mode": "deny"}]}}})
    process = user.spawn("cordon", "run", "-c", "echo ready; read", stdin=subprocess.PIPE,
                         env={"TOKEN": "made-up-value"})
    assert process.stdout.readline() == "ready\n"
    found = [b"made-up-value" in open(f"/proc/{pid}/environ", "rb").read()
             for pid in [process.pid, *descendants(process.pid)]]
    assert found == [True, False, False]


def temp_directory(box, **options):
    result = box.sh("echo $TMPDIR", **options)
    assert result.returncode == 0, result.stderr
    return box.path(result.stdout.strip())


def test_the_temp_directory_is_private_lasting_and_the_projects_own(box):
    made = box.path(box.run("mktemp", "-d").stdout.strip())
    temp = temp_directory(box)
    assert made.parent == temp and made.is_dir()
    assert str(temp.parent) == f"/tmp/cordon-{box.uid}"
    assert temp.stat().st_mode & 0o777 == temp.parent.stat().st_mode & 0o777 == 0o700
    other = box.mkdir("/tmp/work/other")
    assert temp_directory(box, cwd=other) != temp
    assert "Read-only file system" in box.run("touch", temp / "x", cwd=other).stderr


def test_the_temp_directory_follows_a_short_override(user):
    short, long = user.mkdir("/tmp/short"), user.mkdir("/tmp/" + "long" * 10)
    system = user.mkdir("/tmp/system")
    for env, parent in [({"CLAUDE_CODE_TMPDIR": short}, short), ({"TMPDIR": system}, system),
                        ({"CLAUDE_CODE_TMPDIR": short, "TMPDIR": system}, short),
                        ({"CLAUDE_CODE_TMPDIR": long, "TMPDIR": system}, system),
                        ({"CLAUDE_CODE_TMPDIR": long}, user.path("/tmp"))]:
        assert temp_directory(user, env=env).parents[1] == parent


@pytest.mark.parametrize("kind", ["link", "foreign"])
def test_a_temp_directory_that_is_not_ours_stops_the_run(user, kind):
    path = user.path(f"/tmp/cordon-{user.uid}")
    if kind == "link":
        path.symlink_to(user.home)
    elif REAL_ROOT:
        path.mkdir(0o777)
    else:
        pytest.skip("it takes real root to make another user's directory")
    result = user.run("echo", "ran")
    assert (result.returncode, result.stdout) == (125, "") and str(path) in result.stderr
