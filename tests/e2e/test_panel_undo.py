"""The panel's undo key: it covers every kind of change, and names what it takes back."""

from test_panel import open_panel, select

HOST = "files.example.test"
ALLOWING = {"sandbox": {"network": {"allowedDomains": [HOST]}}}


def verdict(box):
    return box.json("check", "host", HOST)["verdict"]


def test_trust_is_taken_back(user):
    user.settings("project", ALLOWING)
    screen = user.terminal("cordon", columns=120, rows=40)
    screen.expect("Do you trust these entries?")
    screen.answer("y")
    screen.expect("Trusted")
    assert verdict(user) == "allow"
    screen.send("u")
    screen.expect(f"Undone: trusted sandbox.network.allowedDomains {HOST}", "1 to trust")
    assert verdict(user) == "ask"


def test_an_entry_that_was_not_trusted_comes_back_so(user):
    user.settings("project", ALLOWING)
    screen = user.terminal("cordon", columns=120, rows=40)
    screen.expect("Do you trust these entries?")
    screen.answer("n")
    screen.expect("Left out")
    screen.send("3")
    select(screen, HOST)
    screen.send("d")
    screen.expect("Saved")
    screen.send("u")
    screen.expect(f'Undone: removed "{HOST}" from sandbox.network.allowedDomains in .claude/')
    assert user.saved("project") == ALLOWING and verdict(user) == "ask"


def test_the_mode_and_a_directory_of_the_session_are_taken_back_in_order(user):
    out = user.mkdir("~/out") or user.path("~/out")
    screen = open_panel(user, columns=100)
    screen.send("G\r")
    screen.expect("Not available")
    screen.send("k\r")
    screen.expect("The mode is dontAsk")
    screen.send(f"3+{out}\r")
    screen.expect("for this session")
    assert user.sh("touch ~/out/a").returncode == 0 and verdict(user) == "deny"
    screen.send("u")
    screen.expect(f"Undone: added {out} for this session")
    assert user.sh("touch ~/out/b").returncode != 0 and verdict(user) == "deny"
    screen.send("u")
    screen.expect("Undone: set the permission mode to dontAsk")
    assert verdict(user) == "ask"
    screen.send("u")
    screen.expect("Nothing to undo")
