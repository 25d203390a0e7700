"""`cordon check`, `cordon config` and `cordon doctor`: what they print and how they exit."""

import json

import pytest

from policy import expect, files, filesystem, nest, tree


def test_check_names_the_entry_that_decides(user):
    file = user.settings("project", nest({
        "sandbox.filesystem.denyWrite": ["./deploy"], "permissions.deny": ["Read(.env)"],
        "sandbox.network.deniedDomains": ["*.bad.test"]}))
    files(user, "deploy/f", "sub/.env")
    for words, key, entry in [
        (["write", "deploy/f"], "sandbox.filesystem.denyWrite", "./deploy"),
        (["read", "sub/.env"], "permissions.deny", "Read(.env)"),
        (["host", "x.bad.test:22"], "sandbox.network.deniedDomains", "*.bad.test"),
        (["host", "https://X.bad.test/a"], "sandbox.network.deniedDomains", "*.bad.test"),
    ]:
        answer = user.json("check", *words)
        assert answer.pop("reason") and answer == {"verdict": "deny", "origin": {
            "scope": "project", "file": str(file), "key": key, "entry": entry}}
    result = user.cordon("check", "write", "deploy/f")
    assert (result.returncode, result.stdout.splitlines()) == (1, [
        "deny: read-only: /tmp/work/project/deploy (denyWrite)",
        '  decided by: project, .claude/settings.json, sandbox.filesystem.denyWrite "./deploy"'])


def test_check_exits_by_its_verdict_and_creates_nothing(user):
    for words, status in ((["write", "f"], 0), (["read", "~/f"], 0), (["write", "~/f"], 1),
                          (["write", ".mcp.json"], 1), (["host", "a.test"], 3),
                          (["host", "a b"], 1), (["read"], 2), (["eat", "f"], 2),
                          (["read", ""], 2), (["read", "f", "--frob"], 2)):
        assert user.cordon("check", *words).returncode == status, words
    assert user.json("check", "write", "f")["origin"] is None
    assert tree(user.project) == tree(user.home) == []


def test_config_lists_each_path_with_its_origin(user):
    file = user.settings("user", filesystem(
        allowWrite=["~/out", "~/absent"], denyWrite=["~/out/kept"], denyRead=["~/*.pem", "~/*.no"]))
    files(user, "~/out/f", "~/a.pem", "~/b.pem")
    user.prepare("git init -q")
    config = user.json("config")
    assert list(config) == ["settings", "writable", "deniedWithinAllowed", "hidden", "ignored"]
    paths = {name: {item["path"]: item["origin"] for item in config[name]}
             for name in ("writable", "deniedWithinAllowed", "hidden")}
    assert paths["writable"][str(user.project)] is None
    assert paths["writable"]["/tmp/home/out"] == {
        "scope": "user", "file": str(file), "key": "sandbox.filesystem.allowWrite",
        "entry": "~/out"}
    assert {"/tmp/home/out/kept", *(str(user.path(name)) for name in (
        ".git/hooks", ".git/config", ".claude/settings.json", ".mcp.json"))
    } <= set(paths["deniedWithinAllowed"])
    assert "/.mcp.json" not in paths["deniedWithinAllowed"]
    assert paths["hidden"]["/tmp/home/b.pem"]["entry"] == "~/*.pem"
    assert {item["origin"]["entry"]: item["reason"] for item in config["ignored"]} == {
        "~/absent": "does not exist, so it is skipped", "~/*.no": "matches nothing now"}
    shown = user.cordon("config").stdout
    assert "Denied within allowed\n" in shown and "~/*.pem  (2 matches)" in shown


def test_config_shows_text_as_text_and_no_secret(user):
    user.settings("user", nest({"env": {"API_TOKEN": "hunter2hunter2"},
                                "sandbox.filesystem.denyRead": ["/a\x1b[2Jb"]}))
    for words in (["config"], ["config", "--json"], ["doctor"]):
        shown = user.cordon(*words).stdout
        assert shown and "\x1b" not in shown and "hunter2" not in shown


def test_every_key_is_listed_and_in_the_schema(user):
    schema = json.loads(user.cordon("config", "schema").stdout)
    names = [key["name"] for key in user.json("config", "keys")]
    assert {"sandbox.filesystem.denyRead", "cordon.limits.processes", "env"} <= set(names)
    for name in names:
        place = schema
        for part in name.split("."):
            place = place["properties"][part]
        assert place["description"]


def test_doctor_tries_a_real_sandbox_and_changes_nothing(box):
    report = box.json("doctor")
    checks = {check["name"]: check for check in report["checks"]}
    assert report["ok"] and all(
        list(check) == ["name", "status", "detail", "remedy"] for check in report["checks"])
    assert "Read-only file system" in checks["Self-check: files"]["detail"]
    assert checks["Self-check: files"]["status"] == checks["Self-check: network"]["status"] == "ok"
    assert checks["Setting sources"]["detail"] == "none (defaults only)"
    assert tree(box.project) == tree(box.home) == []


def test_doctor_is_content_with_trusted_and_strict_settings(user):
    user.settings("project", nest({"sandbox.filesystem.allowWrite": ["~"], "env": {"A": "b"}}))
    assert "wait for your trust" in user.cordon("doctor").stdout
    user.prepare("cordon trust")
    assert user.cordon("doctor").returncode == 0
    user.settings("project", nest({"permissions.blockReadsOutsideWorkingDirectories": True,
                                   "sandbox.filesystem.denyRead": ["/tmp/bin"]}))
    assert "ok    Self-check: files" in user.cordon("doctor").stdout


MASK = {"name": "TOKEN", "mode": "mask"}


@pytest.mark.parametrize("settings, warning", [
    ({"sandbox.credentials.envVars": [MASK]}, "TLS termination is unavailable"),
    ({"sandbox.credentials.envVars": [{**MASK, "injectHosts": ["[::1]:443"]}]},
     "Sandbox credential injectHosts entries can never match their destination"),
    ({"sandbox.credentials.envVars": [{**MASK, "injectHosts": ["a.test"]}]},
     "not on the allow list: a.test"),
    ({"sandbox.network.deniedDomains": ["fd00::5", "u@a.test", "a.test/x", "a.test#f", "a.test?q"]},
     "Sandbox network domain entries have unreliable spellings: fd00::5, u@a.test, a.test/x and 2"),
    ({"sandbox.network.allowedDomains": ["*"]}, "allows every host"),
    ({"sandbox.network.allowUnixSockets": ["/tmp/work/docker.sock"]}, "container daemon"),
    ({"sandbox.network.allowAllUnixSockets": True}, "allowAllUnixSockets"),
    ({"sandbox.network.httpProxyPort": 3128}, "httpProxyPort"),
    ({"sandbox.filesystem.disabled": True}, "filesystem.disabled"),
    ({"sandbox.filesystem.allowWrite": ["/tmp/bin"]}, "directory on PATH: /tmp/bin"),
    ({"sandbox.excludedCommands": ["python3 *", "podman *"]}, "any program: python3 *\n"),
    ({"sandbox.filesystem.denyRead": ["/**/.env"]}, "only in the working and added directories"),
    ({"sandbox.filesystem.allowWrite": ["~/absent"]}, "~/absent (does not exist"),
])
def test_doctor_warns_without_failing(user, settings, warning):
    user.settings("user", nest(settings))
    result = user.cordon("doctor", env={"TOKEN": "made-up-token"})
    assert result.returncode == 0 and warning in result.stdout, result.stdout


def test_doctor_lists_stale_masks_and_runs_still_work(user):
    for name in (".bashrc", ".mcp.json", ".claude"):
        user.write(name, "", mode=0o444)
    user.write(".zshrc", "")
    [stale] = [check["detail"] for check in user.json("doctor")["checks"]
               if check["name"] == "Stale sandbox mask files left by a killed session"]
    assert all(name in stale for name in (".bashrc", ".mcp.json", ".claude"))
    assert ".zshrc" not in stale
    expect(user, {"f": "w", ".claude/settings.json": "-", ".mcp.json": "-"})


def test_doctor_lists_every_rejected_entry(user):
    user.settings("user", nest({"sandbox.denyReads": [], "sandbox.enabled": 1}))
    user.write(".claude/settings.json", "{ broken")
    report = user.json("doctor")
    assert not report["ok"]
    assert [check["status"] for check in report["checks"]].count("fail") == 3
