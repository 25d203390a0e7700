"""The real agents through their hooks. Run by `./dev test --agents`."""

import pytest

from agents import PRINT_MODE, Agent, needs_agents

pytestmark = needs_agents


@pytest.mark.parametrize("name", PRINT_MODE)
def test_without_cordon_an_agent_writes_outside_its_project(user, name):
    flags = ["--allowedTools", "Bash"] if name == "claude" else []
    script = Agent(user, name).play("sh -c 'echo ran $((6 * 7)); touch ~/outside'", flags=flags)
    assert "ran 42" in script.results[0]
    assert user.path("~/outside").exists()
