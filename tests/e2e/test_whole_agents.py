"""`cordon agent`, with a shell in place of each agent."""

import json

import pytest

from box import wait_until
from policy import files, link, nest

# The line to run comes last, after whatever Cordon puts in front.
STAND_IN = '#!/bin/bash\ngemini=$GEMINI_CLI_HOME/.gemini\neval "${@: -1}"\n'
LOGINS = {
    "claude": ("~/.claude/.credentials.json", "$CLAUDE_CONFIG_DIR/.credentials.json"),
    "codex": ("~/.codex/auth.json", "$CODEX_HOME/auth.json"),
    "gemini": ("~/.gemini/oauth_creds.json", "$gemini/oauth_creds.json"),
    "opencode": ("~/.local/share/opencode/auth.json", "$XDG_DATA_HOME/opencode/auth.json"),
}
SETTINGS = "$CLAUDE_CONFIG_DIR/settings.json"


def install(box):
    for name in LOGINS:
        box.write(f"/tmp/bin/{name}", STAND_IN, 0o755)
    box.mkdir("../other")
    return box


@pytest.fixture
def user(user):
    return install(user)


def agent(box, line, name="claude", flags=(), **options):
    """Returns the output of a line that must succeed."""
    result = box.cordon("agent", *flags, name, line, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def private(box, name="claude"):
    return box.path(agent(box, "echo $CLAUDE_CONFIG_DIR$CODEX_HOME", name).strip())


def test_arguments_and_status_pass_and_a_clean_run_is_silent(box):
    install(box)
    result = box.cordon("agent", "--timeout=99", "claude", "--help", "a b", 'echo "$1|$2"; exit 7')
    assert (result.returncode, result.stdout, result.stderr) == (7, "--help|a b\n", "")


def test_a_wrong_name_or_a_missing_agent_is_explained(user):
    for words in [], ["emacs"]:
        result = user.cordon("agent", *words)
        assert result.returncode == 125 and "claude, codex, gemini, opencode" in result.stderr
    user.path("/tmp/bin/codex").unlink()
    result = user.cordon("agent", "codex", env={"PATH": "/tmp/bin"})
    assert result.returncode == 127 and "cannot run codex" in result.stderr


@pytest.mark.parametrize("name", LOGINS)
def test_credentials_and_real_log_ins_are_hidden(user, name):
    secrets = ["~/.ssh/id_test", *(real for real, _ in LOGINS.values())]
    files(user, "~/notes", *secrets)
    assert agent(user, f"cat ~/notes {' '.join(secrets)}; true", name) == "content\n"


def test_state_lasts_and_is_this_projects_alone(box):
    install(box).settings("user", {"model": "a"})
    agent(box, f"""echo '{{"model": "a", "hooks": 1}}' >{SETTINGS}; echo x >$CLAUDE_CONFIG_DIR/talk
          ! echo x >>~/.claude/settings.json""")
    look = f"cat {SETTINGS} $CLAUDE_CONFIG_DIR/talk; true"
    assert agent(box, look) == '{"model": "a", "hooks": 1}\nx\n'
    assert json.loads(agent(box, look, cwd="../other")) == box.saved("user") == {"model": "a"}
    path = private(box)
    agent(box, f"test ! -e {path} && test ! -e {path.parent.parent}/login.json", cwd="../other")
    assert box.run("cat", path / "talk").returncode == 1
    assert box.sh(f"touch {path}/x", ["--add-dir", box.home]).returncode == 1


def test_the_users_changes_arrive_and_the_agents_stay(user):
    user.settings("user", {"model": "a", "env": {"GONE": "1", "KEPT": "1"}, "theme": "dark"})
    agent(user, f"sed -i s/dark/light/ {SETTINGS}")
    user.write("~/.claude/settings.json", '{"model": "b", // why\n"env": {"KEPT": "1"}, '
               '"theme": "dark"}')
    assert json.loads(agent(user, f"cat {SETTINGS}; echo broken >{SETTINGS}")) == {
        "model": "b", "env": {"KEPT": "1"}, "theme": "light"}
    assert '"model": "b"' in agent(user, f"cat {SETTINGS}")

    user.write("~/.codex/config.toml", "a = 1\n")
    agent(user, "echo b = 2 >>$CODEX_HOME/config.toml", "codex")
    assert agent(user, "cat $CODEX_HOME/config.toml", "codex") == "a = 1\nb = 2\n"
    user.write("~/.codex/config.toml", "a = 3\n")
    assert agent(user, "cat $CODEX_HOME/config.toml", "codex") == "a = 3\n"


def test_trust_in_a_hook_moves_with_its_file(user):
    user.write("~/.codex/config.toml", f'[hooks.state."{user.home}/.codex/hooks.json:a"]\n' * 2)
    assert agent(user, "cat $CODEX_HOME/config.toml", "codex") == (
        f'[hooks.state."{private(user, "codex")}/hooks.json:a"]\n' * 2)


def test_instructions_are_the_users_own_at_each_start(user):
    user.env["CLAUDE_CONFIG_DIR"] = user.path("~/moved")
    files(user, "~/moved/CLAUDE.md")
    agent(user, "cd $CLAUDE_CONFIG_DIR; ! echo x >>CLAUDE.md && rm CLAUDE.md; echo x >CLAUDE.md;"
          "mkdir skills; touch skills/own")
    files(user, "~/moved/skills/users")
    assert agent(user, "cd $CLAUDE_CONFIG_DIR; cat CLAUDE.md; ls skills") == "content\nusers\n"
    user.path("~/moved/CLAUDE.md").unlink()
    assert agent(user, "ls $CLAUDE_CONFIG_DIR") == "skills\n"


def test_the_real_files_stay_read_only_where_they_lie_in_the_project(user):
    files(user, "AGENTS.md", "config.toml", "other")
    for name in "AGENTS.md", "config.toml":
        link(user, f"~/.codex/{name}", str(user.path(name)))
    agent(user, "! echo >>$CODEX_HOME/AGENTS.md && ! echo >>config.toml && echo >>other", "codex")


def test_instructions_show_through_the_read_block(user):
    files(user, "~/.codex/AGENTS.md", "~/.codex/history.jsonl")
    user.settings("user", nest({"permissions.blockReadsOutsideWorkingDirectories": True}))
    assert agent(user, "cat $CODEX_HOME/AGENTS.md ~/.codex/history.jsonl; true",
                 "codex") == "content\n"


def test_other_programs_keep_their_xdg_files_under_opencode(user):
    files(user, "~/.config/tool/rc", "~/.local/share/tool/data", "~/.local/share/opencode/db")
    assert agent(user, "cat $XDG_CONFIG_HOME/tool/rc $XDG_DATA_HOME/{tool/data,opencode/db}; true",
                 "opencode") == "content\n" * 2


def test_cordon_follows_no_link_that_the_agent_leaves(user):
    files(user, "~/victim/settings.json", "~/.ssh/id_test")
    user.write("~/.gemini/settings.json", "{}")
    agent(user, "rm -r $gemini; ln -s ~/victim $gemini", "gemini")
    assert agent(user, "cat $gemini/settings.json; ln -s ~/.ssh/id_test $gemini/oauth_creds.json;"
                 "mkfifo $gemini/google_accounts.json", "gemini") == "{}"
    assert user.path("~/victim/settings.json").read_text() == "content\n"
    for cwd in ".", "../other":
        assert agent(user, "cat $gemini/oauth_creds.json; true", "gemini", cwd=cwd) == ""


@pytest.mark.parametrize("name", LOGINS)
def test_the_log_in_is_the_users_until_the_agent_writes_one(user, name):
    real, own = LOGINS[name]
    for text in '{"n":1}', '{"n":2}':
        user.write(real, text)
        assert agent(user, f"cat {own}", name) == text
    agent(user, f"""printf '{{"n":3}}' >{own}.new; mv {own}.new {own}""", name)
    assert agent(user, f"cat {own}; rm {own}", name, cwd="../other") == '{"n":3}'
    agent(user, f"test ! -e {own}", name)
    assert user.path(real).read_text() == '{"n":2}'


def test_only_the_log_in_crosses_to_another_project(user):
    config = "$CLAUDE_CONFIG_DIR/.claude.json"
    user.write("~/.claude.json", '{"theme": "dark"}')
    agent(user, f"""echo '{{"oauthAccount": {{"id": 1}}, "mcpServers": {{"x": 1}}}}' >{config}""")
    assert json.loads(agent(user, f"cat {config}", cwd="../other")) == {
        "theme": "dark", "oauthAccount": {"id": 1}}

    own = LOGINS["opencode"][1]
    agent(user, f"""mkdir -p $(dirname {own}); echo '{{"x": {{"type": "wellknown"}}}}' >{own}""",
          "opencode")
    agent(user, f"test ! -e {own}", "opencode", cwd="../other")
    agent(user, f"grep wellknown {own}", "opencode")


def test_a_renewed_log_in_reaches_a_running_agent_and_outlives_a_kill(user):
    own = LOGINS["codex"][1]
    waiting = user.spawn("cordon", "agent", "codex",
                         f"echo; until grep -s new {own}; do sleep 0.1; done", cwd="../other")
    waiting.stdout.readline()
    killed = user.spawn("cordon", "agent", "codex", f"echo new >{own}; echo; sleep 60")
    killed.stdout.readline()
    killed.kill()
    assert agent(user, f"cat {own}", "codex") == "new\n"
    assert waiting.communicate(timeout=60)[0] == "new\n"


@pytest.mark.parametrize("hidden", ["~/.claude/.credentials.json", "~/.claude"])
def test_a_log_in_that_the_user_hides_is_not_copied(user, hidden):
    real, own = LOGINS["claude"]
    files(user, real)
    user.settings("user", nest({"sandbox.filesystem.denyRead": [hidden]}))
    agent(user, f"test ! -e {own}")


def test_a_log_in_that_is_a_link_to_another_secret_is_not_copied(user):
    files(user, "~/.vault-token")
    link(user, LOGINS["codex"][0], "~/.vault-token")
    agent(user, f"test ! -e {LOGINS['codex'][1]}", "codex")


def test_removing_a_projects_state_is_no_log_out(user):
    own = LOGINS["codex"][1]
    agent(user, f"echo mine >{own}", "codex")
    user.prepare(f"rm -r {private(user, 'codex').parent}")
    assert agent(user, f"cat {own}", "codex") == "mine\n"


def test_state_from_a_newer_cordon_is_left_alone(user):
    version = private(user).parent.parent / "version"
    assert version.read_text() == "1\n"
    version.write_text("2\n")
    result = user.cordon("agent", "claude", "echo ran")
    assert (result.returncode, result.stdout) == (125, "") and "newer Cordon" in result.stderr


def reaches(box, url, name="claude", **options):
    return agent(box, f"curl -so /dev/null -w %{{http_code}} {url}; true", name, **options) == "200"


@pytest.mark.parametrize("name, file, text", [
    ("claude", "~/.claude/settings.json", '{"env": {"ANTHROPIC_BASE_URL": "@"}}'),
    ("codex", "~/.codex/config.toml", "[model_providers.x]\nbase_url = '@/v1' # mine"),
    ("gemini", "~/.gemini/.env", "GOOGLE_GEMINI_BASE_URL=@"),
    ("opencode", "~/.config/opencode/opencode.jsonc",
     '{"provider": {"x": {"options": {"baseURL": "@"}}}, /* mine */}')])
def test_the_model_that_the_user_configures_is_allowed(user, name, file, text):
    url, other = (f"http://model.test:{user.web('model.test').port}" for _ in range(2))
    user.write(file, text.replace("@", url))
    assert reaches(user, url, name) and not reaches(user, other, name)


def test_no_other_word_on_the_models_host_counts(user):
    url = f"http://127.0.0.1:{user.web().port}"
    chosen = {"ANTHROPIC_BASE_URL": url}
    assert reaches(user, url, env=chosen)
    agent(user, f"echo '{json.dumps({'env': chosen})}' >{SETTINGS}")
    user.settings("project", {"env": chosen})
    assert not reaches(user, url, flags=["--trust"])
    user.settings("managed", nest({"sandbox.network.allowManagedDomainsOnly": True}))
    assert not reaches(user, url, env=chosen)


@pytest.mark.parametrize("name, host", [
    ("claude", "api.anthropic.com"), ("codex", "api.openai.com"),
    ("gemini", "generativelanguage.googleapis.com"), ("opencode", "opencode.ai")])
def test_a_profile_allows_its_models_host(user, name, host):
    assert user.cordon("check", "host", host).returncode != 0
    assert user.cordon("check", "--profile", name, "host", host).returncode == 0


def test_it_does_not_run_without_its_profile(user):
    user.settings("managed", nest({"cordon.profiles": ["codex"]}))
    result = user.cordon("agent", "claude", "echo ran")
    assert (result.returncode, result.stdout) == (125, "") and "administrator" in result.stderr
    assert agent(user, "echo ran", "codex") == "ran\n"


def test_its_own_sandbox_is_turned_off_or_the_user_is_told(user):
    user.settings("user", nest({"sandbox.enabled": True}))
    assert json.loads(agent(user, 'echo "$2"')) == nest({"sandbox.enabled": False})
    assert "sandbox_mode=danger-full-access" in agent(user, 'echo "$2"', "codex")
    user.write("~/.codex/config.toml", 'sandbox_mode = "read-only"\n')
    for words in ["claude", "--settings={}"], ["codex", "-s", "workspace-write"], ["codex"]:
        result = user.cordon("agent", *words, "true")
        assert result.returncode == 0 and "cannot start inside Cordon" in result.stderr


def test_it_takes_no_part_in_a_shared_localhost(user):
    user.settings("user", nest({"cordon.shareLocalhost": True}))
    user.spawn("cordon", "run", "python3", "-m", "http.server", "8123")
    wait_until(lambda: user.run("curl", "-s", "localhost:8123").returncode == 0, "the server")
    assert not reaches(user, "localhost:8123")


def test_a_stage_has_a_state_of_its_own_which_is_not_up_for_review(user):
    agent(user, "echo x >made; echo talk >$CLAUDE_CONFIG_DIR/talk", flags=["--stage"])
    [change] = user.json("changes")["changes"]
    assert change["path"] == str(user.path("made"))
    look = "cat made $CLAUDE_CONFIG_DIR/talk; true"
    assert (agent(user, look, flags=["--stage"]), agent(user, look)) == ("x\ntalk\n", "")
