"""The panel as a whole: tabs, the checker, Dependencies, and every way out."""

import random
import signal
import termios

import pytest

from box import wait_until
from panel import ESCAPE, UP, click, open_panel


def test_check_answers_for_a_path_a_host_and_a_command(user):
    screen = open_panel(user)
    screen.send("c~/x\r")
    screen.expect("read: allow", "write: deny: outside the writable directories")
    screen.send("\x15a.example.test\r")
    screen.expect("host: ask")
    screen.send("\x15git status\r")
    screen.expect("command: allow (unsandboxed): it only reads")


def test_dependencies_shows_real_probes_and_opens_first_when_one_fails(box):
    screen = open_panel(box)
    screen.send("4")
    screen.expect("ok    User namespaces", "ok    Connect broker")
    forbid = "echo 0 >/proc/sys/user/max_user_namespaces; exec cordon"
    screen = box.terminal("unshare", "-Ur", "sh", "-c", forbid, columns=160)
    screen.expect("[4 Dependencies]", "fail  User namespaces", "user.max_user_namespaces")


def test_tabs_help_and_the_mouse(user):
    screen = open_panel(user)
    for keys, label in [("\t", "[2 Overrides]"), ("\033[C", "[3 Config]"),
                        ("\033[D\033[Z", "[1 Mode]")]:
        screen.send(keys)
        screen.expect(label)
    click(screen, "2 Overrides")
    screen.expect("Strict sandbox mode")
    click(screen, "Strict sandbox mode")
    click(screen, "Strict sandbox mode")
    screen.expect("(•) Strict sandbox mode")
    screen.send("?")
    screen.expect("In a prompt")
    screen.send("\033")
    screen.expect_gone("In a prompt")
    screen.send("\033[200~1\rq\033[201~4")
    screen.expect("[4 Dependencies]")
    assert user.saved("local") == {"sandbox": {"allowUnsandboxedCommands": False}}


@pytest.mark.parametrize("way", ["q", "\x03", signal.SIGTERM, signal.SIGABRT])
def test_the_terminal_is_restored_on_every_way_out(user, way):
    screen = open_panel(user, env={"ASAN_OPTIONS": "handle_abort=0"})
    assert not termios.tcgetattr(screen.slave)[3] & termios.ECHO
    (screen.send if isinstance(way, str) else screen.process.send_signal)(way)
    assert screen.wait() == (-way if way == signal.SIGABRT else 0)
    assert termios.tcgetattr(screen.slave)[3] & termios.ECHO
    assert b"\033[?1049l" in screen.raw and b"\033[?1000l" in screen.raw


def test_without_a_terminal_the_panel_says_what_to_use(user):
    result = user.cordon()
    assert result.returncode == 1 and "cordon config" in result.stderr


def test_the_checker_shows_the_kind_and_it_can_be_changed(user):
    screen = open_panel(user)
    for name in "README.md", "HEAD":
        screen.send(f"c{name}\r")
        screen.expect("[path]", "write: ")
        screen.send(ESCAPE)
        screen.expect_gone("[path]")
    screen.send("cmain.rs\r")
    screen.expect("[host]", "host: ask")
    screen.send(UP + "\r")
    screen.expect("[path]", "write: allow")


def test_a_panel_killed_while_it_saves_leaves_a_whole_file_and_no_draft(user):
    chance = random.Random(8)
    foreign = {"notes": ["x" * 100] * 2000}
    user.settings("local", foreign)
    for _ in range(8):
        screen = open_panel(user)
        screen.send_now("jj\rg\r" * 40)
        wait_until(lambda: "sandbox" in user.saved("local"), "the first save")
        screen.pause(chance.uniform(0, 0.08))
        screen.process.kill()
        screen.process.wait()
        assert user.saved("local")["notes"] == foreign["notes"]
        user.prepare("cordon config unset sandbox.enabled")
        assert [path.name for path in user.path(".claude").iterdir()] == ["settings.local.json"]
        user.settings("local", foreign)
