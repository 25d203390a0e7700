"""Broken settings, and the user's editor on the panel's terminal."""

import pytest

from panel import open_panel, verdict


def test_a_broken_file_is_shown_with_its_line_and_never_overwritten(user):
    text = '{\n  "sandbox": {\n    "enabled": true\n    "x": 1\n  }\n}\n'
    user.write(user.settings_file("local"), text)
    screen = open_panel(user)
    screen.expect("[3 Config]", "settings.local.json:3:20", "settings are broken")
    screen.send("1\r")
    screen.expect("it is unchanged")
    assert user.settings_file("local").read_text() == text


@pytest.mark.parametrize("fault", ['"enabled": true "x": 1', '"filesystem": {"denyRead": [5]}'])
def test_a_broken_file_opens_in_the_editor_at_its_line(user, fault):
    file = user.write(user.settings_file("project"), '{\n "sandbox": {\n  %s\n }\n}\n' % fault)
    editor = user.write("~/edit", 'echo "editing $*"; read -r text; echo "$text" >"$3"')
    screen = open_panel(user, env={"EDITOR": f"sh {editor} --wait"})
    screen.send("1")
    screen.expect("Nothing runs: the settings are broken", "settings.json:3:")
    assert "(•) No sandbox" not in screen.text
    screen.send("E")
    screen.expect(f"editing --wait +3 {file}")
    screen.send('{"sandbox": {"enabled": true}}\n')
    screen.expect("(•) Sandbox, with auto-allow")
    assert "settings are broken" not in screen.text


def test_the_session_goes_on_behind_the_editor_and_survives_its_interruption(user):
    user.settings("user", {"sandbox": {"enabled": True}})
    screen = open_panel(user, "--permission-mode=plan", env={"VISUAL": "echo editing; cat; :"})
    screen.send("E")
    screen.expect("editing")
    assert verdict(user, "command", "touch x") == "ask"
    call = user.spawn("cordon", "gate", "-c", "touch x")
    screen.until(lambda: b"waits for an answer" in screen.raw, "the call to ask")
    screen.answer("y\n")
    screen.expect("y\ny\n")
    assert "$ touch x" not in screen.text and call.poll() is None
    screen.send("\x03")
    screen.expect("$ touch x")
    screen.answer("n")
    screen.until(lambda: call.poll() is not None, "the call to end")
    assert call.returncode == 126
