"""Looking at a box's processes, and building the C programs that some tests run."""

import functools
import os
import re
import subprocess
import tempfile
from pathlib import Path

PROGRAMS = Path(__file__).parent / "programs"


@functools.lru_cache
def _compile(name, flags):
    with tempfile.TemporaryDirectory(dir="/tmp") as directory:
        output = Path(directory) / name
        subprocess.run(["cc", "-D_GNU_SOURCE", "-Wall", *flags, "-o", output,
                        PROGRAMS / f"{name}.c"], check=True, env={"PATH": "/usr/bin:/bin"})
        return output.read_bytes()


def install(box, name, *flags):
    """Puts programs/NAME.c, compiled, on the box's PATH."""
    return box.write(f"/tmp/bin/{name}", _compile(name, flags), 0o755)


def _fields(pid):
    """What follows the name in /proc/PID/stat, or nothing once it is gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return []


def state(pid):
    return "".join(_fields(pid)[:1])


def is_alive(pid):
    return state(pid) not in ("", "Z", "X")


def children(parent):
    try:
        return list(map(int, Path(f"/proc/{parent}/task/{parent}/children").read_text().split()))
    except OSError:  # it is gone, or this kernel keeps no such list
        return [int(pid) for pid in os.listdir("/proc")
                if pid.isdigit() and _fields(pid)[1:2] == [str(parent)]]


def worker_of(run):
    """The cordon-proxy of a `cordon run`, or None."""
    return next((pid for pid in children(run)
                 if Path(f"/proc/{pid}/cmdline").read_bytes() == b"cordon-proxy\0"), None)


def with_worker(run):
    return [pid for pid in (run, worker_of(run)) if pid]


def descendants(parent):
    return [pid for child in children(parent) for pid in [child, *descendants(child)]]


def _threads(root):
    """The state and the count of context switches of each thread of root and its descendants."""
    found = []
    for pid in [root, *descendants(root)]:
        try:
            for thread in os.listdir(f"/proc/{pid}/task"):
                status = Path(f"/proc/{pid}/task/{thread}/status").read_bytes()
                found.append(re.findall(rb"(?:State|ctxt_switches):\s+(\w+)", status))
        except OSError:  # it has just ended
            pass
    return found


def is_at_rest(root):
    """Takes two looks, since one process may wake another that the first look has passed."""
    first = _threads(root)
    return not any(b"R" in thread or b"D" in thread for thread in first) and first == _threads(root)


def survivors():
    """The processes that see this box's /tmp, in a sandbox or not, other than the test itself."""
    def shares_tmp(pid):
        try:
            return os.path.samefile(f"/proc/{pid}/root/tmp", "/tmp")
        except OSError:
            return False

    return [int(pid) for pid in os.listdir("/proc")
            if pid.isdigit() and int(pid) != os.getpid() and shares_tmp(pid)]


def tree(directory):
    return sorted(str(path.relative_to(directory)) for path in Path(directory).rglob("*"))
