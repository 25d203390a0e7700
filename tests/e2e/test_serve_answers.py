"""Answers about hosts through `cordon serve`."""

import json

from client import Client
from panel import BLOCKED, HOST, SIBLING, STRANGER, host_verdict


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
    assert client.result(call)["stdout"] == BLOCKED and host_verdict(user, STRANGER) == "deny"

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
