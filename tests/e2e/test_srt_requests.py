"""srt's keys about requests. One table holds for `cordon srt` and for the real srt."""

import socket

import pytest

from box import AGENTS, bind
from peers import Peer
from secure import ROOTS, serve, succeeded
from test_requests import AnyMethod, STATUS
from test_srt import configure, srt, writable

API = {"allowedDomains": ["api.test"]}
# For each "network", curl's options with a path last, and the status. 0: there is no connection.
TABLE = [
    ({"allowRead": ["api.test"]},
     {"/a": 200, "-I /a": 200, "-d x /a": 403, "-X OPTIONS /a": 403, "-X GET -d x /a": 403,
      "-H 'X-HTTP-Method-Override: PUT' /a": 403, "-d x /r/git-upload-pack": 403,
      "-X TRACE /a": 405, "/a/../b": 400, "//a": 400, "/a\\b": 400, "/a/%2e/b": 400, "/a//b": 200,
      "/a;b": 200, "/a;b/c": 403, "/%252e": 403, "/%00": 403, "/%ff": 403, "/a%2F..%2Fb": 403}),
    ({**API, "allowRead": ["api.test/docs", "api.test/v?/*.json", "api.test/all/**"],
      "allowWrite": [{"path": ["*.svc.test", "api.test/up/[a-c]", "api.test/x*/"]}]},
     {"/docs": 200, "/DOCS/a?b": 200, "/%64ocs": 200, "/docs.html": 403, "/docsx": 403, "/": 403,
      "/v1/a.json": 200, "/v1/a/b.json": 403, "/v1/a.json/b": 403, "/all": 200, "/all/a/b": 200,
      "/up/b": 200, "-d x /up/B": 200, "-d x /up/d": 403, "-d x /up/b/c": 403, "-d x /docs": 403,
      "-d x /xy/z": 200}),
    ({"allowWrite": ["api.test"], "askWrite": ["api.test/ask"], "askRead": ["a*.test/private"],
      "denyRead": ["*/s*t", "api.test/é", "api.test:1/a"],
      "denyWrite": ["api.test/admin", {"path": "api.test/**/git-receive-pack",
                                       "unless": ["api.test/my-org", "api.test/one/*"]}]},
     {"-d x /a": 200, "/admin": 200, "-d x /admin": 403, "-d x /admin.json": 403,
      "-d x /admin;x": 403, "-d x /admins": 200, "/ask": 200, "-d x /ask/a": 403, "/private": 403,
      "-d x /private": 403, "/s/a/t": 403, "-d x /set": 403, "/%C3%89": 403,
      "-d x /git-receive-pack": 403, "-d x /o/r/git-receive-pack": 403,
      "-d x /my-org/r/git-receive-pack": 200, "-d x /my-org2/r/git-receive-pack": 403,
      "-d x /one/git-receive-pack": 200, "-d x /one/r/git-receive-pack": 403}),
    ({**API, "denyRead": [{"path": "api.test/a", "when": 1}]}, {"/a": 403, "/b": 200}),
    ({**API, "denyRead": ["api.test"]}, {"/": 0}),
    ({"askWrite": ["api.test"]}, {"/": 0}),
    ({"allowRead": ["api.test"], "deniedDomains": ["api.test"]}, {"/": 0}),
    ({"allowRead": ["api.test"], "tlsTerminate": None}, {"/": 0}),
    ({"allowRead": ["api.test"], "tlsTerminate": {"excludeDomains": ["api.test"]}}, {"/": 0}),
    ({"allowWrite": ["api.test"], "tlsTerminate": None}, {"-d x /a/../b": 200}),
    ({**API, "denyWrite": [], "requireHostMatch": False}, {"-d x /a/../b": 200}),
    ({**API, "denyWrite": ["other.test"]}, {"/a/../b": 400, "/%00": 200}),
    ({**API, "denyWrite": ["other.test"], "ambiguousRequestTarget": "asSpelled"}, {"/a/../b": 200}),
    ({"allowRead": ["api.test"], "ambiguousRequestTarget": "asSpelled"}, {"/a/../b": 403}),
    ({"allowRead": ["api.test"], "ambiguousRequestTarget": "normalize"}, {"/a/../b": 403}),
    ({**API, "requireHostMatch": True}, {"/": 200, "-H 'Host: api.test' /": 421}),
    ({**API, "refuseOpaqueTunnels": True}, {"/": 200, "-x $FTP_PROXY /": 0}),
    ({**API, "refuseOpaqueTunnels": True, "tlsTerminate": None}, {"/": 0}),
]


class Talkative(AnyMethod):
    def end_headers(self):
        self.send_header("Set_Cookie", "a=b")
        super().end_headers()


@pytest.fixture(params=["cordon", "real"])
def run(request, user):
    """Runs a shell line under the srt settings of the box."""
    if request.param == "cordon":
        return lambda line: srt(user, "-c", line)
    if AGENTS is None or not (AGENTS / "npm/bin/srt").exists():
        pytest.skip("comparing with the real srt needs ./dev test --agents")
    copy = user.mkdir("/tmp/installed-agents")  # the checkout may be private
    bind(AGENTS, copy)
    user.env.update(PATH=f"{copy}/node/bin:{user.env['PATH']}", NODE_EXTRA_CA_CERTS=ROOTS)
    return lambda line: user.host("node", copy / "npm/bin/srt", "-c", line)


def set_network(box, network):
    configure(box, network={key: value for key, value in {"tlsTerminate": {}, **network}.items()
                            if value is not None})


def test_the_table(user, run):
    server = serve(user, handler=AnyMethod)
    wrong = []
    for network, cases in TABLE:
        set_network(user, network)
        result = run("\n".join(f"{STATUS} {options} '{server.url}{path}'"
                               for options, _, path in (case.rpartition(" ") for case in cases)))
        found = list(map(int, result.stdout.split()))
        assert len(found) == len(cases), result.stderr
        wrong += [(network, case, status) for case, status in zip(cases, found)
                  if status != cases[case]]
    assert not wrong


def test_headers_are_stripped_and_a_target_is_normalized(user, run):
    server = serve(user, handler=Talkative)
    for mode, stripped, path in ("normalize", ["set-cookie"], "/b/?c"), ("asSpelled", [], None):
        set_network(user, {**API, "denyWrite": ["other.test"], "ambiguousRequestTarget": mode,
                           "stripResponseHeaders": stripped})
        head = succeeded(run(f"curl -si --path-as-is '{server.url}//a/%2E./b/.?c'"))
        assert ("a=b" in head) != bool(stripped) and head.endswith("hello\n")
        assert server.requests[-1].path == (path or "/a/%2E./b/.?c")  # Python drops a slash


def test_the_defaults_and_git_config(user):
    user.prepare("git init -q; touch ~/kept")
    paths = [".git/config", ".git/hooks/x", str(user.path("~/new")), str(user.path("~/kept"))]
    for filesystem, wanted in [({"allowWrite": ["."], "default": "deny"}, []),
                               ({"allowWrite": ["."], "allowGitConfig": True}, paths[:1]),
                               ({"default": "allow", "denyWrite": ["~/kept"]}, paths[:3])]:
        configure(user, network={"default": "deny"}, filesystem=filesystem, default="deny")
        assert writable(user, *paths) == wanted
        assert srt(user, "true").stderr == ""
    assert "settings: " in srt(user, "true", env={"SRT_DEBUG": "1"}).stderr
    for parts in ({"default": "allow"}, {"network": {"default": "allow"}},
                  {"network": {"allowRead": ["*"]}}, {"network": {"denyRead": [{"paths": []}]}}):
        configure(user, **parts)
        assert srt(user, "true").returncode == 1, parts


def test_mitm_proxy_gets_its_domains_and_no_password_of_another_proxy(user):
    with socket.create_server(str(user.path("mitm")), family=socket.AF_UNIX) as listener:
        listener.settimeout(20)
        user.own(user.path("mitm"))
        configure(user, filesystem={"allowWrite": ["."]}, network={
            **API, "parentProxy": {"http": "http://u:p@127.0.0.1:9"},
            "mitmProxy": {"socketPath": "mitm", "domains": ["api.test", "other.test"]}})
        command = user.spawn("cordon", "srt", "-c", f"""rm mitm || echo kept
            {STATUS} other.test/a; {STATUS} api.test/a; curl -s https://api.test""")
        for line in "GET http://api.test/a ", "CONNECT api.test:443 ":
            peer = Peer(listener.accept()[0])
            head = peer.head()
            assert head.startswith(line) and "Authorization" not in head
            peer.send("HTTP/1.1 204 None\r\n\r\n").close()
        assert command.communicate()[0].split() == ["kept", "403", "204"]
