"""Activity: runs, live and past."""

import json
import socket
import subprocess
import time
import urllib.request

import pytest

from panel import HOST, PROMPT, finish, open_activity, open_panel
from test_log import log_file
from test_requests import content


def runs_file(box):
    (path,) = box.path("~/.local/state/cordon/runs").iterdir()
    return path


def test_runs_made_without_a_panel_are_there_and_stay(box):
    web = box.web(HOST)
    box.sh(f"curl -s {HOST}:{web.port}; exit 3", flags=["--allow-host", HOST])
    box.sh("sleep 9", flags=["--timeout", "0.2"])
    screen = open_activity(box, columns=160)
    box.sh("kill $$")
    for _ in range(2):
        screen.expect("Today", "exit 3 · ", " · 1 host", "exit 124 · ", "exit 143 · ")
        screen.send("G")
        screen.expect("Hosts", f"allow  {HOST}:{web.port}", " B in, ")
        screen.send("q")
        screen.wait()
        screen = open_activity(box, columns=160)


def test_runs_stay_out_of_the_log_and_hold_no_secret(user):
    user.mkdir("~/made-up-secret")
    user.sh("touch ~/made-up-secret/x; exit 2", flags=["--trace"],
            env={"API_TOKEN": "made-up-secret"})
    [refusal] = map(json.loads, user.cordon("log", "--json").stdout.splitlines())
    start, end = map(json.loads, runs_file(user).read_text().splitlines())
    assert (start["open"], end["exit"], end["v"]) == (True, 2, 1)
    assert start["run"] == end["run"] == refusal["run"]
    assert "made-up" not in runs_file(user).read_text() + log_file(user).read_text()
    assert runs_file(user).stat().st_mode & 0o777 == 0o600


def test_a_run_from_before_the_panel_shows_what_it_did_unheard(user):
    process = user.spawn("cordon", "run", "--no-prompt", "-c",
                         "echo up; read; curl -s late.example.test; exit 4", stdin=subprocess.PIPE)
    assert process.stdout.readline() == "up\n"
    screen = open_activity(user)
    process.communicate("\n")
    screen.expect("exit 4 · ", "deny   late.example.test:80")
    assert "x2" not in screen.text


@pytest.mark.parametrize("taken", [False, True])
def test_one_key_publishes_a_port_of_a_running_command(user, taken):
    user.write("page", "from inside")
    screen = open_activity(user, columns=160)
    user.spawn("cordon", "run", "python3", "-m", "http.server", "-b", "127.0.0.1", "5173")
    screen.expect("listening on 5173", "inside only")
    with socket.socket() as other:
        if taken:
            other.bind(("127.0.0.1", 5173))
        port = 5173 + taken
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", port))
        screen.send("gp")
        screen.expect(f"Port 5173 is at localhost:{port}", f"published at {port}")
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    assert opener.open(f"http://127.0.0.1:{port}/page").read() == b"from inside"
    screen.send("u")
    screen.expect("published port 5173", "inside only")
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))


def test_a_transfer_shows_its_rate_while_it_lasts(user):
    user.name(HOST)
    with socket.create_server(("0.0.0.0", 0)) as server:
        screen = open_activity(user, columns=160)
        user.spawn("cordon", "run", "--allow-host", HOST, "-c",
                   f"cat </dev/tcp/{HOST}/{server.getsockname()[1]} >/dev/null")
        with server.accept()[0] as connection:
            connection.sendall(b"x" * 1280 * 1024)
            screen.expect("1 open · 1.2 MiB in")
            screen.until(lambda: "iB/s" in screen.text or connection.sendall(b"x" * 4096), "a rate")
            screen.expect_gone("B/s")


def test_the_filter_finds_commands_statuses_and_hosts(user):
    user.sh(": first; exit 7")
    user.write("job", f"curl -s {HOST} other.example.test")
    user.sh(". ./job", flags=["--no-prompt"])
    screen = open_activity(user, columns=80)
    screen.expect(": first", "./job")
    screen.send("/FILES.ex\r")
    screen.expect(f"deny   {HOST}")
    assert "first" not in screen.text and "other.example" not in screen.text
    screen.send("/\x15exit 7")
    screen.expect(": first")
    assert "./job" not in screen.text
    screen.send("\033")
    screen.expect("./job")
    screen.send("g ")
    screen.expect("deny   other.example.test")


def test_a_full_log_with_old_and_damaged_lines_opens(user):
    user.sh("touch ~/x", flags=["--trace"])
    event = json.loads(log_file(user).read_text())
    del event["run"]  # as 0.1.0 wrote it
    lines = [json.dumps({**event, "pid": n // 3, "command": f"old {n // 3} \033[2J",
                         "target": f"/t{n}", "time": time.strftime(
                             "%FT%TZ", time.gmtime(1_700_000_000 + n))}) for n in range(15_000)]
    log_file(user).write_text("\n".join([*lines, "[]", "x" * 200_000, '{"v":1,"tim']))
    screen = open_activity(user, columns=160)
    screen.expect("touch ~/x", "2023-11-1", "old 4999 \\x1b[2J", "no exit status · 3 refused")
    screen.send("G")
    screen.expect("deny   /t13503")  # of the 500th run


def test_the_newest_runs_keep_their_details_and_the_others_say_so(user):
    user.sh("touch ~/x", flags=["--trace"])
    event = json.loads(log_file(user).read_text())
    log_file(user).write_text("".join(
        json.dumps({**event, "run": event["run"] + n // 400, "target": f"/t{n}"}) + "\n"
        for n in range(4400)))
    screen = open_activity(user, columns=160)
    screen.expect("exit 1", "more in the log")
    screen.until(lambda: screen.text.count("400 refused") == 10, "ten whole runs")


def test_activity_outlives_the_rows_that_it_drops(user):
    user.settings("user", {"sandbox": {"network": {"deniedDomains": ["*.example.test"]}}})
    screen = open_panel(user, columns=109)
    screen.send("5")
    process = user.spawn("cordon", "run", "-c", "curl -s first.example.test; read; "
                         "curl -s 'h[1-600].example.test' >/dev/null", stdin=subprocess.PIPE,
                         stderr=subprocess.DEVNULL)
    screen.expect("deny   first.example.test")
    screen.send("G\r")
    screen.expect("target   first.example.test")
    process.stdin.write("\n")
    process.stdin.flush()
    screen.until(lambda: screen.send_now("jG") or process.poll() is not None, "the refusals to end",
                 timeout=60)
    screen.send("\033")
    screen.expect_gone("Details")
    screen.send("G\r")
    screen.expect("target   h101.example.test")


def test_activity_finds_a_running_command_and_stops_it(user):
    process = user.spawn("cordon", "run", "-c", "echo up; sleep 600 # \033[31m")
    assert process.stdout.readline() == "up\n"
    screen = open_panel(user)
    screen.send("5")
    screen.expect("sleep 600 # \\x1b[31m", f"pid {process.pid}")
    screen.send("x")
    finish(screen, process)
    screen.expect("Nothing. Use tab 6")


@pytest.mark.parametrize("key, verdict", [("r", "ask"), ("d", "deny")])
def test_revoking_or_denying_a_host_closes_its_connections(user, key, verdict):
    user.name(HOST)
    server = socket.create_server(("0.0.0.0", 0))
    port = server.getsockname()[1]
    screen = open_panel(user, columns=109)
    screen.send("5")
    process = user.spawn("cordon", "run", "-c", f"cat </dev/tcp/{HOST}/{port}")
    screen.expect(PROMPT)
    screen.answer("y")
    with server, server.accept()[0] as connection:
        connection.sendall(b"x" * 2048)
        screen.expect(f"allow  {HOST}:{port}", "1 open", "2.0 KiB in")
        screen.send("G" + key)
        assert finish(screen, process)[0] == "x" * 2048
    assert user.json("check", "host", HOST)["verdict"] == verdict
    assert f"{HOST}:{port}" in user.cordon("log").stdout


def test_requests_to_one_host_count_as_one_host(user):
    web = user.web(HOST)
    user.settings("user", content(allowWrite=[HOST + "/a"]))
    screen = open_activity(user)
    user.sh(f"curl -s -d x {HOST}:{web.port}/a/1 {HOST}:{web.port}/a/2; exit 3")
    screen.expect("exit 3", "/a/1", "/a/2", " · 1 host")


def test_a_long_command_keeps_its_start(user):
    screen = open_activity(user, columns=80, rows=24)
    user.sh("echo what it is for >/dev/null; true " + "x" * 90 + "; exit 3")
    screen.expect("exit 3 · ")
    assert any("✗" in line and "echo what it is for" in line for line in screen.text.split("\n"))
