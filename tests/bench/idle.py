"""How often Cordon wakes while its command waits."""

import re
import subprocess
import time
from pathlib import Path

from network import ALLOWED, HTTP_PORT, start_nginx
from panel import open_panel
from rig import CLIENT, HOST, cordons
from table import Row, at_most

SECONDS = 10
WAITING = ["sh", "-c", "echo open; exec cat"]
CONNECTED = ["python3", CLIENT, "hold", f"{HOST}:{HTTP_PORT}", 1]


def sleeps(pid):
    """How often the threads of Cordon's processes, from this one down, have gone to sleep."""
    return sum(int(re.search(r"^voluntary_ctxt_switches:\s*(\d+)", status.read_text(), re.M)[1])
               for each in cordons(pid) for status in Path(f"/proc/{each}/task").glob("*/status"))


def idle(rig):
    def on_pipes(project, *words):
        run = rig.spawn("cordon", "run", *words, stdin=subprocess.PIPE, cwd=project)
        assert run.stdout.readline() == "open\n", run.stderr.read()
        return [run.pid]

    def on_terminal(project, *words):
        screen = rig.terminal("cordon", "run", *words, cwd=project)
        screen.expect("open")
        return [screen.process.pid]

    start_nginx(rig)
    rig.settings("user", {"sandbox": {"network": ALLOWED}})
    alone = rig.mkdir("/tmp/work/alone")
    rig.prepare("git init -q", cwd=alone)
    panel = open_panel(rig, "", "Overrides")
    cases = {"on pipes": on_pipes(alone, *WAITING),
             "on a terminal": on_terminal(alone, *WAITING),
             "staged": on_pipes(alone, "--stage", *WAITING),
             "with a connection open": on_pipes(alone, *CONNECTED),
             "with that and a panel": [*on_terminal(rig.project, *CONNECTED), panel.process.pid]}
    panel.pause(4)
    before = {title: sum(map(sleeps, pids)) for title, pids in cases.items()}
    began = time.monotonic()
    panel.pause(SECONDS)
    for title, pids in cases.items():
        rate = (sum(map(sleeps, pids)) - before[title]) / (time.monotonic() - began)
        yield Row(f"Idle wake-ups, {title}", "/s", {"cordon": rate}, None, at_most(1))
