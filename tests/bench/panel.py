"""The panel on a real pty: what it costs when idle, and how soon it answers a key under load."""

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


def many_rows(rig):
    hosts = [f"host{number}.example.test" for number in range(10_000)]
    rig.settings("user", {"sandbox": {"network": {"allowedDomains": hosts}}})
    screen = open_panel(rig, "3", "[3 Config]")

    before = processor_ms(screen.process.pid)
    screen.pause(3)
    yield Row("Panel: processor time in 3 idle seconds", "ms",
              {"cordon": processor_ms(screen.process.pid) - before}, None, at_most(0))

    latencies = []
    for _ in range(20):
        shown = screen.text
        latencies.append(key_latency(screen, "j", lambda: screen.text != shown))
    yield Row("Panel: a key, with 10,000 Config rows", "ms", slow_but_not_slowest(latencies), None,
              at_most(FRAME_MS))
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


def panel(rig):
    yield from many_rows(rig)
    yield from many_events(rig)
