"""The Changes tab on a real pty, checked against the disk and `cordon changes`."""

from pathlib import Path

from panel import open_panel
from reviewing import changes, stage, waiting


def open_changes(box, **options):
    screen = open_panel(box, **options)
    screen.send("8")
    screen.expect("[8 Changes")
    return screen


def test_it_follows_a_run_shows_the_diff_and_applies_discards_and_undoes(box):
    box.write("a", "old\n")
    screen = open_changes(box)
    screen.expect("Nothing waits for review")
    stage(box, r"printf 'new\tline\033[31m\n' > a; echo 2 > b; echo 3 > c")
    screen.expect("[8 Changes (3)]", "modified a", "-old", "+new    line")
    assert b"line\033[31m" not in screen.raw

    screen.send("  ")
    screen.expect("[x] modified a", "[x] added    b", "a apply 2", "+3")
    screen.send("a")
    screen.expect("Applied 2 changes", "(1)")
    assert box.path("b").read_text() == "2\n" and set(waiting(box)) == {"c"}

    screen.send("d")
    screen.expect("Discard for good?")
    screen.answer("y")
    screen.expect("Discarded 1 change", "Nothing waits for review")
    screen.send("u")
    screen.expect("Take back the last apply?")
    screen.answer("y")
    screen.expect("Took back", "(2)")
    assert box.path("a").read_text() == "old\n" and set(waiting(box)) == {"a", "b"}

    changes(box, "discard")
    screen.expect("[8 Changes]", "Nothing waits for review")
    screen.send("q")
    assert screen.wait() == 0


def test_risky_and_conflicting_changes_ask_first(user):
    user.write("both", "base\n")
    stage(user, "echo evil > .bashrc; echo staged > both; echo 1 > plain")
    user.write("both", "host\n")
    screen = open_changes(user)
    screen.expect("risky", "conflict")
    screen.send("A")
    screen.expect("Applied 1 change", "(2)")
    screen.send("ga")
    screen.expect("Risky: .bashrc", "Apply all the same?")
    screen.answer("n")
    screen.expect_gone("Apply all the same?")
    assert set(waiting(user)) == {".bashrc", "both"}

    screen.send("ja")
    screen.expect("Conflict: both")
    screen.answer("y")
    screen.expect("Applied 1 change", "(1)")
    assert user.path("both").read_text() == "staged\n" and not user.path(".bashrc").exists()

    user.write("both", "later\n")
    screen.send("u")
    screen.expect("Take back")
    screen.answer("y")
    screen.expect("both has changed since it was applied")
    screen.answer("y")
    screen.expect("Took back")
    assert user.path("both").read_text() == "host\n"


def test_only_what_was_on_the_screen_is_applied(user):
    stage(user, "echo fair > .bashrc")
    screen = open_changes(user)
    screen.expect("+fair")
    screen.send("a")
    screen.expect("Apply all the same?")
    stage(user, "echo foul > .bashrc")
    screen.answer("y")
    screen.expect("the list had changed meanwhile", "+foul")
    assert not user.path(".bashrc").exists()

    stage(user, "rm .bashrc; echo staged > late")
    screen.expect("+staged")
    user.write("late", "host\n")
    screen.send("a")
    screen.expect("nothing was done", "conflict")
    assert user.path("late").read_text() == "host\n"


def test_a_narrow_window_opens_the_diff_and_other_sources_and_stages_show(user):
    user.prepare("git init -q")
    screen = open_changes(user, columns=60, rows=16)
    user.run("git", "config", "core.pager", "less")
    screen.expect("core.pager", "git-config", "(1)")
    stage(user, "seq 100 > long", name="try")
    screen.expect("Other stages: try")
    screen.send("n")
    screen.expect('The stage "try"', "added    long")
    screen.send("G\r")
    screen.expect("+1\n", "Esc back")
    screen.send("G")
    screen.expect("+100")
    screen.send("\033")
    screen.expect("core.pager")
    screen.send("ga")
    screen.expect("Risky: core.pager")
    screen.answer("y")
    screen.expect("Applied 1 change")
    assert user.prepare("git config core.pager").strip() == "less"
    assert set(waiting(user, "--stage=try")) == {"long"}


def test_once_it_has_caught_up_nothing_wakes_it(user):
    user.prepare("git init -q")
    screen = open_changes(user)
    user.run("git", "config", "core.pager", "less")
    stage(user, "echo 1 > a")
    screen.expect("(2)")
    screen.send("78")

    def stays_asleep():
        threads = Path(f"/proc/{screen.process.pid}/task")
        before = [path.read_text() for path in threads.glob("*/schedstat")]
        screen.pause(1.2)
        return before and [path.read_text() for path in threads.glob("*/schedstat")] == before

    screen.until(stays_asleep, "the panel to sleep")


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
