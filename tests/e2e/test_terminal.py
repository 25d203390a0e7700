"""The command's own terminal, and how Cordon relays it."""

import os
import signal
import subprocess
import termios
from pathlib import Path

import pytest

from box import wait_until
from processes import children, descendants, state, survivors


def expect_line(screen, line):
    screen.until(lambda: line in screen.text.splitlines(), f"the line {line!r}")


class Shell:
    """An interactive bash outside the sandbox, with job control."""

    def __init__(self, box):
        box.write("~/.bashrc", "PS1='$([ $CORDON ] && echo inner || echo outer)> '; HISTFILE=")
        self.screen = box.terminal("bash", "-i", "-b")
        self._seen = 0  # of the output, when the last keys were sent
        self.at_prompt()

    def at_prompt(self, name="outer"):
        display = self.screen.display
        self.screen.until(lambda: len(self.screen.raw) > self._seen
                          and display.display[display.cursor.y].rstrip() == f"{name}>",
                          f"the {name} prompt")

    def send(self, keys):
        """A process that is still starting could miss a Ctrl-C, so all get to rest first."""
        self.screen.settle()
        self._seen = len(self.screen.raw)
        self.screen.send(keys)

    def enter(self, line, *expected):
        self.send(line + "\r")
        for text in expected:
            expect_line(self.screen, text)

    def status(self):
        self.at_prompt()
        self.screen.display.reset()
        self.enter("echo status $?.")
        self.screen.until(lambda: self.lines("status "), "the status")
        return int(self.lines("status ")[0][7:-1])

    def lines(self, start):
        return [line for line in self.screen.text.splitlines()
                if line.startswith(start) and line.endswith(".")]

    def await_relay(self):
        self.screen.until(lambda: is_relayed(self.screen), "Cordon to take the keys")

    def family(self):
        return descendants(self.screen.process.pid)

    def await_program(self, name):
        def find():
            for pid in self.family():
                try:
                    if Path(f"/proc/{pid}/comm").read_text() == name + "\n":
                        return pid
                except OSError:
                    pass
        return wait_until(find, name)


def is_relayed(screen):
    return not termios.tcgetattr(screen.slave)[3] & termios.ISIG


@pytest.fixture
def shell(user):
    return Shell(user)


def test_the_command_gets_a_terminal_of_its_own_with_the_same_modes(box):
    probe = "stty -a; stat -L -c %d /dev/stdin /dev/stdout /dev/stderr; echo own >/dev/tty"
    outside = box.terminal("bash", "-c", probe)
    inside = box.terminal("cordon", "run", "-c", probe)
    before = termios.tcgetattr(outside.slave)
    assert inside.wait() == outside.wait() == 0
    *modes, a, b, c, own = inside.raw.split()
    assert (modes, own) == (outside.raw.split()[:-4], b"own")
    assert a == b == c and int(a) != os.fstat(inside.slave).st_dev
    assert termios.tcgetattr(inside.slave) == before


def test_only_terminals_are_replaced(user):
    screen = user.terminal("cordon", "run", "-c", "cat; [ -t 2 ] && echo terminal >&2",
                           stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert screen.process.communicate("a\nb\x03\n", timeout=15)[0] == "a\nb\x03\n"
    screen.expect("terminal")
    assert screen.raw == b"terminal\r\n"


@pytest.mark.parametrize("line", ["seq 3000", "stty -opost; printf 'a\\nb\\r\\nc\\n'",
                                  "printf 'a\\r\\nb\\r\\377\\n'"])
def test_output_arrives_byte_for_byte(user, line):
    inside, outside = user.terminal("cordon", "run", "-c", line), user.terminal("bash", "-c", line)
    assert inside.wait() == outside.wait() == 0
    for screen in inside, outside:  # the emulator here may lag behind
        while screen.read(0):
            pass
    assert inside.raw == outside.raw


def test_other_programs_lines_stay_straight_meanwhile(user):
    screen = user.terminal("cordon", "run", "cat")
    screen.until(lambda: is_relayed(screen), "raw mode")
    os.write(screen.slave, b"one\ntwo\n")
    expect_line(screen, "two")


def test_a_long_paste_arrives_whole(user):
    screen = user.terminal("cordon", "run", "-c", "stty -echo; echo ready; wc -c")
    screen.expect("ready")
    for _ in range(100):
        screen.send("x" * 999 + "\r")
    screen.send("\x04")
    expect_line(screen, "100000")


def test_keys_typed_ahead_reach_the_command(user):
    screen = user.terminal("sh", "-c", "read go; exec cordon run wc -l")
    screen.send("go\rone\rtwo\r\x04")
    assert screen.wait() == 0
    expect_line(screen, "2")


def test_keys_typed_at_the_shells_prompt_bring_no_end_of_file(shell):
    shell.enter("cordon run sed s/^/got-/\rone", "got-one")
    shell.enter("two", "got-two")


@pytest.mark.parametrize("line", [
    "cordon run sleep 60 && echo NE''XT",
    "cordon run sleep 60 | cat && echo NE''XT",
    "cordon run sleep 60 </dev/null && echo NE''XT",
    "bash -c 'cordon run sleep 60; echo NE\"\"XT'",
    "for i in 1 2; do cordon run sleep 60; echo NE''XT; done"])
def test_ctrl_c_ends_the_whole_line(shell, line):
    shell.enter(line)
    shell.await_program("sleep")
    shell.send("\x03")
    assert shell.status() == 130
    assert b"NEXT" not in shell.screen.raw


def test_an_interpreter_lives_through_ctrl_c(user):
    screen = user.terminal("cordon", "run", "python3", "-qi")
    screen.expect(">>>")
    screen.send("import time\rprint(6 * 7)\r")
    expect_line(screen, "42")
    screen.send("for i in range(6000): time.sleep(0.01); i or print(7 * 8)\r\r")
    expect_line(screen, "56")
    screen.send("\x03")
    screen.expect("KeyboardInterrupt")
    screen.send("exit(3)\r")
    assert screen.wait() == 3


@pytest.mark.parametrize("line", ["cordon run sed s/^/got-/", "cordon run sed -u s/^/got-/ | cat",
                                  "sh -c 'cordon run sed s/^/got-/; exit'"])
def test_ctrl_z_stops_the_job_and_fg_brings_it_back(shell, line):
    shell.enter(line)
    shell.await_relay()
    shell.enter("one", "got-one")
    command = shell.await_program("sed")
    shell.send("\x1a")
    assert shell.status() == 128 + signal.SIGTSTP
    assert state(command) == "T"
    shell.enter("fg")
    shell.await_relay()
    shell.enter("two", "two", "got-two")
    shell.send("\x04")
    assert shell.status() == 0


def test_bg_lets_a_stopped_job_go_on_and_leaves_the_keys_to_the_shell(user, shell):
    shell.enter("cordon run -c 'until [ -e go ]; do sleep 0.02; done; echo; echo finished'")
    shell.await_relay()
    shell.send("\x1a")
    assert shell.status() == 128 + signal.SIGTSTP
    shell.enter("bg")
    shell.enter("touch go; wait", "finished")
    assert shell.status() == 0


def test_a_background_job_that_reads_stops_until_fg_and_then_has_line_editing(user, shell):
    shell.enter("(until [ -e go ]; do sleep 0.02; done; exec cordon run sed s/^/got-/) &")
    shell.screen.expect("[1]")
    shell.at_prompt()  # the terminal now has the line editor's modes
    user.write("go", "")
    shell.screen.expect("Stopped")
    shell.enter("fg")
    shell.await_relay()
    shell.enter("onx\x7fe", "one", "got-one")


def test_kill_ends_a_stopped_job(shell):
    shell.enter("cordon run cat &")
    shell.screen.expect("Stopped")
    shell.enter("kill %1")
    wait_until(lambda: len(survivors()) == 1, "only the shell to be left")


def test_a_job_that_no_shell_can_continue_reads_the_end_of_its_input(user, shell):
    user.write("job", "until [ -e go ]; do sleep 0.02; done; cordon run -c 'cat; touch ended'")
    shell.enter("(sh job </dev/tty &); echo left", "left")
    shell.at_prompt()
    user.write("go", "")
    wait_until(user.path("ended").exists, "the read to fail")


def test_job_control_works_in_a_sandboxed_shell(shell):
    shell.enter("cordon shell")
    shell.at_prompt("inner")
    shell.enter("sed s/^/got-/")
    command = shell.await_program("sed")
    shell.enter("one", "got-one")
    shell.send("\x1a")
    shell.at_prompt("inner")
    assert state(command) == "T"
    shell.enter("fg")
    wait_until(lambda: state(command) != "T")
    shell.enter("two", "got-two")

    os.kill(children(shell.screen.process.pid)[0], signal.SIGSTOP)
    shell.at_prompt()
    shell.enter("fg")
    shell.await_relay()
    shell.enter("three", "got-three")

    shell.send("\x03")
    shell.at_prompt("inner")
    shell.enter("exit 9")
    assert shell.status() == 9
    assert b"no job control" not in shell.screen.raw


@pytest.mark.parametrize("tail", ["", "| cat"])
def test_a_resize_reaches_the_command(user, tail):
    user.write("sizes", "trap 'stty size' WINCH; stty size; while :; do sleep 0.02; done")
    screen = user.terminal("sh", "-c", f"cordon run sh sizes {tail}")
    expect_line(screen, "30 100")
    screen.resize(120, 40)
    expect_line(screen, "40 120")
    screen.send("\x03")
    screen.wait()


@pytest.mark.parametrize("line", ["cordon run less numbers",
                                  "cordon run -c 'cat numbers; sleep 60' | less",
                                  "cat numbers | cordon run less",
                                  "cordon run cat numbers | cordon run less"])
def test_less_gets_its_keys(user, shell, line):
    user.write("numbers", "".join(f"row {number}\n" for number in range(200)))
    before = termios.tcgetattr(shell.screen.slave)
    shell.enter(line, "row 5")
    shell.send(" ")
    expect_line(shell.screen, "row 50")
    shell.send("q")
    if "sleep" in line:
        wait_until(lambda: len(children(shell.screen.process.pid)) == 1, "less to end")
        shell.await_program("sleep")  # bash goes on after a Ctrl-C that cat has outrun
        shell.send("\x03")
    shell.at_prompt()
    assert termios.tcgetattr(shell.screen.slave) == before


def test_vim_edits_suspends_and_saves(user, shell):
    shell.enter("cordon run vim -u NONE -i NONE -n note")
    shell.screen.expect('"note" [New')
    shell.send("ifirst\rsecond")
    expect_line(shell.screen, "second")
    shell.send("\x1b:suspend\r")
    shell.screen.expect("Stopped")
    shell.screen.display.reset()
    shell.enter("fg", "second")
    shell.enter(":wq")
    assert shell.status() == 0
    assert user.path("note").read_text() == "first\nsecond\n"


def test_a_password_can_be_asked_for_in_a_pipeline(shell):
    shell.enter("echo data | cordon run -c 'read -rsp Word: w </dev/tty; echo; echo ${#w} $(cat)'"
                " | cat", "Word:")
    shell.enter("hunter2", "7 data")
    assert b"hunter2" not in shell.screen.raw


def test_a_command_that_polls_gets_keys_when_its_output_goes_to_a_file(user, shell):
    shell.enter("cordon run -c 'until read -t 0; do sleep 0.02; done; head -1' >out")
    shell.await_relay()
    shell.enter("typed")
    assert shell.status() == 0
    assert user.path("out").read_text() == "typed\n"


def test_a_terminal_that_is_not_read_keeps_no_signal_from_the_command(user):
    screen = user.terminal("cordon", "run", "-c",
                           "trap 'touch asked; exit' TERM; echo ready; read; yes & wait")
    screen.expect("ready")
    termios.tcflow(screen.slave, termios.TCOOFF)
    screen.send("\r")
    (writer,) = wait_until(lambda: descendants(screen.process.pid)[2:], "the writer")
    wait_until(lambda: state(writer) == state(screen.process.pid) == "S", "the output to jam")
    screen.process.terminate()
    wait_until(user.path("asked").exists, "the trap")


def test_closing_the_terminal_hangs_the_command_up(user):
    screen = user.terminal("cordon", "run", "-c",
                           "trap 'touch hung; exit 4' HUP; echo ready; sleep 60 & wait")
    screen.expect("ready")
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), screen.master)
    assert screen.process.wait(15) == 4
    assert user.path("hung").exists()


def test_a_kept_terminal_is_relayed_too_but_a_second_one_is_refused(user):
    screen = user.terminal("bash", "-c", "cordon run --keep-fd 5 -c 'stat -L -c %d /dev/fd/5 >&5' "
                           "5>&1 </dev/null &>/dev/null")
    assert screen.wait() == 0
    assert int(screen.raw) != os.fstat(screen.slave).st_dev
    second = user.terminal("cordon", "run", "--keep-fd", screen.slave, "true",
                           pass_fds=[screen.slave])
    assert second.wait() == 125
    assert "second terminal" in second.text
