"""cordon log, and the file behind it."""

import json
import os
import subprocess

import pytest

ROTATE_SIZE = 4 << 20


def refuse(box, name, **options):
    result = box.run("touch", box.home / name, flags=["--trace"], **options)
    assert "Read-only file system" in result.stderr


def events(box, *flags):
    result = box.cordon("log", "--json", *flags)
    assert (result.returncode, result.stderr) == (0, "")
    return [json.loads(line) for line in result.stdout.splitlines()]


def names(found):
    return [os.path.basename(event["target"]) for event in found]


def log_file(box):
    (path,) = box.path("~/.local/state/cordon/log").glob("?" * 16 + ".jsonl")
    return path


def fill(path):
    with path.open("a") as log:
        log.write((" " * 1023 + "\n") * (ROTATE_SIZE // 1024))


def test_the_log_holds_refusals_and_traffic_for_people_and_programs(box):
    web = box.web("files.example.test", "other.example.test")
    box.sh(f"curl -s files.example.test:{web.port} other.example.test:{web.port}; touch ~/x",
           flags=["--trace", "--allow-host", "files.example.test"])
    found = {(event["kind"], event["verdict"]): event for event in events(box)}
    assert {key: (event["target"], event["process"]) for key, event in found.items()} == {
        ("host", "allow"): (f"files.example.test:{web.port}", "curl"),
        ("host", "closed"): (f"files.example.test:{web.port}", "curl"),
        ("host", "deny"): (f"other.example.test:{web.port}", "curl"),
        ("file", "deny"): (f"{box.home}/x", "touch")}
    assert all(event["v"] == 1 and event["command"].startswith("curl") for event in found.values())
    assert found["host", "closed"]["received"] > len("hello\n")
    assert "allowedDomains" in found["host", "allow"]["rule"]
    text = box.cordon("log").stdout
    assert len(text.splitlines()) == 4
    assert f"deny   host    other.example.test:{web.port} (curl): host is not on the" in text


def test_the_log_is_private_hidden_and_the_projects_own(box):
    box.prepare("git init -q; mkdir sub ../other")
    refuse(box, "a", cwd="sub")
    assert names(events(box)) == ["a"] and events(box, "-C", "../other") == []
    empty = box.cordon("log", "--project", "../other")
    assert (empty.returncode, empty.stdout) == (0, "") and "nothing has been" in empty.stderr
    path = log_file(box)
    assert (path.stat().st_mode & 0o777, path.parents[1].stat().st_mode & 0o777) == (0o600, 0o700)
    assert box.sh(f"cat {path}; echo forged >>{path}; echo ran").stdout == "ran\n"
    assert "forged" not in path.read_text()


def test_the_log_holds_no_secret_from_the_command_line(user):
    user.settings("user", {"sandbox": {"credentials": {
        "envVars": [{"name": "PLAIN", "mode": "deny"}]}}})
    user.sh("touch ~/made-up-one ~/made-up-two; : https://me:pw@a.example.test ssh://git@b",
            flags=["--trace"], env={"PLAIN": "made-up-one", "API_TOKEN": "made-up-two"})
    text = log_file(user).read_text()
    assert "made-up" not in text and "me:pw" not in text
    assert "ssh://git@b" in text and names(events(user)) == ["[hidden]"] * 2


def test_hostile_names_stay_text(user):
    user.sh("touch ~/$'a\\e[2J\\n\\xff'", flags=["--trace"])
    assert names(events(user)) == ["a\x1b[2J\n\ufffd"]
    text = user.cordon("log").stdout
    assert "\x1b" not in text and text.count("\n") == 1


def test_a_damaged_line_costs_only_itself(user):
    refuse(user, "a")
    with log_file(user).open("a") as log:
        log.write('[]\n{"v":1,"tim')
    refuse(user, "b")
    assert names(events(user)) == ["a", "b"]


def test_rotation_keeps_one_older_file(user):
    for name, kept in [("a", "a"), ("b", "ab"), ("c", "abc"), ("d", "cd"), ("e", "cde")]:
        if name in "bd":
            fill(log_file(user))
        refuse(user, name)
        assert names(events(user)) == list(kept)
    assert len(list(log_file(user).parent.iterdir())) == 2


@pytest.mark.parametrize("flags", [["-f"], ["--follow", "--json"]])
def test_follow_goes_on_across_a_rotation_and_ends_with_its_reader(user, flags):
    follower = user.spawn("timeout", "30", "cordon", "log", *flags)
    for name in "abc":
        if name == "b":
            fill(log_file(user))
        refuse(user, name)
        assert f"{user.home}/{name}" in follower.stdout.readline()
    follower.stdout.close()
    assert follower.wait(15) == 0


def test_lines_of_simultaneous_commands_do_not_mix(user):
    line = "for i in {1..50}; do : >~/$0-$i; done"
    processes = [user.spawn("cordon", "run", "--trace", "-c", line, number,
                            stderr=subprocess.DEVNULL) for number in range(8)]
    assert [process.wait(60) for process in processes] == [1] * 8
    lines = log_file(user).read_text().splitlines()
    assert len({json.loads(line)["target"] for line in lines}) == len(lines) == 400


def test_a_log_that_cannot_be_written_stops_no_command(user):
    user.write("~/.local/state/cordon/log", "in the way")
    refuse(user, "a")
    result = user.cordon("log")
    assert result.returncode == 1 and "cannot read" in result.stderr
