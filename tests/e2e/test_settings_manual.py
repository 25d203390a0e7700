"""The examples in the manual's pages on settings and paths do what those pages say."""

from manual import example, replay
from policy import expect, filesystem, nest


def test_the_path_lists(user):
    user.write(".claude/settings.json", example("filesystem.md", '"denyWrite"'))
    expect(user, {"~/.kube/config": "rw", "deploy/app.yml": "r", "~/.ssh/id": "", "a/b.pem": "",
                  "~/.ssh/known_hosts": "r"}, flags=["--trust"])
    replay(user, example("filesystem.md", "deploy/app.yml"))


def test_trusting(user):
    user.settings("project", nest({"sandbox.filesystem.allowWrite": ["~/.kube"],
                                   "sandbox.network.allowedDomains": ["*.example.org"]}))
    replay(user, example("settings.md", "$ cordon trust"))
    record = example("settings.md", '"v": 1').replace("/home/me/shop", str(user.project))
    user.write("~/.local/state/cordon/trust.json", record)
    expect(user, {"~/.kube/config": "rw"})


def test_the_managed_file(user):
    user.write(user.settings_file("managed"), example("settings.md", "failIfUnavailable"))
    user.settings("user", nest({"sandbox.filesystem.allowRead": ["~/.ssh"],
                                "sandbox.network.allowedDomains": ["a.test"]}))
    user.settings("project", filesystem(allowWrite=["~/.aws"]))
    expect(user, {"~/.ssh/id": "", "~/.aws/credentials": "", "f": "rw"}, flags=["--trust"])
    verdicts = [user.json("check", "host", host)["verdict"]
                for host in ("git.corp.example", "npm.packages.corp.example", "a.test")]
    assert verdicts == ["allow", "allow", "deny"]


def test_the_edits(user):
    assert user.prepare(example("settings.md", "config unset")).count("Saved") == 5
    expect(user, {"~/out/f": "w"})
