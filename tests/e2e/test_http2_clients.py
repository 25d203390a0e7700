"""Real clients and servers of HTTP/2 under termination, with secrets."""

import json
import subprocess

import pytest

from frames import Handler2
from secure import (LONG_TOKEN, NAMES, ROOTS, TOKEN, certificate, configure, mask, python, root,
                    serve, succeeded)
from test_aws import USUAL, verifies
from test_requests import GUARDED, SPELLINGS, rules, statuses

SERVERS = {"http/1.1": {}, "h2": {"protocols": ["h2"], "handler": Handler2}}
either_server = pytest.mark.parametrize("version", SERVERS)


def spawn_server(box, *argv):
    """The program gets a file with its certificate and key, and prints its port."""
    box.env["SSL_CERT_FILE"] = box.write(ROOTS, root()[0])
    box.name("api.test")
    identity = box.write("/tmp/server.pem", "".join(certificate("server", root(), NAMES)))
    return int(box.spawn(*argv, identity, stderr=subprocess.DEVNULL).stdout.readline())


@either_server
def test_curl_gets_the_version_that_its_server_chose(user, version):
    server = serve(user, **SERVERS[version])
    configure(user, mask("TOKEN"))
    output = user.sh(f"yes $TOKEN | head -n 50000 >body; curl -sS -u a:$TOKEN -H \"X: $TOKEN\" "
                     f"-w '%{{http_version}}' -T body {server.url}", env={"TOKEN": TOKEN})
    assert succeeded(output) == "hello\n" + {"http/1.1": "1.1", "h2": "2"}[version]
    [request] = server.requests
    assert request.headers["X"] == TOKEN and request.body == f"{TOKEN}\n".encode() * 50000
    assert output.stderr == ""


@either_server
def test_nghttp_sends_streams_at_once_and_each_gets_the_secret(user, version):
    server = serve(user, **SERVERS[version])
    configure(user, mask("TOKEN"))
    output = user.sh(f'echo $TOKEN >body; nghttp -m 20 -d body -H "x: $TOKEN" {server.url}',
                     env={"TOKEN": LONG_TOKEN})
    assert succeeded(output) == "hello\n" * 20
    assert [(each.headers["X"], each.body.decode()) for each in server.requests] == [
        (LONG_TOKEN, LONG_TOKEN + "\n")] * 20


def test_a_stream_gets_no_secret_that_is_another_hosts(user):
    server = serve(user, "other.test", **SERVERS["h2"])
    configure(user, mask("TOKEN", injectHosts=["other.test"]), hosts=["api.test", "other.test"])
    succeeded(user.sh(f'for name in api other; do nghttp -H "x: $TOKEN" '
                      f'https://$name.test:{server.port}; done', env={"TOKEN": TOKEN}))
    first, second = (request.headers["X"] for request in server.requests)
    assert first.startswith("fake_value_") and second == TOKEN


def test_a_stream_for_a_server_that_does_not_verify_gets_502(user):
    server = serve(user, identity=certificate("api.test", None, NAMES), **SERVERS["h2"])
    configure(user)
    result = user.run("nghttp", "-v", server.url)
    assert ":status: 502" in result.stdout and "self-signed" in result.stderr
    assert server.requests == []


def test_a_stream_is_signed_again_for_aws(user):
    server = serve(user, **SERVERS["h2"])
    configure(user, *map(mask, USUAL))
    succeeded(user.sh('curl -sSf --aws-sigv4 aws:amz:eu-west-1:sqs -d hello '
                      f'-u $AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY {server.url}/queue',
                      env=USUAL))
    [request] = server.requests
    assert request.headers[":scheme"] == "https" and verifies(request)


@pytest.mark.parametrize("version", ["--http1.1", "--http1.0"])
def test_an_http1_client_reaches_a_server_that_only_hangs_up_on_it(user, version):
    server = serve(user, **SERVERS["h2"])
    configure(user)
    assert succeeded(user.run("curl", "-sS", version, server.url, server.url)) == "hello\n" * 2


NODE_SERVER = """
const identity = require("fs").readFileSync(process.argv[1]);
const server = require("http2").createSecureServer({key: identity, cert: identity}, (q, r) => {
    r.setHeader("x-seen", `${q.httpVersion} ${q.headers.x}`);
    q.pipe(r);
}).listen(0, "0.0.0.0", () => console.log(server.address().port));"""
NODE_CLIENT = """
const session = require("http2").connect(process.argv[1]);
const echo = size => new Promise(done => {
    const stream = session.request({":method": "PUT", x: process.env.TOKEN});
    let seen, length = 0;
    stream.on("response", head => seen = head["x-seen"]).on("data", data => length += data.length);
    stream.on("end", () => done([seen, length])).end(Buffer.alloc(size));
});
Promise.all([0, 1, 3000000, 70000].map(echo)).then(all => {
    console.log(JSON.stringify(all));
    session.close();
});"""


def test_nodes_server_hears_nodes_client_and_an_http1_one(user):
    url = f"https://api.test:{spawn_server(user, 'node', '-e', NODE_SERVER)}"
    configure(user, mask("TOKEN"))
    user.env["TOKEN"] = TOKEN
    assert json.loads(succeeded(user.run("node", "-e", NODE_CLIENT, url))) == [
        [f"2.0 {TOKEN}", size] for size in (0, 1, 3000000, 70000)]
    if user.prepare("node -p 'parseInt(process.versions.node) < 19'") == "true\n":
        pytest.skip("before Node 19, its server takes a client of HTTP/1.1 only to refuse it")
    head = succeeded(user.sh(f'seq 500000 >up; curl -sS --http1.1 -H "X: $TOKEN" -T up -D - '
                             f'-o down {url} && cmp up down'))
    assert "HTTP/1.1 200" in head and f"x-seen: 2.0 {TOKEN}" in head


GRPC_SERVER = """
import sys, grpc
from concurrent.futures import ThreadPoolExecutor

def unary(request, call):
    if request == b"fail":
        call.abort(grpc.StatusCode.NOT_FOUND, "no such thing")
    call.set_trailing_metadata([("x-size", str(len(request)))])
    return dict(call.invocation_metadata())["authorization"].encode()

server = grpc.server(ThreadPoolExecutor(4), [grpc.method_handlers_generic_handler("T", {
    "Unary": grpc.unary_unary_rpc_method_handler(unary),
    "Chat": grpc.stream_stream_rpc_method_handler(lambda all, _: map(bytes.upper, all))})])
identity = open(sys.argv[1], "rb").read()
port = server.add_secure_port("0.0.0.0:0", grpc.ssl_server_credentials([(identity, identity)]))
server.start()
print(port, flush=True)
server.wait_for_termination()"""
GRPC_CLIENT = """
import json, os, queue, sys, grpc
channel = grpc.secure_channel(f"api.test:{sys.argv[1]}", grpc.ssl_channel_credentials())
unary = channel.unary_unary("/T/Unary")
answer, call = unary.with_call(bytes(1000000), metadata=[("authorization", os.environ["TOKEN"])])
try:
    unary(b"fail")
except grpc.RpcError as error:
    failure = [error.code().name, error.details()]
words = queue.Queue()
chat = channel.stream_stream("/T/Chat")(iter(words.get, None))
heard = [words.put(word) or next(chat).decode() for word in (b"one", b"two")]
words.put(None)
print(json.dumps([answer.decode(), dict(call.trailing_metadata()), failure, heard, list(chat),
                  chat.code().name]))"""


def test_grpc_calls_and_streams(user):
    port = spawn_server(user, "/usr/bin/python3", "-c", GRPC_SERVER)
    configure(user, mask("TOKEN"))
    assert python(user, GRPC_CLIENT, port, env={"TOKEN": TOKEN}) == [
        TOKEN, {"x-size": "1000000"}, ["NOT_FOUND", "no such thing"], ["ONE", "TWO"], [], "OK"]


def test_no_spelling_gets_a_stream_round_a_rule(user):
    cases = {case: status for case, status in SPELLINGS.items()
             if "Upgrade" not in case and "chunked" not in case}
    server = serve(user, **SERVERS["h2"])
    found, _ = statuses(user, server.url, cases, rules("api.test", **GUARDED))
    assert found == cases and len(server.requests) == list(cases.values()).count(200)


@either_server
def test_each_stream_of_a_connection_is_judged(user, version):
    server = serve(user, **SERVERS[version])
    paths = [f"/{name}/{n}" for n in range(20) for name in ("secret", "open")]
    result = user.run("nghttp", *(server.url + path for path in paths),
                      flags=rules("api.test", **GUARDED))
    assert succeeded(result).count("hello") == result.stdout.count("Request blocked") == 20
    assert sorted(request.path for request in server.requests) == sorted(paths[1::2])
