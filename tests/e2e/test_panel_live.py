"""The panel while commands run: prompts, Activity and Terminal."""

import random
import socket
import subprocess

import pytest

from screen import PROMPT_GUARD
from test_panel import click, open_panel

PROMPT = "Network request outside of sandbox"
HOST = "files.example.test"


def fetch(box, web, host=HOST):
    return box.spawn("cordon", "run", "curl", "-sS", f"http://{host}:{web.port}/")


def finish(screen, process):
    screen.until(lambda: process.poll() is not None, "the command to end")
    return process.communicate()


def test_yes_lasts_for_the_session_and_changes_no_file(box):
    web = box.web(HOST)
    screen = open_panel(box)
    first, second = fetch(box, web), fetch(box, web)
    screen.expect(PROMPT, f"Host: {HOST}:{web.port}", "From: curl, in `curl -sS",
                  "2 running · 1 waiting")
    assert not web.requests and b"\a" in screen.raw
    screen.answer("1")
    assert finish(screen, first) == finish(screen, second) == ("hello\n", "")
    assert finish(screen, fetch(box, web)) == ("hello\n", "")
    assert not box.settings_file("local").exists()
    screen.send("q")
    screen.wait()
    assert "blocked" in fetch(box, web).communicate()[1]


def test_dont_ask_again_saves_the_rule_and_no_names_the_cure(box):
    web = box.web(HOST, "other.example.test")
    screen = open_panel(box)
    process = fetch(box, web)
    screen.expect(f"2. Yes, and don't ask again for {HOST}")
    screen.answer("a")
    assert finish(screen, process)[0] == "hello\n"
    assert box.saved("local") == {"permissions": {"allow": [f"WebFetch(domain:{HOST})"]}}

    process = fetch(box, web, "other.example.test")
    screen.expect("Host: other.example.test")
    screen.answer("\033")
    out, err = finish(screen, process)
    assert out == "Connection blocked by network allowlist" and "user denied" in err
    assert "cordon config add sandbox.network.allowedDomains other.example.test" in err
    screen.send("q")
    screen.wait()
    assert fetch(box, web).communicate() == ("hello\n", "")


def test_typing_pastes_and_terminal_replies_never_answer(user):
    web = user.web(HOST)
    screen = open_panel(user)
    process = fetch(user, web)
    screen.expect(PROMPT)
    for pieces in (["yes\r"], ["\033[?1;2c"], ["\033[200~", "y", "\033[201~"]):
        for piece in pieces:
            screen.pause(PROMPT_GUARD)
            screen.send(piece)
    screen.pause(PROMPT_GUARD)
    assert PROMPT in screen.text and not web.requests
    click(screen, "1. Yes")
    assert finish(screen, process)[0] == "hello\n"


def test_prompts_queue_and_are_withdrawn_with_their_command(user):
    web = user.web(HOST, "other.example.test")
    screen = open_panel(user, columns=60, rows=16)
    first = fetch(user, web)
    screen.expect(PROMPT, "3. No")
    second = fetch(user, web, "other.example.test")
    screen.expect("2 waiting")
    assert "Host: other" not in screen.text
    first.terminate()
    screen.expect("Host: other.example.test", "1 waiting")
    screen.answer("j")
    screen.expect("> 2. Yes, and")
    screen.send("k")
    screen.expect("> 1. Yes")
    screen.send("\r")
    assert finish(screen, second)[0] == "hello\n"


def test_a_long_command_prompt_scrolls_to_its_end(user):
    screen = open_panel(user, columns=60, rows=16)
    line = "\n".join(f"touch f{n}" for n in range(12))
    process = user.spawn("cordon", "gate", "-c", line)
    screen.expect("Bash command (unsandboxed)", "$ touch f0", "more lines: PgDn", "3. No")
    screen.send("\033[6~")
    screen.expect("> touch f11", "Why: no allow rule")
    screen.answer("y")
    finish(screen, process)
    assert user.path("f11").exists()


def test_the_wheel_scrolls_a_prompt_and_leaves_its_selection(user):
    screen = open_panel(user, columns=60, rows=16)
    process = user.spawn("cordon", "gate", "-c", "\n".join(f"touch f{n}" for n in range(12)))
    screen.expect("$ touch f0", "> 1. Yes")
    screen.answer("k")
    screen.expect("> 3. No")
    screen.send("\033[<65;30;8M" * 3)
    screen.expect_gone("> touch f2")
    screen.send("\033[<64;30;8M" * 3)
    screen.expect("$ touch f0")
    screen.answer("\r")
    finish(screen, process)
    assert process.returncode != 0 and not user.path("f0").exists()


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
    screen.until(lambda: screen.send("jG") or process.poll() is not None, "the refusals to end")
    screen.send("\033")
    screen.expect_gone("Details")
    screen.send("G\r")
    screen.expect("target   h101.example.test")


def test_a_killed_panel_refuses_what_waits_and_its_commands_go_on(user):
    web = user.web(HOST)
    screen = open_panel(user)
    process = user.spawn("cordon", "run", "-c", f"curl -s {HOST}:{web.port}; echo; cat",
                         stdin=subprocess.PIPE)
    screen.expect(PROMPT)
    screen.process.kill()
    assert process.communicate("still here\n", 30)[0] == (
        "Connection blocked by network allowlist\nstill here\n")
    assert not web.requests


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


def test_a_refusal_can_be_allowed_or_learnt_from_its_row(user):
    web = user.web(HOST)
    user.mkdir("~/out")
    screen = open_panel(user, columns=109)
    screen.send("5")
    line = f"touch ~/out/x; curl -sf {HOST}:{web.port}"
    assert user.sh(line, flags=["--trace", "--no-prompt"]).returncode != 0
    screen.expect(f"deny   {HOST}", f"deny   {user.home}/out/x", "touch · outside the writable",
                  "Nothing. Use tab 6")
    screen.send("a")
    screen.expect(f"Press a again to allow {HOST}")
    screen.send("a")
    screen.expect("is allowed until the panel closes")
    assert user.sh(line).stdout == "hello\n"
    screen.send("Gl")
    screen.expect("allowWrite ~/out", f"allowedDomains {HOST}")
    screen.answer("y")
    screen.expect("Saved")
    assert user.sh(line).stderr == "" and user.path("~/out/x").exists()


def open_terminal(box, **options):
    box.write("~/.bashrc", "PS1='inside$ '\n")
    screen = open_panel(box, **options)
    screen.send("6")
    screen.expect("inside$")
    return screen


def test_one_window_is_enough_to_run_get_a_prompt_and_see_the_result(box):
    web = box.web(HOST)
    screen = open_terminal(box)
    screen.send(f"touch ~/x; curl {HOST}:{web.port}\r")
    screen.expect(PROMPT)
    screen.answer("y")
    screen.expect("Read-only file system", "hello")
    screen.send("exit\r")
    screen.expect("The shell has ended")
    screen.send("\r")
    screen.expect_gone("hello")


def test_terminal_has_colour_scrollback_and_follows_a_resize(user):
    screen = open_terminal(user, columns=80, rows=24)
    screen.send("seq 1001 1100; printf '\\e[31m%s\\e[m\\n' R日\r")
    screen.expect("1100\nR日")
    y = screen.text.splitlines().index("R日")
    assert screen.display.buffer[y][0].fg == "red"
    screen.resize(100, 30)
    screen.until(lambda: "Ctrl-]" in screen.text.split("\n")[29], "the new size")
    screen.send("until [ \"$(stty size)\" = '24 100' ]; do sleep 0.01; done; echo re''sized\r")
    screen.expect("resized")
    screen.send("\x1d" + "\033[5~" * 6)
    screen.expect("1001\n", "lines back")
    screen.send("3")
    screen.expect("[3 Config]")


def test_vim_and_less_work_in_terminal(user):
    screen = open_terminal(user)
    screen.send("seq 500 >n; vim -u NONE -N n\r")
    screen.expect('"n" 500L')
    screen.send("\033[B\033[BA marked\033")
    screen.expect("3 marked")
    screen.send(":wq\r")
    screen.expect_gone("3 marked")
    screen.send("less n\r")
    screen.expect("3 marked")
    screen.send("G")
    screen.expect("500\n(END)")
    assert user.path("n").read_text().startswith("1\n2\n3 marked\n")


def test_terminal_says_when_its_rules_are_old_and_restarts(user):
    user.mkdir("~/out")
    screen = open_terminal(user)
    user.prepare("cordon config add sandbox.filesystem.allowWrite '~/out'")
    screen.expect("older path rules")
    screen.send("\x1dr")
    screen.expect_gone("older path rules")
    screen.expect("inside$")
    screen.send("touch ~/out/x && echo wor''ked\r")
    screen.expect("worked")


def test_odd_output_cannot_hang_the_panel_or_reach_the_outer_terminal(user):
    user.write("odd", "\033[5b\u0301\033[9b\033[" + "1;" * 500 + "m\033]0;owned\a\033[99999999999L"
               + "\033[5;900r\033[900;900H\0337\033#6\r\x9b\x9bx" + "\u3099" * 200)
    screen = open_terminal(user)
    screen.send("cat odd; echo; echo fi''rst; read\r")
    screen.expect("first")
    screen.resize(60, 16)
    screen.send("\rprintf '\\e8x\\ec'; echo al''ive\r")
    screen.expect("alive")
    assert screen.display.title == f"cordon {user.project}"  # the panel's own


def test_random_bytes_and_resizes_leave_terminal_working(user):
    chance = random.Random(1)
    user.write("noise", chance.randbytes(100_000))
    screen = open_terminal(user)
    screen.send("until [ -e stop ]; do cat noise; touch begun; done; printf '\\ec'; "
                "read -t 0.1 -N 99999; echo al''ive\r")
    screen.until(user.path("begun").exists, "the noise")
    for _ in range(10):
        screen.resize(chance.randint(20, 160), chance.randint(5, 50))
        screen.pause(0.04)
    screen.resize(80, 24)
    user.write("stop", "")
    screen.expect("alive")
    screen.send("\x1dq")
    assert screen.wait() == 0


def test_the_shell_goes_on_where_it_was_after_a_resize_inside_a_pager(user):
    screen = open_terminal(user, columns=80, rows=16)
    screen.send("seq 1001 1030; seq 500 | less\r")
    screen.expect("9\n:")
    screen.resize(70, 18)
    screen.expect("11\n:")
    screen.send("q")
    screen.expect("1030\ninside$")
