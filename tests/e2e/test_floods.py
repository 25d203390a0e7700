"""No flood of refusals, output or warnings hides a warning, and the log says what it lacks."""

import subprocess

import pytest

from box import mount, wait_until
from client import Client
from panel import open_panel
from test_log import events, log_file, names, refuse

PLANT = "git init -q . && echo : >.git/hooks/pre-commit"
WARNING = "hooks/pre-commit"


def look_up(count):
    return f"getent ahostsv4 $(seq -f 'n%g.example.test' {count}); "


def warnings(box):
    return [event["reason"] for event in events(box) if event["kind"] == "guard"]


@pytest.mark.parametrize("subcommand", ["run", "gate"])
def test_refused_lookups_hide_neither_a_warning_nor_a_refused_path(user, subcommand):
    user.settings("user", {"sandbox": {"enabled": True}, "permissions": {"allow": ["Bash"]}})
    result = user.cordon(subcommand, "--trace", "-c", look_up(4200) + "touch ~/x; " + PLANT)
    assert WARNING in result.stderr and "further refusals were only counted" in result.stderr
    assert any(WARNING in warning for warning in warnings(user))
    found = events(user)
    assert [event["target"] for event in found if event["kind"] == "file"] == [f"{user.home}/x"]
    *refusals, rest = [event for event in found if event["kind"] == "host"]
    assert len(refusals) == 4096 and rest["reason"].endswith("further refusals are not logged")
    assert int(rest["reason"].split()[0]) >= 4200 - 4096


def test_one_warning_repeated_hides_no_other(user):
    repeat = "for i in {1..13}; do : >HEAD; while test -e HEAD; do sleep 0.01; done; done; "
    lines = user.sh(repeat + PLANT).stderr.splitlines()
    assert sum("quarantined" in line for line in lines) == 10
    assert any(WARNING in line for line in lines) and "3 more times" in lines[-1]


def test_warnings_about_many_paths_hide_none_of_another_kind(user):
    user.prepare("mkdir keys; touch keys/{1..230}")
    user.settings("user", {"sandbox": {"filesystem": {"denyRead": [f"{user.project}/keys/*"]}}})
    process = user.spawn("cordon", "run", "-c", "echo up; read; " + PLANT, stdin=subprocess.PIPE)
    assert process.stdout.readline() == "up\n"
    user.prepare("for i in {1..230}; do : >new; mv new keys/$i; done")
    wait_until(lambda: len(warnings(user)) == 230, "every cover")
    lines = process.communicate("\n", timeout=60)[1].splitlines()
    assert len(lines) == 202 and WARNING in lines[-2] and "30 more such warnings" in lines[-1]


def test_output_past_the_servers_limit_hides_no_warning(user):
    user.settings("user", {"sandbox": {"enabled": True}})
    result = Client(user).call("run", command="yes | head -c 2000000 >&2; " + PLANT)
    assert result["truncated"] and WARNING in result["stderr"].splitlines()[-1]


def test_activity_keeps_a_warning_through_a_flood(user):
    screen = open_panel(user, columns=160)
    user.sh(": >HEAD")
    user.sh(look_up(600), flags=["--no-prompt"])
    screen.send("5")
    screen.expect("n600.example.test")
    screen.send("G")
    screen.expect(f"note   {user.project}/HEAD")


@pytest.mark.parametrize("size", [4095, 4096, 8192])
def test_a_line_that_is_cut_anywhere_costs_only_itself(user, size):
    refuse(user, "a")
    with log_file(user).open("a") as log:
        log.write('{"v":1,"target":"'.ljust(size - log.tell(), "x"))
    refuse(user, "b")
    assert names(events(user)) == ["a", "b"]


def test_a_full_disk_is_named_and_the_log_counts_what_it_missed(user):
    directory = user.mkdir("~/.local/state/cordon/log")
    mount("tmpfs", directory, "tmpfs", options="size=64k,mode=1777")
    user.at_end(lambda: subprocess.run(["umount", "-l", directory], check=True))
    (directory / "ballast").write_bytes(bytes(64 << 10))
    result = user.sh("touch ~/a ~/b; echo ran", flags=["--trace"])
    assert result.stdout == "ran\n" and "the log lacks 2 of this run's events" in result.stderr

    process = user.spawn("cordon", "run", "-c", look_up(3) + "echo up; read; " + look_up(4),
                         stdin=subprocess.PIPE)
    assert process.stdout.readline() == "up\n"
    (directory / "ballast").unlink()
    assert "lacks" not in process.communicate("\n", timeout=60)[1]
    gap, refusal = events(user)
    assert gap["reason"].startswith("3 events could not be logged")
    assert refusal["target"].startswith("n4.")
