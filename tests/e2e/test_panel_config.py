"""Config: its order, editing, moving, profiles and masks."""

import json

import pytest

from panel import DOWN, ESCAPE, UP, allowing, open_panel, select, verdict


def open_config(box, *flags, **options):
    screen = open_panel(box, *flags, **options)
    screen.send("3")
    screen.expect("Setting sources")
    return screen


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
    user.write(user.settings_file("user"), json.dumps(allowing("a.test"), indent=1))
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


def test_the_preset_and_a_profile_are_switched_on_and_off(user):
    user.prepare("mkdir ~/.aws; touch ~/.aws/credentials")
    user.write("~/.config/cordon/profiles/work.json",
               json.dumps({"description": "For the office", **allowing("work.test")}))
    screen = open_config(user)
    for state, expected in ("[ ]", ["deny", "allow"]), ("[x]", ["allow", "ask"]):
        screen.send("p")
        screen.expect(state + " credential preset")
        screen.send("\r", "p" + UP)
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
    assert user.saved("local") == allowing("api.test")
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
