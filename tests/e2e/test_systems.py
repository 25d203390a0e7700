"""What differs among distributions and containers."""

import os
import platform
from pathlib import Path

import pytest

from box import REAL_ROOT, mount
from processes import install
from secure import certificate, configure, root, serve, succeeded

REMOUNT_BIND, NOATIME, NODIRATIME, RELATIME, STRICTATIME = 0x1020, 0x400, 0x800, 1 << 21, 1 << 24


@pytest.mark.skipif(not REAL_ROOT, reason="only the real root may change how /proc is mounted")
def test_proc_may_keep_access_times_in_any_way(box):
    seen = set()
    for flags in (way | directories for way in (NOATIME, RELATIME, STRICTATIME)
                  for directories in (0, NODIRATIME)):
        mount("none", "/proc", flags=REMOUNT_BIND | flags)
        seen.add(os.statvfs("/proc").f_flag)
        assert succeeded(box.run("cat", "/proc/1/comm")) == "cordon-init\n"
    assert len(seen) == 6


@pytest.mark.parametrize("place", [
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem", "/etc/hashed/0123abcd.0"])
def test_roots_are_found_where_each_distribution_keeps_them(user, place):
    server = serve(user)
    roots = certificate("Another root")[0] + root()[0]
    mount("tmpfs", "/etc/ssl", "tmpfs")
    if Path("/etc/pki").is_dir():
        mount("tmpfs", "/etc/pki", "tmpfs")
    user.write(place, roots)
    configure(user)
    shown = succeeded(user.sh(f"curl -sS {server.url} && cat $SSL_CERT_FILE",
                              env={"SSL_CERT_FILE": None, "SSL_CERT_DIR": "/etc/hashed"}))
    assert shown.startswith("hello\n") and roots in shown and shown.count("-----BEGIN") == 3


def test_a_containers_apparmor_profile_is_named(user):
    install(user, "lacking")
    env = {"LD_PRELOAD": install(user, "confined", "-shared", "-fPIC"),
           "ASAN_OPTIONS": user.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0"}
    mount("tmpfs", "/proc/sys/kernel", "tmpfs")

    def cure(label, feature, restricted):
        user.write("/tmp/label", label + "\n")
        user.write("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", f"{restricted}\n")
        result = user.host("lacking", feature, "cordon", "run", "echo", "ran", env=env)
        assert (result.returncode, result.stdout) == (125, "")
        return result.stderr.splitlines()[1]

    docker = "docker-default (enforce)"
    said = cure(docker, "mounting", 0)
    assert "docker-default" in said and "apparmor=unconfined" in said and "seccomp" not in said
    said = cure(docker, "user-namespaces", 0)
    assert "apparmor=unconfined" in said and "seccomp=unconfined" in said
    said = cure(docker, "mounting", 1)
    assert "on the host" in said and "userns," in said and said.endswith("apparmor=nesting)")
    assert "profile cordon" in cure("unprivileged_userns (enforce)", "user-namespaces", 1)
    assert "AppArmor" not in cure("unconfined", "user-namespaces", 0)


def test_root_without_setfcap_is_told_so(box):
    # An ordinary user has no capability to lose, and needs none.
    without = ["setpriv", "--bounding-set=-setfcap", "--inh-caps=-setfcap"] if box.as_root else []
    result = box.host(*without, "cordon", "run", "echo", "ran")
    if not box.as_root:
        assert succeeded(result) == "ran\n"
        return
    assert (result.returncode, result.stdout) == (125, "")
    assert "--cap-add SETFCAP" in result.stderr and "seccomp" not in result.stderr
    assert "--cap-add SETFCAP" in box.host(*without, "cordon", "doctor").stdout


def test_musls_words_for_an_error_are_understood(user):
    user.write(".mcp.json", "{}")
    result = user.sh("rm .mcp.json 2>/dev/null || "
                     "{ echo \"rm: can't remove '.mcp.json': Resource busy\" >&2; exit 1; }",
                     flags=["--explain"])
    assert f"{user.project}/.mcp.json (inferred from the output)" in result.stderr


# Each call acts on the file of its own name, in the directory that is the argument.
CHANGE_ATTRIBUTES = """
import ctypes, os, socket, sys
os.chdir(sys.argv[1])
def raw(number, *arguments):
    ctypes.CDLL(None).syscall(*(ctypes.c_long(a) if isinstance(a, int) else a
                                for a in (number, *arguments)))
def fd(name):
    return os.open(name, os.O_RDONLY)
calls = {
    "bind": lambda name: socket.socket(socket.AF_UNIX).bind(name),
    "fchmod": lambda name: os.fchmod(fd(name), 0o600),
    "fchown": lambda name: os.fchown(fd(name), -1, os.getgid()),
    "utimensat": lambda name: os.utime(name),
    "futimens": lambda name: os.utime(fd(name)),
    "lsetxattr": lambda name: os.setxattr(name, "user.a", b"", follow_symlinks=False),
    "fsetxattr": lambda name: os.setxattr(fd(name), "user.a", b""),
    "removexattr": lambda name: os.removexattr(name, "user.a"),
    "lremovexattr": lambda name: os.removexattr(name, "user.a", follow_symlinks=False),
    "fremovexattr": lambda name: os.removexattr(fd(name), "user.a"),
    "fchmodat2": lambda name: raw(452, -100, name.encode(), 0o600, 0x100),
    "setxattrat": lambda name: raw(463, -100, name.encode(), 0, b"user.a", bytes(16), 16),
    "removexattrat": lambda name: raw(466, -100, name.encode(), 0, b"user.a"),
    "file_setattr": lambda name: raw(469, -100, name.encode(), bytes(24), 24, 0),
    "utime": lambda name: raw(132, name.encode(), 0),
    "utimes": lambda name: raw(235, name.encode(), 0),
    "futimesat": lambda name: raw(261, -100, name.encode(), 0),
}
for name in sys.argv[2:]:
    try:
        calls[name](name)
    except OSError:
        pass
print("ran")
"""
CALLS = """bind fchmod fchown utimensat futimens lsetxattr fsetxattr removexattr lremovexattr
    fremovexattr fchmodat2 setxattrat removexattrat file_setattr""".split()
if platform.machine() == "x86_64":
    CALLS += ["utime", "utimes", "futimesat"]


def test_a_trace_sees_each_call_that_changes_a_file(user):
    for directory in "~/outside", "inside":
        for name in set(CALLS) - {"bind"}:
            user.write(f"{directory}/{name}", "")
        result = user.run("python3", "-Ic", CHANGE_ATTRIBUTES, user.path(directory), *CALLS,
                          flags=["--trace"])
        assert result.stdout == "ran\n", result.stderr
    assert result.stderr == "" and user.path("inside/bind").is_socket()
    assert user.path("inside/fchmod").stat().st_mode & 0o777 == 0o600
    logged = user.cordon("log", "--json").stdout
    assert [name for name in CALLS if f'{user.home}/outside/{name}"' not in logged] == []


def test_a_trace_does_not_blame_what_succeeds(user):
    outside = user.write("~/outside", "")
    user.prepare(f"ln -s {outside} link; ln -s {user.project} ~/link")
    script = ("import os, socket; os.utime('link', follow_symlinks=False); os.fchmod(1, 0o600);"
              "os.lchown('link', -1, os.getgid()); socket.socket().bind(('127.0.0.1', 0));"
              "socket.socket(socket.AF_UNIX).bind('\\0abstract')")
    with outside.open("w") as inherited:
        result = user.run("python3", "-Ic", script, flags=["--trace"], stdout=inherited)
    assert (result.returncode, result.stderr) == (0, "")
    refused = user.sh("touch -h ~/link", flags=["--trace"])
    assert f"blocked writing {user.home} (touch)" in refused.stderr
