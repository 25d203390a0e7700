"""A question on the terminal, while the command has drawn an interface there."""

import time

import pytest

from box import wait_until
from screen import PROMPT_GUARD

# On "g" it needs a host, in the middle of a sequence. Only on the alternate screen does it redraw.
PROGRAM = r"""
import os, signal, subprocess, sys, tty
start, url = sys.argv[1:]

def draw(*_):
    width = os.get_terminal_size().columns
    os.write(1, b"\033[2J" + b"".join(b"\033[%dH%s" % (row, b"#" * width) for row in range(1, 20))
             + b"\033[5Hwidth %d \033[9;4H" % width)
    if width != os.get_terminal_size().columns:  # the next resize came in between
        draw()

tty.setraw(0)
if "1049" in start:
    signal.signal(signal.SIGWINCH, draw)
os.write(1, start.encode())
draw()
while os.read(0, 1) == b"g":
    os.write(1, b"\033[9")
    code = subprocess.check_output(["curl", "-so/dev/null", "-w%{http_code}", url])
    os.write(1, b";4H")
    open("code", "wb").write(code)
"""
MODES = "\033[>1u\033[>4;2m\033[?2026h"


STATE = ("#{alternate_on} #{cursor_flag} #{mouse_any_flag} #{scroll_region_upper} "
         "#{scroll_region_lower} #{cursor_x} #{cursor_y}")


def program(box, prologue):
    box.write("program.py", PROGRAM)
    url = f"files.test:{box.web('files.test').port}"
    return ["cordon", "run", "python3", "program.py", prologue, url]


@pytest.mark.parametrize("screen", ["", "\033[?1049h"], ids=["main", "alternate"])
def test_the_question_stands_alone_and_the_interface_comes_back(user, screen):
    def tmux(*words):
        return user.host("tmux", "-N", *words).stdout

    def look():
        return tmux("capture-pane", "-p", ";", "display", "-p", STATE)

    argv = program(user, screen + "\033[?25l\033[?1003;1004h\033[3;12r")
    user.spawn("tmux", "-D")
    wait_until(lambda: tmux("new", "-dP", "-x80", "-y24", *argv), "tmux")
    wait_until(lambda: look().endswith(" 3 8\n"), "the cursor to be where the interface ends")
    before = look()
    assert "width 80" in before
    tmux("send-keys", "g")
    wait_until(lambda: "Choice [1]" in look(), "the question")
    assert "Host: files.test" in look() and "#" not in look()
    assert look().splitlines()[-1].startswith("1 1 0 0 23")
    time.sleep(PROMPT_GUARD)
    tmux("send-keys", "y")
    wait_until(lambda: user.path("code").exists() and user.path("code").read_text() == "200")
    wait_until(lambda: look() == before, "the interface to be as it was")


def test_keys_are_plain_and_no_frame_is_open_while_it_asks(user):
    screen = user.terminal(*program(user, MODES))
    screen.expect("width 100")
    screen.send("g")
    screen.expect("Choice [1]")
    asking = len(screen.raw)
    assert b"\033[?2026l\033[>0u\033[>4;0m" in screen.raw
    screen.answer("n")
    screen.until(lambda: b"\033[?2026h\033[<u\033[>4;2m" in screen.raw[asking:], "the modes")
