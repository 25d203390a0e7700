"""Where a command's localhost leads: to its own servers, the host's, or another command's."""

import json
import os
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from box import wait_until
from peers import NO_BROKER, Peer, Server, children, policy, settings

SHARE = {"shareLocalhost": True}
AGENT = """
import errno, socket, sys, threading, urllib.request
servers = {}

def listen(port, name, address="127.0.0.1", **options):
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    servers[port] = server = socket.create_server((address, port), family=family, **options)
    def serve():
        try:
            while True:
                with server.accept()[0] as client:
                    client.recv(4096)
                    client.sendall(b"HTTP/1.0 200 OK\\r\\n\\r\\n" + name.encode())
        except OSError:
            pass
    threading.Thread(target=serve, daemon=True).start()

def stop(port):
    servers[port].shutdown(socket.SHUT_RD)

def get(port, address="127.0.0.1", timeout=None):
    with socket.create_connection((address, port), timeout) as made:
        made.sendall(b"GET / HTTP/1.0\\r\\n\\r\\n")
        return made.makefile().read().split()[-1]

def fetch(url):
    return urllib.request.urlopen(url).read().decode()

for line in sys.stdin:
    try:
        print(eval(line), flush=True)
    except OSError as error:
        print(errno.errorcode.get(error.errno, error), flush=True)
"""


class Command:
    """A sandboxed command that evaluates each expression it is called with."""

    def __init__(self, box, flags=(), launcher=(), **options):
        self.process = box.spawn(*launcher, "cordon", "run", *flags, "/usr/bin/python3", "-ISc",
                                 AGENT, stdin=subprocess.PIPE, **options)

    def __call__(self, expression):
        print(expression, file=self.process.stdin, flush=True)
        return self.process.stdout.readline().strip()

    def listen(self, *arguments):
        assert self(f"listen(*{arguments!r})") == "None"
        return self

    def end(self):
        _, said = self.process.communicate("", timeout=20)
        assert self.process.returncode == 0, said
        return said


def from_host(port, address="127.0.0.1"):
    try:
        client = Peer(socket.create_connection((address, port)))
    except ConnectionRefusedError:
        return None
    return client.send("GET / HTTP/1.0\r\n\r\n").rest().split()[-1].decode()


def cure_in(said):
    return said[said.index("cordon config "):].splitlines()[0]


def test_commands_that_share_reach_each_others_servers(box):
    box.settings("user", {"cordon": SHARE})
    client = Command(box)
    assert client("get(3000)") == "ECONNREFUSED"
    server = Command(box).listen(3000, "four").listen(3001, "six", "::1")
    for address in "127.0.0.1", "::1", "localhost":
        assert client(f"get(3000, {address!r}), get(3001, {address!r}, 20)") == "('four', 'six')"
    assert client("fetch('http://0.0.0.0:3000/')") == "four"
    assert from_host(3000) is None

    client.listen(3000, "own")
    assert (client("get(3000)"), server("get(3000)")) == ("own", "four")
    assert server.end() == ""
    assert client("get(3001)") == "ECONNREFUSED"
    assert box.sh("curl -sS localhost:3000").stdout == "own"
    assert client.end() == ""


def test_a_killed_command_leaves_its_port_to_the_next(user):
    user.settings("user", {"cordon": SHARE})
    first, second = (Command(user).listen(3000, name) for name in ("first", "second"))
    client = Command(user)
    assert client("get(3000)") == "first"
    first.process.kill()
    first.process.wait()
    assert client("get(3000)") == "second"
    second("stop(3000)")
    wait_until(lambda: client("get(3000)") == "ECONNREFUSED")


def test_both_need_the_key_and_the_same_project(user):
    sharing, private = policy(cordon=SHARE), []
    user.mkdir("../other")
    Command(user, sharing).listen(3000, "shared")
    Command(user, private).listen(3001, "private")
    Command(user, sharing, cwd="../other").listen(3002, "foreign")

    client = Command(user, sharing)
    assert [client(f"get({port})") for port in (3000, 3001, 3002)] == [
        "shared", "ECONNREFUSED", "ECONNREFUSED"]
    said = client.end()
    assert "blocked localhost:3001 (python3): another command listens there" in said
    assert "start that command again" in said and "3002" not in said

    refused = user.sh("curl -sS localhost:3000")
    assert refused.returncode == 7 and "another command listens there" in refused.stderr
    user.prepare(cure_in(refused.stderr))
    assert user.sh("curl -sS localhost:3000").stdout == "shared"


def test_sharing_lends_no_proxy_and_no_host_port_and_a_host_port_comes_first(user):
    port = user.web("a.test").port
    Command(user, policy("a.test", f"localhost:{port}", cordon=SHARE)).listen(3000, "sibling")
    client = Command(user, policy(cordon=SHARE))
    assert [client(f"get({each})") for each in (3000, port)] == ["sibling", "ECONNREFUSED"]
    assert "403" in client(f"fetch('http://a.test:{port}/')")

    Command(user, policy(cordon=SHARE)).listen(port, "sibling")
    assert client(f"get({port})") == "sibling"
    assert Command(user, policy(f"localhost:{port}", cordon=SHARE))(f"get({port})") == "hello"


def test_the_key_widens(user):
    def shares(*flags):
        return user.json("config", *flags)["settings"]["cordon"]["shareLocalhost"]

    user.settings("project", {"cordon": SHARE})
    assert not shares()
    assert shares("--trust")
    user.settings("managed", {"sandbox": {"allowUnsandboxedCommands": False}})
    assert not shares("--trust")
    user.settings("user", {"cordon": SHARE})
    assert shares()
    user.settings("managed", {"cordon": {"shareLocalhost": False}})
    assert not shares()
    Command(user).listen(3000, "sibling")
    assert "cordon.shareLocalhost is turned off" in user.sh("curl -s localhost:3000").stderr


def test_without_the_broker_cordon_says_what_is_missing(user):
    result = user.run("echo", "ran", flags=policy(cordon=SHARE | NO_BROKER))
    assert result.stdout == "ran\n" and "shareLocalhost needs the connect broker" in result.stderr
    result = user.run("echo", "ran", flags=["--publish", "auto", *policy(cordon=NO_BROKER)])
    assert (result.returncode, result.stdout) == (125, "") and "name the port" in result.stderr


def test_a_host_port_follows_the_settings_and_the_commands_own_server_wins(box):
    port = box.web().port
    command = Command(box)
    assert command(f"get({port})") == "ECONNREFUSED"
    box.settings("user", settings(f"localhost:{port}"))
    assert command(f"get({port}), get({port}, '::1', 20)") == "('hello', 'hello')"
    command.listen(port, "own", "::1")
    assert command(f"get({port}, 'localhost')") == "own"
    command(f"stop({port})")
    assert command(f"get({port})") == "hello"
    assert command(f"socket.create_server(('', {port})).close(), get({port})") == "(None, 'hello')"
    box.settings("user", settings())
    assert command(f"get({port})") == "ECONNREFUSED"


@pytest.mark.parametrize("address", ["127.0.0.1", "::1", "::"])
def test_a_server_of_the_hosts_is_named_with_its_cure_and_left_untouched(user, address):
    server = Server(user, address=address)
    result = user.sh(f"curl -s localhost:{server.port} localhost:1")
    assert result.stderr.splitlines() == [
        f"cordon: blocked localhost:{server.port} (curl): the host listens there, but localhost "
        "is the command's own",
        "cordon:   to allow it: cordon config add sandbox.network.allowedDomains "
        f"localhost:{server.port}"]
    assert server.is_untouched()


def test_learn_proposes_the_entry_and_the_key(user):
    port = user.web().port
    Command(user, policy(cordon=SHARE)).listen(3000, "sibling")
    line = f"curl -s localhost:{port} localhost:3000"
    assert user.cordon("learn", "--apply", "-c", line).stdout == ""
    assert user.saved("local") == settings(f"localhost:{port}", cordon=SHARE)
    assert user.sh(line).stdout == "hello\nsibling"


def test_waiting_for_ones_own_server_is_no_refusal(user):
    port = user.web().port
    command = Command(user)
    assert command(f"get({port})") == "ECONNREFUSED"
    assert command.listen(port, "own")(f"get({port})") == "own"
    assert command.end() == ""


def test_auto_publishes_each_port_while_the_command_listens(box):
    busy = box.web().port
    command = Command(box, ["--publish", "auto", "--publish", "8080:8000"])
    assert from_host(3000) is None
    command.listen(3000, "four").listen(3001, "six", "::1").listen(8000, "named")
    assert [from_host(port, address) for port in (3000, 3001) for address in ("127.0.0.1", "::1")
            ] == ["four", "four", "six", "six"]
    assert (from_host(8080), from_host(8000)) == ("named", None)
    assert command.listen(busy, "own")(f"get({busy})") == "own" and from_host(busy) == "hello"

    chosen = int(command("servers.setdefault(0, socket.create_server(('', 0))).getsockname()[1]"))
    socket.create_connection(("127.0.0.1", chosen)).close()
    command("servers.pop(0).close(), stop(3000)")

    def is_free(port):
        with socket.socket() as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            try:
                return probe.bind(("127.0.0.1", port)) is None
            except OSError:
                return False

    wait_until(lambda: is_free(chosen) and is_free(3000), "the ports to be given back")
    assert command.listen(3000, "again") and from_host(3000) == "again"
    assert command.end().startswith(f"cordon: cannot publish port {busy}: Address already in use")


def test_a_published_port_is_held_but_accepts_only_while_its_server_does(user):
    command = Command(user, ["--publish", "8000", *policy("localhost:8000")])
    for name in "first", "second":
        assert command("get(8000)") == "ECONNREFUSED"
        wait_until(lambda: socket.socket().connect_ex(("127.0.0.1", 8000)) != 0, "a refusal")
        with pytest.raises(OSError, match="in use"):
            socket.create_server(("127.0.0.1", 8000))
        assert command.listen(8000, name) and from_host(8000) == name
        command("stop(8000)")
    assert command.end() == ""


def test_listen_behaves_as_the_kernels(user):
    command = Command(user, ["--publish", "auto"])
    assert command("socket.socket(type=socket.SOCK_DGRAM).listen()") == "ENOTSUP"
    assert command("(s := socket.socket()).listen(), s.listen(5), s.close()") == str((None,) * 3)
    assert command("[socket.create_server(('', 3000)).close() for _ in range(200)][0]") == "None"
    assert command("listen(3000, 'a', reuse_port=True)") == "None"
    assert command("socket.create_server(('127.0.0.1', 3000), reuse_port=True).close()") == "None"
    assert command("get(3000)") == "a" and from_host(3000) == "a"
    assert command.end() == ""


def test_listeners_past_the_limit_work_inside_and_are_named(user):
    command = Command(user, launcher=["prlimit", "--nofile=2048:2048"])
    assert command("len(kept := [socket.create_server(('', 0)) for _ in range(1024)])") == "1024"
    assert command.listen(3000, "own")("get(3000)") == "own"
    assert "more than 1024 at once" in command.end()


def test_a_stopped_cordon_only_delays_a_listener(user):
    command = Command(user)
    assert command("1") == "1"
    command.process.send_signal(signal.SIGSTOP)
    assert command.listen(3000, "own")("get(3000)") == "own"
    command.process.send_signal(signal.SIGCONT)
    assert command.end() == ""


def test_a_server_and_its_clients_do_not_wake_init(user):
    command = Command(user).listen(3000, "own")
    [init] = children(command.process.pid)
    status = Path(f"/proc/{init}/status")

    def wakes():
        return int(status.read_text().split("\nvoluntary_ctxt_switches:")[1].split()[0])

    network = f"--net=/proc/{children(init)[0]}/ns/net"
    before = wakes()
    subprocess.run(["nsenter", network, "curl", "-sS", "localhost:3000/[1-50]"], check=True,
                   env=user.env, stdout=subprocess.DEVNULL)
    assert wakes() - before < 10


def test_a_server_on_a_terminal_gets_one_line_on_publish(user):
    program = """
import socket, sys
socket.create_server(("", 5172)).close()
tested = socket.create_server(("", 5171))
socket.create_connection(("localhost", 5171))
kept = [socket.create_server(("", port)) for port in (5170, 5173)]
input()
"""
    screen = user.terminal("cordon", "run", "--publish", "5170", "python3", "-Sc", program,
                           columns=140)
    screen.expect("python3 listens on port 5173 inside the sandbox; to open it from outside, "
                  "run with --publish 5173")
    assert screen.text.count("cordon:") == 1


def test_a_session_learns_of_each_port_even_if_it_starts_later(user):
    command = Command(user).listen(3000, "own")
    [name] = {line.split()[-1].split("/ports-")[0] for line in open("/proc/thread-self/net/unix")
              if "@cordon/" in line}
    session = user.spawn("/usr/bin/python3", "-ISuc", f"""
import socket
server = socket.create_server("\\0{name[1:]}", family=socket.AF_UNIX)
link = server.accept()[0]
link.sendall(b'{json.dumps({"v": 1, "type": "state", "key": "A" * 43})}\\n')
for line in link.makefile():
    print(line, end="")
""")
    events = (message["event"] for message in map(json.loads, session.stdout) if "event" in message)
    expected = {"kind": "port", "port": 3000, "process": "python3", "pid": command.process.pid}
    assert next(events).items() >= {**expected, "open": True}.items()
    command("stop(3000)")
    assert next(events).items() >= {**expected, "open": False}.items()


def test_the_commands_own_server_is_reached_by_any_name_for_its_machine(user):
    port = user.web().port
    names = "0.0.0.0", "127.0.0.2", os.uname().nodename, "app.localhost", "[::]"
    command = Command(user)
    assert "403" in command(f"fetch('http://0.0.0.0:{port}/')")
    command.listen(port, "own", "0.0.0.0").listen(3000, "second", "127.0.0.2")
    assert [command(f"fetch('http://{name}:{port}/')") for name in names] == ["own"] * len(names)
    assert command("fetch('http://127.0.0.2:3000/')") == "second"


def test_a_staged_run_takes_no_part(user):
    user.settings("user", {"cordon": SHARE})
    plain = Command(user).listen(3000, "plain")
    staged = Command(user, ["--stage"]).listen(3001, "staged")
    assert (staged("get(3000)"), plain("get(3001)")) == ("ECONNREFUSED", "ECONNREFUSED")
    assert user.sh("curl -sS localhost:3000").stdout == "plain"
