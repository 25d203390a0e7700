"""Each of Cordon's processes is killed or stopped, at seeded moments, under every kind of load.

CORDON_KILLS sets how many moments each test tries.
"""

import os
import random
import signal
import subprocess
import time
from pathlib import Path

import pytest

import servers
from box import REMOTE, wait_until
from peers import Server
from processes import children, state, survivors, tree, worker_of
from secure import NAMES, ROOTS, certificate, mask, root, sandbox

MOMENTS = int(os.environ.get("CORDON_KILLS", 1))
SIZE = 100_000
# By name: curl's words, and the version of HTTP that they must come to.
LOADS = {"plain": ("--noproxy '*' -H Connection:close http://api.test:8080", "1.1"),
         "tunnelled": ("-H Connection:close https://other.test:8443", "2"),
         "terminated": ('--http1.1 -H "Token: $TOKEN" https://api.test:8443', "1.1"),
         "http2": ('-Z --parallel-max 4 -H "Token: $TOKEN" https://api.test:8443', "2")}
CURL = ("curl -s --no-progress-meter --fail-early --rate 200/s -o /dev/null -w "
        "'%{stderr}%{exitcode} %{http_code} %{size_download} %{http_version}\\n'")


class Load:
    """A run that fetches in each way until that fails, and keeps trying a port that is refused."""

    def __init__(self, box, forbidden):
        self.logs = {name: box.write(f"/tmp/logs/{name}", "") for name in LOADS}
        loads = "".join(f"{CURL} {words}/file?[1-999999] 2>>/tmp/logs/{name} & loads+=($!)\n"
                        for name, (words, _) in LOADS.items())
        self.run = box.spawn("cordon", "run", "bash", "-c", f"""
            curl -s --rate 50/s --noproxy '*' http://{forbidden.target}/[1-999999] & probe=$!
            {loads}
            wait ${{loads[@]}}; kill $probe; wait; echo failed; read go
            curl -s --noproxy '*' http://{REMOTE}:8080/file || echo refused""",
                             stdin=subprocess.PIPE)
        self.await_progress()
        self.pids = {"run": self.run.pid, "init": children(self.run.pid)[0],
                     "worker": worker_of(self.run.pid)}
        [self.command] = children(self.pids["init"])

    def lines(self, name):
        return self.logs[name].read_text().split("\n")[:-1]

    def await_progress(self):
        """Of each load, beyond what may have been on its way."""
        before = {name: len(self.lines(name)) for name in LOADS}
        wait_until(lambda: all(len(self.lines(name)) > before[name] + 4 for name in LOADS),
                   "every load to be served")
        for name, (_, version) in LOADS.items():
            assert set(self.lines(name)) == {f"0 200 {SIZE} {version}"}, name

    def stop(self, victim):
        os.kill(self.pids[victim], signal.SIGSTOP)
        wait_until(lambda: state(self.pids[victim]) == "T", f"the {victim} to stop")

    def end(self):
        """Returns what Cordon said. No transfer that was cut short has passed for whole."""
        printed, said = self.run.communicate("\n", timeout=30)
        for name in LOADS:
            assert {line.split()[2] for line in self.lines(name)
                    if line.startswith("0 ")} == {str(SIZE)}, name
        return printed, said


def held_connections(pid):
    """The TCP connections in that process's network for which somebody has a descriptor."""
    rows = [line.split() for name in ("tcp", "tcp6")
            for line in Path(f"/proc/{pid}/net/{name}").read_text().splitlines()[1:]]
    return [row for row in rows if row[3] != "0A" and row[9] != "0"]


@pytest.fixture
def loads(user, request):
    """Yields one load after another, each at its moment. None may leave anything behind."""
    def each():
        for _ in range(MOMENTS):
            load = Load(user, forbidden)
            time.sleep(chance.uniform(0, 0.05))
            yield load
            wait_until(lambda: survivors() == [nginx.pid], "every process to end")
            wait_until(lambda: not held_connections("self"), "every connection to close")
            assert tree(user.project) == before and forbidden.is_untouched()

    identity = user.write("~/server.pem", "".join(certificate("server", root(), NAMES)))
    user.write("~/site/file", bytes(SIZE))
    temporary = "".join(f"{kind}_temp_path {user.home};"
                        for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    nginx = servers.serve(user, 8080, "nginx", "-e", "stderr", "-c", user.write("~/nginx.conf", f"""
        daemon off; master_process off; pid {user.home}/nginx.pid; error_log stderr crit;
        events {{}}
        http {{ access_log off; keepalive_requests 1000000; {temporary}
            server {{ listen 8080; listen 8443 ssl http2; root {user.home}/site;
                ssl_certificate {identity}; ssl_certificate_key {identity}; }} }}"""))
    user.name("api.test other.test")
    user.env.update(SSL_CERT_FILE=user.write(ROOTS, root()[0]), TOKEN="made-up-token")
    user.settings("user", {"sandbox": sandbox(
        mask("TOKEN"), hosts=["api.test", "other.test", f"{REMOTE}:8080"],
        tls={"excludeDomains": ["other.test"]}, filesystem={"allowWrite": ["/tmp/logs"]})})
    user.prepare("git init -q")
    before, forbidden, chance = tree(user.project), Server(user), random.Random(request.node.name)
    return each()


@pytest.mark.parametrize("stopped", [False, True])
def test_a_killed_worker_fails_every_connection_and_the_command_goes_on(loads, stopped):
    for load in loads:
        if stopped:
            load.stop("worker")
        os.kill(load.pids["worker"], signal.SIGKILL)
        assert load.run.stdout.readline() == "failed\n"
        wait_until(lambda: not held_connections("self") and not held_connections(load.command),
                   "every connection to close")
        printed, said = load.end()
        assert (printed, load.run.returncode) == ("refused\n", 0)
        assert "the proxy died (Killed)" in said and "has no network from now on" in said


def test_a_killed_init_ends_the_run(loads):
    for load in loads:
        os.kill(load.pids["init"], signal.SIGKILL)
        assert "first process was killed" in load.end()[1]
        assert load.run.returncode == -signal.SIGKILL


@pytest.mark.parametrize("stopped", [None, "worker", "init"])
def test_a_killed_cordon_takes_the_others_along(loads, stopped):
    for load in loads:
        if stopped:
            load.stop(stopped)
        load.run.kill()
        load.end()


def test_no_transfer_fails_for_a_pause_and_a_stopped_init_does_not_keep_the_run(loads):
    for load in loads:
        for victim in load.pids:
            load.stop(victim)
            time.sleep(0.05)
            os.kill(load.pids[victim], signal.SIGCONT)
            load.await_progress()
        load.stop("init")
        load.run.terminate()
        assert "the proxy" not in load.end()[1] and load.run.returncode == -signal.SIGTERM
