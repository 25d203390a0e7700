"""The panel's frame: the header, first sight, the pane of details, sizes and colours."""

import json
import re

from pyte.graphics import FG_BG_256

from panel import click, open_panel

TITLES = ["Mode", "Overrides", "Config", "Dependencies", "Activity", "Terminal", "Files", "Changes"]


def test_first_sight_says_what_is_protected_and_the_header_what_needs_attention(user):
    user.prepare("mkdir ~/.aws")
    screen = open_panel(user, columns=80, rows=24)
    screen.expect(f"write only to {user.project}", "keys and tokens too", "all are asked about")
    assert not re.search("strict|locked|to trust", screen.text)

    user.settings("user", {"sandbox": {"filesystem": {"denyRead": ["~/.aws"]},
                                       "network": {"allowedDomains": ["a.test"]}}})
    user.settings("managed", {"sandbox": {"enabled": True, "allowUnsandboxedCommands": False}})
    user.settings("project", {"permissions": {"allow": ["Bash(make *)"]}})
    screen.send("i")
    screen.expect("They read all but ~/.aws", "1 listed host", "Locked by stronger settings",
                  "What to do next",  "t reviews what this repository asks for")
    screen.send("\x1b[6~")
    screen.expect("Protected paths", "protected: a shell runs it")
    screen.send("\r")
    screen.expect("Configure mode")
    assert "cannot change" not in screen.text and "Saved" not in screen.text
    user.spawn("cordon", "run", "sleep", "60")
    for size in (160, 45), (80, 24), (60, 16):
        screen.resize(*size)
        screen.expect("sandbox on", "strict", "locked", "1 to trust", "1 warning", "1 running",
                      "saves to local",
                      *(f"{number} {title}" for number, title in enumerate(TITLES, 1)))


def test_details_are_beside_a_wide_list_and_in_place_of_a_narrow_one(user):
    screen = open_panel(user, columns=110, rows=24)
    screen.send("4j")
    screen.expect("│  Mounts", "User namespaces")
    screen.resize(109, 24)
    screen.expect_gone("│")
    screen.send("\r")
    screen.expect_gone("User namespaces")
    screen.expect("result   ok", "Esc back")
    screen.send("\033")
    screen.expect("User namespaces")
    screen.resize(60, 16)
    screen.expect("required: isolation without…")
    click(screen, "7 Files")
    screen.expect("[7 Files]")


def test_the_new_tabs_need_neither_colour_nor_unicode(user):
    screen = open_panel(user, env={"NO_COLOR": "1", "LC_ALL": "C"})
    screen.send("7")
    screen.expect(f"> - {user.project}", "+ ~", "protected - absent", "|")
    screen.send("8")
    screen.expect("Nothing waits")
    assert screen.raw.isascii() and not re.search(rb"\033\[[\d;]*38;5", screen.raw)


def test_every_colour_can_be_read_on_white_and_on_black(user):
    def luminance(colour):
        parts = [int(colour[i:i + 2], 16) / 255 for i in (0, 2, 4)]
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in parts]
        return sum(weight * c for weight, c in zip((0.2126, 0.7152, 0.0722), linear))

    screen = open_panel(user)
    screen.send("7")
    screen.expect("absent")
    user.write(user.settings_file("project"), "{")
    screen.expect("settings are broken", "No command can start")
    colours = set(re.findall(rb"38;5;(\d+)", screen.raw))
    assert len(colours) >= 5
    for number in colours:
        light = luminance(FG_BG_256[int(number)]) + 0.05
        assert min(1.05 / light, light / 0.05) > 3.5, number


def test_a_small_monochrome_ascii_terminal_and_a_resize(user):
    screen = open_panel(user, columns=60, rows=16, env={"LANG": "C", "NO_COLOR": "1"})
    screen.expect("6 Terminal", "Sandbox, with regular permissions", "(*) No sandbox", "q quit")
    assert screen.raw.isascii()
    colours = {cell.fg for row in screen.display.buffer.values() for cell in row.values()}
    assert colours == {"default"}
    screen.resize(160, 50)
    screen.expect("4 Dependencies", "Bypass permissions")
    screen.until(lambda: "q quit" in screen.text.split("\n")[49], "the footer to move")


def test_wide_and_hostile_text_stays_text_in_its_column(user):
    names = ["日本語", "plain", "e\033]0;owned\a", "x" * 3000]
    settings = {"sandbox": {"excludedCommands": [name + " *" for name in names]}}
    screen = open_panel(user, "--settings", json.dumps(settings), columns=80)
    screen.send("2")
    screen.expect("日本語", "e\\x1b]0;owned\\x07", "xx…xx")
    assert screen.display.title == f"cordon {user.project}"
    columns = {next(x for x in range(80) if row[x].data + row[x + 1].data == "fl")
               for y, row in screen.display.buffer.items()
               if " flag" in screen.text.splitlines()[y]}
    assert len(columns) == 1
