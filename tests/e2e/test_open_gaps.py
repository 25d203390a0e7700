"""What docs/security.md leaves open is just as it says, and no wider."""

import pytest

from box import REMOTE
from peers import Inside, Server, policy
from policy import Shell, filesystem
from secure import TOKEN, configure, mask, serve
from test_host_runs import REPOSITORY, SCRIPT, clean
from test_session_trouble import open_session
from web import Handler


def test_a_hook_is_protected_but_not_what_it_calls(user):
    user.write("check", "")
    user.prepare(REPOSITORY)
    user.write(".git/hooks/pre-commit", SCRIPT + "sh ./check\n", 0o755)
    result = user.sh("echo 'touch ~/ran' >check; echo >>.git/hooks/pre-commit")
    assert "Read-only" in result.stderr
    user.prepare("git commit -qam outside")
    assert user.path("~/ran").exists()


@pytest.mark.parametrize("key, script", [("core.hooksPath .githooks", ".githooks/pre-commit"),
                                         ("diff.external tools/diff", "tools/diff")])
def test_a_new_worktrees_hooks_are_named_only_if_they_differ(user, key, script):
    user.write(script, SCRIPT, 0o755)
    user.prepare(REPOSITORY + f"git config {key}")
    clean(user.sh("git worktree add -q same"))
    said = user.sh(f"git worktree add -q other && echo id >>other/{script}").stderr
    assert f"({script}); unless you made it, read those in {user.path('other')}" in said
    assert "same" not in said


def test_a_repository_in_node_modules_goes_unnamed(user):
    plant = "git init -q {0} && touch {0}/.git/hooks/pre-commit"
    assert "hooks/pre-commit" in user.sh(plant.format("vendor/x")).stderr
    clean(user.sh(plant.format("node_modules/x")))


def test_a_hard_link_is_a_second_name_but_no_new_one_can_be_made(user):
    user.write("key", "secret")
    user.prepare("ln key old")
    user.settings("user", filesystem(denyRead=[str(user.path("key"))]))
    result = user.sh("cat old; ln key new; cat key new")
    assert result.stdout == "secret" and not user.path("new").exists()


def test_a_users_grant_opens_what_a_managed_deny_hides(user):
    user.write("~/vault/open/a", "a")
    user.write("~/vault/b", "b")
    line = "cat ~/vault/open/a ~/vault/b; echo ."
    user.settings("managed", filesystem(denyRead=["~/vault"]))
    user.settings("user", filesystem(allowRead=["~/vault/open"]))
    assert user.sh(line).stdout == "a.\n"
    user.settings("managed", filesystem(denyRead=["~/vault"], allowManagedReadPathsOnly=True))
    assert user.sh(line).stdout == ".\n"
    user.settings("user", filesystem(allowWrite=["~/vault/open"]))
    assert user.sh(line).stdout == "a.\n"


def test_a_sessions_directory_outlasts_it_only_for_a_running_command(user):
    session = open_session(user, "--add-dir", str(user.mkdir("~/extra"))).process
    shell = Shell(user)
    assert shell.succeeds("touch ~/extra/during")
    session.kill()
    session.wait()
    assert shell.succeeds("touch ~/extra/after")
    assert "Read-only" in user.sh("touch ~/extra/later").stderr


def test_quiet_leaves_a_warning_in_the_log(user):
    clean(user.sh("git init -q x && touch x/.git/hooks/pre-commit", ["--quiet"]))
    assert "hooks/pre-commit" in user.cordon("log").stdout


def test_an_upstream_proxy_may_resolve_a_name_to_a_denied_address(user):
    origin, upstream = Server(user, "a.test"), Server(user, address="127.0.0.1")
    flags = policy("a.test", deniedDomains=[f"{REMOTE}/32"])
    assert Inside(user, flags).status(origin.target) == "403 resolved to a deny-listed address"
    inside = Inside(user, flags, env={"https_proxy": f"127.0.0.1:{upstream.port}"})
    with inside.ask(origin.target).socket:
        assert upstream.accept().head().startswith(f"CONNECT {origin.target} ")


class Echo(Handler):
    def do_GET(self):
        self.send_response(204)
        self.send_header("X-Seen", self.headers["X-Token"])
        self.end_headers()


def test_a_server_that_repeats_a_token_reveals_it(user):
    server = serve(user, handler=Echo)
    configure(user, mask("TOKEN"))
    own, echoed = clean(user.sh(f'echo $TOKEN; curl -si -H "X-Token: $TOKEN" {server.url}',
                                env={"TOKEN": TOKEN})).split("\n", 1)
    assert TOKEN not in own and TOKEN in echoed
