"""bench.py [NAME...]: measures Cordon beside its peers. docs/performance.md has the method."""

import os
import platform
import sys
import traceback
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))

import changes  # noqa: E402
import commands  # noqa: E402
import idle  # noqa: E402
import network  # noqa: E402
import panel  # noqa: E402
import terminal  # noqa: E402
from rig import Rig  # noqa: E402
from table import HEADING, format_row  # noqa: E402

BENCHMARKS = {function.__name__: function for function in (
    commands.start, commands.staged, commands.memory, commands.globs, commands.project,
    commands.hidden, commands.window, commands.work, commands.gate, commands.hook,
    commands.settings, network.tunnel, network.requests, network.rules, network.worker,
    network.tunnels, network.stalled, network.tls, network.http2, panel.panel, changes.changes,
    terminal.terminal, idle.idle)}


def measure(benchmark, rig):
    """Runs in a child, since it gives up root for good."""
    try:
        rig.become_user()
        for row in benchmark(rig):
            print(format_row(row), flush=True)
        return 0
    except Exception:
        traceback.print_exc()
        return 1
    finally:
        rig.end_processes()


def run_apart(benchmark, srt):
    rig = Rig(srt)
    try:
        rig.enter()
        child = os.fork()
        if child == 0:
            status = 1
            try:
                status = measure(benchmark, rig)
            finally:
                os._exit(status)
        return os.waitpid(child, 0)[1] == 0
    finally:
        rig.leave()


def main(names):
    if unknown := [name for name in names if name not in BENCHMARKS]:
        sys.exit(f"bench: there is no {unknown[0]!r}; the names are: {' '.join(BENCHMARKS)}")
    srt = Rig.find_srt()
    if srt is None:
        print("bench: SKIPPING srt: it needs `srt` and Node 22 or later on PATH", file=sys.stderr)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Linux {platform.release()}, "
          f"load {os.getloadavg()[0]:.1f}\n\n{HEADING}", flush=True)
    failed = [name for name in names or BENCHMARKS if not run_apart(BENCHMARKS[name], srt)]
    if failed:
        sys.exit(f"bench: could not measure: {' '.join(failed)}")


if __name__ == "__main__":
    main(sys.argv[1:])
