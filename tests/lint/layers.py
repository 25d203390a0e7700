"""Checks that each folder includes only those below it, and that Linux stays behind platform/."""

import re
import sys
from pathlib import Path

# From the top down. A folder takes in its subfolders, unless those have a line of their own.
ORDER = """
    tui  tui/panel  tui/serve  tui/cli  tui/widgets
    engine/agents  engine/run  engine/changes  engine/explain  engine/launch  engine/session
    engine/gate  engine/shell  engine/secrets  engine/policy  engine/settings
    engine/git  engine/events
    proxy
    platform/linux  platform  platform/net  platform/base
""".split()

# What others may include of these two. So nothing that parses traffic can run in the engine.
DOORS = {
    "proxy": {"proxy/protocol.h": "", "proxy/worker.h": "tui/main.c",
              "proxy/connect.h": "tui/cli/"},
    "platform/linux": {},
}

LINUX_ONLY = re.compile(r"""
    <linux/ | <sys/(epoll|inotify|mount|prctl|signalfd|syscall)\.h> | "/proc/self
    | \b(accept4|close_range|getdents64|memfd_create|pipe2|setns|splice|statx|syscall|unshare)\(
    | \b(O_PATH|O_TMPFILE|SO_PEERCRED|SOCK_CLOEXEC|SOCK_NONBLOCK|TCP_CORK)\b""", re.VERBOSE)


def folder_of(path):
    return next((str(parent) for parent in Path(path).parents if str(parent) in ORDER), None)


def objection(path, line):
    folder = folder_of(path)
    if not path.startswith("platform/") and (found := LINUX_ONLY.search(line)):
        return f"only Linux has {found[0]}; put it behind platform/"
    if not (include := re.match(r'#include "(.*)"', line)):
        return None
    header, target = include[1], folder_of(include[1])
    if target is None or ORDER.index(target) < ORDER.index(folder):
        return f"{folder} may not include {header}, which is not below it"
    if target != folder and target in DOORS and not path.startswith(DOORS[target].get(header, "-")):
        return f"{header} is for {target} alone"
    return None


def faults(root):
    for file in sorted(root.glob("*/**/*.[ch]")):
        path = str(file.relative_to(root))
        if path.split("/")[0] not in ("tui", "engine", "proxy", "platform"):
            continue
        if folder_of(path) is None:
            yield f"{path}: its folder has no place in {Path(__file__).name}"
            continue
        for number, line in enumerate(file.read_text().splitlines(), 1):
            if text := objection(path, line):
                yield f"{path}:{number}: {text}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or None)
