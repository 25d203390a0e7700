"""Settings files as people save them, and as they get them wrong."""

import json
import os

import pytest

from policy import expect, filesystem, nest

CLEAN = """{
  "sandbox": {
    "enabled": true,
    "filesystem": {
      "denyRead": ["./mes clés 🔑"],
      "denyWrite": ["./a//b", "./c/*.d"]
    },
    "network": {"deniedDomains": ["bad.test"]}
  }
}
"""
FORMS = {
    "a byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": ("\ufeff" + CLEAN).replace("\n", "\r\n").encode("utf-16-le"),
    "big-endian UTF-16": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "UTF-16 without a mark": CLEAN.encode("utf-16-le"),
    "comments": "// top\n" + CLEAN.replace("true,", 'true, /* "a", \n */ // }') + "// end",
    "trailing commas": CLEAN.replace('"]', '",]').replace("]}", "],},"),
    "letter case": CLEAN.replace("denyRead", "DenyREAD").replace("sandbox", "Sandbox"),
    "snakes and dashes": CLEAN.replace("denyRead", "deny_read").replace("dDom", "d-dom"),
    "a string for a list": CLEAN.replace('["bad.test"]', '"bad.test"'),
}
QUIET_FORMS = {
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR and tabs": CLEAN.replace("\n", "\r").replace("  ", "\t"),
    "escapes": json.dumps(json.loads(CLEAN)).replace("/", "\\/"),
    "spaces round entries": CLEAN.replace('["', '[" ').replace('"]', '\\t"]'),
    "notes and foreign keys": CLEAN.replace("{", '{"_comment": 1, "_comment": [], "$schema": 2,')
    .replace("{", '{"model": "a", "model": {"deny": 1}, "hooks": {"sandbox": 1},', 1),
}


def warnings(box, **options):
    return [check for check in box.json("doctor", **options)["checks"]
            if check["status"] != "ok" and check["name"] == "Settings"]


@pytest.mark.parametrize("form", [*FORMS, *QUIET_FORMS])
def test_every_form_gives_the_clean_files_policy(user, form):
    user.write(".claude/settings.json", CLEAN)
    user.write("mes clés 🔑", "secret\n")
    clean = user.json("config")
    user.write(".claude/settings.json", {**FORMS, **QUIET_FORMS}[form])
    assert user.json("config") == clean
    result = user.sh("cat mes* 2>&-; echo ran")
    assert (result.stdout, result.stderr) == ("ran\n", "")
    assert any("Claude Code" in check["detail"] for check in warnings(user)) == (form in FORMS)


def test_an_empty_file_says_nothing(user):
    for content in ("", " \n", "\ufeff", "// nothing yet\n", "{}"):
        user.write(".claude/settings.json", content)
        result = user.run("echo", "ran")
        assert (result.stdout, result.stderr) == ("ran\n", "")


def within(group, text):
    for name in reversed(group.split(".")):
        text = f'"{name}": {{{text}}}'
    return "{" + text + "}"


FILES = "sandbox.filesystem"
# The file, the position, and words of the cause.
FAULTS = [
    ('{\n  "a": 1\n  "b": 2\n}', "2:9", "expected a comma"),
    ('{\r\n  "é": [1, 2}', "2:13", "expected a comma or ]"),
    ('{"a": "open\n}', "1:12", "not closed"),
    ("{'a': 1}", "1:2", "double quotes"),
    ('{"a": “b”}', "1:7", "straight double quotes"),
    ('{"a": "C:\\Users"}', "1:10", "backslash"),
    ('{"a": 1', "1:8", "ends too soon"),
    ("{} {}", "1:4", "after the closing"),
    ("{} /* open", "1:4", "never closed"),
    ("/* open {}", "1:1", "never closed"),
    ("[]", "1:1", "must be an object"),
    ('{"a": 1}\0{"sandbox": 1}', "1:9", "after the closing"),
    ('{"a": 1.2.3}', "1:10", "malformed number"),
    (b'\xff\xfe{\0\0\xd8}\0', "1:2", "broken UTF-16"),
    ('{"a": ' + "[" * 100000, "1:70", "64 deep"),
    ('{"sandbox": {},\n "Sandbox": {}}', "2:2", "sandbox is given twice"),
    (within(FILES, '"denyRead": [],\n"denyRead": []'), "2:1", "denyRead is given twice"),
    (within(FILES, '"denyRead": [\n1]'), "2:1", "must be a list of strings"),
    (within(FILES, '"denyRead": [\n""]'), "2:1", "empty path"),
    (within(FILES, '"denyRead": [\n"a\\u0000b"]'), "2:1", "NUL"),
    (within(FILES, '"denyRead": [\n"clé"]').encode("latin-1"), "2:1", "UTF-8"),
    (within(FILES, '\n"denyReads": []'), "2:1", "did you mean sandbox.filesystem.denyRead?"),
    (within(FILES, '\n"denyWrite ": []'), "2:1", "did you mean sandbox.filesystem.denyWrite?"),
    (within(FILES, '\n"denyExec": []'), "2:1", "unknown key"),
    (within("sandbox", '\n"denyReads": []'), "2:1", "did you mean sandbox.filesystem.denyRead?"),
    (within("sandbox", '\n"credential": {}'), "2:1", "did you mean sandbox.credentials?"),
    (within("sandbox", '\n"enabled": "true"'), "2:1", "true or false"),
    (within("sandbox", '\n"filesystem": []'), "2:1", "must be an object"),
    (within("sandbox.network", '\n"blockedHosts": []'), "2:1", "deniedDomains?"),
    (within("permissions", '"deny": [\n"Read(.env"]'), "2:1", "Tool(specifier)"),
    (within("permissions", '\n"defaultMode": "careful"'), "2:1", "one of"),
    (within("cordon.limits", '\n"processes": 1.5'), "2:1", "whole number"),
    ('{"sandbx": {"enabled": true}}', "1:2", "did you mean sandbox?"),
    ('{"permission": {"deny": []}}', "1:2", "did you mean permissions?"),
    ('{"denyReads": []}', "1:2", "did you mean sandbox.filesystem.denyRead?"),
    ('{"sandbox.filesystem.denyReads": []}', "1:2", "nested objects"),
]


def test_whatever_is_ambiguous_stops_the_run_with_file_line_and_cause(user):
    for content, position, cause in FAULTS:
        file = user.write(".claude/settings.json", content)
        result = user.run("echo", "ran")
        assert (result.returncode, result.stdout) == (125, ""), content
        assert result.stderr.startswith(f"cordon: {file}:{position}: "), (content, result.stderr)
        assert cause in result.stderr, (content, result.stderr)


@pytest.mark.parametrize("scope", ["managed", "local", "user"])
def test_a_broken_file_in_any_scope_fails_each_command_in_its_own_way(user, scope):
    file = user.write(user.settings_file(scope), "{ broken")
    for arguments, status in ((["run", "true"], 125), (["check", "read", "f"], 2), (["config"], 1),
                              (["trust"], 1), (["doctor"], 1)):
        result = user.cordon(*arguments)
        assert result.returncode == status and f"{file}:1:3" in result.stdout + result.stderr


def test_a_file_that_cannot_be_read_is_never_skipped(user):
    def cause(*flags):
        result = user.run("true", flags=flags)
        assert result.returncode == 125
        return result.stderr

    assert "absent.json: No such file" in cause("--settings", "absent.json")
    assert "--settings:1:2" in cause("--settings", "{a}")
    os.mkfifo(user.path("fifo"))
    assert "not a regular file" in cause("--settings", "fifo")
    big = user.write("big.json", "{}" + " " * ((2 << 20) - 2))
    assert user.run("true", flags=["--settings", big]).returncode == 0
    os.truncate(big, 1 << 40)
    assert "larger than 2 MiB" in cause("--settings", big)
    managed = user.write(user.settings_file("managed"), "{}", mode=0)
    assert "Permission denied" in cause()
    managed.unlink()
    user.mkdir("/etc/claude-code/managed-settings.d").chmod(0)
    assert "managed-settings.d: Permission denied" in cause()


def test_what_could_only_widen_is_skipped_with_the_right_spelling(user):
    for key, value, hint in [
        ("sandbox.network.allow", ["a.test"], "sandbox.network.allowedDomains?"),
        ("sandbox.network.allowedHosts", ["a.test"], "sandbox.network.allowedDomains?"),
        ("sandbox.additionalWritePaths", ["~"], "sandbox.filesystem.allowWrite?"),
        ("sandbox.filesystem.allowWrite", [7], "must be a list of strings"),
        ("sandbox.network.allowedDomains", ["https://a.test/x"], "write a.test"),
        ("network.allowedDomains", ["a.test"], "did you mean sandbox.network?"),
        ("sandbox.netwrok.allowedDomains", ["a.test"], "did you mean sandbox.network?"),
        ("sandbox.allowAppleEvents", "yes", "true or false"),
        ("cordon.colour", True, "unknown key cordon.colour is skipped"),
    ]:
        user.settings("user", nest({key: value}))
        result = user.sh("touch ~/f 2>&- || echo ran")
        assert result.stdout == "ran\n" and hint in result.stderr, (key, result.stderr)
        assert user.cordon("check", "host", "a.test").returncode != 0
        assert user.json("config")["ignored"]


def test_a_likely_mistake_keeps_its_literal_meaning_and_earns_advice(user):
    user.settings("project", nest({"sandbox.excludedCommands": ["git"],
                                   "permissions.allow": ["Edit(/tmp/**)"],
                                   "sandbox.filesystem.allowWrite": ["$HOME/x"]}))
    expect(user, {"/tmp/f": "r", "~/x/f": "r"}, flags=["--trust"])
    for command in ("config", "doctor"):
        shown = user.cordon(command).stdout
        assert '"git *"' in shown and "Edit(//tmp/**)" in shown and "write ~/x" in shown


def test_a_large_file_from_a_mac_loads_without_noise(user):
    user.settings("user", nest({
        "_comment": "shared with my laptop", "model": "opus", "statusLine": {"type": "command"},
        "permissions.allow": [f"Bash(tool{index}:*)" for index in range(300)] + [
            "mcp__db__*", "WebSearch", "Read(//Users/me/**)", "Edit(//Users/me/src/**)"],
        "permissions.deny": ["Read(~/Library/Keychains/**)", "Edit(//Applications/**)"],
        "sandbox": {"enableWeakerNetworkIsolation": True, "allowAppleEvents": True,
                    "ripgrep": {"command": "rg"}, "bwrapPath": "/opt/bwrap", "socatPath": "/s",
                    "network": {"allowLocalBinding": True, "allowMachLookup": ["com.apple.*"]},
                    **filesystem(allowWrite=["/private/tmp"], denyRead=["/Volumes"])["sandbox"]}}))
    result = user.run("echo", "ran")
    assert (result.stdout, result.stderr) == ("ran\n", "")
    assert warnings(user) == [] and "cordon.publishPorts" in user.cordon("doctor").stdout


def test_much_advice_does_not_drown_a_warning_or_a_fault(user):
    chatty = {"sandbox.excludedCommands": [f"tool{index}" for index in range(500)]}
    user.settings("user", nest({**chatty, "sandbox.allowedHosts": []}))
    assert "allowedHosts" in user.run("true").stderr
    user.settings("user", nest({**chatty, "sandbox.denyReads": []}))
    assert user.run("true").returncode == 125
