"""The worker sleeps while its connections do, and still reports what moves afterwards."""

import re
import time
from pathlib import Path

from box import REMOTE
from panel import open_activity
from peers import Inside, Server, policy
from processes import worker_of


def sleeps(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.search(r"^voluntary_ctxt_switches:\s*(\d+)", status, re.M)[1])


def test_a_quiet_connection_wakes_no_worker_and_its_next_bytes_are_shown(user):
    screen = open_activity(user, columns=160)
    inside = Inside(user, policy(REMOTE))
    client, origin = inside.tunnel(Server(user))

    def receive(total):
        origin.send(bytes(2048))
        client.read(2048)
        screen.expect(f"1 open · {total} KiB in")

    receive("2.0")
    deadline = time.monotonic() + 30
    counts = [None, sleeps(worker_of(inside.pid))]
    while counts[-1] != counts[-2]:
        assert time.monotonic() < deadline, counts
        screen.pause(1.5)  # longer than from one report to the next
        counts.append(sleeps(worker_of(inside.pid)))
    receive("4.0")
