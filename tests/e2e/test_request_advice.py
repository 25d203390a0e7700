"""What a person is told under rules on requests, and what a slip in one does."""

import pytest

from frames import Handler2
from peers import Inside, Server, assert_relays
from policy import nest
from secure import TOKEN, mask, sandbox, serve
from test_requests import STATUS, content, rules, verdict
from test_srt import srt
from test_srt_requests import API, set_network
from web import Handler


def test_a_restriction_that_would_cover_nothing_stops_the_run(user):
    for path in "/refs?service=push", "/a#b", "/{a,b}", "/r/{owner}", "/./a", "/a/../b", "/a\\b":
        result = user.run("echo", "ran", flags=rules(denyWrite=["a.test" + path]))
        assert (result.returncode, result.stdout) == (125, ""), path
        assert "would cover nothing" in result.stderr
    user.settings("user", content("a.test", denyWrite=[
        "a.test/v?/a", "a.test/c%23", "a.test/%7Bx%7D", "a.test/**/.git", "a.test/k=v"]))
    for path in "/v1/a", "/c%23", "/%7Bx%7D", "/r/.git/x", "/k=v":
        assert verdict(user, f"PUT https://a.test{path}") == "deny", path
    assert verdict(user, "PUT https://a.test/other") == "allow"


def test_a_host_that_goes_without_its_secret_is_named_and_the_cure_keeps_the_rules(user):
    server = serve(user)
    user.env["TOKEN"] = TOKEN
    user.settings("user", {"sandbox": sandbox(mask("TOKEN", injectHosts=["api.test"]), hosts=[]),
                           "cordon": {"requests": {"allowRead": ["api.test"]}}})
    line = f'{STATUS} -H "X: $TOKEN" {server.url}; {STATUS} -d x {server.url}'
    assert user.sh(line).stderr.count(f"api.test:{server.port} got no masked secret") == 1
    user.prepare(f"cordon config add sandbox.network.allowedDomains api.test:{server.port}")
    result = user.sh(line)
    assert result.stdout.split() == ["200", "403"] and "masked secret" not in result.stderr
    assert [request.headers["X"] == TOKEN for request in server.requests] == [False, True]


@pytest.mark.parametrize("strict", [False, True])
def test_learn_proposes_the_paths_and_never_the_host(user, strict):
    server = user.web("api.test")
    user.settings("user", nest({"cordon.requests.allowRead": ["api.test"],
                                "cordon.requests.denyWrite": ["api.test/no"],
                                "sandbox.network.strictAllowlist": strict}))
    line = "; ".join(f"{STATUS} -d x 'api.test:{server.port}{path}'"
                     for path in ("/a/b?key=v", "/a/b/c", "/no", "/", "/*", "/%20"))
    assert user.cordon("learn", "--apply", "-c", line).stdout.split() == ["403"] * 6
    saved = user.saved("user" if strict else "local")
    assert saved["cordon"]["requests"]["allowWrite"] == ["api.test/a/b"]
    assert user.sh(line).stdout.split() == ["200"] * 2 + ["403"] * 4


def test_learn_proposes_nothing_that_an_administrator_displaces(user):
    server = user.web("api.test")
    user.settings("managed", nest({"cordon.requests.allowRead": ["api.test"]}))
    result = user.cordon("learn", "--apply", "-c", f"{STATUS} -d x api.test:{server.port}/a")
    assert "only an administrator" in result.stderr and "nothing to add" in result.stderr


def test_a_refused_get_says_why_it_is_a_write(user):
    url = f"api.test:{user.web('api.test').port}"
    result = user.sh(f"curl -sX GET -d x {url}/a; curl -s {url}/b?_method=PUT; curl -s {url}",
                     rules(allowRead=["api.test"]))
    body, override, plain = result.stdout.splitlines()
    assert "it has a body" in body and "second method" in override and plain == "hello"


def test_check_host_says_that_requests_are_judged(user):
    user.settings("user", content("a.test", "b.test", allowRead=["a.test"]))
    assert ["check request" in user.cordon("check", "host", name).stdout
            for name in ("a.test", "b.test")] == [True, False]


@pytest.mark.parametrize("rule", [{"denyWrite": ["a.test/x"]}, {"denyRead": ["a.test"]}])
def test_a_new_rule_resets_its_hosts_unread_tunnels_and_no_others(user, rule):
    servers = Server(user, "a.test"), Server(user, "b.test")
    user.settings("user", content("a.test", "b.test"))
    inside = Inside(user)
    ruled, other = map(inside.tunnel, servers)
    assert_relays(*ruled)
    user.settings("user", content("a.test", "b.test", **rule))
    with pytest.raises(ConnectionResetError):
        ruled[0].socket.recv(1)
    assert_relays(*other)
    said = inside.end()
    assert "a.test" in said and "connect again" in said and "b.test" not in said


def test_a_post_is_not_sent_twice_to_a_server_that_hangs_up(user):
    server = serve(user, protocols=["h2"], handler=Handler2)
    result = user.sh(f"{STATUS} --http1.1 -d x {server.url}; {STATUS} -d y {server.url}",
                     rules(allowWrite=["api.test/"], denyWrite=["api.test/no"]))
    assert result.stdout.split() == ["502", "200"] and "only HTTP/2" in result.stderr
    assert [request.body for request in server.requests] == [b"y"]


class Trailing(Handler):
    def do_GET(self):
        self.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
                         b"1\r\nx\r\n0\r\nSet_Cookie: a=b\r\nx-sum: 7\r\n\r\n")


class Trailing2(Handler2):
    def answer(self, end, number):
        end.headers(number, [(":status", "200")])
        end.data(number, b"x")
        end.headers(number, [("set_cookie", "a=b"), ("x-sum", "7")], end=True)


@pytest.mark.parametrize("options", [{"handler": Trailing},
                                     {"handler": Trailing2, "protocols": ["h2"]}],
                         ids=["http1", "http2"])
def test_trailers_are_stripped_as_headers_are(user, options):
    server = serve(user, **options)
    for stripped in [], ["set-cookie"]:
        set_network(user, {**API, "stripResponseHeaders": stripped})
        for client in ["curl", "-s", "--http1.1", "--raw"], ["nghttp", "-v"]:
            seen = srt(user, *client, server.url).stdout
            assert "x-sum: 7" in seen and ("a=b" in seen) != bool(stripped), (client, seen)
