"""The question about an unlisted host, on a plain terminal."""

import pytest

from box import wait_until
from panel import HOST, REQUEST
from peers import (OPEN, UNLISTED, Inside, Server, assert_relays, client_hello, policy, settings,
                   status_of)
from test_requests import STATUS, content

TITLE = "Network request outside of sandbox"
DENIED = "403 user denied"


@pytest.fixture
def server(user):
    return Server(user, "a.test", "sub.a.test", "b.test", "listed.test")


def asked(inside, target):
    client = inside.ask(target)
    inside.screen.expect(f"Host: {target}")
    return client


def questions(inside):
    inside.screen.settle()
    return inside.screen.raw.count(TITLE.encode())


def test_one_yes_covers_all_who_wait_and_all_ports_but_no_subdomain(user, server):
    other = Server(user)
    inside = Inside(user, policy("listed.test"), terminal=True)
    waiting = [asked(inside, server.target), inside.ask(server.target),
               inside.ask(f"a.test:{other.port}")]
    assert_relays(*inside.tunnel(server, f"listed.test:{server.port}"))
    assert server.is_untouched()
    inside.screen.answer("y")
    assert [status_of(client) for client in waiting] == [OPEN] * 3
    assert inside.status(server.target) == OPEN and questions(inside) == 1
    asked(inside, f"sub.a.test:{server.port}")
    inside.end()
    inside.screen.expect("(withdrawn)", f"blocked sub.a.test:{server.port}")
    assert not user.settings_file("local").exists()


@pytest.mark.parametrize("managed, scope", [
    ({}, "local"), ({"sandbox": {"enabled": True, "allowUnsandboxedCommands": False}}, "user")])
def test_always_saves_a_rule_and_the_next_run_does_not_ask(user, server, managed, scope):
    user.settings("managed", managed)
    inside = Inside(user, terminal=True)
    client = asked(inside, server.target)
    inside.screen.expect("2. Yes, and don't ask again for a.test")
    inside.screen.answer("2")
    assert status_of(client) == OPEN
    assert user.saved(scope) == {"permissions": {"allow": ["WebFetch(domain:a.test)"]}}
    assert Inside(user).status(server.target) == OPEN


def test_an_ipv6_address_is_saved_in_brackets(user):
    server = Server(user, address="::1")
    inside = Inside(user, terminal=True)
    client = asked(inside, f"[::1]:{server.port}")
    inside.screen.answer("a")
    assert status_of(client) == OPEN
    assert user.saved("local")["permissions"]["allow"] == ["WebFetch(domain:[::1])"]


def test_no_refuses_all_who_wait_and_is_remembered_for_a_while(user, server):
    inside = Inside(user, terminal=True)
    waiting = [asked(inside, server.target), inside.ask(server.target)]
    inside.screen.answer("\x1b")
    assert [status_of(client) for client in waiting] == [DENIED] * 2
    assert inside.status(server.target) == DENIED and questions(inside) == 1
    inside.screen.pause(10)
    inside.ask(server.target)
    inside.screen.until(lambda: questions(inside) == 2, "a second question")
    assert server.is_untouched()
    inside.end()
    inside.screen.expect(f"blocked {server.target}: user denied", "to allow it: cordon config add")


def test_typing_a_paste_and_a_terminals_reply_approve_nothing(user, server):
    inside = Inside(user, terminal=True)
    inside.screen.send("y\r")
    client = asked(inside, server.target)
    for accident in "yes\r", "\x1b[200~y\x1b[201~", "\x1b[1;1R":
        inside.screen.answer(accident)
    inside.screen.answer("n")
    assert status_of(client) == DENIED and server.is_untouched()


def test_a_name_that_was_approved_still_faces_the_address_check(user, server):
    user.name("inward.test", "127.0.0.1")
    inside = Inside(user, terminal=True)
    client = asked(inside, f"inward.test:{server.port}")
    inside.screen.answer("\r")
    assert status_of(client) == "403 resolved to a loopback address"


def test_a_tls_hello_for_another_name_waits_for_its_own_answer(user, server):
    inside = Inside(user, policy("listed.test"), terminal=True)
    client, origin = inside.tunnel(server, f"listed.test:{server.port}")
    hello = client_hello("b.test")
    client.send(hello)
    inside.screen.expect(f"Host: b.test:{server.port}")
    assert not origin.has_input()
    inside.screen.answer("y")
    assert origin.read(len(hello)) == hello


def test_a_client_that_leaves_while_it_waits_is_not_connected_later(user, server):
    inside = Inside(user, terminal=True)
    leaver, stayer = asked(inside, server.target).send("early"), inside.ask(server.target)
    leaver.reset()
    inside.screen.answer("y")
    assert status_of(stayer) == OPEN
    assert_relays(stayer, server.accept())
    assert server.is_untouched()


def test_questions_take_turns_and_a_flood_cannot_grow_their_queue(user, server):
    inside = Inside(user, terminal=True)
    first = asked(inside, server.target)
    flood = [inside.ask(f"n{number}.test:1") for number in range(200)]
    wait_until(lambda: sum(client.has_input() for client in flood) == 200 - 31, "the refusals")
    assert {status_of(client) for client in flood if client.has_input()} == {UNLISTED}
    assert questions(inside) == 1
    inside.screen.answer("y")
    assert status_of(first) == OPEN
    inside.screen.expect("Host: n")


@pytest.mark.parametrize("flags", [
    ["--no-prompt"], ["--permission-mode", "dontAsk"], ["--permission-mode", "auto"],
    policy(strictAllowlist=True)])
def test_nobody_is_asked_where_the_settings_forbid_it(user, server, flags):
    user.settings("user", settings("listed.test"))
    inside = Inside(user, flags, terminal=True)
    assert inside.status(server.target) == UNLISTED and questions(inside) == 0
    assert inside.status(f"listed.test:{server.port}") == OPEN


@pytest.mark.parametrize("key, outcome", [("y", "status 0"), ("n", "Connection refused")])
def test_a_plain_connect_waits_for_the_answer_and_the_question_names_its_process(
        user, server, key, outcome):
    screen = user.terminal("cordon", "run", "-c",
                           f": >/dev/tcp/a.test/{server.port}; echo status $?")
    screen.expect(f"Host: {server.target}", "From: bash, in `")
    assert server.is_untouched()
    screen.answer(key)
    screen.expect(outcome)


def test_a_signal_reaches_a_process_whose_connect_is_waiting(user, server):
    user.write("wait.py", f"""
import signal, socket, sys
signal.signal(signal.SIGTERM, lambda *_: sys.exit(7))
socket.create_connection(("a.test", {server.port}))
""")
    screen = user.terminal("cordon", "run", "python3", "wait.py")
    screen.expect(TITLE)
    screen.process.terminate()
    assert screen.wait() == 7 and server.is_untouched()


def test_ctrl_c_ends_a_command_that_waits_for_an_answer(user, server):
    screen = user.terminal("cordon", "run", "curl", f"http://{server.target}/")
    screen.expect(TITLE)
    screen.send("\x03")
    assert screen.wait() == -2 and server.is_untouched()


def test_once_and_never_on_a_plain_terminal(user):
    server = Server(user, "a.test")
    inside = Inside(user, terminal=True)
    client = inside.ask(server.target)
    inside.screen.expect("o once", "N never", 'N adds deniedDomains "a.test"')
    inside.screen.answer("o")
    assert status_of(client) == OPEN
    client = inside.ask(server.target)
    inside.screen.until(lambda: inside.screen.raw.count(TITLE.encode()) == 2, "another question")
    inside.screen.answer("N")
    assert status_of(client).startswith("403")
    assert user.saved("local") == {"sandbox": {"network": {"deniedDomains": ["a.test"]}}}


def test_a_no_holds_for_a_request_that_an_edit_has_allowed_meanwhile(user):
    web = user.web(HOST)
    user.settings("user", content(allowRead=[HOST]))
    line = f"{STATUS} -d x {HOST}:{web.port}/a"
    screen = user.terminal("cordon", "run", "-c", f"echo got $({line}) $({line})")
    screen.expect(REQUEST)
    user.prepare(f"cordon config add --scope user cordon.requests.allowWrite {HOST}/a")
    screen.answer("n")
    screen.expect("got 403 200")
    assert len(web.requests) == 1
