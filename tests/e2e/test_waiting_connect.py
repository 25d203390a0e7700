"""A blocking connect() that has to wait ends as the kernel's does. Each case runs outside too."""

import contextlib
import os
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from box import REMOTE, wait_until
from peers import Server, policy
from processes import descendants

# Python's own connect() would hide EINTR and EINPROGRESS.
PROGRAM = """
import ctypes, errno, signal, socket, struct, sys, threading
target, case = sys.argv[1:]
libc = ctypes.CDLL(None, use_errno=True)
if ":" in target:
    made = socket.socket()
    host, port = target.split(":")
    address = struct.pack("H", socket.AF_INET) + struct.pack(">H4s8x", int(port),
                                                             socket.inet_aton(host))
else:
    made = socket.socket(socket.AF_UNIX)
    address = struct.pack("H", socket.AF_UNIX) + target.encode()
signal.signal(signal.SIGUSR1, lambda *_: None)
signal.siginterrupt(signal.SIGUSR1, case != "restart")
signal.set_wakeup_fd(1)
if case == "timeout":
    made.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack("ll", 0, 100000))

def connect():
    for _ in sys.stdin:
        failed = libc.connect(made.fileno(), address, len(address))
        print(errno.errorcode[ctypes.get_errno()] if failed else "connected", flush=True)

threading.Thread(target=connect).start() if case == "thread" else connect()
"""
CONNECT = {"x86_64": "42", "aarch64": "203"}[os.uname().machine]


class Client:
    """Connects to a server whose queue is full, each time that it is told to."""

    def __init__(self, box, route, case):
        if route == "unix":
            target = str(box.path("~/s"))
            self.server = socket.create_server(target, family=socket.AF_UNIX, backlog=0)
            box.own(target)
        else:
            self.server = Server(box, backlog=0).socket
            target = f"{REMOTE}:{self.server.getsockname()[1]}"
        self.server.settimeout(20)
        self._filler = socket.socket(self.server.family)
        self._filler.connect(self.server.getsockname())
        box.at_end(lambda: (self._filler.close(), self.server.close()))
        launcher = ["cordon", "run", *policy(REMOTE, allowUnixSockets=["~/s"])]
        self.process = box.spawn(*[] if route == "kernel" else launcher, "/usr/bin/python3", "-ISc",
                                 "import os; os.set_blocking(1, False)" + PROGRAM, target, case,
                                 stdin=subprocess.PIPE)
        self.pid = wait_until(self._find_python)

    def _find_python(self):
        for pid in self.process.pid, *descendants(self.process.pid):
            with contextlib.suppress(OSError):  # one of Cordon's helpers may just have ended
                if Path(f"/proc/{pid}/cmdline").read_bytes().startswith(b"/usr/bin/python3\0"):
                    return pid

    def connect(self):
        print(file=self.process.stdin, flush=True)
        return self

    def each_thread(self, name):
        return [path.read_text() for path in Path(f"/proc/{self.pid}/task").glob(f"*/{name}")]

    def signal_once_waiting(self, number):
        def waits():
            return any(text.startswith(CONNECT + " ") for text in self.each_thread("syscall"))

        wait_until(waits, "connect()")
        os.kill(self.pid, number)

    def line(self):
        return self.process.stdout.readline().strip()


ROUTES = pytest.mark.parametrize("route", ["kernel", "proxy", "unix"])
HANDLED = ""  # SIGUSR1's number, which the handler writes, is that of a newline


@ROUTES
def test_a_handler_with_sa_restart_runs_and_the_call_goes_on(user, route):
    client = Client(user, route, "restart").connect()
    for _ in range(2):
        client.signal_once_waiting(signal.SIGUSR1)
        assert client.line() == HANDLED
    client.server.accept()
    assert client.line() == "connected"


@ROUTES
def test_a_handler_without_it_ends_the_call_but_not_the_connection(user, route):
    client = Client(user, route, "interrupt").connect()
    client.signal_once_waiting(signal.SIGUSR1)
    assert (client.line(), client.line()) == (HANDLED, "EINTR")
    client.server.accept()
    assert client.connect().line() == "connected"
    client.server.accept()
    assert client.connect().line() == "EISCONN"


@pytest.mark.parametrize("route, case, result", [
    ("kernel", "thread", "connected"), ("proxy", "thread", "connected"),
    ("kernel", "main", "ECONNREFUSED"), ("proxy", "main", "ECONNREFUSED")])
def test_a_stopped_process_finds_the_outcome_when_it_continues(user, route, case, result):
    client = Client(user, route, case).connect()
    client.signal_once_waiting(signal.SIGSTOP)
    wait_until(lambda: all("\nState:\tT" in text for text in client.each_thread("status")), "stop")
    if result == "connected":
        client.server.accept()
        client.server.accept()
    else:
        client.server.close()
    os.kill(client.process.pid, signal.SIGCONT)
    os.kill(client.pid, signal.SIGCONT)
    assert client.line() == result


@ROUTES
def test_so_sndtimeo_ends_the_call(user, route):
    client = Client(user, route, "timeout")
    assert [client.connect().line() for _ in range(2)] == (
        ["EAGAIN", "EAGAIN"] if route == "unix" else ["EINPROGRESS", "EALREADY"])
    client.server.accept()
    wait_until(lambda: client.connect().line() == "connected")
