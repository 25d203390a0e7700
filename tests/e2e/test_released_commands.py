"""Scripts written against a release: its commands, flags, statuses, JSON and variables."""

import json
import os

from releases import assert_keeps, each_section, lines


def steps(box, section):
    found = []
    for line in lines(box, section):
        if line.startswith("$ "):
            found.append({"command": line[2:], "status": 0, "text": [], "json": []})
        elif line.startswith("? "):
            found[-1]["status"] = int(line[2:])
        elif line.startswith("= "):
            found[-1]["json"].append(json.loads(line[2:]))
        else:
            found[-1]["text"].append(line)
    return found


def replay(box, section):
    for name in "cordon-prefix", "srt":
        os.symlink("cordon", f"/tmp/bin/{name}")
    box.web("a.test", "b.test", port=8000)
    script = steps(box, section)
    assert script
    for step in script:
        result = box.host("bash", "-o", "pipefail", "-ec", step["command"])
        where = f"$ {step['command']}\n{result.stderr}"
        assert result.returncode == step["status"], where + result.stdout
        if step["json"]:
            values = [json.loads(line) for line in result.stdout.splitlines()]
            assert_keeps(values, step["json"], where + "stdout")
        else:
            assert_keeps(result.stdout.removesuffix("\n"), "\n".join(step["text"]),
                         where + "stdout")


@each_section("commands.txt")
def test_commands_flags_and_statuses(user, section):
    replay(user, section)


@each_section("outputs.txt")
def test_json_fields_and_variables(user, section):
    replay(user, section)


def test_cordon_alone_opens_the_panel_and_q_ends_it(user):
    screen = user.terminal("cordon", "--settings", '{"sandbox": {"enabled": true}}')
    screen.until(lambda: screen.text.strip(), "the panel")
    assert screen.process.poll() is None
    screen.send("q")
    assert screen.wait() == 0
