"""What the panel tells a newcomer must be true, and no key may do more than it says."""

from reviewing import stage
from test_panel import open_panel, select
from test_panel_live import HOST, finish


def find_file(screen, name, verdict):
    screen.send(f"7/\x15{name}\r")
    screen.until(lambda: "Esc clear filter" in screen.text and any(
        line.lstrip().startswith(">") and name in line and verdict in line
        for line in screen.text.splitlines()), name)


def test_hiding_one_file_does_not_silence_the_warning_about_keys(user):
    user.write(".env", "A=1\n")
    user.write("~/.ssh/id", "key\n")
    user.settings("local", {"sandbox": {"filesystem": {"denyRead": ["./.env"]}}})
    screen = open_panel(user)
    screen.expect("all but .env. Still readable: ~/.ssh.", "p hides the usual credential stores")
    screen.send("3p\r")
    screen.expect("Saved to")
    screen.send("1")
    screen.expect("They read all but")
    screen.expect_gone("Still readable")
    assert "p hides" not in screen.text and user.run("cat", user.path("~/.ssh/id")).returncode == 1


def test_deleting_in_files_names_the_entry_and_leaves_the_preset(user):
    user.write("~/.ssh/id", "key\n")
    user.write("a.pem", "key\n")
    user.settings("local", {"sandbox": {"credentials": {"preset": "standard"},
                                        "filesystem": {"denyRead": ["./*.pem"]}}})
    screen = open_panel(user)
    find_file(screen, "a.pem", "hidden")
    screen.send("d")
    screen.expect("Deleted: local", '"./*.pem"')
    find_file(screen, "~", "")
    screen.send("G\r")
    find_file(screen, ".ssh", "hidden")
    screen.send("d")
    screen.expect("comes with the credential preset")
    assert user.saved("local")["sandbox"]["credentials"] == {"preset": "standard"}


def test_allowing_writes_to_a_hidden_file_asks_first(user):
    user.write(".env", "A=1\n")
    user.settings("local", {"sandbox": {"filesystem": {"denyRead": ["./.env"]}}})
    screen = open_panel(user)
    find_file(screen, ".vscode", "protected")
    screen.expect("w allow writes")
    find_file(screen, ".env", "hidden")
    screen.send("w")
    screen.expect("they may also read")
    assert "A=1" not in user.run("cat", ".env").stdout
    screen.answer("y")
    screen.expect("Saved to")
    assert user.run("cat", ".env").stdout == "A=1\n"


def test_a_mask_names_both_of_its_files(user):
    user.write(".env", "A=1\n")
    screen = open_panel(user)
    find_file(screen, ".env", "writable")
    screen.send(f"m{HOST}\r")
    screen.expect("to user settings, and the allowed hosts to local settings", "masked · user")
    screen.send("w")
    screen.expect("A masked file is read-only")
    assert user.saved("local") == {"sandbox": {"network": {"allowedDomains": [HOST]}}}


def test_a_directory_opened_on_the_last_line_shows_its_content(user):
    user.write("~/letter", "")
    screen = open_panel(user, columns=80, rows=24)
    screen.send("7")
    screen.expect("protected · absent")
    screen.until(lambda: screen.send("j") or screen.pause(0.06) or "> ▸ ~" in screen.text, "~")
    screen.send("\r")
    screen.expect("letter")


def test_overrides_shows_locks_and_faults_and_trusts_an_exclusion(user):
    user.settings("managed", {"sandbox": {"failIfUnavailable": True}})
    user.settings("project", {"sandbox": {"excludedCommands": ["docker *"]}})
    screen = open_panel(user)
    screen.expect("Do you trust")
    screen.answer("n")
    screen.expect("Left out")
    screen.send("2G")
    screen.expect("locked out", "managed-settings.json · sandbox.failIfUnavailable", "t trust this")
    screen.send("t")
    screen.expect("Do you trust this entry?")
    screen.answer("y")
    screen.expect_gone("1 to trust")
    user.write(".claude/settings.json", "{")
    screen.expect("Nothing runs")
    assert "(•)" not in screen.text


def test_mode_and_config_show_a_host_that_is_approved_for_reading(user):
    user.settings("user", {"sandbox": {"network": {"tlsTerminate": {}}}})
    web = user.web(HOST)
    screen = open_panel(user)
    process = user.spawn("cordon", "run", "curl", "-s", f"{HOST}:{web.port}")
    screen.expect("r reads only")
    screen.answer("r")
    assert finish(screen, process)[0] == "hello\n"
    screen.expect("They reach 1 approved host; others are asked about.")
    screen.send("3")
    select(screen, HOST)
    screen.expect("session  reads only")
    screen.send("d1")
    screen.expect("No host is listed")


def test_changes_judges_risk_from_where_the_command_ran(user):
    user.prepare("git init -q; mkdir docs")
    stage(user, "echo 1 > plain; echo 2 > .bashrc")
    screen = open_panel(user, cwd="docs")
    screen.send("8")
    screen.expect("(2)", "plain")
    screen.send("A")
    screen.expect("Applied 1 change")
    assert user.path("plain").exists() and not user.path(".bashrc").exists()


def test_changes_counts_a_new_directory_once(user):
    stage(user, "mkdir -p tool/bin; echo 1 > tool/bin/run")
    screen = open_panel(user)
    screen.send("8")
    screen.expect("(1)", "tool/")
    screen.send("A")
    screen.expect("Applied 1 change ")
    assert user.path("tool/bin/run").exists()


def test_a_small_window_says_what_is_protected_despite_a_lock(user):
    user.settings("managed", {"sandbox": {"enabled": True}})
    screen = open_panel(user, columns=80, rows=24)
    screen.expect("Commands write only", "keys and tokens too", "No host is listed", "locked out")


def test_files_keeps_its_order_while_a_command_holds_placeholders(user):
    user.write("zebra", "")
    screen = open_panel(user)
    user.spawn("cordon", "run", "sleep", "60")
    screen.until(user.path(".mcp.json").exists, "the placeholder")
    screen.send("7")
    screen.expect("zebra", "protected · absent")
    tree = [line.split("│")[0] for line in screen.text.splitlines()]
    rows = [line for line in tree if "zebra" in line or ".mcp.json" in line]
    assert len(rows) == 2 and "zebra" in rows[0]
