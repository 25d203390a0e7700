"""Taking back a No, and prompts that outlive their reason or their panel."""

import subprocess

import pytest

from test_panel import open_panel
from test_panel_activity import open_activity
from test_panel_live import HOST, PROMPT, finish
from test_panel_projects import fetch_in
from test_requests import STATUS, content

REQUEST = "Request that needs your approval"


def post(box, web, path="/a"):
    return box.spawn("cordon", "run", "-c", f"{STATUS} -d x {HOST}:{web.port}{path}")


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


def test_a_no_holds_for_a_request_that_an_edit_has_allowed_meanwhile(user):
    web = user.web(HOST)
    user.settings("user", content(allowRead=[HOST]))
    line = f"{STATUS} -d x {HOST}:{web.port}/a"
    screen = user.terminal("cordon", "run", "-c", f"echo got $({line}) $({line})")
    screen.expect(REQUEST)
    user.prepare(f"cordon config add --scope user cordon.requests.allowWrite {HOST}/a")
    screen.answer("n")
    screen.expect("got 403 200")
    assert len(web.requests) == 1


@pytest.mark.parametrize("lists, title, fix", [
    ({}, PROMPT, f"allowedDomains {HOST}"),
    ({"allowRead": [HOST]}, REQUEST, f"allowWrite {HOST}/a")])
def test_f_saves_what_was_refused_with_a_no(user, lists, title, fix):
    web = user.web(HOST)
    user.settings("user", content(**lists))
    screen = open_activity(user, columns=160)
    process = post(user, web)
    screen.expect(title)
    screen.answer("n")
    assert finish(screen, process)[0] == "403\n"
    screen.expect(f"f fix: {fix}")
    screen.send("f")
    screen.expect("Do you want to save it in local settings?")
    screen.answer("y")
    screen.expect(f"fixed: {fix}")
    assert finish(screen, post(user, web))[0] == "200\n"


def test_f_deletes_the_deny_that_refused_a_request(user):
    web = user.web(HOST)
    user.settings("user", content(HOST, denyWrite=[f"{HOST}/b", {"path": f"{HOST}/a"}]))
    screen = open_activity(user, columns=160)
    assert finish(screen, post(user, web))[0] == "403\n"
    screen.expect("f fix: delete denyWrite", f'{HOST}/a"}}, in user settings')
    screen.send("f")
    screen.expect("The rule that refuses it")
    screen.answer("y")
    screen.expect("Saved")
    assert user.saved("user")["cordon"]["requests"]["denyWrite"] == [f"{HOST}/b"]
    assert finish(screen, post(user, web))[0] == "200\n"
    screen.send("u")
    screen.expect("Undone: removed an entry from cordon.requests.denyWrite in ~/.claude/")
    assert finish(screen, post(user, web))[0] == "403\n"


def test_requests_to_one_host_count_as_one_host(user):
    web = user.web(HOST)
    user.settings("user", content(allowWrite=[HOST + "/a"]))
    screen = open_activity(user)
    user.sh(f"curl -s -d x {HOST}:{web.port}/a/1 {HOST}:{web.port}/a/2; exit 3")
    screen.expect("exit 3", "/a/1", "/a/2", " · 1 host")


def test_another_worktrees_panel_takes_over_when_the_first_quits(user):
    web = user.web(HOST)
    user.prepare("git init -q . && git commit -qm a --allow-empty && "
                 "git worktree add -q ~/second && git worktree add -q ~/third")
    first = open_panel(user)
    second = open_panel(user, cwd="~/second")
    assert "running" not in first.text
    first.send("q")
    first.wait()
    second.until(lambda: user.cordon("check", "host", HOST, cwd="~/third")
                 and "2 projects" in second.text, "the takeover")
    process = fetch_in(user, web, "~/third")
    second.expect(PROMPT, "Project: ~/third")
    second.answer("y")
    assert finish(second, process)[0] == "hello\n"


def test_a_long_command_keeps_its_start(user):
    screen = open_activity(user, columns=80, rows=24)
    user.sh("echo what it is for >/dev/null; true " + "x" * 90 + "; exit 3")
    screen.expect("exit 3 · ")
    assert any("✗" in line and "echo what it is for" in line for line in screen.text.split("\n"))


def test_f_on_a_run_goes_through_its_refusals(user):
    screen = open_activity(user)
    user.sh("curl -s a.test; curl -s b.test", flags=["--no-prompt"])
    for host in "b.test", "a.test":
        screen.expect("2 refused")
        screen.send("f")
        screen.expect(f"sandbox.network.allowedDomains {host}")
        screen.answer("y")
        screen.expect("Saved")
    assert user.saved("local")["sandbox"]["network"]["allowedDomains"] == ["b.test", "a.test"]


def test_a_yes_says_which_project_it_was_for_and_if_it_was_not_enough(user):
    web = user.web(HOST)
    user.name("loop.test", "127.0.0.1")
    user.mkdir("~/one")
    screen = open_panel(user, "--all")
    process = fetch_in(user, web, "~/one")
    screen.expect(PROMPT)
    screen.answer("y")
    screen.expect(f"In ~/one: Allowed {HOST} for this session")
    assert finish(screen, process)[0] == "hello\n"
    user.spawn("cordon", "run", "curl", "-s", f"loop.test:{web.port}")
    screen.expect("Host: loop.test")
    screen.answer("y")
    screen.expect("loop.test is still refused: it resolved to 127.0.0.1")
    assert len(web.requests) == 1


def test_undo_counts_many_entries_instead_of_naming_them(user):
    user.prepare("git init -q .")
    user.settings("project", content("a.test", "b.test", "c.test"))
    screen = open_panel(user)
    screen.send("3Gt")
    screen.expect("a.test", "c.test", "1. Yes")
    screen.answer("y")
    screen.expect_gone("to trust")
    screen.send("u")
    screen.expect("Undone: trusted 3 entries", "3 to trust")
