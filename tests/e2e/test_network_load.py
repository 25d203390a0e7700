"""The proxy under load, out of descriptors, and with peers that reset or stall."""

import contextlib
import os
import resource
import subprocess

import pytest

import servers
from box import REAL_ROOT, REMOTE, SANITIZED, wait_until
from peers import (OPEN, Inside, Server, assert_relays, children, descriptors, memory_kib, policy,
                   settings, socks_request, status_of)
from processes import with_worker, worker_of


def assert_memory_within(growth_kib, allowance_kib):
    if SANITIZED:
        pytest.skip("all but the memory bound passed: the sanitizer keeps what is freed")
    assert growth_kib < allowance_kib


def open_files(run, kind):
    """One that is on its way from Cordon to the worker counts once."""
    if not REAL_ROOT:
        pytest.skip("it takes real root to count the worker's descriptors")
    names = set()
    for link in (link for pid in with_worker(run) for link in os.scandir(f"/proc/{pid}/fd")):
        with contextlib.suppress(FileNotFoundError):
            names.add(os.readlink(link))
    return sum(name.startswith(kind) for name in names)


def sockets(run):
    return open_files(run, "socket:")


def memory_of(run):
    return sum(map(memory_kib, with_worker(run)))


def test_five_thousand_tunnels_stay_open_and_work(user):
    count = 1000 if SANITIZED else 5000
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if limit < 2 * count + 200:
        pytest.skip(f"the hard limit on open files is only {limit}")
    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
    server = Server(user)
    inside = Inside(user, policy(REMOTE), launcher=["prlimit", "--nofile=1024:"])
    assert_relays(*inside.tunnel(server))
    idle, memory = sockets(inside.pid), memory_of(inside.pid)
    tunnels = [inside.tunnel(server) for _ in range(count)]
    for tunnel in tunnels:
        assert_relays(*tunnel)
    assert sockets(inside.pid) == idle + 2 * count
    peak = memory_of(inside.pid)
    for client, origin in tunnels:
        client.close()
        origin.close()
    wait_until(lambda: sockets(inside.pid) == idle, "the tunnels to close")
    assert_memory_within(peak - memory, 4 * count)


def test_a_hundred_thousand_short_connections_leave_memory_and_descriptors_flat(user):
    servers.require(user, "wrk")
    servers.nginx(user, "a.test")
    user.write("count.lua", """
        function done() os.exit(1) end
        wrk.headers["Connection"] = "close"
        wrk.path = os.getenv("TARGET")
        left = tonumber(os.getenv("COUNT"))
        function response(status, headers, body)
            left = left - 1
            if body ~= "hello\\n" or left == 0 then os.exit(left == 0 and 0 or 1) end
        end""")
    process = user.spawn("cordon", "run", *policy("a.test", REMOTE), "bash", stdin=subprocess.PIPE)
    print("echo $http_proxy", file=process.stdin, flush=True)
    proxy = process.stdout.readline().strip()
    both = process.pid, children(process.pid)[0]

    def connect(count):
        """A tenth by name through the broker; the rest to the proxy's port, which is quicker."""
        wrk = "wrk -t1 -c32 -d200 --timeout 200 -s count.lua"
        print(f"COUNT={count // 10} TARGET=/ {wrk} http://a.test:8080 >&2; echo $?",
              file=process.stdin, flush=True)
        subprocess.run(["nsenter", "-n", f"-t{children(both[1])[0]}", *wrk.split(), proxy],
                       env={**user.env, "COUNT": str(count * 9 // 10),
                            "TARGET": f"http://{REMOTE}:8080/"}, cwd=user.project, check=True)
        assert process.stdout.readline() == "0\n"

    idle = [descriptors(both[0])]
    connect(1000)
    idle.append(descriptors(both[1]))  # only now has init's guard surely opened its watches
    worker = worker_of(process.pid)
    memory = [memory_kib(pid) for pid in (*both, worker)]
    connect(5000 if SANITIZED else 100_000)
    # From the first one on, the engine keeps a netlink socket and its channels to the worker.
    wait_until(lambda: descriptors(both[0]) <= idle[0] + 4 and descriptors(both[1]) <= idle[1],
               "the descriptors to be closed")
    wait_until(lambda: descriptors(worker) <= 20, "the worker's descriptors to be closed")
    growth = max(memory_kib(pid) - before for pid, before in zip((*both, worker), memory))
    assert "cordon:" not in process.communicate("")[1]
    assert_memory_within(growth, 1024)


def test_out_of_descriptors_new_clients_are_turned_away_and_all_else_goes_on(user):
    server = Server(user, "a.test")
    user.settings("user", settings("a.test"))
    inside = Inside(user, launcher=["prlimit", "--nofile=200"])
    first = inside.tunnel(server)
    idle = sockets(inside.pid)
    clients, outcomes = [], []
    for _ in range(120):
        try:
            clients.append(inside.ask(server.target))
            outcomes.append(status_of(clients[-1]))
        except ConnectionError:
            outcomes.append("reset")
    opened = outcomes.count(OPEN)
    assert 60 < opened < 100 and set(outcomes[opened:]) <= {"reset", "502 Bad Gateway"}
    assert_relays(*first)

    for client in clients:
        client.reset()
    wait_until(lambda: sockets(inside.pid) == idle, "the connections to close")
    assert inside.status(server.target) == OPEN
    assert inside.end() == ("cordon: connections were turned away: descriptors ran out; "
                            "raise the hard limit (ulimit -Hn)\n")


def test_a_full_proxy_still_reads_a_new_deny_entry(user):
    server = Server(user)
    inside = Inside(user, policy(REMOTE), launcher=["prlimit", "--nofile=200"])
    early = inside.http()
    with pytest.raises(ConnectionError):
        for _ in range(200):
            inside.socks(b"")
    user.settings("user", settings(deniedDomains=[REMOTE]))
    early.send(f"CONNECT {server.target} HTTP/1.1\r\n\r\n")
    assert status_of(early) == "403 host is on the deny list"


def stages(inside, server):
    """Brings one connection to each stage, and yields its client and its server's end, if any."""
    post = f"POST http://{server.target}/ HTTP/1.1\r\nContent-Length: 4\r\n\r\n"

    def exchange(request, response=""):
        client, origin = inside.http(request), server.accept()
        origin.head()
        if response:
            origin.send(response)
            client.head()
        return client, origin

    def tunnel(first_bytes):
        client, origin = inside.tunnel(server)
        return client.send(first_bytes), origin

    yield inside.http(), None
    yield inside.http(post[:20]), None
    yield inside.connect(inside.socks_port).send(b"\5\2\0"), None
    yield inside.socks(socks_request(b"a.test", server.port)[:7]), None
    yield inside.connect(inside.socks_port + 1).send(b"half a header"), None
    yield exchange(post + "ab")
    yield exchange(post + "abcd")
    yield exchange(post + "abcd", "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf")
    yield exchange(post + "abcd", "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4")
    yield exchange(post + "abcd", "HTTP/1.1 204 No Content\r\n\r\n")
    yield tunnel(b"")
    yield tunnel(b"\x16\3\1\2\0half a hello")
    yield tunnel(b"plain")
    client, origin = tunnel(b"plain")
    yield client.finish(), origin


@pytest.mark.parametrize("ending", ["client resets", "server resets", "both close"])
def test_a_peer_that_stalls_or_leaves_at_any_stage_disturbs_nobody_and_leaks_nothing(user, ending):
    server = Server(user, "a.test")
    inside = Inside(user, policy("a.test"))
    bystander = inside.tunnel(server)
    idle = sockets(inside.pid)
    stalled = list(stages(inside, server))
    assert_relays(*bystander)
    for client, origin in stalled:
        if ending == "client resets":
            client.reset()
        elif origin and ending == "server resets":
            origin.reset()
        else:
            client.close()
            if origin:
                origin.close()
    if ending == "server resets":  # an HTTP client is answered, or may ask again
        for client, _ in stalled[:10]:
            client.close()
    wait_until(lambda: sockets(inside.pid) == idle, "the connections to close")
    assert_relays(*bystander)
    assert inside.end() == ""


def test_a_client_that_leaves_while_the_server_is_being_dialled_leaks_nothing(user):
    server = Server(user, backlog=0)
    inside = Inside(user, policy(REMOTE))
    assert inside.status(server.target) == OPEN  # fills the queue, so the next gets no answer
    idle = sockets(inside.pid)
    client = inside.ask(server.target)
    wait_until(lambda: sockets(inside.pid) == idle + 2, "the dial to begin")
    client.reset()
    wait_until(lambda: sockets(inside.pid) == idle, "the dial to end")


def test_a_hello_that_never_ends_times_out(user):
    server = Server(user)
    inside = Inside(user, policy(REMOTE, tlsTerminate={"handshakeTimeoutMs": 100}))
    client, origin = inside.tunnel(server)
    assert client.send(b"\x16\3\1\2\0half").is_reset() and origin.is_reset()


def test_peers_that_stop_reading_hold_back_their_senders_and_few_pipes(user):
    server = Server(user)
    inside = Inside(user, policy(REMOTE))
    assert_relays(*inside.tunnel(server))
    memory = memory_of(inside.pid)
    pairs = [inside.tunnel(server)[::order] for order in (1, -1) * 5]
    endless = f"Content-Length: {1 << 40}\r\n\r\n"
    client = inside.http(f"PUT http://{server.target}/ HTTP/1.1\r\n{endless}")
    origin = server.accept()
    origin.head()
    origin.send(f"HTTP/1.1 200 OK\r\n{endless}")
    client.head()
    pairs += [(client, origin), (origin, client)]
    own_pipes = open_files(inside.pid, "pipe:")
    amounts = [sender.stuff() for sender, _ in pairs]
    assert max(amounts) < 1 << 27 and open_files(inside.pid, "pipe:") - own_pipes <= 8
    assert_relays(*inside.tunnel(server))
    for (_, receiver), amount in zip(pairs, amounts):
        assert receiver.read(amount) == bytes(amount)
    assert_memory_within(memory_of(inside.pid) - memory, 4096)
