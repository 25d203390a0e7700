"""Masked secrets in sessions that outlive a command: `cordon serve` and the panel."""

import re

import pytest

from box import REAL_ROOT, SANITIZED
from client import Client
from secure import SENTINEL, TOKEN, configure, mask, sandbox, serve


def session(box, *flags):
    entries = mask("TOKEN"), mask("~/token")
    box.write("~/token", TOKEN[::-1])
    box.settings("user", {"sandbox": {**sandbox(*entries), "enabled": True}})
    return Client(box, *flags, env={"TOKEN": TOKEN})


def test_sentinels_last_as_long_as_the_session(user):
    server = serve(user)
    client = session(user)
    line = "printenv TOKEN; cat ~/token"
    first, second = (client.call("run", command=line)["stdout"] for _ in range(2))
    assert re.fullmatch(rf"{SENTINEL}\n{SENTINEL}", first) and second == first
    other = session(user).call("run", command=line)["stdout"]
    assert len({*first.split(), *other.split()}) == 4

    kept = first.split()[0]
    assert client.call("run", command=f"curl -sS -H 'X: {kept}' {server.url}")["exitCode"] == 0
    assert server.requests[0].headers["X"] == TOKEN


@pytest.mark.parametrize("kind, carried", [("host", []), ("command", ["other.test"])])
def test_a_host_that_is_only_approved_or_carried_gets_no_secret(user, kind, carried):
    server = serve(user, "other.test")
    client = session(user, *(["--permission-mode", "auto"] if carried else []))
    line = f'curl -sS -H "X: $TOKEN" {server.url} https://other.test:{server.port}'
    call = client.start("run", command=line, hosts=carried)
    prompt = client.request("prompt")
    assert prompt["params"]["kind"] == kind
    client.answer(prompt, "yes")
    assert client.result(call)["stdout"] == "hello\n" * 2
    listed, approved = (request.headers["X"] for request in server.requests)
    assert listed == TOKEN and re.fullmatch(SENTINEL, approved)


def writable_memory(pid):
    with open(f"/proc/{pid}/maps") as maps, open(f"/proc/{pid}/mem", "rb", 0) as memory:
        for span, access, *_ in map(str.split, maps):
            if access.startswith("rw"):
                start, end = (int(edge, 16) for edge in span.split("-"))
                memory.seek(start)
                yield memory.read(end - start)


@pytest.mark.skipif(not REAL_ROOT, reason="it takes real root to read the panel's memory")
@pytest.mark.skipif(SANITIZED, reason="the sanitizer maps terabytes")
def test_the_panel_keeps_no_copy_of_a_masked_file(user):
    user.write("~/masked-file", TOKEN)
    configure(user, mask("~/masked-file"))
    panel = user.terminal("cordon")
    panel.expect("Dependencies")
    memory = b"".join(writable_memory(panel.process.pid))
    assert [text.encode() in memory for text in ("masked-file", TOKEN)] == [True, False]
