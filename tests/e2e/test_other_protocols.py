"""Clients that use the proxy in their own way, and TLS that holds no HTTP."""

import socket
import ssl
import threading

import pytest

import servers
from box import REMOTE
from peers import Inside, Peer, Server, assert_relays, policy, status_of
from secure import NAMES, ROOTS, certificate, root, serve
from test_requests import rules


def test_an_https_url_sent_to_the_proxy_is_judged_and_fetched_over_verified_tls(user):
    good, plain = serve(user), user.web("api.test")
    forged = serve(user, identity=certificate("forged", None, NAMES))
    for flags in policy("api.test"), rules(allowRead=["api.test/a"]):
        inside = Inside(user, flags)
        client = inside.http()
        for url in f"{good.url}/a", f"{good.url}/a", f"http://api.test:{plain.port}/a":
            assert client.send(f"GET {url} HTTP/1.1\r\n\r\n").response()[1] == "hello\n"
        for url, status in [(f"{forged.url}/a", "502"), (f"https://other.test:{good.port}/", "403"),
                            (f"{good.url}/b", "403" if "allowRead" in flags[1] else "200")]:
            assert status_of(inside.http(f"GET {url} HTTP/1.1\r\n\r\n"))[:3] == status
        assert "certificate does not verify" in inside.end()
    assert not forged.requests and len(good.requests) == 5


@pytest.mark.parametrize("ruled", [False, True])
def test_tls_that_holds_no_http_is_relayed_unless_a_rule_must_read_it(user, ruled):
    user.env["SSL_CERT_FILE"] = user.write(ROOTS, root()[0])
    far_context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    far_context.load_cert_chain(user.write("far.pem", "".join(certificate("s", root(), NAMES))))
    near_context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    near_context.check_hostname, near_context.verify_mode = False, ssl.CERT_NONE
    server = Server(user, "api.test")
    inside = Inside(user, policy("api.test", tlsTerminate={},
                                 cordon={"requests": {"askRead": ["api.test/a"] * ruled}}))
    for client_first, words in [(True, b"*1\r\n$4\r\nPING\r\n"), (True, b"GET key\r\n"),
                                (True, b"\x10\x0c\0\4MQTT"), (False, b"* OK ready\r\n")]:
        near, far = inside.tunnel(server)
        near = Peer(near_context.wrap_socket(near.socket, server_hostname="api.test"))
        near.send(words if client_first else b"")
        far = Peer(far_context.wrap_socket(far.socket, server_side=True))
        far.send(b"" if client_first else words)
        receiver = far if client_first else near
        if ruled:
            with pytest.raises((OSError, AssertionError), match="(?i)reset|ended after .*b''"):
                receiver.read(1)
        else:
            assert receiver.read(len(words)) == words
            assert_relays(near, far)
    assert ("hides its requests" in inside.end()) == ruled


def test_rsync_reaches_a_daemon(user):
    servers.require(user, "rsync")
    user.name("files.test")
    user.write("~/share/a", "synced\n")
    settings = user.write("~/rsyncd.conf", f"use chroot = no\n[share]\npath = {user.home}/share")
    servers.serve(user, 8873, "rsync", "--daemon", "--no-detach", "--port=8873",
                  f"--config={settings}")
    line = "rsync rsync://files.test:8873/share/a . && cat a"
    assert "blocked files.test:8873" in user.sh(line).stderr
    assert user.sh(line, policy("files.test")).stdout == "synced\n"


def serve_ftp(control, data):
    """Sends one file to each client, in passive mode."""
    replies = {"USER": "230 in", "PWD": '257 "/"', "TYPE": "200 ok", "RETR": "150 here",
               "PASV": f"227 ({REMOTE.replace('.', ',')},{data.port >> 8},{data.port & 255})"}
    peer = control.accept().send("220 ready\r\n")
    for line in peer.socket.makefile():
        peer.send(replies.get(line.split()[0], "502 no") + "\r\n")
        if line.startswith("RETR"):
            data.accept().send("by ftp\n").socket.shutdown(socket.SHUT_WR)
            peer.send("226 done\r\n")
    peer.close()


@pytest.mark.parametrize("client", ["wget -qO-", "curl -sS"])
def test_ftp_works_and_its_address_counts_only_meanwhile(user, client):
    servers.require(user, client.split()[0])
    control, data = Server(user, "files.test", port=21), Server(user)
    threading.Thread(target=serve_ftp, args=(control, data), daemon=True).start()
    result = user.sh(f"{client} ftp://files.test/a; sleep 0.5; curl -sfm 5 {data.target}",
                     policy("files.test"))
    assert result.stdout == "by ftp\n" and f"blocked {data.target}" in result.stderr
