"""The panel's undo key: it covers every kind of change, and names what it takes back."""

import subprocess

import pytest

from panel import HOST, PROMPT, REQUEST, fetch, finish, host_verdict, open_panel, select
from test_requests import STATUS, content

ALLOWING = {"sandbox": {"network": {"allowedDomains": [HOST]}}}


def test_trust_is_taken_back(user):
    user.settings("project", ALLOWING)
    screen = open_panel(user)
    screen.expect("Do you trust these entries?")
    screen.answer("y")
    screen.expect("Trusted")
    assert host_verdict(user) == "allow"
    screen.send("u")
    screen.expect(f"Undone: trusted sandbox.network.allowedDomains {HOST}", "1 to trust")
    assert host_verdict(user) == "ask"


def test_an_entry_that_was_not_trusted_comes_back_so(user):
    user.settings("project", ALLOWING)
    screen = open_panel(user)
    screen.expect("Do you trust these entries?")
    screen.answer("n")
    screen.expect("Left out")
    screen.send("3")
    select(screen, HOST)
    screen.send("d")
    screen.expect("Saved")
    screen.send("u")
    screen.expect(f'Undone: removed "{HOST}" from sandbox.network.allowedDomains in .claude/')
    assert user.saved("project") == ALLOWING and host_verdict(user) == "ask"


def test_the_mode_and_a_directory_of_the_session_are_taken_back_in_order(user):
    out = user.mkdir("~/out")
    screen = open_panel(user, columns=100)
    screen.send("G\r")
    screen.expect("Not available")
    screen.send("k\r")
    screen.expect("The mode is dontAsk")
    screen.send(f"3+{out}\r")
    screen.expect("for this session")
    assert user.sh("touch ~/out/a").returncode == 0 and host_verdict(user) == "deny"
    screen.send("u")
    screen.expect(f"Undone: added {out} for this session")
    assert user.sh("touch ~/out/b").returncode != 0 and host_verdict(user) == "deny"
    screen.send("u")
    screen.expect("Undone: set the permission mode to dontAsk")
    assert host_verdict(user) == "ask"
    screen.send("u")
    screen.expect("Nothing to undo")


def test_undo_takes_back_the_answer_and_leaves_the_sandbox_on(user):
    web = user.web(HOST)
    screen = open_panel(user)
    screen.send("g\r")
    screen.expect("sandbox on")
    process = fetch(user, web)
    screen.expect("In .claude/settings.local.json:", f'2 adds allow "WebFetch(domain:{HOST})"')
    screen.answer("2")
    assert finish(screen, process)[0] == "hello\n"
    screen.send("u")
    screen.expect(f"Undone: allowed {HOST} for this session; added", "sandbox on")
    assert user.saved("local")["sandbox"]["enabled"] and host_verdict(user) == "ask"


def test_a_saved_command_rule_is_undone_and_a_plain_yes_says_that_it_cannot_be(user):
    screen = open_panel(user)
    for name, key in ("a", "2"), ("b", "1"):
        process = user.spawn("cordon", "gate", "-c", f"touch {name}")
        screen.expect(f"$ touch {name}", "Rules are saved in .claude/settings.local.json")
        screen.answer(key)
        finish(screen, process)
        assert user.path(name).exists()
    screen.send("u")
    screen.expect("Too late to undo: allowed `touch b`")
    assert user.saved("local") == {"permissions": {"allow": ["Bash(touch a)"]}}
    screen.send("u")
    screen.expect('Undone: added "Bash(touch a)"')
    assert "touch" not in str(user.saved("local"))


@pytest.mark.parametrize("title, key", [(PROMPT, "n"), (PROMPT, "N"), (REQUEST, "n")])
def test_a_running_command_asks_again_once_a_no_is_undone(user, title, key):
    web = user.web(HOST)
    user.settings("user", content(allowRead=[HOST] if title == REQUEST else []))
    screen = open_panel(user)
    line = f"{STATUS} -d x {HOST}:{web.port}/a"
    process = user.spawn("cordon", "run", "-c", f"{line}; read; {line}", stdin=subprocess.PIPE)
    screen.expect(title)
    screen.answer(key)
    assert process.stdout.readline() == "403\n"
    screen.send("u")
    screen.expect("Undone: refused")
    process.stdin.write("\n")
    process.stdin.flush()
    screen.expect(title)
    screen.answer("y")
    assert finish(screen, process)[0] == "200\n"


def test_undo_counts_many_entries_instead_of_naming_them(user):
    user.prepare("git init -q .")
    user.settings("project", content("a.test", "b.test", "c.test"))
    screen = open_panel(user)
    screen.expect("a.test", "c.test", "1. Yes")
    screen.answer("y")
    screen.expect_gone("to trust")
    screen.send("u")
    screen.expect("Undone: trusted 3 entries", "3 to trust")
