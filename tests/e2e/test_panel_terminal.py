"""Terminal: its shell, resizing, scrolling, leaving, and the library behind it."""

import random

import pytest

from panel import HOST, PROMPT, open_panel

LONG = "".join(f"{n:03}-" for n in range(27))


def resize(screen, columns, rows):
    screen.resize(columns, rows)
    screen.until(lambda: "Ctrl-]" in screen.text.split("\n")[-1]
                 and len(screen.text.split("\n")[-3]) == columns - 1, "the new size")


def open_terminal(box, **options):
    box.write("~/.bashrc", "PS1='inside$ '\n")
    screen = open_panel(box, **options)
    screen.send("6")
    screen.expect("inside$")
    return screen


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


def test_one_window_is_enough_to_run_get_a_prompt_and_see_the_result(box):
    web = box.web(HOST)
    screen = open_terminal(box)
    screen.send(f"touch ~/x; curl {HOST}:{web.port}\r")
    screen.expect(PROMPT)
    screen.answer("y")
    screen.expect("Read-only file system", "hello")
    screen.send("exit\r")
    screen.expect("The shell has ended")
    screen.send("\r")
    screen.expect_gone("hello")


def test_terminal_has_colour_scrollback_and_follows_a_resize(user):
    screen = open_terminal(user, columns=80, rows=24)
    screen.send("seq 1001 1100; printf '\\e[31m%s\\e[m\\n' R日\r")
    screen.expect("1100\nR日")
    y = screen.text.splitlines().index("R日")
    assert screen.display.buffer[y][0].fg == "red"
    screen.resize(100, 30)
    screen.until(lambda: "Ctrl-]" in screen.text.split("\n")[29], "the new size")
    screen.send("until [ \"$(stty size)\" = '24 100' ]; do sleep 0.01; done; echo re''sized\r")
    screen.expect("resized")
    screen.send("\x1d" + "\033[5~" * 6)
    screen.expect("1001\n", "lines back")
    screen.send("3")
    screen.expect("[3 Config]")


def test_vim_and_less_work_in_terminal(user):
    screen = open_terminal(user)
    screen.send("seq 500 >n; vim -u NONE -N n\r")
    screen.expect('"n" 500L')
    screen.send("\033[B\033[BA marked\033")
    screen.expect("3 marked")
    screen.send(":wq\r")
    screen.expect("-N n\ninside$")
    screen.send("less n\r")
    screen.expect("3 marked")
    screen.send("G")
    screen.expect("500\n(END)")
    assert user.path("n").read_text().startswith("1\n2\n3 marked\n")


def test_terminal_says_when_its_rules_are_old_and_restarts(user):
    user.mkdir("~/out")
    screen = open_terminal(user)
    user.prepare("cordon config add sandbox.filesystem.allowWrite '~/out'")
    screen.expect("older path rules")
    screen.send("\x1dr")
    screen.expect_gone("older path rules")
    screen.expect("inside$")
    screen.send("touch ~/out/x && echo wor''ked\r")
    screen.expect("worked")


def test_odd_output_cannot_hang_the_panel_or_reach_the_outer_terminal(user):
    user.write("odd", "\033[5b\u0301\033[9b\033[" + "1;" * 500 + "m\033]0;owned\a\033[99999999999L"
               + "\033[5;900r\033[900;900H\0337\033#6\r\x9b\x9bx" + "\u3099" * 200)
    screen = open_terminal(user)
    screen.send("cat odd; echo; echo fi''rst; read\r")
    screen.expect("first")
    screen.resize(60, 16)
    screen.send("\rprintf '\\e8x\\ec'; echo al''ive\r")
    screen.expect("alive")
    assert screen.display.title == f"cordon {user.project}"  # the panel's own


def test_random_bytes_and_resizes_leave_terminal_working(user):
    chance = random.Random(1)
    user.write("noise", chance.randbytes(100_000))
    screen = open_terminal(user)
    screen.patience = 0  # it will not rest
    screen.send("until [ -e stop ]; do cat noise; touch begun; done; printf '\\ec'; "
                "read -t 0.1 -N 99999; echo al''ive\r")
    screen.until(user.path("begun").exists, "the noise")
    for _ in range(10):
        screen.resize(chance.randint(20, 160), chance.randint(5, 50))
        screen.pause(0.04)
    screen.resize(80, 24)
    user.write("stop", "")
    del screen.patience
    screen.expect("alive")
    screen.send("\x1dq")
    assert screen.wait() == 0


def test_the_shell_goes_on_where_it_was_after_a_resize_inside_a_pager(user):
    screen = open_terminal(user, columns=80, rows=16)
    screen.send("seq 1001 1030; seq 500 | less\r")
    screen.expect("9\n:")
    screen.resize(70, 18)
    screen.expect("11\n:")
    screen.send("q")
    screen.expect("1030\ninside$")
