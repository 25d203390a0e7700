"""Rules on requests: what passes, what is refused, and that nothing gets round them."""

import json
import re
import ssl
import subprocess

import pytest

from box import REAL_ROOT
from client import Client
from panel import open_panel
from peers import Inside, Server, assert_relays, client_hello, status_of
from policy import Shell, nest
from secure import TOKEN, deny, mask, sandbox, serve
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


def git_handler(root):
    class Git(Handler):
        def answer(self):
            path, _, query = self.path.partition("?")
            self.server.requests.append((self.command, path))
            reply = subprocess.run(
                ["git", "-c", "safe.directory=*", "http-backend"], input=self.read_body(),
                capture_output=True, user=root.stat().st_uid if REAL_ROOT else None,
                env={"GIT_PROJECT_ROOT": root, "GIT_HTTP_EXPORT_ALL": "1", "REMOTE_USER": "u",
                     "PATH": "/usr/bin", "PATH_INFO": path, "QUERY_STRING": query,
                     "REQUEST_METHOD": self.command,
                     "CONTENT_TYPE": self.headers.get("Content-Type", "")}).stdout
            head, _, body = reply.partition(b"\r\n\r\n")
            self.wfile.write(b"HTTP/1.1 200 OK\r\n%s\r\nContent-Length: %d\r\n\r\n%s"
                             % (head, len(body), body))

        do_GET = do_POST = answer
    return Git


def test_git_fetches_from_a_read_only_host_and_pushes_only_where_allowed(user):
    user.prepare("""git init -q -b main ~/seed; cd ~/seed
        git -c user.name=a -c user.email=a@a.test commit -q --allow-empty -m first
        git clone -q --bare . ~/served/theirs/r.git; git clone -q --bare . ~/served/mine/r.git""")
    server = serve(user, handler=git_handler(user.path("~/served")))
    result = user.sh(f"""cd $TMPDIR; git clone -q {server.url}/theirs/r.git; cd r; git fetch -q
        git log --format=%s
        for owner in theirs mine; do git push -q {server.url}/$owner/r.git main:new; echo $?; done
        """, rules(allowRead=["api.test"], allowWrite=["api.test/mine"]))
    assert result.stdout.split() == ["first", "1", "0"], result.stderr
    assert [user.prepare(f"git -C ~/served/{owner}/r.git branch --list new").split()
            for owner in ("theirs", "mine")] == [[], ["new"]]
    assert "add cordon.requests.allowWrite api.test/theirs/r.git/git-receive-pack" in result.stderr


def test_the_cure_works_and_the_log_has_no_query_and_no_secret(user):
    server = user.web("api.test")
    user.env["TOKEN"] = TOKEN
    user.settings("user", {"sandbox": {"credentials": {"envVars": [deny("TOKEN")]}},
                           "cordon": {"requests": {"allowRead": ["api.test"]}}})
    user.settings("local", content(denyWrite=[{"path": "api.test/up", "reason": "No"}]))
    user.write("target", f"/up/{TOKEN}?key=in-the-query")
    secret = user.sh(f'{STATUS} -d x "api.test:{server.port}$(cat target)"')
    [event] = [event for event in log(user) if "method" in event]
    assert (event["kind"], event["verdict"], event["target"]) == (
        "host", "deny", f"api.test:{server.port}")
    assert (event["method"], event["path"], event["status"]) == ("POST", "/up/[hidden]", 403)
    shown = secret.stderr + json.dumps(log(user)) + user.cordon("log").stdout
    assert TOKEN not in shown and "in-the-query" not in shown and "POST api.test:" in shown

    line = f"{STATUS} -d x api.test:{server.port}/up/a"
    for _ in "deny", "unlisted":
        result = user.sh(line)
        assert result.stdout == "403\n"
        user.prepare(re.search("cordon config .*", result.stderr)[0])
    assert user.sh(line).stdout == "200\n"


def test_a_rule_gives_no_host_a_secret(user):
    secure, plain = serve(user), user.web("api.test")
    user.env["TOKEN"] = TOKEN
    line = f"""for url in {secure.url} http://api.test:{plain.port}; do
        curl -sf --proxytunnel -H "X-Key: $TOKEN" $url; done"""
    for hosts, tls, injected in [([], {}, False), (["api.test"], None, False),
                                 (["api.test"], {}, True)]:
        entry = mask("TOKEN", injectHosts=["api.test"])
        user.settings("user", {"sandbox": sandbox(entry, hosts=hosts, tls=tls),
                               "cordon": {"requests": {"allowRead": ["api.test"]}}})
        assert user.sh(line).stdout == "hello\n" * 2
        assert [server.requests[-1].headers["X-Key"] == TOKEN
                for server in (secure, plain)] == [injected, False]


def test_a_host_that_cannot_be_read_is_refused(user):
    server = serve(user)
    fetch = f"curl -sf {server.url}"
    for before in {}, {"denyRead": ["other.test/a"]}:
        user.settings("user", content("api.test", **before))
        shell = Shell(user)
        assert shell.succeeds(f"{fetch}/a")
        user.settings("user", content("api.test", denyRead=["api.test/a"]))
        shell.wait_for(f"! {fetch}/a")
        assert shell.succeeds(f"{fetch}/b") == bool(before)
        assert ("started without Cordon's CA" in shell.end()) != bool(before)
    excluded = {"sandbox": {"network": {"tlsTerminate": {"excludeDomains": ["api.test"]}}}}
    result = user.sh(f"{fetch}/b", ["--settings", json.dumps(excluded)])
    assert result.returncode != 0 and "excludeDomains" in result.stderr


def asked(inside, server, request):
    method, path = request.split()
    client = inside.http(f"{method} http://{server.target}{path}?q=1 HTTP/1.1\r\n\r\n")
    inside.screen.expect(f"Write: {request}")
    return client


def answered(server, client):
    far = server.accept()
    head = far.head()
    far.send("HTTP/1.1 204 None\r\n\r\n")
    return status_of(client) == "204 None" and head


def test_an_ask_rule_prompts_on_a_terminal(user):
    server = Server(user, "a.test")
    inside = Inside(user, rules("a.test", askWrite=["a.test"]), terminal=True)
    client = asked(inside, server, "PUT /one")
    server.accept().close()  # a server does not wait for ever
    inside.screen.answer("y")
    assert answered(server, client).startswith("PUT /one?q=1 ")
    client = asked(inside, server, "PUT /two")
    inside.screen.answer("n")
    assert status_of(client) == "403 Forbidden" and server.accept().rest() == b""
    client = asked(inside, server, "PUT /three")
    inside.screen.answer("2")
    assert answered(server, client)
    assert answered(server, inside.http(f"PUT http://{server.target}/three HTTP/1.1\r\n\r\n"))
    client, far = inside.tunnel(server)
    client.send("SSH-2.0-x\r\n")
    inside.screen.expect("Connection that request rules cannot read")
    inside.screen.answer("y")
    assert far.until(b"\n") == b"SSH-2.0-x\r\n"
    inside.end()
    assert [(event["verdict"], event["path"], event["status"]) for event in log(user)
            if "path" in event] == [("allow", "/one", 204), ("deny", "/two", 403),
                                    ("allow", "/three", 204)]


def test_a_yes_does_not_cover_a_path_that_only_looks_the_same(user):
    server = Server(user, "a.test")
    user.env.update(A_TOKEN="first-secret", B_TOKEN="second-secret")
    inside = Inside(user, rules("a.test", askWrite=["a.test"]), terminal=True)
    client = inside.http(f"PUT http://{server.target}/first-secret HTTP/1.1\r\n\r\n")
    inside.screen.expect("/[hidden]")
    inside.screen.answer("2")
    assert answered(server, client).startswith("PUT /first-secret ")
    client = inside.http(f"PUT http://{server.target}/second-secret HTTP/1.1\r\n\r\n")
    inside.screen.answer("n")
    assert status_of(client) == "403 Forbidden"
    inside.end()


def test_an_ask_rule_prompts_in_the_panel(user):
    server = user.web("api.test")
    screen = open_panel(user)
    for key, path, status in ("1", "/yes", "200"), ("3", "/no", "403"):
        run = user.spawn("cordon", "run", *rules("api.test", askWrite=["api.test"]), "-c",
                         f"{STATUS} -d x api.test:{server.port}{path}")
        screen.expect(f"Write: POST {path}", 'askWrite "api.test"')
        screen.answer(key)
        screen.until(lambda: run.poll() is not None, "the command to end")
        assert run.communicate()[0].strip() == status


def test_a_session_is_asked_each_time_and_can_approve_reading_only(user):
    server = user.web("api.test", "new.test")
    user.settings("user", content("api.test", askWrite=[{"path": "api.test",
                                                         "yesLasts": "request"}]))
    client = Client(user)
    client.write(json.dumps({"jsonrpc": "2.0", "id": "c", "method": "check",
                             "params": {"method": "PUT", "url": "http://api.test/"}}))
    assert client.result("c")["verdict"] == "ask"
    assert client.call("check", kind="request", target="GET http://api.test/")["verdict"] == "allow"
    run = user.spawn("cordon", "run", "-c", "; ".join(
        f"{STATUS} {options}.test:{server.port}/a"
        for options in ("-d x api", "-d x api", "new", "-d x new")))
    seen = []
    for answer in "always", "no", "reads", "no":
        prompt = client.request("prompt")
        seen.append([prompt["params"].get(name) for name in ("kind", "host", "method", "path")])
        client.answer(prompt, answer)
    assert run.communicate()[0].split() == ["200", "403", "200", "403"]
    assert seen == [["host", "api.test", "POST", "/a"]] * 2 + [
        ["host", "new.test", None, None], ["host", "new.test", "POST", "/a"]]
    assert [verdict(user, f"{method} https://new.test/") for method in ("GET", "PUT")] == [
        "allow", "ask"]


def verdict(box, request, *flags):
    return box.json("check", *flags, "request", *request.split())["verdict"]


def test_check_explains(user):
    user.settings("user", content("api.test", **GUARDED))
    result = user.cordon("check", "request", "POST", "https://u:p@API.test./x?a=b")
    assert result.returncode == 1 and result.stdout.startswith("deny: Mine only")
    assert "cordon.requests.denyWrite" in result.stdout and "config remove" in result.stdout
    assert [verdict(user, request) for request in (
        "GET https://api.test", "POST http://api.test/mine", "GET https://api.test/a/../b",
        "GET https://b.test/")] == ["allow", "allow", "deny", "ask"]
    for words in ["GET"], ["GET", "api.test"], ["GET", "ftp://api.test/"]:
        assert user.cordon("check", "request", *words).returncode == 2


def test_trust_and_locks(user):
    user.settings("project", content(allowRead=["a.test"], denyRead=["b.test/x"]))
    both = ["GET https://a.test/", "GET https://b.test/x"]
    assert [verdict(user, request) for request in both] == ["ask", "deny"]
    user.prepare("cordon trust")
    assert [verdict(user, request) for request in both] == ["allow", "deny"]
    for lock, wanted in [
            ({"sandbox.network.strictAllowlist": True}, "deny"),
            ({"sandbox.network.allowManagedDomainsOnly": True}, "deny"),
            ({"sandbox.allowUnsandboxedCommands": False}, "ask"),
            ({"cordon.requests.allowRead": []}, "ask")]:
        user.settings("managed", nest(lock))
        assert [verdict(user, request) for request in both] == [wanted, "deny"], lock
    user.settings("project", content(askWrite=["a.test"]))
    user.settings("user", content(allowWrite=["a.test"]))
    user.settings("managed", nest({"cordon.requests.allowRead": ["*"],
                                   "sandbox.network.strictAllowlist": True}))
    assert [verdict(user, request) for request in (
        "GET https://a.test/", "PUT https://a.test/", "GET http://169.254.169.254/",
        "GET http://localhost/")] == ["allow", "deny", "deny", "deny"]


def test_a_restriction_that_cannot_be_read_stops_the_run(user):
    for rule in ("https://a.test/x", "/x", "10.0.0.0/8", 5, {"path": []}, {"unless": ["a.test"]},
                 {"path": "a.test", "unles": []}, {"path": "a.test", "unless": "a.test/x"}):
        result = user.run("echo", "ran", flags=rules(denyWrite=[rule]))
        assert (result.returncode, result.stdout) == (125, "") and "denyWrite" in result.stderr
    result = user.run("echo", "ran", flags=rules("a.test", allowRead=["https://a.test"]))
    assert (result.returncode, result.stdout) == (125, "") and "allowRead" in result.stderr
    user.settings("user", nest({"sandbox.network.denyRead": ["a.test/x"]}))  # as srt has it
    assert verdict(user, "GET https://a.test/x") == "deny"
    result = user.run("true", flags=["--settings", '{"sandbox":{"network":{"httpProxyPort":9}}}'])
    assert "request rules do not hold" in result.stderr
