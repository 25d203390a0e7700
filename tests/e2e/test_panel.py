"""The panel on a real pty, judged by what is on the screen: frame, Mode, Overrides and Config."""

import json
import signal
import termios

import pytest

LOCKED = ("Error: Sandbox settings are overridden by a higher-priority configuration and cannot "
          "be changed locally.")


def open_panel(box, *flags, columns=120, rows=50, **options):
    screen = box.terminal("cordon", *flags, columns=columns, rows=rows, **options)
    screen.expect("2 Overrides")
    return screen


def select(screen, text):
    """Moves to the Config row that holds text, by way of the filter."""
    screen.send(f"/\x15{text}\r")
    screen.until(lambda: "Esc clear filter" in screen.text and any(
        line.lstrip().startswith(">") and text in line for line in screen.text.splitlines()), text)


def click(screen, text):
    y, line = next(row for row in enumerate(screen.text.splitlines()) if text in row[1])
    x = line.index(text)
    screen.send(f"\033[<0;{x + 1};{y + 1}M\033[<0;{x + 1};{y + 1}m")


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


def test_config_shows_origins_protections_globs_and_what_is_ignored(user):
    user.prepare("git init -q; mkdir -p ~/.kube deploy; touch a.pem deploy/b.pem")
    user.settings("user", {"sandbox": {"filesystem": {"allowWrite": ["~/.kube"]}}})
    user.settings("project", {"sandbox": {
        "filesystem": {"denyWrite": ["./deploy"], "denyRead": ["./**/*.pem"]},
        "network": {"strictAllowlist": True}}})
    screen = open_panel(user, rows=70)
    screen.send("3")
    screen.expect("Denied within allowed", ".git/hooks", "protected: agent configuration",
                  "(2 matches)", "deploy/b.pem", 'strictAllowlist "true"', "only user, managed",
                  "Shared project settings, User settings")
    assert any("~/.kube" in line and "user     allowWrite" in line
               for line in screen.text.splitlines())
    select(screen, "project/deploy")
    screen.expect('project · .claude/settings.json · sandbox.filesystem.denyWrite "./deploy"')
    assert ".git/hooks" not in screen.text


def test_config_adds_edits_deletes_and_undoes_in_the_chosen_scope(user):
    def hosts():
        return user.saved("user")["sandbox"]["network"]["allowedDomains"]

    screen = open_panel(user)
    screen.send("3ss")
    screen.expect("scope: user")
    select(screen, "asks about each host")
    screen.send("ahttps://a.example.test\r")
    screen.expect("matches nothing; write a.example.test")
    assert not user.settings_file("user").exists()
    screen.send("\x15a.example.test\r")
    screen.expect("Saved to ~/.claude/settings.json")
    select(screen, "a.example.test")
    screen.send("e:443\r")
    screen.until(lambda: hosts() == ["a.example.test:443"], "the edit")
    screen.expect("a.example.test:443")
    screen.send("d")
    screen.expect_gone("a.example.test")
    assert hosts() == []
    screen.send("uu")
    screen.until(lambda: hosts() == ["a.example.test"], "both undos")


def test_any_setting_can_be_set_and_a_missing_grant_is_created_on_a_yes(user):
    screen = open_panel(user, rows=60)
    screen.send("3Aprivatetmp\rtr\t\r")
    screen.expect("cordon.privateTmp true")
    screen.send("Aallowwrite\r~/out\r")
    screen.expect("Do you want to create it?")
    screen.answer("y")
    screen.expect_gone("Do you want")
    screen.expect("local    allowWrite")
    assert user.path("~/out").is_dir() and user.saved("local")["cordon"] == {"privateTmp": True}


def test_an_outside_edit_shows_up_and_survives_the_panels_own_one_line_save(user):
    screen = open_panel(user)
    screen.send("3")
    screen.expect("Denied hosts")
    text = ('{\n\t// mine\n\t"sandbox": {\n\t\t"enabled": true,\n'
            '\t\t"network": {"deniedDomains": ["bad.example.test"]}\n\t}\n}\n')
    user.write(user.settings_file("local"), text)
    screen.expect("bad.example.test")
    screen.send("1jj\r")
    screen.expect("(•) No sandbox")
    assert user.settings_file("local").read_text() == text.replace("true", "false")


def test_a_broken_file_is_shown_with_its_line_and_never_overwritten(user):
    text = '{\n  "sandbox": {\n    "enabled": true\n    "x": 1\n  }\n}\n'
    user.write(user.settings_file("local"), text)
    screen = open_panel(user)
    screen.expect("[3 Config]", "settings.local.json:3:20", "settings are broken")
    screen.send("1\r")
    screen.expect("it is unchanged")
    assert user.settings_file("local").read_text() == text


def test_the_trust_review_lists_the_entries_and_asks_once(user):
    user.settings("project", {"sandbox": {"network": {"allowedDomains": ["a.example.test"]}}})
    screen = open_panel(user)
    screen.expect("Do you trust these entries?", "allowedDomains a.example.test")
    screen.answer("n")
    screen.expect("Left out")
    assert user.cordon("check", "host", "a.example.test").returncode == 3
    assert "Do you trust" not in open_panel(user).text
    screen.send("3t")
    screen.expect("Do you trust these entries?")
    screen.answer("y")
    screen.expect("Trusted")
    assert user.cordon("check", "host", "a.example.test").returncode == 0


def test_check_answers_for_a_path_a_host_and_a_command(user):
    screen = open_panel(user)
    screen.send("c~/x\r")
    screen.expect("read: allow", "write: deny: outside the writable directories")
    screen.send("\x15a.example.test\r")
    screen.expect("host: ask")
    screen.send("\x15git status\r")
    screen.expect("command: allow (unsandboxed): it only reads")


def test_dependencies_shows_real_probes_and_opens_first_when_one_fails(box):
    screen = open_panel(box)
    screen.send("4")
    screen.expect("ok    User namespaces", "ok    Connect broker")
    forbid = "echo 0 >/proc/sys/user/max_user_namespaces; exec cordon"
    screen = box.terminal("unshare", "-Ur", "sh", "-c", forbid, columns=160)
    screen.expect("[4 Dependencies]", "fail  User namespaces", "user.max_user_namespaces")


def test_tabs_help_and_the_mouse(user):
    screen = open_panel(user)
    for keys, label in [("\t", "[2 Overrides]"), ("\033[C", "[3 Config]"),
                        ("\033[D\033[Z", "[1 Mode]")]:
        screen.send(keys)
        screen.expect(label)
    click(screen, "2 Overrides")
    screen.expect("Strict sandbox mode")
    click(screen, "Strict sandbox mode")
    click(screen, "Strict sandbox mode")
    screen.expect("(•) Strict sandbox mode")
    screen.send("?")
    screen.expect("In a prompt")
    screen.send("\033")
    screen.expect_gone("In a prompt")
    screen.send("\033[200~1\rq\033[201~4")
    screen.expect("[4 Dependencies]")
    assert user.saved("local") == {"sandbox": {"allowUnsandboxedCommands": False}}


def test_a_small_monochrome_ascii_terminal_and_a_resize(user):
    screen = open_panel(user, columns=60, rows=16, env={"LANG": "C", "NO_COLOR": "1"})
    screen.expect("6 Terminal", "Sandbox, with regular permissions", "(*) No sandbox", "q quit")
    assert screen.raw.isascii()
    colours = {cell.fg for row in screen.display.buffer.values() for cell in row.values()}
    assert colours == {"default"}
    screen.resize(160, 50)
    screen.expect("4 Dependencies", "Bypass permissions")
    screen.until(lambda: "q quit" in screen.text.split("\n")[49], "the footer to move")


def test_wide_and_hostile_text_stays_text_in_its_column(user):
    names = ["日本語", "plain", "e\033]0;owned\a", "x" * 3000]
    settings = {"sandbox": {"excludedCommands": [name + " *" for name in names]}}
    screen = open_panel(user, "--settings", json.dumps(settings), columns=80)
    screen.send("2")
    screen.expect("日本語", "e\\x1b]0;owned\\x07", "xx…xx")
    assert screen.display.title == f"cordon {user.project}"
    columns = {next(x for x in range(80) if row[x].data + row[x + 1].data == "fl")
               for y, row in screen.display.buffer.items()
               if " flag" in screen.text.splitlines()[y]}
    assert len(columns) == 1


@pytest.mark.parametrize("way", ["q", "\x03", signal.SIGTERM, signal.SIGABRT])
def test_the_terminal_is_restored_on_every_way_out(user, way):
    screen = open_panel(user, env={"ASAN_OPTIONS": "handle_abort=0"})
    assert not termios.tcgetattr(screen.slave)[3] & termios.ECHO
    (screen.send if isinstance(way, str) else screen.process.send_signal)(way)
    assert screen.wait() == (-way if way == signal.SIGABRT else 0)
    assert termios.tcgetattr(screen.slave)[3] & termios.ECHO
    assert b"\033[?1049l" in screen.raw and b"\033[?1000l" in screen.raw


def test_without_a_terminal_the_panel_says_what_to_use(user):
    result = user.cordon()
    assert result.returncode == 1 and "cordon config" in result.stderr


def test_configs_footer_offers_what_applies_and_fits_80_columns(user):
    user.settings("local", {"sandbox": {"network": {"deniedDomains": ["bad.example.test"]}}})
    screen = open_panel(user, columns=80, rows=24)
    screen.send("3")
    screen.expect("a add  s scope: local  / filter  c check", "Project local settings")
    select(screen, "bad.example.test")
    screen.send("e:80\r")
    screen.expect("Saved to")
    select(screen, "bad.example.test:80")
    screen.send("jk\033")
    screen.expect("a add  e edit  d delete  u undo  s local  / filter  c check  ? help  q quit")
    screen.send("A")
    screen.expect("Which setting?", "[3 Config]", "sandbox off for agents")
