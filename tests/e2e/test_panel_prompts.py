"""Answering for hosts: in the panel, on a plain terminal and through `cordon serve`."""

import json

import pytest

import secure
from client import Client
from peers import OPEN, Inside, Server, status_of
from test_panel import open_panel
from test_panel_live import HOST, PROMPT, fetch, finish

SIBLING, STRANGER = "img.example.test", "api.other.test"
BLOCKED = "Connection blocked by network allowlist"


def verdict(box, target=HOST):
    return box.json("check", "host", target)["verdict"]


def choose(screen, key, result):
    screen.answer(key)
    screen.expect(result)


def test_undo_takes_back_the_answer_and_leaves_the_sandbox_on(user):
    web = user.web(HOST)
    screen = open_panel(user)
    screen.send("g\r")
    screen.expect("sandbox on")
    process = fetch(user, web)
    screen.expect("In .claude/settings.local.json:", f'2 adds allow "WebFetch(domain:{HOST})"')
    screen.answer("2")
    assert finish(screen, process)[0] == "hello\n"
    screen.send("u")
    screen.expect(f"Undone: allowed {HOST} for this session; added", "sandbox on")
    assert user.saved("local")["sandbox"]["enabled"] and verdict(user) == "ask"


def test_once_allows_what_waits_and_the_next_connection_asks_again(user):
    web = user.web(HOST)
    screen = open_panel(user)
    url = f"{HOST}:{web.port}"
    process = user.spawn("cordon", "run", "-c", f"curl -s {url}; curl -s {url}")
    screen.expect("o once")
    screen.answer("o")
    screen.until(lambda: web.requests, "the first request")
    screen.expect(f"Allowed {HOST} once", PROMPT)
    screen.answer("n")
    assert finish(screen, process)[0] == "hello\n" + BLOCKED
    screen.send("u")
    screen.expect(f"Undone: refused {HOST}")
    assert not user.settings_file("local").exists()


@pytest.mark.parametrize("key", "o1")
def test_an_answer_for_one_port_leaves_the_others_to_be_asked_about(user, key):
    web, other = user.web(HOST), user.web()
    screen = open_panel(user)
    first = fetch(user, web)
    screen.expect(PROMPT)
    second = fetch(user, other)
    screen.expect("2 running")
    if key == "1":
        choose(screen, "t", "[domain]")
        screen.send("t")
        screen.expect("[port]", f'2 adds allowedDomains "{HOST}:{web.port}"')
    screen.answer(key)
    assert finish(screen, first)[0] == "hello\n"
    screen.expect(f"Host: {HOST}:{other.port}")
    assert second.poll() is None and not other.requests


def test_a_domain_in_the_user_scope_settles_all_that_it_covers(user):
    web = user.web(HOST, SIBLING, STRANGER)
    screen = open_panel(user, columns=80, rows=24)
    first = fetch(user, web)
    screen.expect(PROMPT)
    second, third = fetch(user, web, SIBLING), fetch(user, web, STRANGER)
    screen.expect("1 of 3", "Also waiting", f"{SIBLING}:{web.port}", f"{STRANGER}:{web.port}")
    assert b"\033]2;(3 waiting) cordon " in screen.raw
    assert f"\033]9;cordon: {HOST} waits".encode() in screen.raw
    choose(screen, "t", f"{SIBLING}:{web.port}  (this answer covers it)")
    for scope in "[project]", "[user]":
        screen.send("s")
        screen.expect(scope)
    screen.expect("In ~/.claude/settings.json:", '2 adds allow "WebFetch(domain:*.example.test)"')
    screen.send("2")
    assert finish(screen, first)[0] == finish(screen, second)[0] == "hello\n"
    assert user.saved("user") == {"permissions": {"allow": ["WebFetch(domain:*.example.test)"]}}
    screen.expect(f"Host: {STRANGER}", f'N adds deniedDomains "{STRANGER}"')
    screen.answer("N")
    assert finish(screen, third)[0] == BLOCKED and verdict(user, STRANGER) == "deny"
    screen.send("uu")
    screen.expect("Undone: allowed *.example.test")
    assert verdict(user, STRANGER) == verdict(user) == "ask"


def test_reads_only_lets_a_get_pass_and_no_post(user):
    user.settings("user", {"sandbox": {"network": {"tlsTerminate": {}}}})
    web = user.web(HOST)
    screen = open_panel(user)
    url = f"{HOST}:{web.port}"
    process = user.spawn("cordon", "run", "-c", f"curl -s {url}; curl -sf -d x {url}")
    screen.expect("r reads only")
    screen.answer("r")
    screen.expect("Write: POST /")
    screen.answer("n")
    assert finish(screen, process)[0] == "hello\n" and len(web.requests) == 1


def test_once_holds_for_all_requests_of_a_terminated_connection(user):
    secure.configure(user, hosts=())
    server = secure.serve(user)
    screen = open_panel(user)
    process = user.spawn("cordon", "run", "curl", "-sS", server.url, server.url)
    screen.expect(PROMPT)
    screen.answer("o")
    assert finish(screen, process) == ("hello\n" * 2, "") and verdict(user, "api.test") == "ask"


def test_a_text_field_keeps_its_keys_and_a_prompt_can_be_put_aside(user):
    web = user.web(HOST)
    screen = open_panel(user)
    screen.send("c/d")
    screen.expect("> /d")
    process = fetch(user, web)
    screen.expect("1 waiting (after this)")
    choose(screen, "a", "> /da")
    assert PROMPT not in screen.text and not user.settings_file("local").exists()
    screen.send("\033")
    screen.expect(PROMPT)
    choose(screen, "l", "1 waiting (! shows)")
    screen.send("3")
    screen.expect("[3 Config]")
    screen.send("!")
    screen.expect(PROMPT)
    assert process.poll() is None
    user.cordon("config", "add", "sandbox.network.allowedDomains", HOST)
    assert finish(screen, process)[0] == "hello\n"
    screen.expect_gone("waiting")


def test_a_saved_command_rule_is_undone_and_a_plain_yes_says_that_it_cannot_be(user):
    screen = open_panel(user)
    for name, key in ("a", "2"), ("b", "1"):
        process = user.spawn("cordon", "gate", "-c", f"touch {name}")
        screen.expect(f"$ touch {name}", "Rules are saved in .claude/settings.local.json")
        screen.answer(key)
        finish(screen, process)
        assert user.path(name).exists()
    screen.send("u")
    screen.expect("Too late to undo: allowed `touch b`")
    assert user.saved("local") == {"permissions": {"allow": ["Bash(touch a)"]}}
    screen.send("u")
    screen.expect('Undone: added "Bash(touch a)"')
    assert "touch" not in str(user.saved("local"))


def test_a_waiting_command_says_where_to_answer(user):
    web = user.web(HOST)
    screen = open_panel(user)
    own = user.terminal("cordon", "run", "curl", "-s", f"{HOST}:{web.port}", columns=140)
    own.expect(f"{HOST} waits for your answer in the panel on /dev/pts/",
               f"(process {screen.process.pid})")


def test_once_and_never_on_a_plain_terminal(user):
    server = Server(user, "a.test")
    inside = Inside(user, terminal=True)
    client = inside.ask(server.target)
    inside.screen.expect("o once", "N never", 'N adds deniedDomains "a.test"')
    inside.screen.answer("o")
    assert status_of(client) == OPEN
    client = inside.ask(server.target)
    inside.screen.until(lambda: inside.screen.raw.count(PROMPT.encode()) == 2, "another question")
    inside.screen.answer("N")
    assert status_of(client).startswith("403")
    assert user.saved("local") == {"sandbox": {"network": {"deniedDomains": ["a.test"]}}}


def serve(box):
    return Client(box, "--settings", '{"sandbox": {"enabled": true}}')


def ask(client, url):
    return client.start("run", command=f"curl -s {url}"), client.request("prompt")


def reply(client, prompt, **result):
    client.write(json.dumps({"jsonrpc": "2.0", "id": prompt["id"], "result": result}))


def test_serve_takes_the_same_answers(user):
    web = user.web(HOST, SIBLING, STRANGER)
    client = serve(user)
    call, prompt = ask(client, f"{STRANGER}:{web.port}")
    reply(client, prompt, answer="once")
    assert client.result(call)["stdout"] == "hello\n"
    call, prompt = ask(client, f"{STRANGER}:{web.port}")
    reply(client, prompt, answer="never")
    assert client.result(call)["stdout"] == BLOCKED and verdict(user, STRANGER) == "deny"

    (call, prompt), (other_call, other) = (ask(client, f"{h}:{web.port}") for h in (HOST, SIBLING))
    reply(client, prompt, answer="always", target="domain", scope="project")
    assert client.request("promptWithdrawn")["params"]["id"] == other["id"]
    assert client.result(call)["stdout"] == client.result(other_call)["stdout"] == "hello\n"
    assert user.saved("project") == {"permissions": {"allow": ["WebFetch(domain:*.example.test)"]}}


def test_serve_takes_a_target_or_scope_that_is_not_on_offer_for_a_no(user):
    web = user.web("lone.test")
    for result in {"target": "domain"}, {"scope": "managed"}:
        client = serve(user)
        call, prompt = ask(client, f"lone.test:{web.port}")
        assert prompt["params"]["targets"] == {"port": f"lone.test:{web.port}", "host": "lone.test"}
        reply(client, prompt, answer="always", **result)
        assert client.result(call)["stdout"] == BLOCKED
    assert not web.requests and not user.settings_file("local").exists()
