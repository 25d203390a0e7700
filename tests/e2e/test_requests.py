"""Rules on requests: what passes, what is refused, and that nothing gets round them."""

import json
import ssl

import pytest

from peers import Inside, Server, assert_relays, client_hello, status_of
from secure import serve
from web import Handler

STATUS = "curl -s -o /dev/null --path-as-is -g -w '%{http_code}\\n'"


class AnyMethod(Handler):
    do_DELETE = do_OPTIONS = do_TRACE = do_get = Handler.answer


def content(*allowed, **lists):
    return {"sandbox": {"network": {"allowedDomains": list(allowed)}},
            "cordon": {"requests": lists}}


def rules(*allowed, **lists):
    return ["--settings", json.dumps(content(*allowed, **lists))]


def statuses(box, url, cases, flags):
    """Each case is curl's options, and a path last."""
    lines = [f"{STATUS} {options} '{url}{path}'"
             for options, _, path in (case.rpartition(" ") for case in cases)]
    result = box.sh("\n".join(lines), flags)
    return dict(zip(cases, map(int, result.stdout.split()), strict=True)), result.stderr


def log(box):
    return [json.loads(line) for line in box.cordon("log", "--json").stdout.splitlines()]


GUARDED = {"denyRead": ["api.test/secret", "api.test/café", "api.test/**/keys"],
           "denyWrite": [{"path": "api.test", "unless": ["api.test/mine"], "reason": "Mine only"}]}
SPELLINGS = {
    "/open": 200, "/open?x=/../secret": 200, "/secrets": 200, "-I /open": 200,
    "-d x /mine/a": 200, "-X DELETE /MINE": 200, "-H 'Content-Length: 0' /open": 200,
    "/secret": 403, "/SeCrEt/a": 403, "/%73ecret": 403, "/secret.json": 403, "/secret;a": 403,
    "/%c5%bfecret": 403, "/CAF%C3%89": 403, "/a//b/keys": 403, "/a%2Fb%2fkeys": 403,
    "-d x /open": 403, "-d x /mine2": 403,
    "/open/../secret": 400, "/open/%2e%2E/secret": 400, "//secret": 400, "/open\\..\\secret": 400,
    "/./secret": 400, "/open/..;/secret": 403, "/open%2F..%2Fsecret": 403, "/;/secret": 403,
    "/%252e%252e/secret": 403, "/secret%00": 403, "/secret%0a": 403, "/%c0%afsecret": 403,
    "/%zz": 403, "/%2Fsecret": 403, "-d x /mine/%2e%2e/open": 400, "/" + "a" * 9000: 414,
    "/" + "a" * 8000: 200, "/" + "a" * 8000 + "/keys": 403,
    "-X GET -d x /open": 403, "-X GET -d x -H 'Transfer-Encoding: chunked' /open": 403,
    "-X get /open": 403, "-H 'X-HTTP-Method-Override: PUT' /open": 403,
    "-H 'x_http_method: PUT' /open": 403, "/open?a=1&%5Fmethod=PUT": 403,
    "-H 'X-Original-URL: /secret' /open": 400, "-X TRACE /mine": 405,
    "-H 'Connection: Upgrade' -H 'Upgrade: websocket' /open": 403,
    "-H 'Connection: Upgrade' -H 'Upgrade: SPDY/3.1' /mine": 403,
    "-d x /r.git/git-upload-pack": 200, "-d x /r.git/git-upload-pack?service=x": 403,
    "-d x /open?/git-upload-pack": 403, "-X PUT /r.git/git-upload-pack": 403,
}


@pytest.mark.parametrize("secure", [False, True])
def test_no_spelling_gets_round_a_rule(user, secure):
    server = serve(user, handler=AnyMethod) if secure else user.web("api.test", handler=AnyMethod)
    url = f"http{'s' * secure}://api.test:{server.port}"
    found, said = statuses(user, url, SPELLINGS, rules("api.test", **GUARDED))
    assert found == SPELLINGS
    assert len(server.requests) == list(SPELLINGS.values()).count(200)
    assert f'blocked POST {url}/open (curl): Mine only (denyWrite "api.test")' in said
    assert 'covered by denyRead "api.test/secret"' in said


def test_every_way_to_the_host_is_read(box):
    secure, plain = serve(box, handler=AnyMethod), box.web("api.test", handler=AnyMethod)
    ways = ["", "-x $FTP_PROXY", "--noproxy '*'", "--proxytunnel", "--http2", "--http1.0"]
    cases = {f"{way} {request}": status for way in ways
             for request, status in (("/a", 200), ("-d x /a", 403))}
    cases["--proxytunnel -H 'Host: other.test' /a"] = 421
    cases["--proxytunnel -H 'Host: api.test:1' /a"] = 421
    for url in secure.url, f"http://api.test:{plain.port}":
        assert statuses(box, url, cases, rules(allowRead=["api.test"]))[0] == cases
    for server in secure, plain:
        assert [request.method for request in server.requests] == ["GET"] * len(ways)
        assert not any("Upgrade" in request.headers for request in server.requests)


def test_each_request_on_a_connection_is_judged_and_a_websocket_is_a_write(user):
    server = Server(user, "a.test")
    inside = Inside(user, rules(allowRead=["a.test"], allowWrite=["a.test/ws"]))
    client, far = inside.tunnel(server)
    client.send("GET /a HTTP/1.1\r\n\r\nPUT /a HTTP/1.1\r\n\r\n")
    assert far.head().startswith("GET /a ")
    far.send("HTTP/1.1 204 None\r\n\r\n")
    assert [status_of(client), status_of(client)] == ["204 None", "403 Forbidden"]
    assert far.rest() == b""

    upgrade = "Connection: Upgrade\r\nUpgrade: websocket\r\n\r\n"
    client, far = inside.tunnel(server)
    client.send("GET /ws HTTP/1.1\r\n" + upgrade)
    assert "Upgrade: websocket" in far.head()
    far.send("HTTP/1.1 101 Switching\r\n" + upgrade)
    assert status_of(client) == "101 Switching"
    assert_relays(client, far)


def test_what_cannot_be_read_is_refused(user):
    server = Server(user, "a.test", "free.test")
    inside = Inside(user, rules("free.test", allowRead=["a.test"]))
    context, out = ssl.create_default_context(), ssl.MemoryBIO()
    context.set_alpn_protocols(["made-up"])
    with pytest.raises(ssl.SSLWantReadError):
        context.wrap_bio(ssl.MemoryBIO(), out, server_hostname="a.test").do_handshake()
    for opening in b"SSH-2.0-x\r\n", b"\0\1\2", out.read():
        client, far = inside.tunnel(server)
        assert client.send(opening).is_reset() and far.is_reset()
        assert not far._input
    client, far = inside.tunnel(server)
    far.send("220 ready\r\n")
    assert client.is_reset() and not client._input
    client, far = inside.tunnel(server)
    assert status_of(client.send("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")) == "400 Bad Request"
    client, far = inside.tunnel(server, f"free.test:{server.port}")
    assert client.send(client_hello("a.test")).is_reset()
    assert_relays(*inside.tunnel(server, f"free.test:{server.port}"))
    said = inside.end()
    assert 'hides its requests, and the host is covered by allowRead "a.test"' in said
    assert "connect to it by its own name" in said
