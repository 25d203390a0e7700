"""What a release itself wrote to disk: trust records, logs and an installed hook."""

import json

from releases import assert_keeps, each_release, fill, load

STATE = "~/.local/state/cordon"
PLACES = {"settings.json": ".claude", "settings.local.json": ".claude", "trust.json": STATE}


def restore(box, folder):
    for path in folder.iterdir():
        place = f"{STATE}/log" if path.suffix == ".jsonl" else PLACES.get(path.name)
        if place:
            box.write(f"{place}/{path.name}", fill(box, path.read_text()), 0o600)


def events(text):
    return [json.loads(line) for line in text.splitlines()]


@each_release
def test_trust_records_keep_each_yes_and_no(user, release):
    restore(user, release / "trust")
    user.mkdir("~/out")
    user.mkdir("~/declined")
    then = load(user, release / "trust/config.json")

    def assert_as_then():
        now = user.json("config")
        assert_keeps(now, then)
        assert len(now["ignored"]) == len(then["ignored"]), now["ignored"]

    assert_as_then()
    # With a terminal, a forgotten No would be asked again, and the command would wait.
    assert user.terminal("cordon", "run", "-c", "touch ~/out/x && ! touch ~/declined/x").wait() == 0
    user.prepare("cordon config add sandbox.network.allowedDomains later.test")
    assert_as_then()
    user.prepare("cordon trust --revoke")
    assert user.sh("touch ~/out/x").returncode == 1


@each_release
def test_a_log_opens_whole_and_goes_on(user, release):
    restore(user, release / "log")
    files = sorted((release / "log").iterdir())  # ID.1.jsonl, the older one, is first
    then = events(fill(user, "".join(path.read_text() for path in files)))
    user.sh("touch ~/later", flags=["--trace"])
    then.append({"kind": "file", "verdict": "deny", "target": f"{user.home}/later"})
    now = events(user.prepare("cordon log --json"))
    shown = user.prepare("cordon log").splitlines()
    for promised, event, line in zip(then, now, shown, strict=True):
        assert_keeps(event, promised)
        assert promised["target"] in line


@each_release
def test_an_installed_hook_confines_calls_and_can_be_renewed_and_removed(user, release):
    before = (release / "hook/before.json").read_text()
    user.settings("user", {"sandbox": {"enabled": True}})
    restore(user, release / "hook")
    groups = user.saved("local")["hooks"]["PreToolUse"]
    [[hook]] = [group["hooks"] for group in groups if group["matcher"] == "Bash"]
    reply = json.loads(user.prepare(hook["command"], input=json.dumps({
        "hook_event_name": "PreToolUse", "tool_name": "Bash", "cwd": str(user.project),
        "tool_input": {"command": "touch inside ~/outside"}})))["hookSpecificOutput"]
    assert reply["permissionDecision"] == "allow"
    user.host("bash", "-c", reply["updatedInput"]["command"])
    assert user.path("inside").exists() and not user.path("~/outside").exists()
    assert_keeps(user.json("config")["settings"],
                 {"cordon": {"enabled": True}, "sandbox": {"enabled": False}})

    user.prepare("cordon hook --uninstall")
    assert user.settings_file("local").read_text() == before
    restore(user, release / "hook")
    user.prepare("cordon hook --install")
    assert len(user.saved("local")["hooks"]["PreToolUse"]) == len(groups)
    user.prepare("cordon hook --uninstall")
    assert user.settings_file("local").read_text() == before
