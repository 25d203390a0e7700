"""Terminal: resizing, scrolling, leaving, and the library behind it."""

import pytest

from test_panel import open_panel
from test_panel_live import open_terminal

LONG = "".join(f"{n:03}-" for n in range(27))


def resize(screen, columns, rows):
    screen.resize(columns, rows)
    screen.until(lambda: "Ctrl-]" in screen.text.split("\n")[-1]
                 and len(screen.text.split("\n")[-3]) == columns - 1, "the new size")


def test_text_and_colour_outlast_narrowing_and_widening(user):
    user.write("text", f"first\n\033[31m{LONG}\033[m\n{'日' * 50}\n{'=' * 61}\nlast\n")
    screen = open_terminal(user, columns=120, rows=24)
    screen.send("cat text\r")
    whole = f"first\n{LONG}\n{'日' * 50}\n{'=' * 61}\nlast\ninside$"
    screen.expect(whole)
    resize(screen, 61, 16)
    screen.expect(f"{LONG[:61]}\n{LONG[61:]}\n{'日' * 30}\n{'日' * 20}\n")
    screen.send("seq 30\r")
    screen.expect("30\ninside$")
    resize(screen, 120, 50)
    screen.expect(whole, "30\ninside$")
    assert screen.display.buffer[screen.text.split("\n").index(LONG)][100].fg == "red"
    screen.send("echo go''es on\r")
    screen.expect("30\ninside$ echo go''es on\ngoes on")


def test_text_outlasts_a_resize_behind_a_pager(user):
    user.write("text", LONG + "\n")
    screen = open_terminal(user, columns=120, rows=24)
    screen.send("cat text; seq 500 | less\r")
    screen.expect("17\n:")
    resize(screen, 60, 16)
    resize(screen, 120, 30)
    screen.expect("23\n:")
    screen.send("q")
    screen.expect(f"{LONG}\ninside$")


def test_shift_page_up_scrolls_and_erasing_the_scrollback_does(user):
    screen = open_terminal(user, columns=80, rows=24)
    screen.send("seq 1001 1030\r")
    screen.expect("1030\ninside$")
    screen.send("\033[5;2~")
    screen.expect("1001\n", "lines back")
    screen.send("\033[6;2~")
    screen.expect("1030\ninside$\n")
    screen.send("printf '\\033[3J'; echo er''ased\r")
    screen.expect("erased\ninside$")
    screen.send("\033[5;2~")
    screen.expect("1 line back")
    assert "1001" not in screen.text and "2~" not in screen.text


def test_tab_passes_through_terminal(user):
    screen = open_terminal(user)
    screen.send("\x1d5\t")
    screen.expect("[6 Terminal]", "Enter type")
    screen.send("\t")
    screen.expect("[7 Files]")
    screen.send("\033[Z\033[Z")
    screen.expect("[5 Activity]")


@pytest.mark.parametrize("line, sign, job", [
    ("vim -u NONE", "~\n~", "vim"), ("exec vim -u NONE", "~\n~", "a full-screen program"),
    ("python3 -q", ">>>", "python3")])
def test_quitting_or_restarting_asks_while_a_program_runs(user, line, sign, job):
    screen = open_terminal(user)
    screen.send(line + "\r")
    screen.expect(sign)
    screen.send("\x1dr")
    screen.expect(f"This ends {job}", "restart the shell?")
    screen.answer("n")
    screen.expect_gone("This ends")
    screen.send("q")
    screen.expect(f"This ends {job}", "Do you want to quit?", sign)
    screen.answer("y")
    assert screen.wait() == 0


def test_another_release_of_libvterm_is_refused_in_words(user):
    """The stand-in looks like 0.2 or 0.3, whichever the real one is not."""
    is_newest = user.prepare("pkg-config --modversion vterm") >= "0.3"
    user.write("lib/fake.c", "".join(f"void {name}(void) {{}}\n" for name in [
        "vterm_state_set_selection_callbacks", *["vterm_screen_enable_reflow"] * (not is_newest),
        *user.prepare("nm -Dj --defined-only $(cc -print-file-name=libvterm.so) | grep ^vterm_ "
                      "| grep -v 'reflow\\|selection'").split()]))
    user.prepare("cc -shared -o lib/libvterm.so.0 lib/fake.c")
    screen = open_panel(user, env={"LD_LIBRARY_PATH": str(user.path("lib"))})
    screen.send("6")
    screen.expect("Terminal was built for libvterm 0.", f"this machine has 0.{3 - is_newest}")
    screen.send("q")
    assert screen.wait() == 0
