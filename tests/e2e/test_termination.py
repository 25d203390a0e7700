"""The proxy's own CA, the verified connection behind it, and what passes through both."""

import select
import socket
import subprocess
import textwrap
import threading
from pathlib import Path

import pytest

from box import REMOTE, wait_until
from secure import (NAMES, ROOTS, TOKEN, certificate, configure, environment, mask, python, root,
                    serve, succeeded)
from web import Handler

SYSTEM_BUNDLE = Path("/etc/ssl/certs/ca-certificates.crt")
BUNDLE_VARIABLES = """NODE_EXTRA_CA_CERTS SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE PIP_CERT
    GIT_SSL_CAINFO AWS_CA_BUNDLE CARGO_HTTP_CAINFO DENO_CERT CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE
    NIX_SSL_CERT_FILE GRPC_DEFAULT_SSL_ROOTS_FILE_PATH""".split()
CLIENT = r'''
import json, os, socket, ssl, sys
port = int(sys.argv[1])

def tunnel(host="api.test"):
    raw = socket.create_connection(("localhost", int(os.environ["HTTPS_PROXY"].split(":")[2])))
    raw.sendall(f"CONNECT {host}:{port} HTTP/1.1\r\n\r\n".encode())
    return raw, head(raw)

def head(peer):
    text = b""
    while not text.endswith(b"\r\n\r\n") and (byte := peer.recv(1)):
        text += byte
    return text.decode()

def secured(host="api.test", name=None, protocols=("h2", "http/1.1"), version=None):
    context = ssl.create_default_context()
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    context.set_alpn_protocols(protocols)
    context.maximum_version = version or context.maximum_version
    return context.wrap_socket(tunnel(host)[0], server_hostname=name or host)

def issuer(peer):
    return peer.getpeercert()["issuer"][0][0][1][:14]

def get(peer, host="api.test", extra=""):
    peer.sendall(f"GET / HTTP/1.1\r\nHost: {host}\r\n{extra}\r\n".encode())
    return head(peer)[9:12]

def show(*values):
    print(json.dumps(values))
'''


def test_one_bundle_holds_the_ca_and_the_roots_and_no_key(box):
    box.env["NODE_EXTRA_CA_CERTS"] = box.write(ROOTS, root()[0])
    extra, key = certificate("Extra root")
    damaged = extra.replace(extra.splitlines(True)[2], "")
    box.write("~/extra.pem", f"a note\n{key}{damaged}{textwrap.indent(extra, '  ')}{root()[0]}"
                             "-----BEGIN CERTIFICATE-----\ncut off")
    box.write("~/junk.pem", "junk")
    configure(box, tls={"extraCaCertPaths": ["~/missing.pem", "~/junk.pem", "~/extra.pem"]})
    seen = environment(box.run("env", "-0"))
    bundle, = {seen[name] for name in BUNDLE_VARIABLES}
    first, second = (succeeded(box.sh(f"cmp {bundle} {SYSTEM_BUNDLE} && cat {bundle}"))
                     for _ in range(2))
    roots = SYSTEM_BUNDLE.read_text() + "\n" + root()[0] + extra
    assert first.endswith(roots) and first.removesuffix(roots).count("-----BEGIN") == 1
    assert first != second


def test_a_run_without_termination_loads_no_tls_library(user):
    def libraries(**options):
        configure(user, **options)
        said = user.host("env", "LD_DEBUG=files", "cordon", "run", "env")
        return "libssl" in said.stderr, "libpcre2" in said.stderr, "SSL_CERT_FILE" in said.stdout

    assert libraries(tls=None) == (False, False, False)
    assert libraries() == (True, False, True)


def test_which_connections_get_which_certificate(user):
    server = serve(user, "other.test", "a.svc.test")
    configure(user, hosts=["api.test", "other.test", "*.svc.test", REMOTE],
              tls={"excludeDomains": ["*.svc.test", "unlisted.test"]})
    seen = python(user, CLIENT + f'''
usual, old, bare = secured(), secured(version=ssl.TLSVersion.TLSv1_2), secured("{REMOTE}")
fronted = secured(name="other.test")
try:
    unlisted = issuer(secured(name="unlisted.test"))
except OSError:
    unlisted = "closed"
show([issuer(usual), usual.selected_alpn_protocol(), get(usual)], [old.version(), get(old)],
     [bare.getpeercert()["subjectAltName"], get(bare, "{REMOTE}")],
     [fronted.getpeercert()["subjectAltName"], get(fronted, "other.test")], unlisted,
     issuer(secured(protocols=["h2"])), issuer(secured(protocols=["other"])),
     issuer(secured("a.svc.test")),
     tunnel("unlisted.test")[1][9:12])''', server.port)
    assert seen == [["Cordon sandbox", "http/1.1", "200"], ["TLSv1.2", "200"],
                    [[["IP Address", REMOTE]], "200"], [[["DNS", "other.test"]], "421"], "closed",
                    "Cordon sandbox", "Test root", "Test root", "403"]


def test_other_protocols_pass_untouched(user):
    server = user.web("api.test")
    configure(user, mask("TOKEN"))
    output = user.sh(f'curl -sSp -H "X: $TOKEN" api.test:{server.port}', env={"TOKEN": TOKEN})
    assert succeeded(output) == "hello\n"
    assert server.requests[0].headers["X"].startswith("fake_value_")


def intermediate():
    return certificate("Intermediate", root())


@pytest.mark.parametrize("identity, cause", [
    (lambda: certificate("server", certificate("Stranger"), NAMES), "unable to get local issuer"),
    (lambda: certificate("server", certificate("Test root", days=3), NAMES), "does not verify"),
    (lambda: certificate("api.test", None, NAMES), "self-signed"),
    (lambda: certificate("api.test", root(), "DNS:other.test"), "hostname mismatch"),
    (lambda: certificate("server", root(), NAMES, days=-1), "expired"),
    (lambda: certificate("server", intermediate(), NAMES), "unable to get local issuer"),
], ids=["stranger", "forged", "self-signed", "other-name", "expired", "short-chain"])
def test_a_server_that_does_not_verify_is_sent_nothing(user, identity, cause):
    bad, good = serve(user, identity=identity()), serve(user)
    configure(user, mask("TOKEN"))
    result = user.sh(f"curl -sSk -w ' %{{http_code}}\n' -u a:$TOKEN {bad.url} {good.url}",
                     env={"TOKEN": TOKEN})
    assert result.stdout.endswith(" 502\nhello\n 200\n") and cause in result.stdout
    assert f"could not reach api.test:{bad.port}" in result.stderr and cause in result.stderr
    assert (len(bad.requests), len(good.requests)) == (0, 1)
    if cause != "does not verify":
        assert ("NODE_EXTRA_CA_CERTS" in result.stderr) == ("issuer" in cause or "self" in cause)


def test_roots_come_from_the_system_and_from_cordons_environment(user):
    system = certificate("System root")
    own = certificate("api.test", None, NAMES)
    urls = [serve(user, identity=identity).url for identity in (
        (*certificate("server", intermediate(), NAMES), intermediate()[0]),
        certificate("server", system, NAMES), own)]
    user.write(SYSTEM_BUNDLE, system[0])
    broken = "-----BEGIN CERTIFICATE-----\n!!\n-----END CERTIFICATE-----\n"
    extra = user.write("~/extra.pem", (broken + own[0]).replace("\n", "\r\n"))
    configure(user)

    def verified(**env):
        result = user.run("curl", "-sf", "-w", "%{http_code}\n", *urls, env=env)
        return [code == "200" for code in result.stdout.split() if code != "hello"]

    assert verified(NODE_EXTRA_CA_CERTS=extra) == [True, False, True]
    assert verified(SSL_CERT_FILE=None) == [False, True, False]


class Upstream(Handler):
    def do_CONNECT(self):
        self.server.requests.append(self.path)
        self.close_connection = True
        with socket.create_connection((REMOTE, int(self.path.split(":")[1]))) as far:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {far: self.connection, self.connection: far}
            while data := (end := select.select(other, [], [])[0][0]).recv(1 << 16):
                other[end].sendall(data)


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_secret_crosses_an_upstream_proxy_inside_tls(user, scheme):
    server = serve(user)
    upstream = (serve if scheme == "https" else type(user).web)(user, "other.test",
                                                                handler=Upstream)
    configure(user, mask("TOKEN"))
    succeeded(user.sh(f"yes $TOKEN | head -n 200000 | curl -sSf -T - {server.url}", env={
        "TOKEN": TOKEN, "HTTPS_PROXY": f"{scheme}://other.test:{upstream.port}"}))
    assert upstream.requests == [f"api.test:{server.port}"]
    assert server.requests[0].body == f"{TOKEN}\n".encode() * 200000


def supply(box, authority, key):
    box.write("~/ca.pem", authority)
    box.write("~/ca.key", key, 0o600)
    configure(box, tls={"caCertPath": "~/ca.pem", "caKeyPath": "~/ca.key"},
              filesystem={"allowRead": ["~/ca.key"]})


@pytest.mark.parametrize("kind", ["ec", "rsa", "ed25519"])
def test_a_supplied_ca_signs_and_its_key_stays_hidden(user, kind):
    server = serve(user)
    supply(user, *certificate("Own CA", kind=kind))
    result = user.sh(f"curl -sS --cacert ~/ca.pem {server.url}; cat ~/ca.key")
    assert result.stdout == "hello\n" and "ca.key" in result.stderr


def test_a_ca_that_cannot_be_used_stops_the_run(user):
    own = certificate("Own CA")
    for pair, cause in [(("junk", own[1]), "cannot read a PEM certificate"),
                        ((own[0], "junk"), "unencrypted PEM key"),
                        ((own[0], root()[1]), "is not the key of"),
                        (certificate("server", root(), NAMES), "is not a CA certificate"),
                        (certificate("Own CA", days=-1), "has expired")]:
        supply(user, *pair)
        result = user.run("echo", "ran")
        assert (result.returncode, result.stdout) == (125, "") and cause in result.stderr
    configure(user, tls={"caCertPath": "~/ca.pem"})
    assert "caKeyPath" in user.run("true").stderr


def test_a_client_that_rejects_the_ca_is_explained(user):
    server = serve(user)
    configure(user)
    result = user.sh(f"curl -s --cacert {ROOTS} {server.url}; echo $?; curl -s {server.url}")
    assert result.stdout == "60\nhello\n" and "did not accept Cordon's certificate" in result.stderr


class Live(Handler):
    def do_GET(self):
        self.server.requests.append(self.headers)
        if self.headers["Upgrade"]:
            self.wfile.write(b"HTTP/1.1 101 -\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n"
                             b"first\n")
            while line := self.rfile.readline():
                self.wfile.write(line.upper())
        else:
            self.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\none\n\r\n")
            self.server.proceed.wait(60)
            self.wfile.write(b"4\r\ntwo\n\r\n0\r\n\r\n")


def test_a_websocket_gets_its_secret_and_then_talks_freely(user):
    server = serve(user, handler=Live)
    configure(user, mask("TOKEN"))
    seen = python(user, CLIENT + r'''
peer = secured()
status = get(peer, extra="Connection: Upgrade\r\nUpgrade: websocket\r\n"
                         f"Authorization: {os.environ['TOKEN']}\r\n")
lines = peer.makefile("rb")
first = lines.readline().decode()
peer.sendall(b"x" * 300000 + b"\n")
show(status, first, lines.readline() == b"X" * 300000 + b"\n")''', server.port,
                  env={"TOKEN": TOKEN})
    assert seen == ["101", "first\n", True] and server.requests[0]["Authorization"] == TOKEN


def test_a_response_streams(user):
    server = serve(user, handler=Live)
    server.proceed = threading.Event()
    configure(user)
    run = user.spawn("cordon", "run", "curl", "-sSN", server.url)
    assert run.stdout.readline() == "one\n"
    server.proceed.set()
    assert run.stdout.read() == "two\n" and run.wait() == 0


class Curt(Handler):
    """Hangs up after each answer. /N is N bytes long, and ends with the connection."""

    def do_GET(self):
        self.close_connection = True
        size = int(self.path[1:] or 0)
        self.wfile.write(b"HTTP/1.1 200 OK\r\n" + (b"" if size else b"Content-Length: 0\r\n") +
                         b"\r\n" + b"x" * size)
        self.connection.shutdown(socket.SHUT_WR)


def test_a_server_that_hangs_up_is_dialled_and_verified_again(user):
    server = serve(user, handler=Curt)
    configure(user)
    output = user.sh(f"curl -sS -w '%{{http_code}} %{{size_download}}\n' -o '#1.out' "
                     f"'{server.url}/{{0,00,1,5000000,000}}'")
    assert succeeded(output) == "200 0\n200 0\n200 1\n200 5000000\n200 0\n"


def test_the_limits_on_tunnels_and_on_handshakes(user):
    server = serve(user)
    configure(user, tls={"maxTunnels": 2})
    refusal, working = python(user, CLIENT + '''
held = [secured(), secured()]
show(tunnel()[1], get(held[0]))''', server.port)
    assert " 503 " in refusal and "X-Proxy-Error: too-many-tunnels" in refusal and working == "200"

    configure(user, tls={"handshakeTimeoutMs": 100})
    run = user.spawn("cordon", "run", "/usr/bin/python3", "-uc", CLIENT + '''
outgoing = ssl.MemoryBIO()
try:
    ssl.create_default_context().wrap_bio(ssl.MemoryBIO(), outgoing, False, "api.test").read()
except ssl.SSLWantReadError:
    hello = outgoing.read()
for sent in hello[:20], hello:
    raw = tunnel()[0]
    raw.sendall(sent)
    try:
        while raw.recv(9999):
            pass
    except ConnectionResetError:
        pass
    print("closed")''', server.port, stderr=subprocess.DEVNULL)
    wait_until(lambda: run.poll() is not None, "both connections to be closed")
    assert run.stdout.read() == "closed\nclosed\n"
