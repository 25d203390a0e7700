"""Commands' questions in the panel."""

import subprocess

import pytest

import secure
from panel import (BLOCKED, HOST, PROMPT, SIBLING, STRANGER, click, fetch, finish, host_verdict,
                   open_panel, post)
from processes import is_at_rest
from screen import PROMPT_GUARD
from test_requests import content


def choose(screen, key, result):
    screen.answer(key)
    screen.expect(result)


def test_once_allows_what_waits_and_the_next_connection_asks_again(user):
    web = user.web(HOST)
    screen = open_panel(user)
    url = f"{HOST}:{web.port}"
    process = user.spawn("cordon", "run", "-c", f"curl -s {url}; curl -s {url}")
    screen.expect("o once")
    screen.answer("o")
    screen.until(lambda: web.requests, "the first request")
    screen.expect(f"Allowed {HOST} once", PROMPT)
    screen.answer("n")
    assert finish(screen, process)[0] == "hello\n" + BLOCKED
    screen.send("u")
    screen.expect(f"Undone: refused {HOST}")
    assert not user.settings_file("local").exists()


@pytest.mark.parametrize("key", "o1")
def test_an_answer_for_one_port_leaves_the_others_to_be_asked_about(user, key):
    web, other = user.web(HOST), user.web()
    screen = open_panel(user)
    first = fetch(user, web)
    screen.expect(PROMPT)
    second = fetch(user, other)
    screen.expect("2 running")
    screen.until(lambda: is_at_rest(second.pid), "the second command to ask")
    if key == "1":
        choose(screen, "t", "[domain]")
        screen.send("t")
        screen.expect("[port]", f'2 adds allowedDomains "{HOST}:{web.port}"')
    screen.answer(key)
    assert finish(screen, first)[0] == "hello\n"
    screen.expect(f"Host: {HOST}:{other.port}")
    assert second.poll() is None and not other.requests


def test_a_domain_in_the_user_scope_settles_all_that_it_covers(user):
    web = user.web(HOST, SIBLING, STRANGER)
    screen = open_panel(user, columns=80, rows=24)
    first = fetch(user, web)
    screen.expect(PROMPT)
    second, third = fetch(user, web, SIBLING), fetch(user, web, STRANGER)
    screen.expect("1 of 3", "Also waiting", f"{SIBLING}:{web.port}", f"{STRANGER}:{web.port}")
    assert b"\033]2;(3 waiting) cordon " in screen.raw
    assert f"\033]9;cordon: {HOST} waits".encode() in screen.raw
    choose(screen, "t", f"{SIBLING}:{web.port}  (this answer covers it)")
    for scope in "[project]", "[user]":
        screen.send("s")
        screen.expect(scope)
    screen.expect("In ~/.claude/settings.json:", '2 adds allow "WebFetch(domain:*.example.test)"')
    screen.send("2")
    assert finish(screen, first)[0] == finish(screen, second)[0] == "hello\n"
    assert user.saved("user") == {"permissions": {"allow": ["WebFetch(domain:*.example.test)"]}}
    screen.expect(f"Host: {STRANGER}", f'N adds deniedDomains "{STRANGER}"')
    screen.answer("N")
    assert finish(screen, third)[0] == BLOCKED and host_verdict(user, STRANGER) == "deny"
    screen.send("uu")
    screen.expect("Undone: allowed *.example.test")
    assert host_verdict(user, STRANGER) == host_verdict(user) == "ask"


def test_reads_only_lets_a_get_pass_and_no_post(user):
    user.settings("user", {"sandbox": {"network": {"tlsTerminate": {}}}})
    web = user.web(HOST)
    screen = open_panel(user)
    url = f"{HOST}:{web.port}"
    process = user.spawn("cordon", "run", "-c", f"curl -s {url}; curl -sf -d x {url}")
    screen.expect("r reads only")
    screen.answer("r")
    screen.expect("Write: POST /")
    screen.answer("n")
    assert finish(screen, process)[0] == "hello\n" and len(web.requests) == 1


def test_once_holds_for_all_requests_of_a_terminated_connection(user):
    secure.configure(user, hosts=())
    server = secure.serve(user)
    screen = open_panel(user)
    process = user.spawn("cordon", "run", "curl", "-sS", server.url, server.url)
    screen.expect(PROMPT)
    screen.answer("o")
    assert finish(screen, process) == ("hello\n" * 2, "")
    assert host_verdict(user, "api.test") == "ask"


def test_a_text_field_keeps_its_keys_and_a_prompt_can_be_put_aside(user):
    web = user.web(HOST)
    screen = open_panel(user)
    screen.send("c/d")
    screen.expect("> /d")
    process = fetch(user, web)
    screen.expect("1 waiting (after this)")
    choose(screen, "a", "> /da")
    assert PROMPT not in screen.text and not user.settings_file("local").exists()
    screen.send("\033")
    screen.expect(PROMPT)
    choose(screen, "l", "1 waiting (! shows)")
    screen.send("3")
    screen.expect("[3 Config]")
    screen.send("!")
    screen.expect(PROMPT)
    assert process.poll() is None
    user.cordon("config", "add", "sandbox.network.allowedDomains", HOST)
    assert finish(screen, process)[0] == "hello\n"
    screen.expect_gone("waiting")


def test_a_waiting_command_says_where_to_answer(user):
    web = user.web(HOST)
    screen = open_panel(user)
    own = user.terminal("cordon", "run", "curl", "-s", f"{HOST}:{web.port}", columns=140)
    own.expect(f"{HOST} waits for your answer in the panel on /dev/pts/",
               f"(process {screen.process.pid})")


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
            screen.answer(piece)
    screen.settle()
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


@pytest.mark.parametrize("name, status", [("allowWrite", "200\n"), ("denyWrite", "403\n")])
def test_an_edit_that_decides_a_request_withdraws_its_prompt(user, name, status):
    web = user.web(HOST)
    user.settings("user", content(allowRead=[HOST]))
    screen = open_panel(user)
    decided = post(user, web)
    screen.expect("POST /a")
    other = post(user, web, "/b")
    screen.expect("1 of 2")
    user.prepare(f"cordon config add --scope user cordon.requests.{name} {HOST}/a")
    assert finish(screen, decided)[0] == status
    screen.expect("POST /b", "1 waiting")
    assert other.poll() is None
