"""Both ends of a connection through Cordon, played by the test itself."""

import contextlib
import ctypes
import json
import os
import select
import socket
import ssl
import struct
import subprocess
from pathlib import Path

import pytest

from box import REAL_ROOT, REMOTE
from screen import SLOWDOWN

PATIENCE = 20 * SLOWDOWN
REMOTE6 = "2001:db8::7"
NO_BROKER = {"connectBroker": False}
_libc = ctypes.CDLL(None, use_errno=True)


def settings(*allowed, cordon=None, **network):
    return {"sandbox": {"network": {"allowedDomains": list(allowed), **network}},
            "cordon": cordon or {}}


def policy(*allowed, **more):
    """The same as flags."""
    return ["--settings", json.dumps(settings(*allowed, **more))]


def ip(box, *commands):
    subprocess.run(["ip", "-batch", "-"], input="\n".join(commands) + "\n", text=True, check=True,
                   env=box.env)


def add_remote6(box):
    """As REMOTE: routed to loopback, but no interface has it."""
    ip(box, f"route add local {REMOTE6} dev lo")
    Path("/proc/sys/net/ipv6/ip_nonlocal_bind").write_text("1")


def children(pid):
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def descriptors(pid):
    if not REAL_ROOT:
        pytest.skip("it takes real root to count the descriptors of Cordon's processes")
    return len(os.listdir(f"/proc/{pid}/fd"))


def memory_kib(pid):
    return int(Path(f"/proc/{pid}/status").read_text().split("RssAnon:")[1].split()[0])


class Peer:
    """One end of a TCP connection."""

    def __init__(self, connected):
        self.socket = connected
        self.socket.settimeout(PATIENCE)
        self._input = bytearray()

    def send(self, data):
        self.socket.sendall(data.encode("latin-1") if isinstance(data, str) else data)
        return self

    def _fill(self):
        data = self.socket.recv(1 << 16)
        self._input += data
        return data

    def read(self, size):
        while len(self._input) < size:
            assert self._fill(), f"the connection ended after {self._input[:200]}"
        data, self._input = self._input[:size], self._input[size:]
        return bytes(data)

    def until(self, end):
        while end not in self._input:
            assert self._fill(), f"the connection ended after {self._input[:200]}"
        return self.read(self._input.index(end) + len(end))

    def head(self):
        return self.until(b"\r\n\r\n").decode("latin-1")

    def response(self):
        """The head and the body of a message that has a Content-Length."""
        head = self.head()
        return head, self.read(int(head.split("Content-Length: ")[1].split()[0])).decode()

    def chunks(self):
        body = b""
        while size := int(self.until(b"\r\n"), 16):
            body += self.read(size + 2)[:-2]
        return body

    def rest(self):
        """Everything up to a clean end."""
        while self._fill():
            pass
        return self.read(len(self._input))

    def has_input(self):
        poll = select.poll()
        poll.register(self.socket, select.POLLIN)
        return bool(self._input or poll.poll(0))

    def is_reset(self):
        try:
            self.rest()
        except ConnectionResetError:
            return True
        return False

    def stuff(self):
        """Sends until nothing more is taken, and returns how much that was."""
        sent = 0
        self.socket.settimeout(0.1)
        try:
            while sent < 1 << 28:
                sent += self.socket.send(bytes(1 << 18))
        except TimeoutError:
            pass
        self.socket.settimeout(PATIENCE)
        return sent

    def finish(self):
        self.socket.shutdown(socket.SHUT_WR)
        return self

    def reset(self):
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close()

    def close(self):
        self.socket.close()


class Server:
    """A listener outside the sandbox. The names lead to it; .target is the first with its port."""

    def __init__(self, box, *names, address="0.0.0.0", port=0, backlog=4096):
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        self.socket = socket.create_server((address, port), family=family, backlog=backlog)
        self.port = self.socket.getsockname()[1]
        self.target = f"{names[0] if names else REMOTE}:{self.port}"
        self._box = box
        box.at_end(self.socket.close)
        for name in names:
            box.name(name)

    def accept(self):
        self.socket.settimeout(PATIENCE)
        peer = Peer(self.socket.accept()[0])
        self._box.at_end(peer.close)
        return peer

    def is_untouched(self):
        self.socket.setblocking(False)
        try:
            self.socket.accept()[0].close()
        except BlockingIOError:
            return True
        return False


class Inside:
    """A sandbox whose command only waits, while the test makes sockets in its network."""

    def __init__(self, box, flags=(), terminal=False, launcher=(), **options):
        argv = [*launcher, "cordon", "run", *flags, "-c", 'echo "$http_proxy $ftp_proxy"; exec cat']
        self._box = box
        self._sockets = []
        if terminal:
            self.screen = box.terminal(*argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                       **options)
            self.process = self.screen.process
        else:
            self.process = box.spawn(*argv, stdin=subprocess.PIPE, **options)
        urls = self.process.stdout.readline().split()
        assert urls, self.process.communicate()
        self.http_port, self.socks_port = (int(url.rsplit(":", 1)[1]) for url in urls)
        self.pid = self.process.pid
        [self.init] = children(self.pid)
        self._networks = [os.open(path, os.O_RDONLY) for path in
                          (f"/proc/{children(self.init)[0]}/ns/net", "/proc/thread-self/ns/net")]
        box.at_end(lambda: [os.close(fd) for fd in self._networks])

    def socket(self, kind=socket.SOCK_STREAM, family=socket.AF_INET):
        assert _libc.setns(self._networks[0], 0) == 0
        try:
            made = socket.socket(family, kind)
        finally:
            assert _libc.setns(self._networks[1], 0) == 0
        made.settimeout(PATIENCE)
        self._sockets.append(made)
        self._box.at_end(made.close)
        return made

    def connect(self, port):
        made = self.socket()
        made.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        made.connect(("127.0.0.1", port))
        return Peer(made)

    def http(self, request=""):
        return self.connect(self.http_port).send(request)

    def ask(self, target):
        return self.http(f"CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n\r\n")

    def status(self, target):
        """The answer to CONNECT, as in "403 user denied"."""
        return status_of(self.ask(target))

    def tunnel(self, server, target=None):
        """Both ends of a new tunnel."""
        client = self.ask(target or server.target)
        assert status_of(client) == OPEN
        return client, server.accept()

    def socks(self, request):
        client = self.connect(self.socks_port).send(b"\5\1\0")
        assert client.read(2) == b"\5\0"
        return client.send(request)

    def end(self):
        """Lets the command end, and returns what Cordon said."""
        for made in self._sockets:  # as the command's own would be
            made.close()
        _, said = self.process.communicate("", timeout=PATIENCE)
        assert self.process.returncode == 0, said
        return said


OPEN = "200 Connection Established"
UNLISTED = "403 host is not on the allow list"
DENY_LISTED = "403 host is on the deny list"


def status_of(client):
    return client.head().split("\r\n")[0].removeprefix("HTTP/1.1 ")


def socks_request(name, port):
    return b"\5\1\0\3" + bytes([len(name)]) + name + struct.pack(">H", port)


def client_hello(name):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    out = ssl.MemoryBIO()
    with contextlib.suppress(ssl.SSLWantReadError):
        context.wrap_bio(ssl.MemoryBIO(), out, server_hostname=name).do_handshake()
    return out.read()


def assert_relays(client, server):
    client.send(b"ping")
    assert server.read(4) == b"ping"
    server.send(b"pong")
    assert client.read(4) == b"pong"
