"""Mode and Overrides, and what Mode says is protected."""

from panel import HOST, finish, open_panel, select

LOCKED = ("Error: Sandbox settings are overridden by a higher-priority configuration and cannot "
          "be changed locally.")


def test_mode_and_overrides_save_to_the_local_file_which_git_ignores(box):
    box.prepare("git init -q")
    screen = open_panel(box)
    screen.expect("Configure mode", "(•) No sandbox", "Press 6")
    screen.send("j\r")
    screen.expect("(•) Sandbox, with regular permissions", "sandbox on · regular permissions")
    screen.send("2j\r")
    screen.expect("(•) Strict sandbox mode")
    screen.send("jj\r")
    screen.expect("(•) Fail the call")
    screen.send("adocker *\r")
    screen.expect("docker *", "Saved to")
    assert box.saved("local") == {"sandbox": {
        "enabled": True, "autoAllowBashIfSandboxed": False, "allowUnsandboxedCommands": False,
        "failIfUnavailable": True, "excludedCommands": ["docker *"]}}
    assert box.prepare("git status --porcelain") == ""
    assert box.json("check", "command", "docker ps")["sandboxed"] is False


def test_with_the_hook_installed_mode_writes_cordons_own_switch(user):
    user.prepare("cordon hook --install")
    screen = open_panel(user)
    screen.send("jj\r")
    screen.expect("(•) No sandbox", "Saved to")
    screen.send("g\r")
    screen.expect("(•) Sandbox, with auto-allow")
    saved = user.saved("local")
    assert saved["cordon"]["enabled"] is True and saved["sandbox"]["enabled"] is False


def test_a_stronger_scope_locks_only_its_control(user):
    user.settings("managed", {"sandbox": {"enabled": True}})
    screen = open_panel(user)
    screen.expect(LOCKED, "managed · /etc/claude-code/managed-settings.json · sandbox.enabled")
    screen.send("jj\r")
    screen.expect("the panel cannot change")
    assert not user.settings_file("local").exists()
    screen.send("2j\r")
    screen.expect("(•) Strict sandbox mode")
    assert LOCKED not in screen.text


def test_a_choice_without_effect_says_why(user):
    user.settings("user", {"sandbox": {"allowUnsandboxedCommands": False}})
    screen = open_panel(user)
    screen.send("2\r")
    screen.expect("it has no effect", "(•) Strict sandbox mode")


def test_the_permission_mode_and_added_directories_reach_the_sessions_commands(user):
    extra = user.mkdir("/tmp/extra")
    screen = open_panel(user)
    screen.send("Gk\r")
    screen.expect("(•) Don't ask")
    assert user.cordon("check", "command", "make").returncode == 1
    screen.send("j\r")
    screen.expect("Not available")
    screen.send("3+/tmp/ext\t\r")
    screen.expect("session  added directory")
    assert user.run("touch", extra / "x").returncode == 0
    select(screen, "/tmp/extra")
    screen.send("d")
    screen.expect("Removed from this session")
    assert "Read-only" in user.run("touch", extra / "y").stderr
    assert not user.settings_file("local").exists()


def test_mode_and_overrides_save_in_the_scope_on_show(user):
    screen = open_panel(user)
    screen.send("ss\r2j\r")
    screen.expect("saves to user", "(•) Strict sandbox mode")
    assert user.saved("user") == {"sandbox": {
        "enabled": True, "autoAllowBashIfSandboxed": True, "allowUnsandboxedCommands": False}}
    assert not user.settings_file("local").exists()


def test_a_managed_switch_leaves_the_choice_of_permissions(user):
    user.settings("managed", {"sandbox": {"enabled": True}})
    screen = open_panel(user)
    screen.send("j\r")
    screen.expect("(•) Sandbox, with regular permissions", "locked out")
    assert user.saved("local") == {"sandbox": {"autoAllowBashIfSandboxed": False}}


def test_hiding_one_file_does_not_silence_the_warning_about_keys(user):
    user.write(".env", "A=1\n")
    user.write("~/.ssh/id", "key\n")
    user.settings("local", {"sandbox": {"filesystem": {"denyRead": ["./.env"]}}})
    screen = open_panel(user)
    screen.expect("all but .env. Still readable: ~/.ssh.", "p hides the usual credential stores")
    screen.send("3p\r")
    screen.expect("Saved to")
    screen.send("1")
    screen.expect("They read all but")
    screen.expect_gone("Still readable")
    assert "p hides" not in screen.text and user.run("cat", user.path("~/.ssh/id")).returncode == 1


def test_overrides_shows_locks_and_faults_and_trusts_an_exclusion(user):
    user.settings("managed", {"sandbox": {"failIfUnavailable": True}})
    user.settings("project", {"sandbox": {"excludedCommands": ["docker *"]}})
    screen = open_panel(user)
    screen.expect("Do you trust")
    screen.answer("n")
    screen.expect("Left out")
    screen.send("2G")
    screen.expect("locked out", "managed-settings.json · sandbox.failIfUnavailable", "t trust this")
    screen.send("t")
    screen.expect("Do you trust this entry?")
    screen.answer("y")
    screen.expect_gone("1 to trust")
    user.write(".claude/settings.json", "{")
    screen.expect("Nothing runs")
    assert "(•)" not in screen.text


def test_mode_and_config_show_a_host_that_is_approved_for_reading(user):
    user.settings("user", {"sandbox": {"network": {"tlsTerminate": {}}}})
    web = user.web(HOST)
    screen = open_panel(user)
    process = user.spawn("cordon", "run", "curl", "-s", f"{HOST}:{web.port}")
    screen.expect("r reads only")
    screen.answer("r")
    assert finish(screen, process)[0] == "hello\n"
    screen.expect("They reach 1 approved host; others are asked about.")
    screen.send("3")
    select(screen, HOST)
    screen.expect("session  reads only")
    assert "session  reads only" in user.cordon("config").stdout
    screen.send("d1")
    screen.expect("No host is listed")


def test_a_small_window_says_what_is_protected_despite_a_lock(user):
    user.settings("managed", {"sandbox": {"enabled": True}})
    screen = open_panel(user, columns=80, rows=24)
    screen.expect("Commands write only", "keys and tokens too", "No host is listed", "locked out")
