"""Plain HTTP through the proxy, byte by byte."""

import random

import pytest

from peers import Inside, Server, assert_relays, policy, status_of

OK = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
CHUNKED = "Transfer-Encoding: chunked\r\n"


class Site:
    def __init__(self, box):
        self.server = Server(box, "a.test", "b.test", "refused.test")
        self.inside = Inside(box, policy("a.test", "b.test"))

    def request(self, method="GET", path="/", headers="", name="a.test", version="1.1"):
        host = f"{name}:{self.server.port}"
        return f"{method} http://{host}{path} HTTP/{version}\r\nHost: {host}\r\n{headers}\r\n"

    def begin(self, *arguments, **options):
        """Sends a request. Returns the client, the server's end, and the head that it got."""
        client = self.inside.http(self.request(*arguments, **options))
        origin = self.server.accept()
        return client, origin, origin.head()


@pytest.fixture
def site(user):
    made = Site(user)
    yield made
    made.inside.end()


def test_the_server_sees_the_judged_host_and_no_header_meant_for_the_proxy(site):
    client = site.inside.http(
        f"GET http://{site.server.target}?q=1 HTTP/1.1\r\nHost: refused.test\r\nX-Kept: 1\r\n"
        "Proxy-Authorization: Basic eA==\r\nProxy-Connection: keep-alive\r\nX-Hop: 1\r\n"
        "Connection: X-Hop, Host\r\n\r\n")
    origin = site.server.accept()
    assert origin.head() == f"GET /?q=1 HTTP/1.1\r\nHost: {site.server.target}\r\nX-Kept: 1\r\n\r\n"
    origin.send(OK)
    assert client.read(len(OK)).decode() == OK


def test_one_connection_is_kept_alive_and_each_request_is_judged(site):
    client, origin, _ = site.begin()
    origin.send(OK)
    assert client.response()[1] == "ok"
    client.send(site.request(path="/again"))
    assert origin.head().startswith("GET /again ")
    origin.send(OK)
    assert client.response()[1] == "ok"

    client.send(site.request(name="b.test"))
    assert origin.rest() == b""
    other = site.server.accept()
    assert "Host: b.test" in other.head()
    other.send(OK)
    assert client.response()[1] == "ok"

    client.send(site.request(name="refused.test"))
    head, body = client.response()
    assert head.startswith("HTTP/1.1 403 Forbidden\r\nContent-Type: text/plain\r\n"
                           "X-Proxy-Error: blocked-by-allowlist\r\n")
    assert body == "Connection blocked by network allowlist"
    assert other.rest() == b"" and site.server.is_untouched()


def test_a_pipelined_request_cannot_ride_on_the_one_before(site):
    client = site.inside.http(site.request("POST", headers="Content-Length: 2\r\n") + "hi"
                              + site.request(path="/second") + site.request(name="refused.test"))
    origin = site.server.accept()
    assert origin.response()[1] == "hi"
    assert origin.send(OK).head().startswith("GET /second ")
    assert origin.send(OK).rest() == b""
    assert [client.response()[0][9:12] for _ in range(3)] == ["200", "200", "403"]


def test_chunked_bodies_and_trailers_pass_both_ways_however_they_are_cut(site):
    client, origin, head = site.begin("POST", headers=CHUNKED)
    assert CHUNKED in head
    for byte in "3;note=1\r\nabc\r\nA\r\n0123456789\r\n0\r\nX-Sum: 1\r\n\r\n":
        client.send(byte)
    assert origin.chunks() == b"abc0123456789"
    assert origin.head() == "X-Sum: 1\r\n\r\n"

    origin.send(f"HTTP/1.1 200 OK\r\n{CHUNKED}\r\n5\r\nfirst\r\n")
    assert CHUNKED in client.head()
    assert client.until(b"first\r\n") == b"5\r\nfirst\r\n"  # before the response has ended
    origin.send("0\r\n\r\n")
    assert client.read(5) == b"0\r\n\r\n"


def test_large_bodies_arrive_whole(user):
    web = user.web("a.test")
    content = random.Random(1).randbytes(8 << 20)
    user.write("big", content)
    url = f"http://a.test:{web.port}/"
    result = user.sh(f"curl -sS -T big {url} && curl -sS -T - {url} <big", flags=policy("a.test"))
    assert (result.stdout, result.stderr) == ("hello\nhello\n", "")
    assert [request.body == content for request in web.requests] == [True, True]


def test_the_server_answers_an_expectation(site):
    expecting = "Expect: 100-continue\r\nContent-Length: 4\r\n"
    client, origin, head = site.begin("PUT", headers=expecting)
    assert expecting in head
    origin.send("HTTP/1.1 100 Continue\r\n\r\n")
    assert status_of(client) == "100 Continue"
    client.send("body")
    assert origin.read(4) == b"body"
    origin.send(OK)
    assert client.response()[1] == "ok"

    client.send(site.request("PUT", headers=expecting))
    origin.head()
    origin.send("HTTP/1.1 417 No\r\nContent-Length: 0\r\n\r\n")
    head = client.head()
    assert head.startswith("HTTP/1.1 417 No") and "Connection: close" in head
    assert client.rest() == b""


def test_an_upgrade_becomes_a_tunnel_only_when_both_sides_agree(site):
    upgrade = "Connection: Upgrade\r\nUpgrade: websocket\r\n"
    switch = f"HTTP/1.1 101 Switching Protocols\r\n{upgrade}\r\n"
    client, origin, head = site.begin(headers=upgrade)
    assert "Connection: Upgrade" in head and "Upgrade: websocket" in head
    origin.send(switch + "early")
    assert "Upgrade: websocket" in client.head()
    assert client.read(5) == b"early"
    assert_relays(client, origin)

    client, origin, _ = site.begin(headers=upgrade)
    origin.send(OK)
    client.response()
    assert status_of(client.send(site.request(name="refused.test"))) == "403 Forbidden"

    client, origin, _ = site.begin()
    origin.send(switch)
    assert status_of(client) == "502 Bad Gateway"


def test_responses_without_a_body_keep_the_connection_in_step(site):
    client, origin, _ = site.begin("HEAD")
    for status in "200 OK", "304 Not Modified", "204 No Content":
        origin.send(f"HTTP/1.1 {status}\r\nContent-Length: 99\r\n\r\n")
        assert status_of(client) == status
        client.send(site.request())
        origin.head()
    origin.send(OK)
    assert client.response()[1] == "ok"


def test_old_clients_and_servers_end_a_body_by_closing(site):
    client, origin, head = site.begin(version="1.0")
    assert head.startswith("GET / HTTP/1.0\r\n")
    origin.send("HTTP/1.0 200 OK\n\nall of it").close()
    assert "Connection: close" in client.head()
    assert client.rest() == b"all of it"


def test_a_client_that_stops_sending_is_answered_and_the_server_learns_of_it(site):
    client, origin, _ = site.begin()
    client.finish()
    assert origin.rest() == b""
    origin.send(OK)
    assert client.response()[1] == "ok"
    assert client.rest() == b""


def test_a_server_that_closes_between_requests_is_dialled_again(site):
    client, origin, _ = site.begin()
    origin.send(OK).finish()
    client.response()
    assert origin.rest() == b""
    client.send(site.request())
    origin = site.server.accept()
    origin.head()
    origin.send(OK)
    assert client.response()[1] == "ok"


def test_bad_requests_are_refused_and_disturb_nobody(site):
    bystander = site.inside.tunnel(site.server)
    target = site.server.target
    post = "POST"
    malformed = [
        site.request(post, headers="Content-Length: 1\r\n" + CHUNKED),
        site.request(post, headers="Content-Length: 1\r\nContent-Length: 2\r\n"),
        site.request(post, headers="Content-Length: +1\r\n"),
        site.request(post, headers="Transfer-Encoding: gzip, chunked\r\n"),
        site.request(post, headers=CHUNKED, version="1.0"),
        site.request(headers="X: 1\nY: 2\r\n"),
        site.request(headers="X: 1\r\n folded\r\n"),
        site.request(headers="X : 1\r\n"),
        site.request(headers="X: \0\r\n"),
        site.request(headers="Host: refused.test\r\n"),
        site.request(version="2.0"),
        site.request(path="/a b"),
        "GET / HTTP/1.1\r\nHost: a.test\r\n\r\n",
        f"GET ftp://{target}/ HTTP/1.1\r\n\r\n",
        "CONNECT a.test HTTP/1.1\r\n\r\n",
        f"CONNECT {target} HTTP/1.1\r\nContent-Length: 3\r\n\r\nabc",
        "\x16\x03\x01\x02\x00",
        "\5\1\0",
    ]
    for request in malformed:
        assert status_of(site.inside.http(request)) == "400 Bad Request", request
    assert status_of(site.inside.http("GET http://a.test/ HT").finish()) == "400 Bad Request"
    for size in 65536, 1 << 20:
        oversized = site.inside.http(site.request(headers=f"X: {'x' * size}\r\n"))
        assert status_of(oversized) == "431 Request Header Fields Too Large"
    assert site.server.is_untouched()
    assert_relays(*bystander)

    padding = "x" * (65536 - len(site.request(headers="X: \r\n")))
    assert padding in site.begin(headers=f"X: {padding}\r\n")[2]


def test_a_broken_request_body_never_reaches_the_server_as_a_whole_one(site):
    for body in "zz\r\n", "1\r\nab\r\n", "1\nab\r\n", "f" * 17 + "\r\n", "1" * 5000:
        client, origin, _ = site.begin("POST", headers=CHUNKED)
        assert status_of(client.send(body)) == "400 Bad Request", body
        assert b"0\r\n\r\n" not in origin.rest()
    client, origin, _ = site.begin("POST", headers="Content-Length: 9\r\n")
    assert status_of(client.send("half").finish()) == "400 Bad Request"
    assert len(origin.rest()) < 9


def test_a_bad_response_is_a_bad_gateway(site):
    for response in ["", "HTTP/1.1 200", "SSH-2.0-x\r\n\r\n", "HTTP/1.1 2000 OK\r\n\r\n",
                     f"HTTP/1.1 200 OK\r\nContent-Length: 1\r\n{CHUNKED}\r\n",
                     "HTTP/1.1 200 OK\r\nX: " + "x" * 65536]:
        client, origin, _ = site.begin()
        origin.send(response).close()
        assert status_of(client) == "502 Bad Gateway", response[:50]


def test_a_response_that_is_cut_short_does_not_look_whole(site):
    client, origin, _ = site.begin()
    origin.send(f"HTTP/1.1 200 OK\r\n{CHUNKED}\r\n4\r\nhalf\r\n").close()
    client.head()
    assert client.rest() == b"4\r\nhalf\r\n"

    client, origin, _ = site.begin()
    origin.send("HTTP/1.1 200 OK\r\n\r\nhalf")
    client.until(b"half")
    origin.reset()
    assert client.is_reset()


def test_a_failed_lookup_or_connect_is_a_bad_gateway_and_no_violation(user):
    user.name("closed.test")
    inside = Inside(user, policy("*.test"))
    causes = {"closed.test": "Connection refused", "no.test": "the name does not resolve"}
    for name, cause in causes.items():
        head, body = inside.http(f"GET http://{name}/ HTTP/1.1\r\n\r\n").response()
        assert head.startswith("HTTP/1.1 502 ") and body == f"Connection to {name} failed: {cause}"
        assert inside.status(f"{name}:443") == "502 Bad Gateway"
    assert inside.end() == ""
