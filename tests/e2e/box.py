"""A scratch machine for one test: its own /tmp, /etc, network, HOME and project."""

import ctypes
import functools
import json
import os
import re
import shutil
import stat
import subprocess
import tempfile
import time
from pathlib import Path

from screen import SLOWDOWN, Screen
from web import Web

CHECKOUT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CORDON_BUILD", CHECKOUT / "build"))
AGENTS = Path(os.environ["CORDON_AGENTS"]).resolve() if os.environ.get("CORDON_AGENTS") else None
SANITIZED = "sanitize" in BUILD.name
USER_ID = 4242
# Routed to loopback but assigned to no interface, so Cordon takes it for another machine.
REMOTE = "203.0.113.7"
# False when an ordinary user runs the tests, who is root only inside a user namespace.
REAL_ROOT = Path("/proc/self/uid_map").read_text().split()[2] != "1"
# On disk, unless that is read-only, as it is when the tests themselves run in Cordon.
SCRATCH = "/var/tmp" if os.access("/var/tmp", os.W_OK) else tempfile.gettempdir()

_libc = ctypes.CDLL(None, use_errno=True)
_NAMESPACES = {"mnt": 0x20000, "net": 0x40000000}
_FILESYSTEM = 0x200
_BIND, _RECURSIVE, _PRIVATE = 0x1000, 0x4000, 0x40000


def _check(result, what):
    if result != 0:
        raise OSError(ctypes.get_errno(), f"{what}: {os.strerror(ctypes.get_errno())}")


def mount(source, target, kind="", flags=0, options=""):
    arguments = [os.fsencode(text) for text in (source, target, kind)]
    _check(_libc.mount(*arguments, ctypes.c_ulong(flags), options.encode()), f"mount {target}")


def bind(source, target):
    mount(source, target, flags=_BIND | _RECURSIVE)


@functools.cache
def stage_obstacle():
    """Why the scratch directory cannot hold a stage, or None. It mounts, so call it in a box."""
    with tempfile.TemporaryDirectory(dir="/tmp") as top:
        lower, upper, work = (tempfile.mkdtemp(dir=top) for _ in range(3))
        try:
            os.setxattr(upper, "user.probe", b"y")
            mount("overlay", lower, "overlay",
                  options=f"lowerdir={lower},upperdir={upper},workdir={work},userxattr,volatile")
        except OSError as error:
            return error.strerror
        _check(_libc.umount(os.fsencode(lower)), "umount")
    return None


def wait_until(condition, what="the condition", timeout=15):
    """Polls until condition() is true, and returns its value."""
    deadline = time.monotonic() + timeout * SLOWDOWN
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.01)
    return value


class Box:
    """Commands run as the box's user, in its project, with nothing of the caller's environment."""

    def __init__(self, as_root):
        self.as_root = as_root
        self.uid = 0 if as_root else USER_ID
        self.home = Path("/tmp/home")
        self.project = Path("/tmp/work/project")
        self.env = {
            "HOME": str(self.home),
            "PATH": "/tmp/bin:/usr/sbin:/usr/bin:/sbin:/bin:/usr/local/bin",
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            "TERM": "xterm-256color",
            "ASAN_OPTIONS": "log_path=/tmp/faults/asan",
            "UBSAN_OPTIONS": "log_path=/tmp/faults/ubsan:halt_on_error=1:print_stacktrace=1",
        }
        self._outer = {}
        self._endings = []
        self._scratch = None

    def enter(self):
        self._scratch = Path(tempfile.mkdtemp(prefix="cordon-test-", dir=SCRATCH))
        self._scratch.chmod(0o1777)
        (self._scratch / "bin").mkdir()
        shutil.copy(BUILD / "cordon", self._scratch / "bin")  # the checkout may be private
        self._outer = {name: os.open(f"/proc/thread-self/ns/{name}", os.O_RDONLY)
                       for name in _NAMESPACES}
        self._directory = os.getcwd()
        _check(_libc.unshare(sum(_NAMESPACES.values())), "unshare")
        mount("none", "/", flags=_PRIVATE | _RECURSIVE)
        self._isolate_etc()
        covered = {path: os.open(path, os.O_PATH) for path in (CHECKOUT, BUILD, AGENTS)
                   if path and path.is_relative_to("/tmp")}
        bind(self._scratch, "/tmp")
        self.mkdir(self.home)
        self.mkdir(self.project)
        for path, fd in covered.items():  # a checkout below /tmp stays in sight
            path.mkdir(parents=True, exist_ok=True)
            bind(f"/proc/thread-self/fd/{fd}", path)
            os.close(fd)
        self.mkdir("/tmp/faults").chmod(0o777)
        routes = f"link set lo up\nroute add local {REMOTE}/32 dev lo\n"
        subprocess.run(["ip", "-batch", "-"], input=routes, text=True, check=True, env=self.env)
        if not self.as_root and not REAL_ROOT:
            self._make_user()

    def _make_user(self):
        """Without real root the user is a user namespace, which all its processes must share."""
        with subprocess.Popen(
                ["unshare", "--user", f"--map-user={self.uid}", f"--map-group={self.uid}",
                 "sh", "-c", "echo; read line"],
                stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=self.env) as maker:
            maker.stdout.readline()
            fd = os.open(f"/proc/{maker.pid}/ns/user", os.O_RDONLY)
        self.at_end(lambda: os.close(fd))
        # A copy, since some tests cover /usr/bin.
        self._as_user = [shutil.copy(shutil.which("nsenter"), self.mkdir("/tmp/harness")),
                         f"--user=/proc/{os.getpid()}/fd/{fd}", "--preserve-credentials"]

    def _isolate_etc(self):
        layers = self._scratch / "etc-layers"
        layers.mkdir()
        mount("tmpfs", layers, "tmpfs")
        upper = layers / "upper"
        for name in ("upper", "work", "mask"):
            (layers / name).mkdir()
        # A whiteout keeps the real one unseen. It has a layer of its own, since replacing one in
        # the upper layer takes extended attributes, which an ordinary user may be unable to set.
        os.mknod(layers / "mask/claude-code", stat.S_IFCHR, 0)
        account = f"tester:x:{USER_ID}:{USER_ID}::{self.home}:/bin/bash\n"
        (upper / "passwd").write_text(Path("/etc/passwd").read_text() + account)
        (upper / "group").write_text(Path("/etc/group").read_text() + f"tester:x:{USER_ID}:\n")
        (upper / "hosts").write_text("127.0.0.1 localhost\n::1 localhost\n")
        (upper / "resolv.conf").write_text("nameserver 127.0.0.1\n")
        (upper / "nsswitch.conf").write_text("passwd: files\ngroup: files\nhosts: files\n")
        (upper / "gitconfig").write_text(
            "[user]\nname = tester\nemail = tester@example.test\n[init]\ndefaultBranch = main\n")
        try:
            mount("overlay", "/etc", "overlay",
                  options=f"lowerdir={layers}/mask:/etc,upperdir={upper},workdir={layers}/work")
        except OSError:  # as where /etc holds mounts that are not ours: copy what can be read
            entries = [entry for entry in Path("/etc").iterdir() if entry.name != "claude-code"]
            subprocess.run(["cp", "-RPn", *entries, upper], stderr=subprocess.DEVNULL)
            bind(upper, "/etc")

    def leave(self):
        for ending in reversed(self._endings):
            ending()
        _check(_libc.unshare(_FILESYSTEM), "unshare")  # a server's thread may still share it
        for name, fd in self._outer.items():
            _check(_libc.setns(fd, _NAMESPACES[name]), "setns")
            os.close(fd)
        if self._outer:
            os.chdir(self._directory)
        # A process that we kill during its leak check leaves a remark there, which is no finding.
        reports = (report.read_text() for report in self._scratch.glob("faults/*"))
        faults = [text for text in reports if re.search("ERROR:|runtime error|CHECK failed", text)]
        # A killed Cordon's other processes outlive it for a moment, and may still write there.
        wait_until(lambda: subprocess.run(["rm", "-rf", self._scratch]).returncode == 0,
                   "the scratch directory to go")
        assert not faults, "\n".join(faults)

    def at_end(self, ending):
        self._endings.append(ending)

    # Files. A relative path starts in the project; "~/" is the box's home.

    def path(self, path):
        text = str(path)
        return self.home / text[2:] if text.startswith("~/") else self.project / text

    def own(self, path):
        if REAL_ROOT:
            os.chown(path, self.uid, self.uid, follow_symlinks=False)
        return path

    def mkdir(self, path):
        path = self.path(path)
        if not path.is_dir():
            self.mkdir(path.parent)
            path.mkdir()
            self.own(path)
        return path

    def write(self, path, content, mode=0o644):
        path = self.path(path)
        self.mkdir(path.parent)
        if path.exists() and not os.access(path, os.W_OK):  # the real root's, so cover it
            with tempfile.NamedTemporaryFile(dir="/tmp", delete=False) as cover:
                bind(cover.name, path)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        path.chmod(mode)
        return self.own(path)

    def settings_file(self, scope):
        return self.path({
            "managed": "/etc/claude-code/managed-settings.json",
            "local": ".claude/settings.local.json",
            "project": ".claude/settings.json",
            "user": "~/.claude/settings.json",
        }[scope])

    def settings(self, scope, value):
        return self.write(self.settings_file(scope), json.dumps(value, indent=2) + "\n")

    def saved(self, scope):
        return json.loads(self.settings_file(scope).read_text())

    # Processes.

    def spawn(self, *argv, env=None, cwd=".", **options):
        """Starts argv with pipes. It is killed when the test ends."""
        argv = [word if isinstance(word, bytes) else str(word) for word in argv]
        if not self.as_root and REAL_ROOT:
            options = {"user": self.uid, "group": self.uid, "extra_groups": [], **options}
        elif not self.as_root:
            argv = [*self._as_user, *argv]
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True,
                   "stderr": subprocess.PIPE, "start_new_session": True, **options}
        environment = {name: str(value) for name, value in {**self.env, **(env or {})}.items()
                       if value is not None}
        process = subprocess.Popen(argv, env=environment, cwd=self.path(cwd), **options)
        self.at_end(lambda: (process.kill(), process.wait()))
        return process

    def host(self, *argv, input=None, timeout=60, **options):
        """Runs argv outside any sandbox, to its end."""
        if input is not None:
            options["stdin"] = subprocess.PIPE
        process = self.spawn(*argv, **options)
        out, err = process.communicate(input, timeout=timeout * SLOWDOWN)
        return subprocess.CompletedProcess(argv, process.returncode, out, err)

    def prepare(self, line, **options):
        """Runs a shell line outside, which must succeed, and returns its output."""
        result = self.host("bash", "-ec", line, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def cordon(self, *arguments, **options):
        return self.host("cordon", *arguments, **options)

    def run(self, *argv, flags=(), **options):
        return self.cordon("run", *flags, "--", *argv, **options)

    def sh(self, line, flags=(), **options):
        return self.cordon("run", *flags, "-c", line, **options)

    def json(self, subcommand, *arguments, **options):
        result = self.cordon(subcommand, "--json", *arguments, **options)
        assert result.stdout, result.stderr
        return json.loads(result.stdout)

    def terminal(self, *argv, columns=100, rows=30, **options):
        screen = Screen(self, argv, columns, rows, **options)
        self.at_end(screen.close)
        return screen

    # Servers.

    def name(self, name, address=REMOTE):
        """Makes name resolve outside the sandbox."""
        with open("/etc/hosts", "a") as hosts:
            hosts.write(f"{address} {name}\n")

    def web(self, *names, **options):
        """Starts an HTTP server that the names, loopback and REMOTE all lead to."""
        for name in names:
            self.name(name)
        server = Web(**options)
        self.at_end(server.close)
        return server
