"""The manual: its links lead somewhere, and its examples and messages are the real ones."""

import json
import re

import pytest

from box import CHECKOUT
from manual import assert_links_hold, example, replay, steps
from secure import SENTINEL, serve


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    assert_links_hold(CHECKOUT)


def test_the_readmes_tour_does_what_it_says(user):
    user.prepare("git init -q; mkdir ~/.ssh; echo key >~/.ssh/id; echo '{}' >package.json")
    user.write("Makefile", "all:\n\t@echo built\n")
    tour = re.search(r"tour\n.*?```sh\n(.*?)```", (CHECKOUT / "README.md").read_text(), re.S)[1]
    offline = {"npm_config_offline": "true", "npm_config_update_notifier": "false"}
    results = [user.host("bash", "-c", line, env=offline) for line in tour.splitlines()]
    expected = ["built", "Read-only file system", "1 change staged", "blocked example.com:443",
                "deny: read-only", "Saved", "nothing", "The hook is in", "Self-check"]
    assert len(results) == len(expected)
    for result, text in zip(results, expected):
        assert text in result.stdout + result.stderr, result
    assert user.sh("ls ~/.ssh; echo listed").stdout == "listed\n"


def test_the_troubleshooting_messages_are_what_tools_print(user):
    user.prepare("git init -q; echo a >.bashrc; git add -A; git commit -qm a; echo b >.bashrc;"
                 "git commit -qam b; git init -q sub; mkdir empty; touch f")
    user.settings("user", {"cordon": {"gitConfig": "readonly"}})
    manual = (CHECKOUT / "docs/troubleshooting.md").read_text()
    for line, directory, message in [
        ("git checkout -q HEAD~", ".", "unable to unlink old"),
        ("git config a.b c", ".", "could not write config file .git/config"),
        ("git clone -q .. .", "empty", "already exists and is not an empty directory"),
        ("mv sub other", ".", "Device or resource busy"),
        ("ln f $TMPDIR/f", ".", "Invalid cross-device link"),
        ("cordon run true", ".", "this is already a Cordon sandbox"),
    ]:
        assert message in manual and message in user.sh(line, cwd=directory).stderr, line


def test_the_ways_to_run(user):
    user.write("Makefile", "all:\n\t@echo built\n")
    assert user.prepare(example("running.md", "make -j2"), input="echo $CORDON\n") == (
        "built\nbuilt\n1\n")
    user.prepare(example("running.md", "--keep-fd"))
    assert user.path("~/out").read_text() == "done\n"


@pytest.mark.parametrize("words", ["$ cordon run touch", "$ cordon run --trace", "$ cordon learn"])
def test_what_a_terminal_shows_of_a_refusal(user, words):
    [(command, shown)] = steps(user, example("running.md", words))
    user.terminal("bash", "-c", command, columns=200).expect(*shown.splitlines())


def test_the_log_line(user):
    user.run("touch", user.home / "notes.txt", flags=["--trace"])
    [(command, shown)] = steps(user, example("running.md", "$ cordon log"))
    assert user.prepare(command).split()[2:] == shown.split()[2:]


def test_a_refused_host(user):
    replay(user, example("network.md", "blocked files.example.test"))


def test_gits_held_keys_and_protected_hooks(user):
    user.prepare("git init -q; mkdir -p .husky/_; git config core.hooksPath .husky/_")
    replay(user, example("filesystem.md", ".husky/pre-commit"))
    (add, shown), *review = steps(user, example("git.md", "remote add"))
    assert user.host("bash", "-c", add).stderr == shown and user.prepare("git remote") == ""
    user.prepare("\n".join(command for command, _ in review))
    assert user.prepare("git remote") == "upstream\n"


def test_staging_an_installer(user):
    user.write("install.sh", "mkdir ~/.tool; echo new >~/.tool/f")
    *until_applied, undo = example("staging.md", "install.sh").splitlines()
    assert "+new" in user.prepare("\n".join(until_applied)) and user.path("~/.tool/f").exists()
    user.prepare(undo)
    assert not user.path("~/.tool").exists()


def test_the_request_rules(user):
    user.write(user.settings_file("user"), example("requests.md", "allowWrite"))
    expected = {"GET docs.example.test/a": "allow", "PUT docs.example.test/a": "ask",
                "POST code.example.test/my-org/r/git-receive-pack": "allow",
                "POST code.example.test/my-org/releases": "ask",
                "POST code.example.test/other/r/git-receive-pack": "deny"}
    assert expected == {
        each: user.json("check", "request", *each.replace(" ", " https://").split())["verdict"]
        for each in expected}


def test_the_masked_token(user):
    server = serve(user)

    def local(text):
        return text.replace("https://api.example.test", server.url).replace(".example.", ".")

    user.write(user.settings_file("user"), local(example("credentials.md", '"API_TOKEN"')))
    user.env.update(API_TOKEN="made-up", DEPLOY_KEY="made-up-too")
    (show, _), (send, _) = steps(user, local(example("credentials.md", "echo $API_TOKEN")))
    assert re.fullmatch(f"{SENTINEL} unset\n", user.prepare(show))
    user.prepare(send)
    assert server.requests[0].headers["Authorization"] == "Bearer made-up"


def test_a_profile_of_your_own(user):
    user.write("~/.config/cordon/profiles/deploy.json", example("settings.md", '"description"'))
    user.env["XDG_CACHE_HOME"] = user.mkdir("~/cache/helm").parent
    for what in ("host", "k8s.corp.example"), ("write", user.path("~/cache/helm/f")):
        assert user.json("check", "--profile", "deploy", *what)["verdict"] == "allow"


def test_coming_from_srt(user):
    user.mkdir("~/bin")
    user.write("~/.srt-settings.json", example("srt.md", '"denyWrite"'))
    assert user.prepare(example("srt.md", "ln -s") + "~/bin/srt touch f") == "hello\n"
    user.path("~/.srt-settings.json").unlink()
    user.web("api.example.test", port=80)
    assert user.prepare(example("srt.md", "exec 3<")) == "hello\n"


def test_installing_the_hooks(user):
    user.prepare("git init -q")
    user.prepare(example("agents.md", "hook --install"))
    assert "PreToolUse" in json.loads(user.path("~/.codex/hooks.json").read_text())["hooks"]
    assert "PreToolUse" in user.saved("local")["hooks"]


def test_every_key_that_the_manual_names_exists(user):
    keys = [key["name"] + "." for key in user.json("config", "keys")]
    text = "".join(page.read_text() for page in CHECKOUT.glob("docs/*.md"))
    named = set(re.findall(r"[` ]((?:cordon|sandbox|permissions)(?:\.[a-z]\w+)+)", text))
    unknown = {name for name in named if not any(key.startswith(name + ".") for key in keys)}
    assert len(named) > 30 and unknown == {"sandbox.denyRead"}  # the example of a misplaced key
