"""cordon-proxy: what it holds, what it can do once it is taken over, and what its death does."""

import json
import mmap
import os
import re
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from box import BUILD, REAL_ROOT, REMOTE, SANITIZED, bind, wait_until
from peers import OPEN, Inside, Server, assert_relays, policy
from processes import children, is_alive, state, worker_of
from secure import configure, mask, root, sandbox, serve, succeeded
from web import Handler

FORBIDDEN = "Operation not permitted"
TUNNEL, PLAIN_HTTP, CUSTOM_HTTP, CUSTOM_SOCKS, PUBLISHED = range(5)
SECRETS = {"TOKEN": "made-up-token-for-api", "OTHER": "made-up-token-for-other",
           "AWS_ACCESS_KEY_ID": "AKIAMADEUPMADEUP0001", "AWS_SECRET_ACCESS_KEY": "made/up/aws/key"}
SCOPE = "20260101/eu-west-1/s3/aws4_request"
NO_NETWORK = "this command has no network from now on"
needs_root = pytest.mark.skipif(not REAL_ROOT, reason="it takes real root to look into the worker")


class Hostile:
    """A run of the test build, whose worker tries whatever it is told to."""

    def __init__(self, box, flags=(), **options):
        shutil.copy(BUILD / "tests/hostile/cordon", "/tmp/bin")
        self.inside = Inside(box, flags, **options)
        self.line = self.inside.http()

    def attempt(self, name, text="-", number=0):
        return self.line.send(f"{name} {text} {number}\n").until(b"\n").decode().rstrip("\n")

    def ask(self, kind, id=1, text="-", port=0, number=0):
        return self.attempt("request", f"{kind} {id} {number} {port}", text)

    def connect(self, host, port, id=1, route=TUNNEL):
        return self.ask("connect", id, host, port, route)


def mask_all(box, **options):
    box.env.update(SECRETS)
    configure(box, mask("OTHER", injectHosts=["other.test"]),
              *(mask(name, injectHosts=["api.test"]) for name in SECRETS if name != "OTHER"),
              hosts=["api.test", "other.test", "third.test"], **options)


def test_a_taken_over_worker_has_no_files_sockets_or_programs(box):
    secret = box.write("~/secret", "readable by its parent")
    worker = Hostile(box)
    for name, text, number in [
            ("open", secret, 0), ("open", "/", 0), ("stat", secret, 0), ("create", "/tmp/new", 0),
            ("execute", "/bin/true", 0), ("socket", "-", socket.AF_INET.value),
            ("socket", "-", socket.AF_UNIX.value), ("socketpair", "-", 0), ("unshare", "-", 0),
            ("map", "-", mmap.PROT_READ | mmap.PROT_EXEC)]:
        assert worker.attempt(name, text, number) == FORBIDDEN, name
    assert worker.attempt("map", number=mmap.PROT_READ) == "done"
    assert worker.inside.end() == "" and not Path("/tmp/new").exists()


def test_a_taken_over_worker_cannot_point_its_socket_elsewhere_or_signal_its_parent(box):
    server, elsewhere = Server(box), Server(box)
    worker = Hostile(box, policy(server.target))
    assert worker.connect(REMOTE, server.port) == "allowed with a descriptor: "
    origin = server.accept()
    for name in ("disconnect", "reconnect", "fast-open", "fast-open-message", "fast-open-later",
                 "listen"):
        assert worker.attempt(name, number=elsewhere.port) == FORBIDDEN, name
    for name in "kill", "tgkill", "sigqueue", "pidfd", "own", "own-by-ioctl", "trace", "peek":
        assert worker.attempt(name, number=worker.inside.pid) == FORBIDDEN, name
    assert worker.attempt("send", "hello") == "done" and origin.read(5) == b"hello"
    assert elsewhere.is_untouched() and worker.inside.end() == ""


def test_a_taken_over_worker_gets_no_host_that_the_policy_refuses(box):
    server = Server(box, "a.test", "denied.test", "unlisted.test")
    box.name("local.test", "127.0.0.1")
    worker = Hostile(box, policy("a.test", "denied.test", "local.test",
                                 deniedDomains=["denied.test"]))
    for route in TUNNEL, PLAIN_HTTP:
        for host, reason in [
                ("unlisted.test", "host is not on the allow list"),
                ("DENIED.test.", "host is on the deny list"),
                ("127.1", "host is not on the allow list"),
                ("a.test@unlisted.test", "malformed host"),
                ("local.test", "resolved to a loopback address")]:
            assert worker.connect(host, server.port, route=route) == f"refused: {reason}"
    assert worker.ask("lookup", text="unlisted.test") == "refused: "
    assert server.is_untouched()
    assert worker.ask("lookup", text="a.test") == "allowed: "
    assert worker.connect("a.test", server.port) == "allowed with a descriptor: "
    # The parent keeps the record, whatever the worker would rather not say.
    assert f"blocked unlisted.test:{server.port}" in worker.inside.end()
    log = box.cordon("log").stdout
    assert re.search(r"deny +host +denied.test", log) and re.search(r"allow +host +a.test", log)


def test_a_taken_over_worker_gets_only_the_secrets_of_a_host_that_it_is_connected_to(box):
    server = Server(box, "api.test", "other.test", "third.test", "unlisted.test")
    mask_all(box)
    worker = Hostile(box)
    for id, (host, route) in enumerate([("third.test", TUNNEL), ("unlisted.test", TUNNEL),
                                        ("api.test", PLAIN_HTTP)], 10):
        worker.connect(host, server.port, id, route)
        assert worker.ask("secrets", id) == "allowed with a descriptor: ", host
        assert worker.ask("signature", id, SCOPE) == "refused: ", host
        assert worker.ask("spool", id) == "refused: ", host
    assert worker.ask("certificate", 11) == "refused: "

    worker.connect("api.test", server.port)
    given = worker.ask("secrets").split(": ")[1].split()
    assert sorted(given) == [SECRETS["AWS_ACCESS_KEY_ID"], SECRETS["TOKEN"]]
    assert re.fullmatch("allowed: [0-9a-f]{64}", worker.ask("signature", text=SCOPE))
    assert worker.ask("signature", text="20260101/eu-west-1/s3") == "refused: "
    assert worker.ask("signature", text=SCOPE, number=1) == "refused: "

    # A name that was refused does not get into a certificate.
    assert worker.ask("name", text="unlisted.test").startswith("refused")
    pem = worker.ask("certificate").split(": ", 1)[1].replace("\\n", "\n")
    shown = succeeded(box.host("openssl", "x509", "-noout", "-ext",
                               "subjectAltName,basicConstraints", input=pem))
    assert re.findall(r"DNS:\S+|CA:\w+", shown) == ["CA:FALSE", "DNS:api.test"]

    worker.ask("close")
    assert worker.ask("secrets") == "allowed with a descriptor: "


@pytest.mark.parametrize("line, cause", [
    ("junk x 3", "a request of the wrong size"),
    ("junk x 60000", "a request of the wrong size"),
    ("request unknown 1 0 0 -", "an unknown request"),
    ("request secrets 99 0 0 -", "an unknown client"),
    ("request connect 1 0 80 a.test", "a second server for one client"),
    ("request connect 2 9 80 a.test", "an unknown route"),
    (f"request connect 2 {CUSTOM_HTTP} 80 a.test", "a proxy that is not set"),
    (f"request connect 2 {PUBLISHED} 22 -", "a port that is not published"),
    ("request share 2 1 0 -", "to share what there is not"),
    ("request fault 1 9 0 -", "an unknown fault"),
    ("request resume 0 0 0 -", "out of range"),
])
def test_a_malformed_request_ends_the_worker_and_all_its_connections(user, line, cause):
    server = Server(user, "a.test")
    worker = Hostile(user, [*policy("a.test"), "--quiet"])
    assert worker.connect("a.test", server.port).startswith("allowed")
    origin = server.accept()
    worker.line.send(line + "\n")
    said = worker.inside.process.stderr.readline()
    assert said.startswith("cordon: the proxy was ended for sending") and cause in said
    assert origin.rest() == b"" and worker_of(worker.inside.pid) is None
    with pytest.raises(ConnectionRefusedError):
        worker.inside.http()
    assert NO_NETWORK in worker.inside.process.stderr.readline() and server.is_untouched()


def test_the_worker_starts_with_the_first_connection_and_ends_with_the_command(box):
    server = Server(box)
    inside = Inside(box, policy(REMOTE))
    assert children(inside.pid) == [inside.init]
    assert_relays(*inside.tunnel(server))
    worker = worker_of(inside.pid)
    assert is_alive(worker) and inside.end() == "" and not is_alive(worker)


def test_the_worker_ends_with_a_killed_cordon_even_if_it_would_rather_not(box):
    hostile = Hostile(box)
    assert hostile.attempt("map") == "done"
    worker = worker_of(hostile.inside.pid)
    hostile.inside.process.kill()
    wait_until(lambda: not is_alive(worker), "the worker to end")


def test_a_worker_that_will_not_finish_does_not_hold_cordon_up(user):
    inside = Inside(user, policy(REMOTE))
    assert inside.status(Server(user).target) == OPEN
    worker = worker_of(inside.pid)
    os.kill(worker, signal.SIGSTOP)
    assert "did not finish after the command" in inside.end() and not is_alive(worker)


def test_a_dead_worker_closes_connections_says_so_and_lets_nothing_round(box):
    server = Server(box, "a.test")
    run = box.spawn("cordon", "run", *policy("a.test", REMOTE), "/usr/bin/python3", "-uc", f"""
import socket
def attempt(host):
    try:
        return socket.create_connection((host, {server.port}))
    except OSError as error:
        print(type(error).__name__)
first = attempt("a.test")
print("connected")
input()
attempt("{REMOTE}")  # waits for the worker, which is stopped
print(first.recv(1))
attempt("{REMOTE}"), attempt("a.test")""", stdin=subprocess.PIPE)
    assert run.stdout.readline() == "connected\n"
    origin, worker = server.accept(), worker_of(run.pid)
    os.kill(worker, signal.SIGSTOP)
    wait_until(lambda: state(worker) == "T")
    print(file=run.stdin, flush=True)
    command = children(children(run.pid)[0])[0]
    wait_until(lambda: Path(f"/proc/{command}/net/tcp").read_text().count(":EE9A 01") == 2,
               "the second connection to be queued")
    os.kill(worker, signal.SIGKILL)
    printed, said = run.communicate(timeout=30)
    assert printed.split() == ["OSError", "b''", "ConnectionRefusedError", "gaierror"]
    assert "the proxy died (Killed)" in said and NO_NETWORK in said and run.returncode == 0
    assert origin.rest() == b"" and server.is_untouched()
    events = [json.loads(line) for line in box.cordon("log", "--json").stdout.splitlines()]
    assert [event["reason"] for event in events if event["verdict"] == "note"] == [
        "the proxy died (Killed)"]


@needs_root
def test_the_worker_and_init_hold_nothing_of_the_users(box):
    box.env["PRIVATE"] = "of the user's"
    inside = Inside(box, policy(REMOTE), terminal=True)
    assert_relays(*inside.tunnel(Server(box)))
    worker = Path(f"/proc/{worker_of(inside.pid)}")
    status = dict(re.findall(r"(\w+):\s*(.*)", (worker / "status").read_text()))
    assert (status["Seccomp"], status["NoNewPrivs"]) == ("2", "1")
    assert {int(status[name], 16) for name in ("CapEff", "CapPrm", "CapBnd")} == {0}
    assert (worker / "environ").read_bytes() == b"" and os.listdir(worker / "root") == []
    assert (worker / "stat").read_text().split()[6] == "0"  # no terminal
    assert all(re.match("socket:|pipe:|anon_inode:", os.readlink(fd))
               for fd in (worker / "fd").iterdir())
    for kind in "user", "mnt", "net", "ipc":
        assert len({os.readlink(f"/proc/{pid}/ns/{kind}")
                    for pid in (worker.name, inside.pid, inside.init)}) == 3
    assert "Seccomp:\t2" in Path(f"/proc/{inside.init}/status").read_text()


def memory_of(pid):
    with open(f"/proc/{pid}/mem", "rb", 0) as memory:
        for start, end in re.findall(r"^(\w+)-(\w+) rw", Path(f"/proc/{pid}/maps").read_text(),
                                     re.MULTILINE):
            yield os.pread(memory.fileno(), int(end, 16) - int(start, 16), int(start, 16))


@needs_root
@pytest.mark.skipif(SANITIZED, reason="the sanitizer's shadow memory is too large to read")
def test_the_workers_memory_has_neither_the_cas_key_nor_a_secret_that_it_was_not_to_send(user):
    server = serve(user)
    certificate, key = root()
    user.env["SSL_CERT_FILE"] = user.write("~/both.pem", certificate + key)
    mask_all(user, tls={"caCertPath": str(user.write("~/ca.pem", certificate)),
                        "caKeyPath": str(user.write("~/ca.key", key))})
    run = user.spawn("cordon", "run", "/usr/bin/python3", "-uc", f"""
import http.client, os
kept = http.client.HTTPSConnection("api.test", {server.port})
kept.request("GET", "/", headers={{"X-Token": os.environ["TOKEN"]}})
print(kept.getresponse().status)
input()""", stdin=subprocess.PIPE)
    assert run.stdout.readline() == "200\n"
    assert server.requests[0].headers["X-Token"] == SECRETS["TOKEN"]
    text = succeeded(user.host("openssl", "pkey", "-noout", "-text", input=key))
    scalar = bytes.fromhex(re.sub(r"[\s:]", "", re.search("priv:(.*)pub:", text, re.S)[1]))[-24:]
    needles = {name: value.encode() for name, value in SECRETS.items()}
    needles["CA"] = scalar[::-1]  # as a number in memory

    needles["CA as text"] = key.splitlines()[2].encode()

    def found(pid):
        memory = b"".join(memory_of(pid))
        return {name for name, needle in needles.items() if needle in memory}

    assert found(run.pid) >= set(needles) - {"CA as text"}
    assert found(worker_of(run.pid)) == {"TOKEN", "AWS_ACCESS_KEY_ID"}


def test_the_log_has_every_target_or_says_how_many_it_lacks(user):
    server = Server(user)
    inside = Inside(user, policy("*.localhost"))
    for number in range(4100):
        for end in inside.tunnel(server, f"n{number}.localhost:{server.port}"):
            end.reset()
    assert inside.end() == ""
    events = [json.loads(line) for line in user.cordon("log", "--json").stdout.splitlines()]
    assert len({event["target"] for event in events if event["verdict"] == "allow"}) == 4096
    assert events[-1]["reason"].startswith("4 allowed connections are not logged")


def test_the_roots_reach_the_worker_under_a_limit_on_file_size(user):
    server = serve(user)
    directory = user.write("~/roots/00000000.0", root()[0] * 2000).parent
    configure(user)
    assert user.prepare(f"ulimit -f 64; cordon run curl -sSf {server.url}",
                        env={"SSL_CERT_DIR": directory}) == "hello\n"


@pytest.mark.parametrize("trust, answer", [("-addtrust", "hello"), ("-addreject", "rejected")])
def test_a_root_with_trust_settings_counts_as_they_say(user, trust, answer):
    server = serve(user)
    directory = user.mkdir("~/roots")
    user.prepare(f"openssl x509 -in $SSL_CERT_FILE {trust} serverAuth -out root.pem; "
                 "ln -s root.pem $(openssl x509 -in root.pem -noout -hash).0", cwd=directory)
    configure(user)
    assert answer in user.run("curl", "-sS", server.url,
                              env={"SSL_CERT_FILE": None, "SSL_CERT_DIR": directory}).stdout


def test_the_worker_follows_openssl_conf_as_it_was_before_the_command(user):
    class Version(Handler):
        def do_GET(self):
            self.path = self.connection.version()
            self.answer()

    server = serve(user, handler=Version)
    configure(user)
    path = user.write("tls.cnf", "openssl_conf = a\n[a]\nssl_conf = b\n[b]\nsystem_default = c\n"
                                 "[c]\nMaxProtocol = TLSv1.2\n")
    for _ in range(2):
        succeeded(user.sh(f": >tls.cnf; curl -sSf {server.url}", env={"OPENSSL_CONF": path}))
    assert [request.path for request in server.requests] == ["TLSv1.2", "TLSv1.3"]


def test_the_worker_finds_its_libraries_where_cordon_did_and_before_the_command(user):
    server = user.web("a.test")
    library = Path(re.search(r"/\S+/libuv\S+", user.prepare("ldd /tmp/bin/cordon"))[0])
    own = user.write(f"lib/{library.name}", library.read_bytes())
    bind(user.write("~/empty", ""), library)
    line = f"rm {own} && curl -sSf a.test:{server.port}"
    assert succeeded(user.sh(line, policy("a.test"), env={"LD_LIBRARY_PATH": own.parent})) \
        == "hello\n"


def test_a_library_path_that_cordon_does_not_need_starts_no_worker(user):
    inside = Inside(user, env={"LD_LIBRARY_PATH": f"{user.project}:"})
    assert worker_of(inside.pid) is None and inside.end() == ""


def test_a_kept_connection_does_not_carry_one_ports_secrets_to_another(user):
    listed, other = user.web("api.test"), user.web()
    user.env.update(SECRETS)
    user.settings("user", {
        "permissions": {"allow": ["WebFetch(domain:api.test)"]},
        "sandbox": sandbox(mask("TOKEN"), mask("OTHER", injectHosts=["api.test"]),
                           hosts=[f"api.test:{listed.port}"], allowPlaintextInject=True)})
    succeeded(user.sh(f'curl -sSf -H "X-Token: $TOKEN" -H "X-Other: $OTHER" '
                      f"api.test:{listed.port} api.test:{other.port}"))
    first, second = listed.requests[0].headers, other.requests[0].headers
    assert first["X-Token"] == SECRETS["TOKEN"] and second["X-Other"] == SECRETS["OTHER"]
    assert second["X-Token"].startswith("fake_value_")
