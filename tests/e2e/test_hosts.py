"""Which hosts a command reaches: entries, modes, locks, the address check and reloading."""

import json

import pytest

from box import REMOTE
from peers import (DENY_LISTED, NO_BROKER, OPEN, UNLISTED, Inside, Server, assert_relays, ip,
                   policy, settings, status_of)

BYPASS = ["--dangerously-skip-permissions"]


def verdict(box, target, flags):
    return box.json("check", *flags, "host", target)["verdict"]


def test_the_proxy_and_check_agree_on_each_kind_of_entry(user):
    expected = {
        "api.example.test": OPEN, "API.Example.Test.": OPEN, "v2.api.example.test": UNLISTED,
        "a.wild.test": OPEN, "a.b.wild.test": OPEN, "wild.test": UNLISTED, "mywild.test": UNLISTED,
        "no.wild.test": DENY_LISTED, "NO.wild.test.": DENY_LISTED, "x.cut.wild.test": DENY_LISTED,
        "port.test": OPEN, "other-port.test": UNLISTED, "fetch.test": OPEN, "cdn.a.test": UNLISTED,
        "rule.wild.test": DENY_LISTED, "url.test": UNLISTED,
        REMOTE: OPEN, "0xcb007107": OPEN, "3405803783": OPEN, f"[::ffff:{REMOTE}]": OPEN,
    }
    server = Server(user, *(name for name in expected if name.endswith(".test")))
    value = settings("api.example.test", "*.wild.test", "x.cut.wild.test", REMOTE,
                     f"port.test:{server.port}", "other-port.test:1", "https://url.test/",
                     deniedDomains=["no.wild.test", "*.cut.wild.test"])
    value["permissions"] = {"allow": ["WebFetch(domain:fetch.test)", "WebFetch(domain:cdn.*.test)"],
                            "deny": ["WebFetch(domain:rule.wild.test)"]}
    user.settings("user", value)
    inside = Inside(user)
    assert {name: inside.status(f"{name}:{server.port}") for name in expected} == expected
    words = {OPEN: "allow", UNLISTED: "ask", DENY_LISTED: "deny"}
    for name, status in expected.items():
        assert verdict(user, f"{name}:{server.port}", []) == words[status], name
    assert '"https://url.test/" matches nothing; write url.test' in inside.end()


def test_a_malformed_host_is_refused_even_when_everything_is_allowed(user):
    server = Server(user, "a.test")
    inside = Inside(user, policy("*"))
    for host in "", "a.test..", "u@a.test", "a%2etest", "[fe80::1%lo]", "x" * 256, "\x9b31m.test":
        assert inside.status(f"{host}:{server.port}") == "403 malformed host", host
    assert inside.status(f"a.test:0{server.port}") == "403 malformed host"
    assert server.is_untouched() and inside.status(server.target) == OPEN
    assert inside.end().isascii()


@pytest.mark.parametrize("entry, denied, allowed", [
    ("fd00::5:8080", {"[fd00::5:8080]:1", "[fd00::5]:8080"}, {"[fd00::5]:8080"}),
    ("fd00::5", {"[fd00::5]:1", "[fd00::5]:8080"}, set()),
])
def test_an_ambiguous_address_denies_every_reading_and_allows_the_narrowest(
        user, entry, denied, allowed):
    targets = "[fd00::5:8080]:1", "[fd00::5]:8080", "[fd00::5]:1"
    as_deny, as_allow = policy(deniedDomains=[entry]), policy(entry)
    assert {each for each in targets if verdict(user, each, as_deny) == "deny"} == denied
    assert {each for each in targets if verdict(user, each, as_allow) == "allow"} == allowed
    assert entry in json.dumps(user.json("doctor", *policy(entry)))


@pytest.mark.parametrize("flags, word, status", [
    ([], "ask", UNLISTED),
    (["--permission-mode", "acceptEdits"], "ask", UNLISTED),
    (["--permission-mode", "plan"], "ask", UNLISTED),
    (["--permission-mode", "auto"], "deny", UNLISTED),
    (["--permission-mode", "dontAsk"], "deny", UNLISTED),
    (BYPASS, "allow", OPEN),
    (["--permission-mode", "plan", "--allow-dangerously-skip-permissions"], "allow", OPEN),
    (BYPASS + policy(strictAllowlist=True), "deny", UNLISTED),
])
def test_the_mode_decides_an_unlisted_host_and_the_deny_list_holds_in_all(
        user, flags, word, status):
    server = Server(user, "new.test", "denied.test", "listed.test")
    user.settings("user", settings("listed.test", deniedDomains=["denied.test"]))
    inside = Inside(user, flags)
    assert (verdict(user, server.target, flags), inside.status(server.target)) == (word, status)
    assert inside.status(f"denied.test:{server.port}") == DENY_LISTED
    assert inside.status(f"listed.test:{server.port}") == OPEN


def test_an_administrators_lock_leaves_only_the_managed_list(user):
    server = Server(user, "managed.test", "mine.test", "flag.test")
    user.settings("managed", settings("managed.test", allowManagedDomainsOnly=True))
    user.settings("user", settings("mine.test"))
    inside = Inside(user, ["--allow-host", "flag.test"])
    assert [inside.status(f"{name}.test:{server.port}") for name in ("managed", "mine", "flag")] \
        == [OPEN, UNLISTED, UNLISTED]
    assert "only an administrator can allow it" in inside.end()


def test_a_name_may_lead_to_loopback_only_on_a_port_that_an_entry_names(user):
    shop, database = Server(user), Server(user)
    user.name("shop.test", "127.0.0.1")
    user.name("unlisted.test", "127.0.0.1")
    inside = Inside(user, policy("shop.test", f"127.0.0.1:{shop.port}"))
    assert_relays(*inside.tunnel(shop, f"shop.test:{shop.port}"))
    assert inside.status(f"unlisted.test:{shop.port}") == UNLISTED
    head, body = inside.ask(f"shop.test:{database.port}").response()
    assert head.startswith("HTTP/1.1 403 resolved to a loopback address\r\n")
    assert "X-Proxy-Error: blocked-by-sandbox-runtime\r\n" in head
    assert body == "Connection to shop.test blocked: resolved to a loopback address"
    assert database.is_untouched()

    user.prepare(inside.end().splitlines()[-1].split("to allow it: ")[1])
    assert Inside(user, policy("shop.test")).status(f"shop.test:{database.port}") == OPEN


@pytest.mark.parametrize("flags", [policy("*"), BYPASS], ids=["star", "bypass"])
def test_everything_does_not_include_this_machine(user, flags):
    own = "198.51.100.9"
    server = Server(user, "remote.test")
    user.name("own.test", own)
    inside = Inside(user, flags)
    assert_relays(*inside.tunnel(server))
    ip(user, f"address add {own}/32 dev lo")  # during the run
    for host in "localhost", "app.localhost", "127.0.0.1", "127.1", "[::1]", "0.0.0.0", own:
        assert inside.status(f"{host}:{server.port}") == UNLISTED, host
    assert inside.status(f"own.test:{server.port}").endswith("to one of this host's addresses")
    assert server.is_untouched()
    assert inside.status(server.target) == inside.status(f"{REMOTE}:{server.port}") == OPEN


def test_a_running_command_follows_its_host_lists(user):
    server = Server(user, "a.test")
    inside = Inside(user)
    assert inside.status(server.target) == UNLISTED
    user.prepare("cordon config add sandbox.network.allowedDomains a.test")
    established = inside.tunnel(server)
    request = f"GET http://{server.target}/ HTTP/1.1\r\n\r\n"
    kept_alive = inside.http(request)
    origin = server.accept()
    origin.head()
    origin.send("HTTP/1.1 204 No Content\r\n\r\n")
    kept_alive.head()

    user.prepare("cordon config add --scope user sandbox.network.deniedDomains a.test")
    assert inside.status(server.target) == DENY_LISTED
    assert status_of(kept_alive.send(request)) == "403 Forbidden"
    assert_relays(*established)

    user.prepare("echo { >~/.claude/settings.json")
    assert inside.status(server.target) == DENY_LISTED
    user.prepare("rm ~/.claude/settings.json")
    assert inside.status(server.target) == DENY_LISTED
    user.prepare("echo {} >~/.claude/settings.json")
    assert inside.status(server.target) == OPEN
    assert "settings.json" in inside.end()


def test_the_proxy_variables_replace_inherited_ones(user):
    inherited = {"NO_PROXY": "*", "all_proxy": "socks5://old.test", "GIT_SSH_COMMAND": "mine"}
    lines = user.run("env", env=inherited).stdout.splitlines()
    seen = dict(line.split("=", 1) for line in lines)
    http, socks = seen["HTTP_PROXY"], seen["FTP_PROXY"]
    assert http.startswith("http://localhost:") and socks.startswith("socks5h://localhost:")
    names = "HTTP_PROXY HTTPS_PROXY ALL_PROXY GRPC_PROXY"
    names = f"{names} {names.lower()} DOCKER_HTTP_PROXY DOCKER_HTTPS_PROXY"
    assert seen.items() >= {
        **dict.fromkeys(names.split(), http),
        **dict.fromkeys(["NO_PROXY", "no_proxy"], "localhost,127.0.0.1,::1"),
        "ftp_proxy": socks, "RSYNC_PROXY": socks.split("//")[1], "SANDBOX_RUNTIME": "1",
        "CORDON": "1", "CLOUDSDK_PROXY_TYPE": "http", "CLOUDSDK_PROXY_ADDRESS": "localhost",
        "CLOUDSDK_PROXY_PORT": http.split(":")[2], "GIT_SSH_COMMAND": "mine"}.items()
    assert "ProxyCommand" in user.sh("echo $GIT_SSH_COMMAND", policy(cordon=NO_BROKER)).stdout


def test_the_proxy_has_no_port_on_the_host_and_the_command_no_interface(box):
    Inside(box)
    assert box.prepare("ss -Hltun") == ""
    assert [line.split()[0] for line in box.sh("ip -br link").stdout.splitlines()] == ["lo"]
