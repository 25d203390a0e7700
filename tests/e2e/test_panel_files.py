"""The Files tab on a real pty, checked against what a command then gets."""

import re

from panel import HOST, open_panel


def open_files(box, **options):
    screen = open_panel(box, **options)
    screen.send("7")
    screen.expect("[7 Files]", "protected")
    return screen


def expect_row(screen, name, note):
    row = re.compile(rf"^[ >▸▾+-]*{re.escape(name)} +{re.escape(note)} *(│|$)", re.M)
    screen.until(lambda: row.search(screen.text), f"{name}: {note}")


def find(screen, name):
    screen.send(f"/\x15{name}\r")
    screen.until(lambda: "Esc clear filter" in screen.text
                 and re.search(rf"^ *> [ ▸▾] {re.escape(name)} ", screen.text, re.M), name)


def find_file(screen, name, verdict):
    screen.send("7", f"/\x15{name}\r")
    screen.until(lambda: "Esc clear filter" in screen.text and any(
        line.lstrip().startswith(">") and name in line and verdict in line
        for line in screen.text.splitlines()), name)


def test_the_tree_gives_each_path_its_verdict_reason_and_origin(box):
    box.prepare("git init -q; mkdir -p src ~/.aws /tmp/out; touch .env a.txt; ln -s ~/.aws cloud")
    box.settings("user", {"sandbox": {"filesystem": {"denyRead": ["~/.aws"],
                                                     "allowWrite": ["/tmp/out"]}}})
    box.settings("project", {"sandbox": {"filesystem": {"denyRead": ["./.env"]}}})
    screen = open_files(box, columns=160)
    for name, note in [("src", "writable"), (".env", "hidden · project"),
                       ("cloud", "hidden · user"), (".mcp.json", "protected · absent"),
                       ("/tmp/out", "writable · user")]:
        expect_row(screen, name, note)
    assert "▸ hooks" not in screen.text

    find(screen, ".git")
    screen.send("\r")
    find(screen, "hooks")
    expect_row(screen, "hooks", "protected")
    screen.expect("built in; no entry can change this")
    screen.send("w")
    screen.expect("no grant lifts it")
    find(screen, ".env")
    screen.expect("refused", "project · .claude/settings.json · sandbox.filesystem.denyRead")
    assert not box.settings_file("local").exists()


def test_keys_hide_protect_allow_and_mask_just_the_selected_path(user):
    user.prepare("echo 1 > 'k[e]y*'; echo 2 > key; echo real > token; mkdir deploy ~/out")
    screen = open_files(user)
    find(screen, "k[e]y*")
    screen.send("h")
    expect_row(screen, "k[e]y*", "hidden · local")
    assert user.sh("cat key 'k[e]y*'").stdout == "2\n"
    screen.send("d")
    expect_row(screen, "k[e]y*", "writable")

    find(screen, "deploy")
    screen.send("sp")
    expect_row(screen, "deploy", "protected · project")
    screen.expect("saves to project")
    assert user.saved("project")["sandbox"]["filesystem"] == {"denyWrite": ["./deploy"]}
    assert "Read-only" in user.run("touch", "deploy/x").stderr
    screen.send("u")
    expect_row(screen, "deploy", "writable")

    find(screen, "token")
    screen.send("m")
    screen.expect("for which hosts?")
    screen.send("\rapi.test\r")
    expect_row(screen, "token", "masked · user")
    assert user.run("cat", "token").stdout.startswith("fake_value_")
    assert user.saved("user")["sandbox"]["credentials"]["files"][0]["injectHosts"] == ["api.test"]

    screen.send("\033")
    screen.expect_gone("Esc clear filter")
    expect_row(screen, "deploy", "writable")  # the whole tree is back, from another thread
    screen.send("Gkk")
    screen.until(lambda: re.search(r"^ *> ▸ ~ ", screen.text, re.M), "the home directory")
    screen.send("\r")
    find(screen, "out")
    screen.send("w")
    expect_row(screen, "out", "writable · project")
    assert user.run("touch", user.home / "out/x").returncode == 0


def test_a_wide_grant_and_a_lifted_protection_ask_first(user):
    user.prepare("mkdir .vscode")
    screen = open_files(user)
    screen.send("Gw")
    screen.expect("This covers all of the project")
    screen.answer("n")
    screen.expect_gone("This covers")
    assert not user.settings_file("local").exists()
    find(screen, ".vscode")
    screen.send("w")
    screen.expect("cordon.unprotect", "Save this in local settings?")
    screen.answer("y")
    expect_row(screen, ".vscode", "writable")
    assert user.run("touch", ".vscode/x").returncode == 0


def test_a_long_directory_is_paged_and_searched_and_odd_names_stay_text(user):
    user.prepare(r"mkdir many; cd many; seq -w 2500 | xargs touch; touch $(printf '0\033[31m')")
    user.settings("user", {"sandbox": {"filesystem": {"denyRead": [f"{user.project}/many/2400"]}}})
    screen = open_files(user, columns=80, rows=24)
    screen.send("j\r")
    screen.expect("0001")
    screen.send("G")
    screen.expect("1501 more")
    expect_row(screen, "2400", "hidden · user")
    find(screen, "2499")
    screen.send("\r")
    screen.expect("Esc back", "many/2499", "allowed")
    screen.send("/\x1531m\rh")
    screen.expect("[31m", "Settings cannot spell this name")
    assert b"0\033[31m" not in screen.raw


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
    screen.until(lambda: "> ▸ ~" in screen.text or screen.send("j") or screen.settle(), "~")
    screen.send("\r")
    screen.expect("letter")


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
