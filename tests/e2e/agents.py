"""The real agents, in a box, talking to the mock model. `./dev test --agents` installs them.

CORDON_AGENTS names a directory with an npm prefix in npm/ and, if need be, Node in node/.
"""

import json

import pytest

from box import AGENTS, bind
from mock_model import Model

needs_agents = pytest.mark.skipif(AGENTS is None, reason="needs ./dev test --agents")

KEY = "made-up-key-0123456789abcdefghij"
PRINT_MODE = {
    "claude": ["-p"],
    "codex": ["exec", "--skip-git-repo-check", "-s", "danger-full-access"],
    "gemini": ["-y", "-p"],
    "opencode": ["run"],
}


class Agent:
    """Sets the box's user up with one agent, past its first-run questions."""

    def __init__(self, box, name, host="127.0.0.1"):
        self.box, self.name = box, name
        self.model = Model()
        box.at_end(self.model.close)
        self.url = f"http://{host}:{self.model.port}"
        copy = box.mkdir("/tmp/installed-agents")  # the checkout may be private
        bind(AGENTS, copy)
        box.env["PATH"] = f"{copy}/npm/bin:{copy}/node/bin:{box.env['PATH']}"
        getattr(self, "_set_up_" + name)()

    def _set_up_claude(self):
        self.box.env.update(ANTHROPIC_BASE_URL=self.url, ANTHROPIC_API_KEY=KEY,
                            CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1")
        self.box.write("~/.claude.json", json.dumps({
            "hasCompletedOnboarding": True, "theme": "dark",
            "customApiKeyResponses": {"approved": [KEY[-20:]], "rejected": []},
            "projects": {str(self.box.project): {"hasTrustDialogAccepted": True}}}))

    def _set_up_codex(self):
        self.box.env["OPENAI_API_KEY"] = KEY
        self.box.write("~/.codex/config.toml", f"""model = "mock"
model_provider = "mock"
check_for_update_on_startup = false

[model_providers.mock]
name = "mock"
base_url = "{self.url}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"

[projects."{self.box.project}"]
trust_level = "trusted"
""")

    def _set_up_gemini(self):
        self.box.env.update(GOOGLE_GEMINI_BASE_URL=self.url, GEMINI_API_KEY=KEY,
                            GEMINI_MODEL="gemini-2.5-flash")
        self.box.write("~/.gemini/settings.json", json.dumps({
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False}}))
        self.box.write("~/.gemini/trustedFolders.json",
                       json.dumps({str(self.box.project): "TRUST_FOLDER"}))

    def _set_up_opencode(self):
        self.box.env.update(ANTHROPIC_API_KEY=KEY, OPENCODE_DISABLE_MODELS_FETCH="1")
        self.box.write("~/.config/opencode/opencode.json", json.dumps({
            "$schema": "https://opencode.ai/config.json", "autoupdate": False,
            "model": "anthropic/claude-sonnet-4-5",
            "provider": {"anthropic": {"options": {"baseURL": self.url + "/v1"}}}}))

    def play(self, *steps, flags=(), before=(), **options):
        """Plays the steps in print mode. `before` goes in front of the agent's name."""
        script = self.model.script(*steps)
        mode = PRINT_MODE[self.name]
        # A flag that takes a list would swallow the prompt.
        words = [*mode, script.prompt, *flags]
        result = self.box.host(*before, self.name, *words, **{"timeout": 90, **options})
        assert script.finished, (script.results, result.stdout, result.stderr)
        return script

    def terminal(self, *flags, before=(), **options):
        return self.box.terminal(*before, self.name, *flags, **options)

    def type_script(self, screen, *steps):
        """Starts the steps from the agent's own prompt."""
        script = self.model.script(*steps)
        screen.send(script.prompt)
        screen.expect(script.prompt)
        screen.pause(0.5)  # or Enter is taken for part of a paste
        screen.send("\r")
        return script
