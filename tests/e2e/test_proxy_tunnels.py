"""CONNECT and SOCKS5 tunnels, the name in a TLS hello, and choosing among a name's addresses."""

import random
import socket
import struct
from concurrent.futures import ThreadPoolExecutor

import pytest

from box import REMOTE, wait_until
from peers import (OPEN, REMOTE6, Inside, Server, add_remote6, assert_relays, client_hello,
                   policy, socks_request, status_of)


def in_records_of(size, hello):
    pieces = (hello[at:at + size] for at in range(5, len(hello), size))
    return b"".join(hello[:3] + struct.pack(">H", len(piece)) + piece for piece in pieces)


def test_a_server_may_speak_first_and_either_side_may_finish_first(user):
    server = Server(user, "a.test")
    inside = Inside(user, policy("a.test"))
    for order in 1, -1:
        first, second = inside.tunnel(server)[::order]
        first.send("greeting").finish()
        assert second.rest() == b"greeting"
        second.send("reply").finish()
        assert first.rest() == b"reply"


def test_a_client_that_talks_on_after_the_server_has_left_still_gets_all_of_its_answer(user):
    server = Server(user, "a.test")
    inside = Inside(user, policy("a.test"))
    client, origin = inside.tunnel(server)
    assert_relays(client, origin)
    origin.send(bytes(500_000)).close()
    wait_until(lambda: not user.prepare(f"ss -Htn state fin-wait-1 sport {server.port}"))
    for _ in range(50):
        assert client.send("thanks").read(10_000) == bytes(10_000)


def test_bytes_sent_with_the_request_are_not_lost(user):
    server = Server(user, "a.test")
    inside = Inside(user, policy("a.test"))
    inside.http(f"CONNECT {server.target} HTTP/1.1\r\n\r\nearly").finish()
    assert server.accept().rest() == b"early"
    inside.connect(inside.socks_port).send(
        b"\5\1\0" + socks_request(b"a.test", server.port) + b"early").finish()
    assert server.accept().rest() == b"early"


def test_many_tunnels_carry_large_streams_both_ways_without_mixing_them(user):
    server = Server(user, "a.test")
    inside = Inside(user, policy("a.test"))
    tunnels = [inside.tunnel(server) for _ in range(12)]
    ends = [(*pair[::order], b"x" + random.Random(2 * number + order).randbytes(3 << 20))
            for number, pair in enumerate(tunnels) for order in (1, -1)]
    with ThreadPoolExecutor(len(ends)) as pool:
        for sender, receiver, content in ends:
            sender.socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 65536)
            pool.submit(sender.send, content)
        assert all([receiver.read(len(content)) == content for _, receiver, content in ends])


def test_what_a_command_sent_just_before_it_ended_still_arrives(user):
    server = Server(user, "a.test")
    process = user.spawn("cordon", "run", *policy("a.test"), "-c",
                         f"head -c 3000000 /dev/zero >/dev/tcp/a.test/{server.port}")
    assert len(server.accept().rest()) == 3000000
    assert process.wait() == 0


def test_socks_reaches_names_and_addresses_under_the_same_lists(user):
    add_remote6(user)
    server = Server(user, "a.test", "refused.test")
    user.name("inward.test", "127.0.0.1")
    inside = Inside(user, policy("a.test", "inward.test", "nowhere.test", REMOTE))
    port = struct.pack(">H", server.port)
    four = socket.inet_aton(REMOTE)
    for request in (socks_request(b"A.test.", server.port), b"\5\1\0\1" + four + port,
                    b"\5\1\0\4" + bytes(10) + b"\xff\xff" + four + port):
        client = inside.socks(request)
        assert client.read(10)[:2] == b"\5\0"
        assert_relays(client, server.accept())

    for request, code in [
        (socks_request(b"refused.test", server.port), 2),
        (socks_request(b"inward.test", server.port), 2),
        (socks_request(b"refused.test\0.a.test", server.port), 2),
        (socks_request(b"a.test\0", server.port), 2),
        (socks_request(b"", server.port), 2),
        (socks_request(b"a.test", 0), 2),
        (b"\5\1\0\4" + socket.inet_pton(socket.AF_INET6, REMOTE6) + port, 2),
        (socks_request(b"nowhere.test", server.port), 4),
        (socks_request(b"a.test", 1), 5),
        (b"\5\2\0\1" + four + port, 7),
        (b"\5\3\0\1" + four + port, 7),
        (b"\5\1\0\x09" + four + port, 8),
        (b"\4\1\0\1" + four + port, 1),
    ]:
        assert inside.socks(request).rest() == bytes([5, code, 0, 1, 0, 0, 0, 0, 0, 0]), request
    for greeting in b"\5\1\2", b"\5\0", b"\4\1" + port + four + b"\0", b"GET / HTTP/1.1\r\n\r\n":
        assert inside.connect(inside.socks_port).send(greeting).rest() == b"\5\xff"
    assert inside.socks(b"\5\1\0\3\x20half").finish().rest() == b""
    assert server.is_untouched()
    assert f"blocked refused.test:{server.port}: host is not on the allow list" in inside.end()


def test_a_server_name_that_differs_must_be_allowed_itself(user):
    server = Server(user, "a.test")
    inside = Inside(user, policy("a.test", "b.test", "*.c.test", deniedDomains=["no.c.test"]))
    for name in "a.test", "b.test", None:
        for hello in client_hello(name), in_records_of(7, client_hello(name)):
            client, origin = inside.tunnel(server)
            client.send(hello[:1]).send(hello[1:40]).send(hello[40:])
            assert origin.read(len(hello)) == hello
            assert_relays(client, origin)

    whole = client_hello("a.test")
    for hello in (client_hello("front.test"), in_records_of(1, client_hello("no.c.test")),
                  whole.replace(b"a.test", b"a\0test"), whole[:5] + b"\2" + whole[6:]):
        client, origin = inside.tunnel(server)
        assert client.send(hello).is_reset()
        with pytest.raises(ConnectionResetError):
            origin.read(1)
    said = inside.end()
    assert f"blocked front.test:{server.port}: host is not on the allow list" in said
    assert f"blocked no.c.test:{server.port}: host is on the deny list" in said
    assert "malformed host" in said and "malformed TLS hello" in said


def test_a_name_with_a_dead_ipv6_address_is_reached_over_ipv4(user):
    add_remote6(user)
    server = Server(user)
    # A full queue drops what comes next, as a dead route does.
    silent = Server(user, address=REMOTE6, port=server.port, backlog=0)
    filler = socket.create_connection((REMOTE6, silent.port))
    user.write("/etc/gai.conf", "precedence ::/0 100\nprecedence ::ffff:0:0/96 1\n")
    user.write("/etc/host.conf", "multi on\n")
    user.name("both.test", REMOTE6)
    user.name("both.test")
    inside = Inside(user, policy("both.test"))
    assert_relays(*inside.tunnel(server, f"both.test:{server.port}"))
    filler.close()
    silent.socket.close()
    assert_relays(*inside.tunnel(server, f"both.test:{server.port}"))


def test_only_the_addresses_that_pass_the_check_are_dialled(user):
    remote = Server(user, address=REMOTE)
    local = Server(user, address="127.0.0.1", port=remote.port)
    user.write("/etc/host.conf", "multi on\n")
    user.name("mixed.test", "127.0.0.1")
    user.name("mixed.test")
    inside = Inside(user, policy("mixed.test"))
    assert_relays(*inside.tunnel(remote, f"mixed.test:{remote.port}"))
    remote.socket.close()
    assert inside.status(f"mixed.test:{remote.port}") == "502 Bad Gateway"
    assert local.is_untouched()


def test_an_ipv6_address_is_reached_in_any_spelling(user):
    add_remote6(user)
    server = Server(user, address=REMOTE6)
    inside = Inside(user, policy(f"[{REMOTE6}]"))
    client = inside.ask(f"[2001:0DB8:0:0::7]:{server.port}")
    assert status_of(client) == OPEN
    assert_relays(client, server.accept())
