"""Programs that know no proxy: the connect broker, the name server, host and published ports."""

import json
import socket
import struct
import subprocess

import pytest

from box import REMOTE, wait_until
from peers import (NO_BROKER, REMOTE6, Inside, Peer, Server, add_remote6, assert_relays, policy,
                   settings)
from processes import install

BOTH_WAYS = pytest.mark.parametrize("cordon", [{}, NO_BROKER], ids=["broker", "no-broker"])
PRELUDE = """
import ctypes, errno, json, os, socket, threading
from socket import AF_INET, AF_INET6, SOCK_DGRAM

def outcome(action):
    try:
        action()
        return "ok"
    except socket.gaierror:
        return "no such name"
    except OSError as error:
        return errno.errorcode[error.errno]

def dial(host, port, family=AF_INET, timeout=None):
    with socket.socket(family) as made:
        made.settimeout(timeout)
        made.connect((host, port))
        made.sendall(b"GET / HTTP/1.0\\r\\n\\r\\n")
        assert made.makefile("rb").read().endswith(b"hello\\n")
"""


def outcomes(box, expected, flags, setup=""):
    """Tries each key, a Python expression, in one sandbox. Returns what Cordon said."""
    script = (f"{PRELUDE}\n{setup}\nprint(json.dumps("
              f"{{code: outcome(lambda: eval(code)) for code in {list(expected)!r}}}))")
    box.write("probe.py", script)
    result = box.run("python3", "-S", "probe.py", flags=flags)
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout) == expected
    return result.stderr


def test_a_plain_connect_follows_the_lists(box):
    port = box.web("a.test", "unlisted.test", "denied.test").port
    box.name("inward.test", "127.0.0.1")
    said = outcomes(box, {
        f"dial('a.test', {port})": "ok",
        f"dial('A.TEST.', {port}, timeout=20)": "ok",
        f"dial('{REMOTE}', {port})": "ok",
        f"dial('::ffff:{REMOTE}', {port}, AF_INET6)": "ok",
        f"dial('::ffff:' + socket.gethostbyname('a.test'), {port}, AF_INET6)": "ok",
        "socket.getaddrinfo('a.test', 1, AF_INET, flags=socket.AI_ADDRCONFIG)": "ok",
        f"dial('unlisted.test', {port})": "no such name",
        f"dial('denied.test', {port})": "no such name",
        f"dial('inward.test', {port})": "ECONNREFUSED",
        f"dial('{REMOTE}', 1)": "ECONNREFUSED",
        "dial('a.test', 2)": "ECONNREFUSED",
        "dial('a.test', 3)": "ECONNREFUSED",
        "dial('nowhere.test', 80)": "EHOSTUNREACH",
        f"dial('127.0.0.1', {port})": "ECONNREFUSED",
    }, policy("a.test", "inward.test", "nowhere.test", f"{REMOTE}:{port}",
              deniedDomains=["denied.test", "a.test:2"]))
    assert [line for line in said.splitlines() if "blocked" in line] == [
        "cordon: blocked unlisted.test (name lookup): host is not on the allow list",
        "cordon: blocked denied.test (name lookup): host is on the deny list",
        f"cordon: blocked inward.test:{port} (python3): resolved to a loopback address",
        f"cordon: blocked {REMOTE}:1 (python3): host is not on the allow list",
        "cordon: blocked a.test:2 (python3): host is on the deny list",
        f"cordon: blocked localhost:{port} (python3): the host listens there, but localhost is "
        "the command's own",
    ]


@pytest.mark.parametrize("outer_proc", [False, True])
def test_threads_undumpable_processes_and_ipv6_sockets_connect_too(box, outer_proc):
    box.settings("user", {"sandbox": {"enableWeakerNestedSandbox": outer_proc}})
    add_remote6(box)
    six = Server(box, address=REMOTE6)
    port = box.web("a.test").port
    outcomes(box, {
        f"list(ThreadPoolExecutor(8).map(dial, ['a.test'] * 40, [{port}] * 40))": "ok",
        f"only_six().connect(('{REMOTE6}', {six.port}))": "ok",
        f"ctypes.CDLL(None).prctl(4, 0, 0, 0, 0), dial('a.test', {port})": "ok",
        f"again.connect(('{REMOTE}', {port}))": "ECONNREFUSED",
        f"again.connect(('a.test', {port}))": "ok",
        f"again.connect(('a.test', {port}) )": "EISCONN",
    }, policy("a.test", f"[{REMOTE6}]"), setup="""
from concurrent.futures import ThreadPoolExecutor
again = socket.socket()
def only_six():
    made = socket.socket(AF_INET6)
    made.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
    return made
""")
    assert six.accept().rest() == b""


@BOTH_WAYS
def test_nothing_but_tcp_through_the_proxy_leaves(box, cordon):
    port = box.web("a.test").port
    with socket.socket(type=socket.SOCK_DGRAM) as datagrams:
        datagrams.bind(("0.0.0.0", 53))
        outcomes(box, {
            f"socket.socket(type=SOCK_DGRAM).sendto(b'x', ('{REMOTE}', 53))": "ENETUNREACH",
            f"socket.socket(type=SOCK_DGRAM).connect(('{REMOTE}', 53))": "ENETUNREACH",
            "socket.socket(AF_INET, socket.SOCK_RAW, socket.IPPROTO_ICMP)": "EPERM",
            "socket.socket(socket.AF_VSOCK)": "EPERM",
            "socket.socket(socket.AF_PACKET, socket.SOCK_RAW)": "EPERM",
            "socket.gethostbyname('secret.unlisted.test')": "no such name",
            f"dial('{REMOTE}', {port})": "ENETUNREACH" if cordon else "ok",
            f"dial('a.test', {port})": "ENETUNREACH" if cordon else "ok",
            f"urllib.request.urlopen('http://a.test:{port}/')": "ok",
        }, policy("a.test", REMOTE, cordon=cordon), setup="import urllib.request")
        with pytest.raises(BlockingIOError):
            datagrams.recv(512, socket.MSG_DONTWAIT)


def test_where_the_kernel_refuses_a_listener_the_proxy_still_works(user):
    """Only one listener can exist in a chain of processes, and an outer Cordon holds it."""
    web = user.web("a.test")
    user.settings("user", settings("a.test", cordon={"allowNestedUserNamespaces": True}))
    nested = '''--settings '{"sandbox": {"enableWeakerNestedSandbox": true}}' '''
    result = user.sh(f"cordon run {nested} -c 'curl -sS http://a.test:{web.port}/; "
                     f"echo $GIT_SSH_COMMAND'; cordon doctor {nested} --json")
    hello, ssh, doctor = result.stdout.split("\n", 2)
    assert hello == "hello" and "ProxyCommand" in ssh, result.stderr
    [check] = [each for each in json.loads(doctor)["checks"] if "broker" in each["name"].lower()]
    assert check["status"] == "warn" and "Unix sockets" in check["detail"]


def query(name, kind=1):
    labels = b"".join(bytes([len(label)]) + label for label in name.encode().split(b"."))
    return b"id\1\0\0\1" + bytes(6) + labels + b"\0" + struct.pack(">HH", kind, 1)


def test_the_name_server_survives_bad_messages_and_a_flood_of_names(user):
    inside = Inside(user, policy("*.test"))
    resolver = inside.socket(socket.SOCK_DGRAM)
    resolver.connect(("127.0.0.1", 53))

    def ask(message):
        resolver.send(message)
        return resolver.recv(512)

    first = ask(query("first.test"))
    for silent in b"", b"id", first:
        resolver.send(silent)
    for bad in query("a.test")[:-3], query("a.test")[:12] + b"\xc0\x0c\0\1\0\1", bytes(4000):
        assert ask(bad)[3] & 15 == 1
    assert ask(query("first.test")) == first
    assert len({ask(query(f"n{number}.test"))[-4:] for number in range(5000)}) == 5000
    assert ask(query("first.test"))[-4:] != first[-4:]
    assert inside.end() == ""


@BOTH_WAYS
def test_localhost_is_the_commands_own_but_for_the_ports_that_entries_name(box, cordon):
    named, numbered, other = (box.web().port for _ in range(3))
    outcomes(box, {
        f"dial('localhost', {named})": "ok",
        f"dial('::1', {named}, AF_INET6, timeout=20)": "ok",
        f"dial('127.0.0.1', {numbered})": "ok",
        f"dial('127.0.0.1', {other})": "ECONNREFUSED",
        f"own.append(socket.create_server(('127.0.0.1', {other})))": "ok",
        f"socket.create_connection(('localhost', {other}))": "ok",
    }, policy("localhost", f"localhost:{named}", f"[::1]:{named}", f"127.0.0.1:{numbered}",
              cordon=cordon), setup="own = []")


def test_curl_reaches_a_host_port_and_bare_localhost_only_through_the_proxy(user):
    port = user.web().port
    direct = f"curl -sS localhost:{port}"
    assert user.sh(direct, policy(f"localhost:{port}")).stdout == "hello\n"
    result = user.sh(f"{direct}; echo $?; {direct} --noproxy ''", policy("localhost"))
    assert result.stdout == "7\nhello\n"


def test_one_command_cannot_reach_anothers_server(user):
    listener = Inside(user).socket()
    listener.bind(("127.0.0.1", 8000))
    listener.listen()
    assert user.run("curl", "-s", "localhost:8000").returncode == 7


@BOTH_WAYS
def test_a_published_dev_server_is_reached_from_the_hosts_loopback_only(box, cordon):
    box.write("page", "inside")
    process = box.spawn("cordon", "run", "--publish", "8080:8000", *policy(cordon=cordon),
                        "python3", "-um", "http.server", "-b", "127.0.0.1", "8000")
    assert "Serving" in process.stdout.readline()
    assert box.prepare("curl -sS localhost:8080/page") == "inside"
    assert box.host("curl", "-s", f"{REMOTE}:8080/page").returncode == 7


def test_a_published_port_leads_inside_even_if_an_entry_names_it(user):
    """Without the broker Cordon cannot tell when the command listens, so it always accepts."""
    inside = Inside(user, ["--publish", "8000", *policy("localhost:8000", cordon=NO_BROKER)])
    assert Peer(socket.create_connection(("127.0.0.1", 8000))).is_reset()
    listener = inside.socket(family=socket.AF_INET6)
    listener.bind(("::1", 8000))
    listener.listen()
    client = Peer(socket.create_connection(("127.0.0.1", 8000)))
    assert_relays(client, Peer(listener.accept()[0]))


def test_the_last_words_of_a_published_server_arrive(user):
    process = user.spawn("cordon", "run", "--publish", "8000", "python3", "-Suc", """
import socket
listener = socket.create_server(("127.0.0.1", 8000))
print("ready")
listener.accept()[0].sendall(bytes(20_000_000))
""")
    process.stdout.readline()
    assert len(Peer(socket.create_connection(("127.0.0.1", 8000))).rest()) == 20_000_000
    assert process.wait() == 0


def test_a_busy_port_stops_the_flag_but_only_warns_for_the_setting(user):
    port = Server(user).port
    refused = user.run("echo", "ran", flags=["--publish", port])
    assert (refused.returncode, refused.stdout) == (125, "")
    assert f"cannot publish port {port}: Address already in use" in refused.stderr
    warned = user.run("echo", "ran", flags=policy(cordon={"publishPorts": [port]}))
    assert warned.stdout == "ran\n" and "this command runs without it" in warned.stderr


def unix_listener(box, path, kind=socket.SOCK_STREAM):
    made = socket.socket(socket.AF_UNIX, kind)
    box.at_end(made.close)
    box.mkdir(box.path(path).parent)
    made.bind(str(box.path(path)))
    box.own(box.path(path))
    made.listen()
    return made


UNIX = """
def unix(path):
    socket.socket(socket.AF_UNIX).connect(os.path.expanduser(path))
def serve(path):
    own.append(socket.socket(socket.AF_UNIX))
    own[-1].bind(path)
    own[-1].listen()
own = []
"""


def test_only_listed_sockets_of_the_host_connect_and_check_agrees(box):
    paths = {"~/one.sock": "ok", "~/run/deep/a.sock": "ok", "~/glob/a.sock": "ok",
             "~/glob/a.other": "EPERM", "~/two.sock": "EPERM", "project.sock": "ECONNREFUSED"}
    for path in paths:
        unix_listener(box, path)
    box.prepare("ln -s ~/one.sock good; ln -s ~/two.sock ~/run/bad")
    paths |= {"good": "ok", "~/run/bad": "EPERM"}
    flags = policy(allowUnixSockets=["~/one.sock", "~/run", "~/glob/*.sock"])
    said = outcomes(box, {f"unix({path!r})": result for path, result in paths.items()}, flags, UNIX)
    for path, result in paths.items():
        checked = box.cordon("check", *flags, "socket", box.path(path))
        assert checked.returncode == (result != "ok"), path

    assert f"blocked socket {box.path('project.sock')} (python3)" in said
    box.prepare(said.splitlines()[-1].split("to allow it: ")[1])
    outcomes(box, {"unix('project.sock')": "ok"}, [], UNIX)


def test_a_command_uses_its_own_unix_sockets(box):
    with socket.socket(socket.AF_UNIX) as abstract:
        abstract.bind("\0host")
        abstract.listen()
        said = outcomes(box, {
            "serve('own.sock'), unix('own.sock'), unix(os.path.abspath('own.sock'))": "ok",
            "serve(os.environ['TMPDIR'] + '/s'), unix(os.environ['TMPDIR'] + '/s')": "ok",
            "serve('/dev/shm/s'), unix('/dev/shm/s')": "ok",
            "serve('\\0own'), unix('\\0own')": "ok",
            "unix('\\0host')": "ECONNREFUSED",
            "unix('absent.sock')": "ENOENT",
            "unix('probe.py')": "ECONNREFUSED",
            "socket.socket(socket.AF_UNIX, SOCK_DGRAM)": "EPERM",
        }, [], UNIX)
    assert said == ""


@pytest.mark.parametrize("flags, result", [
    (policy(allowUnixSockets=["~/s"], cordon=NO_BROKER), "EPERM"),
    (policy(allowAllUnixSockets=True, cordon=NO_BROKER), "ok"),
    (policy(allowAllUnixSockets=True), "ok"),
])
def test_without_the_broker_unix_sockets_are_all_or_nothing(user, flags, result):
    unix_listener(user, "~/s")
    outcomes(user, {"unix('~/s')": result, "socket.socket(socket.AF_UNIX)": result,
                    "socket.socketpair()": "ok"}, flags, UNIX)
    assert user.cordon("check", *flags, "socket", user.path("~/s")).returncode == (result != "ok")


@pytest.mark.parametrize("launcher", [[], ["lacking", "killable-wait"]], ids=["new", "old-kernel"])
def test_signals_that_restart_connect_lose_and_double_no_connection(user, launcher):
    install(user, "lacking")
    web = user.web()
    user.write("probe.py", PRELUDE + f"""
import signal
signal.signal(signal.SIGVTALRM, lambda *_: None)
signal.siginterrupt(signal.SIGVTALRM, False)
def pester(main=threading.get_ident(), never=threading.Event()):
    while not never.wait(0.0002):
        signal.pthread_kill(main, signal.SIGVTALRM)
threading.Thread(target=pester, daemon=True).start()
for _ in range(100):
    dial("{REMOTE}", {web.port})
print(outcome(lambda: dial("{REMOTE}", 1)), flush=True)
os._exit(0)
""")
    result = user.host(*launcher, "cordon", "run", *policy(f"{REMOTE}:{web.port}"),
                       "python3", "probe.py")
    assert (result.stdout, len(web.requests)) == ("ECONNREFUSED\n", 100), result.stderr


def test_a_connect_that_must_wait_holds_up_no_other(user):
    listener = unix_listener(user, "~/s")
    listener.listen(0)
    port = user.web("a.test").port
    user.write("probe.py", PRELUDE + UNIX + f"""
unix("~/s")
stuck = threading.Thread(target=unix, args=["~/s"])
stuck.start()
dial("a.test", {port})
print(stuck.is_alive(), flush=True)
stuck.join()
""")
    process = user.spawn("cordon", "run", *policy("a.test", allowUnixSockets=["~/s"]),
                         "python3", "probe.py", stderr=subprocess.STDOUT)
    assert process.stdout.readline() == "True\n"
    listener.accept()
    wait_until(lambda: process.poll() == 0, "the second connect")


def test_a_socket_from_outside_cannot_be_connected_inside(user):
    server = Server(user)
    with socket.socket() as outer:
        result = user.run(
            "python3", "-c", f"import socket; socket.socket(fileno={outer.fileno()})"
            f".connect(('127.0.0.1', {server.port}))",
            flags=["--keep-fd", outer.fileno()], pass_fds=[outer.fileno()])
    assert "PermissionError" in result.stderr and server.is_untouched()
