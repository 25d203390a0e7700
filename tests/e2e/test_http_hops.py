"""What RFC 9110 and 9112 ask of a proxy, and what a reader that stalls costs."""

import contextlib
import socket
import ssl
from pathlib import Path

import pytest

from peers import OPEN, Inside, Server, assert_relays, children, policy, status_of
from secure import configure, python, serve
from test_proxy_http import OK, site  # noqa: F401
from test_termination import CLIENT
from web import Handler


def test_space_before_a_colon_is_removed_from_a_response(site):  # noqa: F811
    client, origin, _ = site.begin()
    origin.send("HTTP/1.1 200 OK\r\nX-A : b\r\nContent-Length\t: 2\r\n\r\nok")
    assert client.response() == ("HTTP/1.1 200 OK\r\nX-A: b\r\nContent-Length: 2\r\n\r\n", "ok")


@pytest.mark.parametrize("sent, passed", [
    ("TE: gzip\r\nConnection: TE\r\n", ""),
    ("TE: gzip, Trailers\r\n", "TE: trailers\r\nConnection: TE\r\n"),
    ("TE: trailers\r\nConnection: TE, close\r\n",
     "TE: trailers\r\nConnection: TE\r\nConnection: close\r\n"),
    ("Connection: keep-alive\r\nConnection: X-Hop\r\nX-Hop: 1\r\n", ""),
    ("Upgrade: websocket\r\n", ""),
    ("Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABk\r\n", ""),
])
def test_what_concerns_one_hop_stays_there(site, sent, passed):  # noqa: F811
    client, origin, head = site.begin(headers=sent)
    assert head == f"GET / HTTP/1.1\r\nHost: {site.server.target}\r\n{passed}\r\n"
    origin.send(OK)
    assert client.response()[1] == "ok"


def test_a_server_cannot_switch_to_h2c(site):  # noqa: F811
    upgrade = "Connection: Upgrade\r\nUpgrade: h2c\r\n"
    client, origin, _ = site.begin(headers=upgrade)
    origin.send(f"HTTP/1.1 101 Switching Protocols\r\n{upgrade}\r\n")
    assert status_of(client) == "502 Bad Gateway"


@pytest.mark.parametrize("framing", ["Content-Length: 4", "Content-Length: -1",
                                     "Content-Length: 0\r\nTransfer-Encoding: chunked"])
def test_a_length_on_the_answer_to_connect_is_ignored(user, framing):
    upstream = Server(user, "proxy.test")
    inside = Inside(user, policy("a.test"), env={"HTTPS_PROXY": f"http://{upstream.target}"})
    client, far = inside.ask("a.test:443"), upstream.accept()
    assert far.head().startswith("CONNECT a.test:443 ")
    far.send(f"HTTP/1.1 200 OK\r\n{framing}\r\n\r\n")
    assert status_of(client) == OPEN
    assert_relays(client, far)


class Unframed(Handler):
    def do_GET(self):
        self.close_connection = True
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\nsome")
        if self.headers["End"] == "cut":
            self.connection.shutdown(socket.SHUT_WR)
            return
        self.connection.setblocking(False)
        with contextlib.suppress(ssl.SSLError):  # it would wait for the other close_notify
            self.connection.unwrap()


def test_a_response_that_is_cut_without_close_notify_arrives_so(user):
    server = serve(user, handler=Unframed)
    configure(user)
    assert python(user, CLIENT + r'''
def ending(how):
    context = ssl.create_default_context()
    context.options &= ~ssl.OP_IGNORE_UNEXPECTED_EOF
    peer = context.wrap_socket(tunnel()[0], server_hostname="api.test", suppress_ragged_eofs=False)
    assert get(peer, extra=f"End: {how}\r\n") == "200" and peer.recv(9) == b"some"
    try:
        return peer.recv(9).decode()
    except ssl.SSLError:
        return "cut"
show(ending("clean"), ending("cut"))''', server.port) == ["", "cut"]


def test_a_reader_that_stalls_holds_little_of_the_kernels_memory(user):
    server = Server(user, "a.test")
    inside = Inside(user, policy("a.test"))
    client, origin = inside.tunnel(server)
    sent = origin.stuff()
    rows = [row for table in Path(f"/proc/{children(inside.init)[0]}/net").glob("tcp*")
            for row in table.read_text().splitlines()[1:]]
    assert 0 < sum(int(row.split()[4].split(":")[0], 16) for row in rows) < 512 << 10
    assert client.read(sent) == bytes(sent)
