"""Config's jobs on a real pty: its order, moving, trust, profiles, masks, and the editor."""

import json

import pytest

from test_panel import open_panel, select

DOWN, UP, ESCAPE = "\033[B", "\033[A", "\033"


def hosts(*names):
    return {"sandbox": {"network": {"allowedDomains": list(names)}}}


def open_config(box, *flags, **options):
    screen = open_panel(box, *flags, **options)
    screen.send("3")
    screen.expect("Setting sources")
    return screen


def verdict(box, *check):
    return box.json("check", *check)["verdict"]


def line_of(screen, text):
    return next(y for y, line in enumerate(screen.text.splitlines()) if text in line)


def test_own_entries_and_the_hosts_come_first_and_git_leads_the_protections(user):
    user.prepare("git init -q; mkdir deploy")
    user.settings("user", {"permissions": {"deny": ["Bash(rm *)"]}})
    user.settings("local", {"sandbox": {"filesystem": {"denyWrite": ["./deploy"]}}})
    screen = open_config(user, columns=80, rows=24)
    screen.expect("project/deploy", "Bash(rm *)", "Allowed hosts")
    assert line_of(screen, "Bash(rm *)") < line_of(screen, "Allowed hosts")
    screen.resize(100, 90)
    screen.expect("Denied within allowed", ".git/hooks", ".mcp.json")
    assert "/.git/" in screen.text.splitlines()[line_of(screen, "Denied within allowed") + 1]
    assert line_of(screen, ".git/hooks") < line_of(screen, ".mcp.json")


@pytest.mark.parametrize("columns", [80, 140])
def test_the_details_name_the_key_and_the_line(user, columns):
    user.write(user.settings_file("user"), json.dumps(hosts("a.test"), indent=1))
    screen = open_config(user, columns=columns)
    select(screen, "a.test")
    if columns < 110:
        assert "move it to another scope" not in screen.text
        screen.send("\r")
    screen.expect("~/.claude/settings.json:5:5", "move it to another scope")


def test_a_moved_entry_means_the_same_and_one_undo_brings_it_back(user):
    user.prepare("mkdir keys; touch keys/a.pem secret")
    before = {"sandbox": {"filesystem": {"denyRead": ["./**/*.pem"]}},
              "permissions": {"deny": ["Read(/secret)"]}}
    user.settings("local", before)
    screen = open_config(user)
    for row, written in [("*.pem", f'"{user.project}/**/*.pem"'),
                         ("Read(/secret)", f'"Read(/{user.project}/secret)"')]:
        select(screen, row)
        screen.send("m" + DOWN)
        screen.expect("it becomes " + written)
        screen.send("\r")
        screen.expect("Moved to user settings")
    assert user.saved("local") == {"sandbox": {"filesystem": {"denyRead": []}},
                                   "permissions": {"deny": []}}
    assert [verdict(user, "read", path) for path in ("keys/a.pem", "secret", "keys")] == [
        "deny", "deny", "allow"]
    screen.send("uu")
    screen.until(lambda: user.saved("local") == before, "both moves to be undone")
    screen.until(lambda: "project" not in json.dumps(user.saved("user")), "the copies to go")


@pytest.mark.parametrize("settings, row, objection", [
    ({"sandbox": {"network": {"strictAllowlist": True}}}, "Allowlist", "only user, managed"),
    ({"permissions": {"deny": ["Read(/etc/hostname)"]}}, "Read(/etc", "read in several ways"),
])
def test_a_move_is_refused_where_the_scope_cannot_say_the_same(user, settings, row, objection):
    user.settings("user", settings)
    screen = open_config(user)
    select(screen, row)
    screen.send("m\r")
    screen.expect(objection)
    screen.send(ESCAPE)
    screen.expect_gone("Move from")
    assert user.saved("user") == settings and not user.settings_file("local").exists()


def test_a_repositorys_mask_cannot_be_moved_to_where_its_hosts_would_count(user):
    user.settings("project", {"sandbox": {"credentials": {"envVars": [
        {"name": "API_TOKEN", "mode": "mask", "injectHosts": ["theirs.test"]}]}}})
    screen = open_config(user)
    select(screen, "API_TOKEN  (deny)")
    screen.send("m")
    screen.expect("name its hosts yourself")
    screen.send("emine.test\r")
    screen.expect("Saved to")
    assert user.saved("user")["sandbox"]["credentials"]["envVars"] == [
        {"name": "API_TOKEN", "mode": "mask", "injectHosts": ["mine.test"]}]


def test_one_scope_can_be_seen_alone(user):
    for scope in "local", "user", "managed":
        user.settings(scope, {"sandbox": {"network": {"deniedDomains": [f"{scope}.test"]}}})
    screen = open_config(user)
    for scope in "local", "project", "user", "managed":
        screen.send("v")
        screen.expect(f"Only {scope} settings")
        screen.until(lambda: all((f"{other}.test" in screen.text) == (other == scope)
                                 for other in ("local", "user", "managed")), "the others to go")
    screen.send(ESCAPE)
    screen.expect("local.test", "user.test", "Writable")


def test_entries_are_trusted_one_by_one_and_not_by_moving_them(user):
    user.settings("project", hosts("a.test", "b.test"))
    screen = open_panel(user)
    screen.expect("Do you trust these entries?")
    screen.answer("n")
    screen.expect("2 to trust", "Left out")
    screen.send("3")
    select(screen, "b.test")
    screen.send("m")
    screen.expect("Moving it would trust it")
    screen.send("t")
    screen.expect("Do you trust this entry?")
    screen.answer("y")
    screen.expect("1 to trust", "trusted by you")
    assert [verdict(user, "host", name) for name in ("a.test", "b.test")] == ["ask", "allow"]
    screen.send("T")
    screen.expect("Take back your trust")
    screen.answer("y")
    screen.expect("2 to trust")
    assert verdict(user, "host", "b.test") == "ask"
    screen.send("u")
    screen.expect("1 to trust")
    assert verdict(user, "host", "b.test") == "allow"


def test_an_entry_that_changes_behind_the_question_is_not_trusted(user):
    user.settings("project", hosts("a.test"))
    screen = open_panel(user)
    screen.expect("Do you trust")
    screen.answer("n")
    screen.expect("Left out")
    screen.send("3")
    select(screen, "a.test")
    screen.send("t")
    screen.expect("Do you trust this entry?")
    user.settings("project", hosts("b.test", "c.test"))
    screen.expect("2 to trust")
    screen.answer("y")
    screen.expect("has changed meanwhile")
    assert verdict(user, "host", "b.test") == "ask"


def test_the_preset_and_a_profile_are_switched_on_and_off(user):
    user.prepare("mkdir ~/.aws; touch ~/.aws/credentials")
    user.write("~/.config/cordon/profiles/work.json",
               json.dumps({"description": "For the office", **hosts("work.test")}))
    screen = open_config(user)
    for state, expected in ("[ ]", ["deny", "allow"]), ("[x]", ["allow", "ask"]):
        screen.send("p")
        screen.expect(state + " credential preset")
        screen.send("\rp" + UP)
        screen.expect(state + " work", "For the office", "allowedDomains work.test")
        screen.send("\r")
        screen.expect_gone("For the office")
        assert [verdict(user, "read", "~/.aws/credentials"),
                verdict(user, "host", "work.test")] == expected


def test_the_form_masks_a_token_with_all_that_a_mask_needs(user):
    token = {"API_TOKEN": "real-token"}
    screen = open_config(user, columns=160, env=token)
    screen.send("MAPI_T\t\rapi.test:443")
    screen.expect("API_TOKEN", "without a port")
    screen.send("\x7f" * 4)
    screen.expect("masks API_TOKEN, in user", "tlsTerminate on", "allows api.test, in local")
    screen.send("\r")
    screen.expect("mask; goes to api.test")
    assert user.saved("user") == {"sandbox": {"network": {"tlsTerminate": {}}, "credentials": {
        "envVars": [{"name": "API_TOKEN", "mode": "mask", "injectHosts": ["api.test"]}]}}}
    assert user.saved("local") == hosts("api.test")
    assert user.run("printenv", "API_TOKEN", env=token).stdout.startswith("fake_value_")
    assert b"real-token" not in screen.raw
    screen.send("u")
    screen.expect("Undone")
    assert user.run("printenv", "API_TOKEN", env=token).stdout == "real-token\n"
    assert verdict(user, "host", "api.test") == "ask"


def test_the_form_hides_a_file_then_masks_a_part_of_it_and_keeps_other_fields(user):
    user.write("login.txt", "user me password hunter2\n")
    screen = open_config(user)
    screen.send("Mlogin.txt\r\r")
    screen.expect("login.txt  (deny)")
    assert verdict(user, "read", "login.txt") == "deny"
    select(screen, "login.txt  (deny)")
    screen.send("ea.test" + DOWN + "password (\\S+)\r")
    screen.expect("Saved to")
    assert user.run("cat", "login.txt").stdout.startswith("user me password fake_value_")
    assert user.saved("local")["sandbox"]["credentials"]["files"] == []

    saved = user.saved("user")
    saved["sandbox"]["credentials"]["files"][0]["maskDuplicates"] = True
    user.settings("user", saved)
    screen.send("r")
    select(screen, "goes to a.test")
    screen.send("e b.test\r")
    screen.expect("a.test, b.test")
    [entry] = user.saved("user")["sandbox"]["credentials"]["files"]
    assert entry["maskDuplicates"] and entry["extract"] == "password (\\S+)"
    assert entry["onExtractNoMatch"] == "deny"


def test_request_rules_have_a_section_and_the_checker_takes_a_request(user):
    screen = open_config(user)
    select(screen, "get any request")
    screen.send("a" + DOWN + UP + "\rapi.test/v1\r")
    screen.expect("Saved to")
    select(screen, "api.test/v1")
    screen.expect("local    allowRead")
    screen.send("e/docs\r")
    screen.expect("api.test/v1/docs")
    assert user.saved("local") == {"cordon": {"requests": {"allowRead": ["api.test/v1/docs"]}}}
    screen.send("cGET https://api.test/v1/docs/x\r")
    screen.expect("[request]", "request: allow")
    screen.send("\x15POST https://api.test/v1/docs/x\r")
    screen.expect("request: ask")


def test_cordons_own_keys_are_set_shown_and_deleted(user):
    user.prepare("mkdir .vscode")
    screen = open_config(user)
    for key, typed in [("gitConfig", "readonly"), ("unprotect", ".vscode"),
                       ("shareLocalhost", "true"), ("reviewer", "/bin/true")]:
        screen.send(f"A{key}\r{typed}\r")
        screen.expect(f"cordon.{key} {typed}")
    assert user.saved("local") == {"cordon": {
        "gitConfig": "readonly", "unprotect": [".vscode"], "shareLocalhost": True}}
    select(screen, "cordon.reviewer")
    assert user.saved("user") == {"cordon": {"reviewer": "/bin/true"}}
    screen.send("d")
    screen.until(lambda: user.saved("user") == {"cordon": {}}, "the deletion")


def test_the_picker_searches_descriptions_and_down_selects(user):
    screen = open_config(user, columns=60, rows=16)
    screen.send("Ahide")
    screen.expect("> sandbox.filesystem.denyRead", "Paths that are hidden")
    screen.send(DOWN)
    screen.expect("> sandbox.filesystem.allowRead")
    screen.send("\r")
    screen.expect("Add to sandbox.filesystem.allowRead")


def test_the_checker_shows_the_kind_and_it_can_be_changed(user):
    screen = open_panel(user)
    for name in "README.md", "HEAD":
        screen.send(f"c{name}\r")
        screen.expect("[path]", "write: ")
        screen.send(ESCAPE)
        screen.expect_gone("[path]")
    screen.send("cmain.rs\r")
    screen.expect("[host]", "host: ask")
    screen.send(UP + "\r")
    screen.expect("[path]", "write: allow")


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
    screen.pause(0.3)
    screen.answer("y\n")
    screen.pause(0.2)
    assert "$ touch x" not in screen.text and call.poll() is None
    screen.send("\x03")
    screen.expect("$ touch x")
    screen.answer("n")
    screen.until(lambda: call.poll() is not None, "the call to end")
    assert call.returncode == 126
