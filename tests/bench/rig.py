"""The tests' scratch machine, with an ordinary user in it and the means to measure."""

import ctypes
import json
import os
import resource
import shutil
import statistics
import subprocess
import time
from pathlib import Path

from box import REAL_ROOT, Box

HOST = "bench.example.test"
CLIENT = "/tmp/bin/client.py"
CLONE_NEWUSER = 0x10000000


def interleaved(contenders, rounds, summary=statistics.median):
    """A summary of each one's figures. They take turns, so that noise falls on all alike."""
    figures = {name: [] for name in contenders}
    order = list(contenders)
    for turn in range(rounds):
        for name in order if turn % 2 == 0 else reversed(order):
            # srt takes seconds where the others take milliseconds.
            if name != "srt" or turn < 3:
                figures[name].append(contenders[name]())
    return {name: summary(each) for name, each in figures.items()}


def family(pid):
    """The process and all its descendants."""
    children = [int(child) for listing in Path(f"/proc/{pid}/task").glob("*/children")
                for child in listing.read_text().split()]
    return [pid, *(each for child in children for each in family(child))]


def cordons(pid):
    """Those of its family that are Cordon's own."""
    return [each for each in family(pid)
            if Path(f"/proc/{each}/comm").read_text().startswith("cordon")]


class Rig(Box):
    def __init__(self, srt):
        super().__init__(as_root=False)
        self.srt = srt
        self._witness = None

    @staticmethod
    def find_srt():
        """The words that start srt, or None."""
        srt, node = shutil.which("srt"), shutil.which("node")
        if srt is None or node is None:
            return None
        version = subprocess.check_output([node, "--version"], text=True)
        if int(version[1:].split(".")[0]) < 22:
            return None
        # It needs socat and ripgrep too, which may lie beside Node.
        return ["env", f"PATH={os.path.dirname(node)}:/usr/bin:/bin", node, os.path.realpath(srt)]

    def enter(self):
        super().enter()
        self.name(HOST)
        shutil.copy(Path(__file__).with_name("client.py"), CLIENT)
        # Tens of thousands of short connections would otherwise use up the ports.
        Path("/proc/sys/net/ipv4/tcp_tw_reuse").write_text("1")
        # Cordon's processes are undumpable, so only root can read how much memory they hold.
        self._witness = subprocess.Popen(
            ["sh", "-c", "while read -r file; do cat /proc/$file; echo END; done"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1)

    def leave(self):
        if self._witness:
            self._witness.communicate()
        super().leave()

    def become_user(self):
        """For good, so that no timed start includes a change of user."""
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        if REAL_ROOT:
            os.setgroups([])
            os.setgid(self.uid)
            os.setuid(self.uid)
        else:
            assert ctypes.CDLL(None).unshare(CLONE_NEWUSER) == 0
            Path("/proc/self/setgroups").write_text("deny")
            Path("/proc/self/uid_map").write_text(f"{self.uid} 0 1")
            Path("/proc/self/gid_map").write_text(f"{self.uid} 0 1")
        self.as_root = True  # to the box: start commands as whoever we are
        os.chdir(self.project)
        self.prepare("git init -q")

    def end_processes(self):
        while self._endings:
            self._endings.pop()()

    def sandboxes(self, filesystem=None, network=None, **more):
        """By contender, the words that run a program in its sandbox under these settings."""
        given = {"filesystem": filesystem, "network": network, **more}
        given = {key: value for key, value in given.items() if value}
        flags = ["--settings", json.dumps({"sandbox": given})] if given else []
        prefixes = {"cordon": ["cordon", "run", *flags, "--"]}
        if self.srt:
            given["filesystem"] = {"allowWrite": ["."], "denyRead": [], "denyWrite": [],
                                   **(filesystem or {})}
            given["network"] = {"allowedDomains": [], "deniedDomains": [], **(network or {})}
            file = self.write(f"~/srt-{time.monotonic_ns()}.json", json.dumps(given))
            prefixes["srt"] = [*self.srt, "--settings", str(file), "--"]
        return prefixes

    def output(self, *argv, **options):
        result = self.host(*argv, **options)
        assert result.returncode == 0, f"{argv}: {result.stderr}"
        return result.stdout

    def timer(self, program, *arguments, input=os.devnull, env=None):
        """A function that runs the program, which must succeed, and returns the milliseconds."""
        path = shutil.which(program, path=self.env["PATH"])
        env = {**self.env, **(env or {})}
        silence = [(os.POSIX_SPAWN_OPEN, fd, file, os.O_RDWR, 0)
                   for fd, file in enumerate([input, os.devnull])]
        complaints = [(os.POSIX_SPAWN_OPEN, 2, "/tmp/complaints", os.O_WRONLY | os.O_CREAT, 0o600)]

        def run():
            began = time.perf_counter()
            child = os.posix_spawn(path, [program, *arguments], env, setsid=True,
                                   file_actions=silence + complaints)
            status = os.waitpid(child, 0)[1]
            ended = time.perf_counter()
            assert status == 0, f"{program}: {Path('/tmp/complaints').read_text()}"
            return (ended - began) * 1000

        return run

    def _proc_lines(self, pid, name):
        print(f"{pid}/{name}", file=self._witness.stdin)
        lines = list(iter(self._witness.stdout.readline, "END\n"))
        assert lines, f"cannot read /proc/{pid}/{name}"
        return lines

    def memory(self, pids):
        """Their proportional set size together, in MiB."""
        return sum(int(line.split()[1]) for pid in pids
                   for line in self._proc_lines(pid, "smaps_rollup")
                   if line.startswith("Pss:")) / 1024

    def mappings(self, pids):
        return [line for pid in pids for line in self._proc_lines(pid, "maps")]
