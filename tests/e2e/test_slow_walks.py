"""A glob that takes long to expand holds up neither the panel nor `cordon serve`."""

import pytest

from client import Client
from panel import open_panel
from processes import install


@pytest.fixture
def slow(user):
    """The environment in which a walk for ~/tree/**/*.key lasts until ~/tree/busy goes."""
    user.write("~/tree/a.key", "")
    user.write("~/tree/busy", "")
    user.settings("user", {"sandbox": {"enabled": True,
                                       "filesystem": {"denyRead": ["~/tree/**/*.key"]}}})
    return {"LD_PRELOAD": install(user, "slow_disk", "-shared", "-fPIC"),
            "ASAN_OPTIONS": user.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0"}


def test_the_panel_answers_keys_and_calls_during_a_walk(user, slow):
    screen = open_panel(user, "--permission-mode", "plan", env=slow)
    screen.send("3")
    screen.expect("Looking at the disk")
    call = user.spawn("cordon", "gate", "-c", "touch x")
    screen.expect("$ touch x")
    screen.answer("n")
    screen.until(lambda: call.poll() is not None, "the call to end")
    assert call.returncode == 126 and not user.path("x").exists()

    user.prepare("cordon config add sandbox.network.allowedDomains later.example.test")
    user.path("~/tree/busy").unlink()
    screen.expect("a.key", "later.example.test")
    screen.expect_gone("Looking at the disk")


def test_a_check_answers_when_its_walk_ends(user, slow):
    screen = open_panel(user, env=slow)
    screen.send("cread ~/tree/a.key\r")
    screen.expect("Looking at the disk")
    user.path("~/tree/busy").unlink()
    screen.expect("read: deny")


def test_the_panel_saves_and_quits_during_a_walk(user, slow):
    screen = open_panel(user, env=slow)
    screen.send("2j\r")
    screen.expect("Saved to", "(•) Strict sandbox mode")
    screen.send("q")
    assert screen.wait() == 0
    assert user.saved("local") == {"sandbox": {"allowUnsandboxedCommands": False}}


def test_a_walk_that_loading_the_settings_needs_holds_up_nothing(user, slow):
    user.write("out/busy", "")
    screen = open_panel(user, "--permission-mode", "plan", env=slow)
    user.settings("project", {"sandbox": {"filesystem": {"allowWrite": ["./out/**/x"]}}})
    user.spawn("cordon", "gate", "-c", "touch x")
    screen.expect("$ touch x")
    screen.answer("n")
    screen.expect_gone("$ touch x")
    screen.send("q")
    assert screen.wait() == 0


def test_the_server_takes_other_requests_during_a_walk(user, slow):
    client = Client(user, "--permission-mode", "plan", env=slow)
    config = client.start("config")
    check = client.start("check", kind="read", target="~/tree/a.key")
    call = client.start("run", command="touch x")
    client.answer(client.request("prompt"), "no")
    assert client.result(call)["verdict"] == "deny"
    client.process.stdin.close()
    user.path("~/tree/busy").unlink()
    assert client.result(check)["verdict"] == "deny" and "a.key" in str(client.result(config))
    assert client.process.wait(15) == 0


def test_a_save_without_effect_says_so_once_the_settings_have_loaded(user, slow):
    user.mkdir("out")
    user.settings("user", {"sandbox": {"allowUnsandboxedCommands": False}})
    user.settings("project", {"sandbox": {"filesystem": {"allowWrite": ["./out/**/x"]}}})
    screen = open_panel(user, env=slow)
    user.write("out/busy", "")
    screen.send("2\r")
    screen.expect("Saved to .claude/settings.local.json (u undoes)")
    user.path("out/busy").unlink()
    screen.expect("but it has no effect")
