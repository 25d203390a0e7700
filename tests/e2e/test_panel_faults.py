"""The panel killed at any moment."""

import random

from test_panel import open_panel


def test_a_panel_killed_while_it_saves_leaves_a_whole_file_and_no_draft(user):
    chance = random.Random(8)
    foreign = {"notes": ["x" * 100] * 2000}
    user.settings("local", foreign)
    for _ in range(8):
        screen = open_panel(user)
        screen.send("jj\rg\r" * 40)
        screen.until(lambda: "sandbox" in user.saved("local"), "the first save")
        screen.pause(chance.uniform(0, 0.08))
        screen.process.kill()
        screen.process.wait()
        assert user.saved("local")["notes"] == foreign["notes"]
        user.prepare("cordon config unset sandbox.enabled")
        assert [path.name for path in user.path(".claude").iterdir()] == ["settings.local.json"]
        user.settings("local", foreign)
