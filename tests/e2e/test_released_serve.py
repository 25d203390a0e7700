"""Programs written against a release's `cordon serve`."""

import json
import shlex

from client import Client
from releases import assert_keeps, each_section, lines


def expect(client, promised):
    """Takes the next message of that method, or the reply with that id."""
    message = (client.request(promised["method"]) if "method" in promised
               else client.reply(promised["id"]))
    assert_keeps(message, {"jsonrpc": "2.0", **promised}, json.dumps(message))
    return message


@each_section("serve.txt")
def test_the_protocol(user, section):
    user.web("a.test", "b.test", port=8000)
    start, *rest = lines(user, section)
    client = Client(user, *shlex.split(start.removeprefix("$ cordon serve")))
    prompt = None
    for line in rest:
        mark, text = line[0], line[2:].replace('"@PROMPT@"', json.dumps(prompt))
        if mark == ">":
            client.write(json.dumps({"jsonrpc": "2.0", **json.loads(text)}))
        elif mark == "!":
            client.write(text)
        elif mark == "$":
            user.prepare(text)
        else:
            assert mark == "<", line
            message = expect(client, json.loads(text))
            prompt = message["id"] if message.get("method") == "prompt" else prompt
    client.process.stdin.close()
    assert client.process.wait(30) == 0
