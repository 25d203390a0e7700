"""Allowing from Activity what was refused."""

import pytest

from panel import HOST, PROMPT, REQUEST, finish, open_activity, open_panel, post
from test_requests import content


def allowed(box, scope):
    return box.saved(scope).get("sandbox", {}).get("network", {}).get("allowedDomains", [])


@pytest.mark.parametrize("columns", [60, 160])
def test_an_inferred_refusal_of_a_past_run_is_fixed_in_the_chosen_scope(user, columns):
    user.mkdir("~/out")
    assert user.sh("touch ~/out/x", flags=["--explain"]).returncode == 1
    screen = open_activity(user, columns=columns, rows=16)
    screen.expect("1 refused", "f fix: allowWrite ~/out, in local settings")
    screen.send("ss" + "\r" * (columns == 60))
    screen.expect("inferred", "in user settings")
    screen.send("f")
    screen.expect("sandbox.filesystem.allowWrite ~/out", "save it in user settings?")
    screen.answer("y")
    screen.expect("fixed: allowWrite ~/out")
    assert user.saved("user")["sandbox"]["filesystem"]["allowWrite"] == ["~/out"]
    assert user.sh("touch ~/out/x").returncode == 0
    screen.send("G" * (columns > 60) + "u")
    screen.expect("Undone", "f fix: allowWrite ~/out")
    assert user.sh("touch ~/out/y").returncode == 1


def test_a_refusal_with_no_fix_says_why(user):
    user.settings("user", {"sandbox": {"network": {"deniedDomains": [HOST]}}})
    user.sh(f"curl -s {HOST}")
    screen = open_activity(user)
    screen.expect("1 refused")
    screen.send("f")
    screen.expect("No setting is proposed; to allow it, first: cordon config remove")


def test_revoking_deletes_an_allow_that_a_deny_outweighs(user):
    screen = open_activity(user, columns=100)
    user.sh(f"curl -s {HOST}", flags=["--no-prompt"])
    screen.expect(f"deny   {HOST}", "Nothing. Use tab 6")
    screen.send("GA")
    screen.until(lambda: user.settings_file("local").exists(), "the allow")
    assert allowed(user, "local") == [HOST]
    screen.send("d")
    screen.until(lambda: "deniedDomains" in str(user.saved("local")), "the deny")
    screen.send("r")
    screen.expect(f"Revoked {HOST}", "its deny stays")
    assert allowed(user, "local") == []


def test_allowing_a_name_that_resolved_to_loopback_offers_the_address(user):
    web = user.web(HOST)
    user.name("loop.example.test", "127.0.0.1")
    line = f"curl -sf loop.example.test:{web.port}"
    screen = open_activity(user, columns=100)
    assert user.sh(line, flags=["--allow-host", "loop.example.test"]).returncode != 0
    screen.expect("deny   loop.example.test", "Nothing. Use tab 6")
    screen.send("Ga")
    screen.expect("resolved to 127.0.0.1", f"allowedDomains 127.0.0.1:{web.port}")
    screen.answer("y")
    screen.expect("Saved")
    assert user.sh(line).stdout == "hello\n"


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
