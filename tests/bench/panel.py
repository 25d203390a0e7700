"""The panel on a real pty: what it costs when idle, and how soon it answers a key under load."""

import json
import os
import select
import statistics
import time
from pathlib import Path

from network import ALLOWED, HTTP_PORT, start_nginx
from rig import CLIENT, HOST
from table import Row, at_most

FRAME_MS = 16


def processor_ms(pid):
    return sum(int(thread.read_text().split()[0])
               for thread in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e6


def key_latency(screen, key, answered):
    """Output is only stamped as it comes, and read later, since the emulator here is slow."""
    while screen.read(0):
        pass
    assert not answered(), screen.text
    began = time.perf_counter()
    screen.send(key)
    while True:
        chunks, deadline = [], time.perf_counter() + 0.1
        while select.select([screen.master], [], [], max(0, deadline - time.perf_counter()))[0]:
            chunks.append((os.read(screen.master, 65536), time.perf_counter()))
        latency = None
        for chunk, arrived in chunks:
            screen._stream.feed(chunk)
            if latency is None and answered():
                latency = (arrived - began) * 1000
        if latency is not None:
            return latency
        assert deadline < began + 10, f"no answer to {key!r}:\n{screen.text}"


def slow_but_not_slowest(latencies):
    return {"cordon": statistics.quantiles(latencies, n=10)[-1]}


def open_panel(rig, key, tab):
    screen = rig.terminal("cordon")
    screen.expect("Overrides")
    screen.send(key)
    screen.expect(tab)
    screen.pause(1)
    return screen


def idle_row(screen, what):
    screen.pause(1)
    before = processor_ms(screen.process.pid)
    screen.pause(3)
    return Row(f"Panel: processor time in 3 idle seconds{what}", "ms",
               {"cordon": processor_ms(screen.process.pid) - before}, None, at_most(0))


def keys_row(screen, keys, what):
    latencies = []
    for key in keys:
        shown = screen.text
        latencies.append(key_latency(screen, key, lambda: screen.text != shown))
    return Row(f"Panel: {what}", "ms", slow_but_not_slowest(latencies), None, at_most(FRAME_MS))


def many_rows(rig):
    hosts = [f"host{number}.example.test" for number in range(10_000)]
    rig.settings("user", {"sandbox": {"network": {"allowedDomains": hosts}}})
    screen = open_panel(rig, "3", "[3 Config]")
    yield idle_row(screen, "")
    yield keys_row(screen, "j" * 20, "a key, with 10,000 Config rows")
    screen.send("q")
    screen.wait()


def many_events(rig):
    def connections(count, rate):
        return rig.spawn("cordon", "run", "python3", CLIENT, "churn", f"{HOST}:{HTTP_PORT}", count,
                         rate)

    def memory_after(client):
        while client.poll() is None:
            screen.pause(0.1)
        assert client.returncode == 0, client.stderr.read()
        return rig.memory([screen.process.pid])

    start_nginx(rig)
    rig.settings("user", {"sandbox": {"network": ALLOWED}})
    screen = open_panel(rig, "5", "[5 Activity]")
    client = connections(5000, 1000)
    screen.expect(f"{HOST}:{HTTP_PORT}")
    latencies = [key_latency(screen, key, lambda: tab in screen.text)
                 for key, tab in [("1", "[1 Mode]"), ("5", "[5 Activity]")] * 10]
    assert client.poll() is None, "the events ended before the keys did"
    yield Row("Panel: a key, with 1,000 connections a second", "ms",
              slow_but_not_slowest(latencies), None, at_most(FRAME_MS))

    memory_after(client)
    figures = {name: memory_after(connections(20_000, 10_000)) for name in ("25,000", "cordon")}
    yield Row("Panel: memory after 45,000 connections", "MiB", figures, "25,000", at_most(1.1))


def many_files(rig):
    """Links to a few files fill directories as well as files do, and sooner."""
    for directory, count in [("a", 100_000), *((f"b/{number}", 1000) for number in range(400))]:
        top = rig.mkdir(directory)
        for number in range(count):
            if number % 1000 == 0:
                (original := top / f"file{number}").touch()
            else:
                os.link(original, f"{top}/file{number}")
    screen = open_panel(rig, "7", "[7 Files]")
    screen.send("jj")
    screen.expect("> ▸ a")
    screen.pause(0.2)
    yield keys_row(screen, "\r" * 21, "opening 100,000 of 500,000 files")
    screen.expect("file1000")
    yield keys_row(screen, "j" * 20, "a key, in that directory")
    yield keys_row(screen, "/" + "9876\x7f\x7f\x7f\x7f" * 3, "a key, finding a name there")
    screen.send("\r")
    yield idle_row(screen, ", in Files")
    screen.send("q")
    screen.wait()
    rig.prepare("rm -r a b")


def many_changes(rig):
    staged = rig.sh("for i in $(seq 5000); do seq 500 > f$i; done", flags=["--stage"])
    assert staged.returncode == 0, staged.stderr
    screen = open_panel(rig, "8", "[8 Changes (5000)]")
    yield keys_row(screen, "j " * 10, "a key, with 5,000 changes and their diffs")
    yield idle_row(screen, ", in Changes")
    screen.send("q")
    screen.wait()
    assert rig.cordon("changes", "discard").returncode == 0


def full_log(rig):
    rig.sh("touch ~/x", flags=["--trace"])
    for log in rig.path("~/.local/state/cordon/log").glob("?" * 16 + ".jsonl"):
        event = json.loads(log.read_text().splitlines()[-1])
        text = "".join(json.dumps({**event, "run": event["run"] + n // 40, "target": f"/t{n}"})
                       + "\n" for n in range(12_000))
        for path in (log, log.with_suffix(".1.jsonl")):
            path.write_text(text)
    screen = rig.terminal("cordon", columns=160, rows=45)
    screen.expect("Overrides")
    latencies = [key_latency(screen, key, lambda: tab in screen.text)
                 for key, tab in [("5", "[5 Activity]"), ("1", "[1 Mode]")] * 10]
    yield Row("Panel: a key, on opening with a full log", "ms", slow_but_not_slowest(latencies),
              None, at_most(FRAME_MS))
    screen.send("q")
    screen.wait()


def panel(rig):
    yield from many_files(rig)
    yield from many_changes(rig)
    yield from many_rows(rig)
    yield from full_log(rig)
    yield from many_events(rig)
