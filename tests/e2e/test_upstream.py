"""A proxy that this machine must go through, and one that replaces Cordon's."""

import base64

import pytest

import servers
from box import REMOTE
from peers import (OPEN, UNLISTED, Inside, Peer, Server, assert_relays, policy, settings,
                   socks_request, status_of)

ESTABLISHED = "HTTP/1.1 200 OK\r\n\r\n"


def test_tinyproxy_sees_the_allowed_host_by_every_route_and_never_the_refused_one(user):
    servers.nginx(user, "api.test")
    user.name("refused.test")
    log = servers.tinyproxy(user, 3128, "BasicAuth me made-up")
    https = "curl -sS --cacert ~/api.test.pem https://api.test:8443"
    result = user.sh(f"curl -sS api.test:8080/1 api.test:8080/2; {https}; {https} -x $ftp_proxy;"
                     f"{https} --noproxy '*'; curl -s refused.test:8080; env | grep made-up",
                     policy("api.test"), env={"https_proxy": "http://me:made-up@127.0.0.1:3128"})
    assert result.stdout == "hello\n" * 5 + "Connection blocked by network allowlist"
    seen = log.read_text()
    assert seen.count("CONNECT api.test:8443") == 3 and "GET http://api.test:8080/2" in seen
    assert "refused.test" not in seen


def test_wrong_credentials_are_named_as_the_cause_but_not_shown(user):
    server = Server(user, "a.test")
    servers.tinyproxy(user, 3128, "BasicAuth me made-up")
    inside = Inside(user, policy("a.test"), env={"https_proxy": "me:mistaken@127.0.0.1:3128"})
    assert inside.status(server.target) == "502 Bad Gateway"
    assert server.is_untouched()
    said = inside.end()
    assert f"could not reach {server.target}: upstream proxy: status 40" in said
    assert "mistaken" not in said


def test_the_upstream_resolves_the_name_and_gets_basic_credentials(user):
    upstream = Server(user)
    inside = Inside(user, policy("*.test"),
                    env={"HTTP_PROXY": f"http://m%40e:p%3A%2Fw@{upstream.target}/"})
    credentials = f"Proxy-Authorization: Basic {base64.b64encode(b'm@e:p:/w').decode()}\r\n"
    client = inside.ask("unknown.test:22")
    far = upstream.accept()
    assert far.head() == ("CONNECT unknown.test:22 HTTP/1.1\r\nHost: unknown.test:22\r\n"
                          f"{credentials}\r\n")
    far.send(ESTABLISHED + "banner")
    assert status_of(client) == OPEN and client.read(6) == b"banner"
    assert_relays(client, far)

    client = inside.http("GET http://unknown.test/x HTTP/1.1\r\nProxy-Authorization: own\r\n\r\n")
    far = upstream.accept()
    assert far.head() == ("GET http://unknown.test/x HTTP/1.1\r\nHost: unknown.test\r\n"
                          f"{credentials}\r\n")
    far.send("HTTP/1.1 407 Who\r\nContent-Length: 0\r\n\r\n")
    assert status_of(client) == "502 Bad Gateway"
    assert "unknown.test:80: upstream proxy: status 407; check the user" in inside.end()


@pytest.mark.parametrize("trusted", [True, False])
def test_an_https_upstream_must_prove_its_name(user, trusted):
    upstream = Server(user, "proxy.test")
    context = servers.certificate(user, "proxy.test")
    servers.certificate(user, "other.test")
    inside = Inside(user, policy("a.test"), env={
        "https_proxy": f"https://{upstream.target}",
        "SSL_CERT_FILE": user.path("~/proxy.test.pem" if trusted else "~/other.test.pem")})
    client = inside.ask("a.test:443")
    if not trusted:
        with pytest.raises(OSError):
            context.wrap_socket(upstream.accept().socket, server_side=True)
        assert status_of(client) == "502 Bad Gateway"
        assert "upstream proxy: the server's certificate does not verify" in inside.end()
        return
    far = Peer(context.wrap_socket(upstream.accept().socket, server_side=True))
    assert far.head().startswith("CONNECT a.test:443 ")
    far.send(ESTABLISHED)
    assert status_of(client) == OPEN
    assert_relays(client, far)
    sent = client.stuff()
    assert far.read(sent) == bytes(sent)
    far.send("last").close()
    assert client.rest() == b"last"


def test_a_failing_upstream_is_never_bypassed(user):
    server, upstream = Server(user, "a.test"), Server(user)
    inside = Inside(user, policy("a.test"), env={"https_proxy": upstream.target})
    for answer in "HTTP/1.1 403 No\r\n\r\n", "nonsense\r\n\r\n", "HTTP/1.1 2", None:
        client, far = inside.ask(server.target), upstream.accept()
        far.head()
        far.send(answer).close() if answer else far.reset()
        assert status_of(client) == "502 Bad Gateway", answer
    upstream.socket.close()
    assert inside.status(server.target) == "502 Bad Gateway"
    assert server.is_untouched()


def test_no_proxy_and_loopback_go_direct_and_face_the_address_check(user):
    direct = ["corp.test", "a.corp.test", "dot.test", "a.dot.test"]
    server, upstream = Server(user, *direct, "notcorp.test"), Server(user)
    user.name("inward.corp.test", "127.0.0.2")
    inside = Inside(user, policy("*", "localhost", "127.0.0.1"), env={
        "https_proxy": upstream.target, "NO_PROXY": "corp.test, .dot.test 203.0.113.0/24"})
    for name in *direct, REMOTE, "localhost", "127.0.0.1":
        assert_relays(*inside.tunnel(server, f"{name}:{server.port}"))
    assert inside.status(f"inward.corp.test:{server.port}") == "403 resolved to a loopback address"
    assert upstream.is_untouched()
    inside.ask(f"notcorp.test:{server.port}")
    assert upstream.accept().head().startswith("CONNECT notcorp.test:")


def test_the_first_variable_wins_and_a_repository_cannot_set_one(user):
    first, second, planted = Server(user), Server(user), Server(user)
    user.settings("project", {"env": {"https_proxy": planted.target}})
    inside = Inside(user, policy("a.test"),
                    env={"HTTPS_PROXY": first.target, "http_proxy": second.target})
    inside.http("GET http://a.test/ HTTP/1.1\r\n\r\n")
    assert first.accept().head().startswith("GET http://a.test/ ")
    assert second.is_untouched() and planted.is_untouched()


@pytest.mark.parametrize("url", ["socks5://me:made-up@p.test", "http://me:made-up@p.test:x"])
def test_an_unusable_upstream_runs_nothing(user, url):
    result = user.run("echo", "ran", env={"https_proxy": url})
    assert (result.returncode, result.stdout) == (125, "")
    assert "upstream proxy in https_proxy" in result.stderr and "made-up" not in result.stderr


def test_a_custom_port_replaces_one_protocol_and_is_relayed_untouched(user):
    server, custom = Server(user, "a.test"), Server(user, address="127.0.0.1")
    inside = Inside(user, policy(httpProxyPort=custom.port), env={"https_proxy": server.target})
    assert_relays(inside.http(), custom.accept())
    assert inside.socks(socks_request(b"a.test", server.port)).read(2) == b"\5\2"

    inside = Inside(user, policy(socksProxyPort=custom.port))
    assert_relays(inside.connect(inside.socks_port), custom.accept())
    assert inside.status(server.target) == UNLISTED and server.is_untouched()


def test_with_a_custom_port_curl_uses_that_proxy_and_nothing_connects_directly(user):
    web = user.web("a.test")
    log = servers.tinyproxy(user, 3128)
    user.settings("user", settings(REMOTE, httpProxyPort=3128))
    result = user.sh(f"curl -sS a.test:{web.port}; : >/dev/tcp/{REMOTE}/{web.port}")
    assert result.stdout == "hello\n" and "Network is unreachable" in result.stderr
    assert "GET http://a.test" in log.read_text()
