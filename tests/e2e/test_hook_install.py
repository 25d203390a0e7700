"""`cordon hook --install` and `--uninstall`, and what doctor makes of the result."""

import json
import os

import pytest

FILES = {
    ("claude", "local"): ".claude/settings.local.json",
    ("claude", "user"): "~/.claude/settings.json",
    ("codex", "local"): ".codex/hooks.json",
    ("codex", "user"): "~/.codex/hooks.json",
    ("gemini", "local"): ".gemini/settings.json",
    ("gemini", "user"): "~/.gemini/settings.json",
    ("opencode", "local"): "opencode.json",
    ("opencode", "user"): "~/.config/opencode/opencode.json",
}
OWN = {"shell": "/bin/zsh", "env": {"CLAUDE_CODE_SHELL_PREFIX": "/bin/logger"},
       "sandbox": {"enabled": True, "credentials": {"preset": "standard"}}, "cordon": {},
       "instructions": ["STYLE.md"],
       "hooks": {"SessionStart": [], "PreToolUse": [
           {"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]}]}}


def agent_findings(box):
    return [(check["status"], check["detail"], check["remedy"])
            for check in box.json("doctor")["checks"] if check["name"].startswith("Hook for")]


def trust_in_gemini(box, rules):
    box.write("~/.gemini/trustedFolders.json", json.dumps({str(k): v for k, v in rules.items()}))


def trust_in_codex(box, more=""):
    """Writes what codex 0.177.3 was seen to write for the hook."""
    box.write("~/.codex/config.toml",
              f'[hooks.state."{box.project}/.codex/hooks.json:pre_tool_use:0:0"]\ntrusted_hash = '
              f'"sha256:231ed84fd27d1be84a4023c978252373fb6c7708ffdccbbf32a71bcd6c8615b6"\n{more}')


@pytest.mark.parametrize("agent, scope", FILES)
def test_uninstall_restores_every_byte(user, agent, scope):
    file, options = user.path(FILES[agent, scope]), f"--agent {agent} --scope {scope}"
    for before in (None, b"", b"{ }", json.dumps(OWN).encode(),
                   b'\xef\xbb\xbf{\r\n\t"hooks": null, // caf\xe9\r\n\t"env": { },\r\n}'):
        if before is not None:
            user.write(file, before, 0o600)
        user.prepare(f"cordon hook --install {options}; cordon hook --install {options}")
        assert b"cordon" in file.read_bytes()
        user.prepare(f"cordon hook --uninstall {options}")
        assert (file.read_bytes() if file.exists() else None) == before
    assert not [*user.path("~/.config").glob("cordon/launchers/*")]
    assert "nothing changed" in user.prepare(f"cordon hook --uninstall {options}")


@pytest.mark.parametrize("agent", ["claude", "codex", "opencode"])
@pytest.mark.parametrize("before", [{}, OWN])
def test_uninstall_keeps_what_was_saved_since(user, agent, before):
    file = user.write(FILES[agent, "local"], json.dumps(before))
    user.prepare(f"cordon hook --install --agent {agent}")
    user.write(file, json.dumps({**json.loads(file.read_text()), "model": "x"}))
    user.prepare(f"cordon hook --install --agent {agent}; cordon hook --uninstall --agent {agent}")
    assert json.loads(file.read_text()) == {**before, "model": "x"}


def test_the_agents_own_sandbox_comes_back_without_the_record(user):
    user.settings("local", {"sandbox": {"enabled": True}})
    user.prepare("cordon hook --install; rm -r ~/.local/state; cordon hook --uninstall")
    assert user.saved("local") == {"sandbox": {"enabled": True}}


def test_install_sets_both_keys_and_leaves_nothing_to_trust(user):
    result = user.cordon("hook", "--install")
    assert (result.returncode, result.stderr) == (0, "")
    effective = user.json("config")["settings"]
    assert effective["cordon"]["shareLocalhost"] is True
    assert effective["sandbox"]["credentials"]["preset"] == "standard"
    assert user.cordon("gate", "-c", "true").stderr == ""


@pytest.mark.parametrize("text", ["{", '{"hooks": 1}', '{"env": {}, "env": {}}'])
def test_a_faulty_file_is_left_alone(user, text):
    file = user.write(user.settings_file("local"), text)
    result = user.cordon("hook", "--install")
    assert result.returncode == 2 and "unchanged" in result.stderr and file.read_text() == text


@pytest.mark.parametrize("options", ["--install --scope project", "--install --agent vim",
                                     "--scope user", "--agent opencode"])
def test_bad_options_change_nothing(user, options):
    result = user.cordon("hook", *options.split(), input="{}")
    assert result.returncode == 2 and result.stderr and os.listdir(user.project) == []


def test_doctor_sends_each_agents_call_and_changes_nothing(box):
    assert agent_findings(box) == []
    box.prepare("for agent in claude codex gemini opencode; do "
                "cordon hook --install --agent $agent; done")
    assert [status for status, *_ in agent_findings(box)] == ["ok", "warn", "warn", "ok"]
    trust_in_codex(box)
    trust_in_gemini(box, {box.project: "TRUST_FOLDER"})
    before = box.prepare("find ~ . -type f")
    assert [status for status, *_ in agent_findings(box)] == ["ok"] * 4
    assert box.prepare("find ~ . -type f") == before


@pytest.mark.parametrize("scope, settings, status, named", [
    ("user", {"disableAllHooks": True}, "warn", "disableAllHooks"),
    ("managed", {"allowManagedHooksOnly": True}, "warn", "allowManagedHooksOnly"),
    ("managed", {"sandbox": {"enabled": True}}, "warn", "own sandbox stays on"),
    ("managed", {"env": {"CLAUDE_CODE_SHELL_PREFIX": ""}}, "warn", "prefix is not in force"),
    ("managed", {"env": {"CLAUDE_CODE_SHELL_PREFIX": ""}, "disableAllHooks": True}, "fail",
     "UNCONFINED"),
])
def test_install_and_doctor_say_what_is_in_the_way(user, scope, settings, status, named):
    user.settings(scope, settings)
    assert named in user.cordon("hook", "--install").stderr
    first = agent_findings(user)[0]
    assert first[0] == status and named in first[1]


@pytest.mark.parametrize("damage, named", [
    ("rm ~/.config/cordon/launchers/*", "every call fails"),
    ("sed -i s,/tmp/bin/,/gone/, .claude/settings.local.json", "/gone/cordon"),
    ("sed -i s,/tmp/bin/,/gone/, ~/.config/cordon/launchers/*", "did not run"),
    ("cordon config set cordon.enabled false", "sandbox is off"),
])
def test_doctor_notices_an_install_that_is_not_live(user, damage, named):
    user.prepare(f"cordon hook --install; {damage}")
    [(status, detail, _)] = agent_findings(user)
    assert status != "ok" and named in detail


def test_doctor_offers_the_new_install_and_runs_nothing_that_a_file_names(user):
    planted = user.write("cordon/launchers/x", "#!/bin/sh\ntouch ~/ran\n", 0o755)
    hooks = {"PreToolUse": [{"hooks": [{"command": "/tmp/bin/cordon hook; touch ~/ran"}]}]}
    for env in {}, {"CLAUDE_CODE_SHELL_PREFIX": str(planted)}:
        user.settings("local", {"cordon": {"enabled": True}, "hooks": hooks, "env": env})
        [(status, _, remedy)] = agent_findings(user)
        assert (status, remedy) == ("warn", "cordon hook --install")
    assert not user.path("~/ran").exists()


@pytest.mark.parametrize("change, named", [
    ("cordon hook --install --agent codex --profile ssh-agent", "trust it again"),
    ("""sed -i 's/"PreToolUse": ./&{"hooks": []},/' .codex/hooks.json""", "until you trust it"),
    ("sed -i '2a enabled = false' ~/.codex/config.toml", "turned off"),
])
def test_doctor_knows_whether_codex_still_trusts_the_hook(user, change, named):
    user.prepare("cordon hook --install --agent codex")
    trust_in_codex(user, "[other]\nenabled = false\n")
    assert agent_findings(user)[0][0] == "ok"
    user.prepare(change)
    [(status, detail, _)] = agent_findings(user)
    assert status == "warn" and named in detail


@pytest.mark.parametrize("agent, text, named", [
    ("claude", "{ // mine\n}", "comments"),
    ("claude", '{"model": "x",}', "trailing commas"),
    ("claude", '{"sandbox": {"excludedCommands": "docker *"}}', "sandbox.excludedCommands"),
    ("claude", '{"sandbox": {"excludedCommands": [5]}}', "not a string"),
    ("claude", '{"sandbox": {"network": {"httpProxyPort": "80"}}}', "httpProxyPort"),
    ("claude", '{"sandbox": {"credentials": {"files": ["~/key"]}}}', "credentials.files"),
    ("claude", '{"permissions": {"defaultMode": "acceptedits"}}', "acceptEdits"),
    ("claude", '{"permissions": {"deny": null}}', "permissions.deny"),
    ("claude", '{"includeCoAuthoredBy": "false"}', "true or false"),
    ("claude", '{"permissions": {"allow": [5]}, "env": {"A": null}, "model": "x"}', None),
    ("claude", "\ufeff{}", None),
    ("codex", "{ // mine\n}", "comments"),
    ("gemini", "{ // mine\n}", None),
])
def test_a_file_that_the_agent_would_ignore_is_a_failure(user, agent, text, named):
    user.write(FILES[agent, "local"], text)
    trust_in_gemini(user, {user.project: "TRUST_FOLDER"})
    result = user.cordon("hook", "--install", "--agent", agent)
    [(status, detail, _)] = agent_findings(user)
    assert status == ("fail" if named else "ok")
    assert ("run in Cordon" in result.stdout) != bool(named)
    assert not named or (named in detail and "UNCONFINED" in detail and detail in result.stderr)


@pytest.mark.parametrize("agent", ["codex", "gemini", "opencode"])
def test_an_install_switches_the_gate_on(user, agent):
    def state():
        return ("sandbox on" in user.prepare("cordon config"),
                "unsandboxed" not in user.prepare("cordon check command ls"),
                user.prepare("cordon gate -c 'cat /proc/self/environ'").count("CORDON=1") == 1)

    assert state() == (False,) * 3
    user.prepare(f"cordon hook --install --agent {agent}")
    assert state() == (True,) * 3
    user.settings("user", {"sandbox": {"enabled": True}})
    assert "Two sandboxes" not in user.cordon("doctor").stdout
    user.settings("user", {"cordon": {"enabled": False}})
    assert state() == (False,) * 3


def test_an_open_panel_follows_an_install(user):
    panel = user.terminal("cordon")
    panel.expect("sandbox off")
    user.prepare("cordon hook --install --agent codex")
    panel.expect("sandbox on")
    user.prepare("cordon hook --uninstall --agent codex")
    panel.expect("sandbox off")


def test_doctor_knows_whether_gemini_runs_the_hook(user):
    user.prepare("cordon hook --install --agent gemini")
    for rules, status in [({"/tmp/work/other": "TRUST_FOLDER"}, "warn"),
                          ({"/tmp/work": "TRUST_FOLDER", user.project: "DO_NOT_TRUST"}, "warn"),
                          ({"/tmp": "DO_NOT_TRUST", "/tmp/work/other": "TRUST_PARENT"}, "ok")]:
        trust_in_gemini(user, rules)
        assert agent_findings(user)[0][0] == status
    line = "/tmp/bin/cordon hook --agent gemini || exit 2"
    for config in {"enabled": False}, {"disabled": [line]}:
        user.write(FILES["gemini", "user"], json.dumps({"hooksConfig": config}))
        [(status, detail, _)] = agent_findings(user)
        assert status == "fail" and f"hooksConfig.{[*config][0]}" in detail


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
def test_doctor_says_when_an_install_above_does_not_reach_here(user, agent):
    user.prepare(f"mkdir sub; cordon hook --install --agent {agent}")
    assert "does not read when it starts here" in user.prepare("cordon doctor", cwd="sub")
    user.prepare(f"cordon hook --install --agent {agent} --scope user")
    assert "UNCONFINED" not in user.prepare("cordon doctor", cwd="sub")


def test_codex_in_a_linked_work_tree_gets_the_main_ones_hook(user):
    user.prepare("git init -q; git commit -q --allow-empty -m a; git worktree add -q ../side; "
                 "cordon hook --install --agent codex")
    trust_in_codex(user)
    assert "UNCONFINED" in user.cordon("doctor", cwd="../side").stdout
    user.prepare("cordon hook --install --agent codex", cwd="../side")
    assert "ok    Hook for codex" in user.prepare("cordon doctor", cwd="../side")
    user.prepare("cordon hook --uninstall --agent codex", cwd="../side")
    assert os.listdir(user.project) == os.listdir(user.path("../side")) == [".git"]


def test_a_local_install_says_that_it_misses_submodules(user):
    user.prepare("git init -q")
    assert "submodule" not in user.cordon("hook", "--install").stderr
    user.write(".gitmodules", "")
    assert "starts in a submodule" in user.cordon("hook", "--install").stderr
    assert "submodule" not in user.cordon("hook", "--install", "--scope", "user").stderr
