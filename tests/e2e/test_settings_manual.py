"""The examples in the manual's pages on settings and paths do what those pages say."""

import re

from box import CHECKOUT
from policy import expect, filesystem, nest


def blocks(page, language):
    text = (CHECKOUT / "docs" / page).read_text()
    return [body for kind, body in re.findall(r"^```(\w*)\n(.*?)^```", text, re.M | re.S)
            if kind == language]


def replay(box, transcript):
    for step in transcript.split("$ ")[1:]:
        command, shown = step.split("\n", 1)
        result = box.host("bash", "-c", command + " 2>&1")
        assert result.stdout == shown.replace("/home/me/shop", str(box.project))


def test_the_path_lists(user):
    user.write(".claude/settings.json", blocks("filesystem.md", "json")[0])
    expect(user, {"~/.kube/config": "rw", "deploy/app.yml": "r", "~/.ssh/id": "", "a/b.pem": "",
                  "~/.ssh/known_hosts": "r"}, flags=["--trust"])
    replay(user, blocks("filesystem.md", "")[0])


def test_trusting(user):
    user.settings("project", nest({"sandbox.filesystem.allowWrite": ["~/.kube"],
                                   "sandbox.network.allowedDomains": ["*.example.org"]}))
    replay(user, blocks("settings.md", "")[0])
    record = blocks("settings.md", "json")[1].replace("/home/me/shop", str(user.project))
    user.write("~/.local/state/cordon/trust.json", record)
    expect(user, {"~/.kube/config": "rw"})


def test_the_managed_file(user):
    user.write(user.settings_file("managed"), blocks("settings.md", "json")[0])
    user.settings("user", nest({"sandbox.filesystem.allowRead": ["~/.ssh"],
                                "sandbox.network.allowedDomains": ["a.test"]}))
    user.settings("project", filesystem(allowWrite=["~/.aws"]))
    expect(user, {"~/.ssh/id": "", "~/.aws/credentials": "", "f": "rw"}, flags=["--trust"])
    verdicts = [user.json("check", "host", host)["verdict"]
                for host in ("git.corp.example", "npm.packages.corp.example", "a.test")]
    assert verdicts == ["allow", "allow", "deny"]


def test_the_edits(user):
    assert user.prepare(blocks("settings.md", "sh")[0]).count("Saved") == 5
    expect(user, {"~/out/f": "w"})
