"""Real clients log in with sentinels, and the servers get the secrets."""

import base64
import gzip
import hashlib
import json
import os
import re
import subprocess

import pytest

from box import CHECKOUT, REMOTE, SANITIZED, wait_until
from processes import with_worker
from secure import (JWT, LONG_TOKEN, SENTINEL, TOKEN, certificate, configure, deny, mask, python,
                    serve, succeeded)
from web import Handler

SECRETS = {"TOKEN": TOKEN, "LONG": LONG_TOKEN}


def basic(login):
    return "Basic " + base64.b64encode(login.encode()).decode()


@pytest.fixture
def api(user):
    user.env.update(SECRETS)
    configure(user, mask("TOKEN"), mask("LONG"))
    server = serve(user, "other.test", "a.svc.test")
    user.env["URL"] = server.url
    return server


def test_curl_authenticates(box):
    server = serve(box)
    box.write("~/.netrc", f"machine api.test login ann password {TOKEN}\n", 0o600)
    configure(box, mask("TOKEN"), mask("LONG"), mask("~/.netrc", extract=r"password (\S+)"))
    result = box.sh("""set -e
        curl -sS -H "Authorization: Bearer $TOKEN" -H "X-Two: $LONG,$TOKEN" $URL/?q=$TOKEN
        curl -sS -u "ann:$TOKEN" $URL
        curl -sS --netrc $URL
        curl -sS -u "$LONG:" -x $FTP_PROXY $URL
        curl -sS -u "ann:$TOKEN" --noproxy '*' $URL
        """, env={**SECRETS, "URL": server.url})
    assert (result.stdout, result.stderr) == ("hello\n" * 5, "")
    assert [request.headers["Authorization"] for request in server.requests] == [
        f"Bearer {TOKEN}", basic(f"ann:{TOKEN}"), basic(f"ann:{TOKEN}"), basic(f"{LONG_TOKEN}:"),
        basic(f"ann:{TOKEN}")]
    assert server.requests[0].headers["X-Two"] == f"{LONG_TOKEN},{TOKEN}"
    assert re.fullmatch(r"/\?q=" + SENTINEL, server.requests[0].path)


def test_bodies_keep_their_framing(user, api):
    succeeded(user.sh("""set -e
        (printf %s $TOKEN; head -c 1500000 /dev/zero; printf %s $LONG$TOKEN) >big
        curl -sS -d "a=$TOKEN&b=$LONG" $URL --next -T big $URL --next -d '' $URL
        curl -sS -T - $URL <big
        printf %s $TOKEN | curl -sS -H 'Content-Encoding: x' -H "X: $TOKEN" --data-binary @- $URL
        """))
    form, sized, empty, chunked, encoded = api.requests
    assert form.body == f"a={TOKEN}&b={LONG_TOKEN}".encode() and empty.body == b""
    big = TOKEN.encode() + bytes(1500000) + (LONG_TOKEN + TOKEN).encode()
    assert sized.body == big and chunked.body == big
    assert (sized.headers["Content-Length"], sized.headers["Transfer-Encoding"]) == (
        str(len(big)), None)
    assert chunked.headers["Content-Length"] is None
    assert re.fullmatch(SENTINEL, encoded.body.decode()) and encoded.headers["X"] == TOKEN


def test_python_splits_a_body_at_every_offset_on_one_connection(user, api):
    ports = python(user, """if True:
        import http.client, json, os, ssl, sys
        body = ("<fake_" + os.environ["TOKEN"] + os.environ["LONG"] + ">fake_value").encode()
        context = ssl.create_default_context()
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        client = http.client.HTTPSConnection(os.environ["HTTPS_PROXY"][7:], context=context)
        client.set_tunnel("api.test", int(sys.argv[1]))
        ports = []
        for cut in range(1, len(body)):
            for headers in {}, {"Content-Length": len(body)}:
                client.request("POST", "/", iter([body[:cut], body[cut:]]), headers)
                assert client.getresponse().read() == b"hello\\n"
                ports.append(client.sock.getsockname()[1])
        print(json.dumps(ports))""", api.port)
    assert len(api.requests) == len(ports) > 200 and len(set(ports)) == 1
    assert {request.body for request in api.requests} == {
        f"<fake_{TOKEN}{LONG_TOKEN}>fake_value".encode()}


def test_node_authenticates(user, api):
    program = """const {URL, TOKEN} = process.env;
        const request = require("https").request(URL, {method: "POST", auth: "ann:" + TOKEN},
                                                 response => response.pipe(process.stdout));
        request.write(TOKEN.slice(0, 20));
        request.end(TOKEN.slice(20));"""
    assert succeeded(user.run("node", "-e", program)) == "hello\n"
    assert api.requests[0].headers["Authorization"] == basic(f"ann:{TOKEN}")
    assert api.requests[0].body == TOKEN.encode()


class GitHandler(Handler):
    def answer(self):
        body = self.read_body()
        status, head, content = 401, 'WWW-Authenticate: Basic realm="git"', b""
        if self.headers["Authorization"] == basic(f"ann:{TOKEN}"):
            path, _, query = self.path.partition("?")
            output = subprocess.run(
                ["git", "http-backend"], capture_output=True, check=True,
                input=gzip.decompress(body) if self.headers["Content-Encoding"] else body,
                env={"GIT_PROJECT_ROOT": "/tmp/served", "GIT_HTTP_EXPORT_ALL": "1",
                     "REMOTE_USER": "ann", "REQUEST_METHOD": self.command, "PATH_INFO": path,
                     "QUERY_STRING": query, "CONTENT_TYPE": self.headers["Content-Type"] or "",
                     "PATH": "/usr/bin:/bin"}).stdout
            head, content = output.split(b"\r\n\r\n", 1)
            status, head = 200, head.decode()
        self.wfile.write(f"HTTP/1.1 {status} -\r\n{head}\r\nContent-Length: {len(content)}\r\n\r\n"
                         .encode() + content)

    do_GET = do_POST = answer


def test_git_pushes_and_clones_with_a_token_in_the_url(user):
    server = serve(user, handler=GitHandler)
    subprocess.run(["git", "init", "-q", "--bare", "/tmp/served/r.git"], check=True,
                   env={"PATH": "/usr/bin:/bin"})
    configure(user, mask("TOKEN"))
    user.write("one/data", os.urandom(1500000))  # more than git sends with a Content-Length
    result = user.sh(f"""set -e; url=https://ann:$TOKEN@api.test:{server.port}/r.git
        (cd one; git init -q; git add .; git commit -qm first; git push -q $url main)
        git clone -q $url two
        cmp one/data two/data
        ! git ls-remote https://ann:wrong@api.test:{server.port}/r.git""", env=SECRETS)
    assert result.returncode == 0 and "Authentication failed" in result.stderr, result.stderr
    assert re.search(SENTINEL, user.path("two/.git/config").read_text())


def test_tokens_and_their_claims_are_put_back(user, api):
    user.write("~/auth.json", f'{{"id_token": "{JWT}"}}')
    configure(user, mask("WHOLE", decode="jwt"),
              mask("~/auth.json", decode="jwt", maskClaims=["sub"]))
    succeeded(user.sh("""token=$(cut -d'"' -f4 ~/auth.json)
        sub=$(echo $token | cut -d. -f2 | basenc -d --base64url 2>/dev/null | cut -d'"' -f4)
        test $sub != ann && curl -sS -H "A: $WHOLE" -H "B: $token" -d $sub $URL""",
                      env={"WHOLE": JWT}))
    request, = api.requests
    assert (request.headers["A"], request.headers["B"], request.body) == (JWT, JWT, b"ann")


def test_each_secret_goes_only_to_its_own_hosts(user, api):
    wanted = {"ANY": None, "EXACT": ["API.test"], "WILD": ["*.svc.test"], "ADDRESS": [REMOTE],
              "PORT": [f"api.test:{api.port}"], "FETCH": ["other.test"]}
    configure(user, *(mask(name, **({"injectHosts": hosts} if hosts else {}))
                      for name, hosts in wanted.items()), hosts=["api.test", "*.svc.test", REMOTE])
    rule = '{"permissions": {"allow": ["WebFetch(domain:other.test)"]}}'
    values = " ".join(f"${name}" for name in wanted)
    succeeded(user.sh(f'curl -sS -d "{values}" https://{{api.test,a.svc.test,{REMOTE},other.test}}'
                      f":{api.port}", ["--settings", rule], env={name: name for name in wanted}))
    assert [re.sub(SENTINEL, "", request.body.decode()).split() for request in api.requests] == [
        ["ANY", "EXACT"], ["ANY", "WILD"], ["ANY", "ADDRESS"], ["FETCH"]]


@pytest.mark.parametrize("scheme, options, flags, swapped", [
    ("http", {}, [], False),
    ("http", {"allowPlaintextInject": True, "tls": None}, [], True),
    ("https", {"allowPlaintextInject": True, "tls": None}, [], False),
    ("https", {"tls": {"excludeDomains": ["api.test"]}}, [], False),
    ("https", {"hosts": []}, ["--dangerously-skip-permissions"], False),
    ("https", {"hosts": []}, ["--allow-host", "api.test"], True),
])
def test_when_a_sentinel_travels_unchanged(user, scheme, options, flags, swapped):
    server = serve(user) if scheme == "https" else user.web("api.test")
    configure(user, mask("TOKEN", injectHosts=["api.test"]), **options)
    succeeded(user.sh(f'curl -sS -d $TOKEN -H "X: $TOKEN" {scheme}://api.test:{server.port}', flags,
                      env=SECRETS))
    for value in server.requests[0].headers["X"], server.requests[0].body.decode():
        assert re.fullmatch(TOKEN if swapped else SENTINEL, value)


def test_a_file_mask_from_omitted_user_settings_is_never_put_back(user, api):
    user.write("~/key", TOKEN)
    configure(user, mask("~/key"))
    configure(user, mask("LONG"), scope="managed")
    succeeded(user.sh('curl -sS -d "$(cat ~/key) $LONG" $URL', ["--setting-sources", "project"]))
    assert re.fullmatch(f"{SENTINEL} {LONG_TOKEN}", api.requests[0].body.decode())


def test_requests_that_must_not_carry_a_secret_are_refused(user, api):
    configure(user, mask("TOKEN"), mask("LINES"), hosts=["api.test", "other.test"])
    result = user.sh("""ask() { curl -sS -o /dev/null -w '%{http_code} ' "$@" $URL; }
        ask -X TRACE -H "X: $TOKEN"
        ask -H "X: $LINES"
        ask -H "X: $TOKEN" -H 'Host: other.test'
        ask -H "X: $TOKEN" --request-target https://other.test/
        ask -d "$LINES" -H 'Host: API.test'""", env={"LINES": "one\r\nX: two"})
    assert result.stdout == "403 403 421 421 200 "
    assert [request.body for request in api.requests] == [b"one\r\nX: two"]
    for cause in "TRACE", "line break", "Host names another host":
        assert cause in result.stderr


SEARCH = r"""
import json, os, stat, sys
needles = [bytes.fromhex(word) for word in sys.stdin.read().split()]
found, read = [], 0
for top in "/proc", "/dev", "/tmp", "/etc/ssl/certs", os.environ.get("TMPDIR", "/tmp"):
    for directory, below, names in os.walk(top):
        if directory == "/proc":
            below[:], names = [name for name in below if name.isdigit()], []
        below[:] = [name for name in below if name not in ("net", "task", "bin", "map_files")]
        for path in (os.path.join(directory, name) for name in names):
            try:
                if stat.S_ISREG(os.stat(path).st_mode):
                    with open(path, "rb") as file:
                        content = file.read(1 << 20)
                    read += 1
                    found += [path for needle in needles if needle in content]
            except OSError:
                pass
print(json.dumps([read, found]))
"""


@pytest.mark.parametrize("disabled", [False, True])
def test_no_secret_can_be_found_inside_or_in_what_cordon_writes(box, disabled):
    server = serve(box)
    authority, key = certificate("Own CA")
    box.write("~/ca.pem", authority)
    box.write("~/ca.key", key, 0o600)
    box.write("~/token", LONG_TOKEN, 0o600)
    box.write("canary", "canary-value")
    box.write("search.py", SEARCH)
    box.env.update(TOKEN=TOKEN, DENIED="madeup-denied-value", URL=server.url)
    configure(box, mask("TOKEN"), mask("~/token"), deny("DENIED"),
              tls={"caCertPath": "~/ca.pem", "caKeyPath": "~/ca.key"},
              filesystem={"disabled": disabled})
    needles = [TOKEN, LONG_TOKEN, box.env["DENIED"], key.splitlines()[1]]
    result = box.sh("""set -e; head -c 400000 /dev/zero | cat ~/token - >body
        curl -sS -o /dev/null -u a:$TOKEN -T body $URL --next -o /dev/null -X TRACE $URL
        curl -s -u a:$TOKEN https://blocked.test || /usr/bin/python3 search.py""",
                    input=" ".join(text.encode().hex() for text in [*needles, "canary-value"]))
    read, found = json.loads(succeeded(result))
    found = [path for path in found if not path.startswith(f"{CHECKOUT}/tests/")]  # our own text
    assert read > 50 and set(found) == {str(box.path("canary"))}
    assert server.requests[0].body.startswith(LONG_TOKEN.encode())

    typed = box.sh(f"curl -s -u a:{TOKEN} -d {LONG_TOKEN} https://blocked.test")
    written = [result.stderr, typed.stderr,
               *(box.cordon(*words).stdout for words in (["log"], ["config", "--json"])),
               *(path.read_text() for path in box.path("~/.local").rglob("*") if path.is_file())]
    assert "blocked.test" in written[2] and len(written) > 4
    assert [needle for needle in needles if needle in "".join(written)] == []


def test_a_process_with_secrets_cannot_be_dumped(user, api):
    run = user.spawn("cordon", "run", "-c", "echo ready; cat", stdin=subprocess.PIPE)
    assert run.stdout.readline() == "ready\n"
    outside = user.host("cat", f"/proc/{run.pid}/environ", f"/proc/{run.pid}/comm")
    assert outside.stdout == "cordon\n" and "Permission denied" in outside.stderr


class Sink(Handler):
    """Takes a PUT, reads nothing of a POST, and answers a GET until the peer is stuck."""

    def do_PUT(self):
        left, last = int(self.headers["Content-Length"]), b""
        self.server.length = left
        while left > 0 and (piece := self.rfile.read(min(left, 1 << 20))):
            left, last = left - len(piece), (last + piece[-100:])[-100:]
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 64\r\n\r\n" +
                         hashlib.sha256(last).hexdigest().encode())

    def do_POST(self):
        wait_until(lambda: self.server.released, timeout=60)

    def do_GET(self):
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 1073741824\r\n\r\n")
        self.connection.settimeout(0.3)
        try:
            for _ in range(1024):
                self.connection.sendall(bytes(1 << 20))
        except TimeoutError:
            self.server.stuck = True


def assert_small(run):
    status = "".join(open(f"/proc/{pid}/status").read() for pid in with_worker(run.pid))
    if SANITIZED:
        pytest.skip("the sanitizers' own memory hides the bound; everything before it passed")
    assert max(map(int, re.findall(r"VmHWM:\s*(\d+)", status))) < 24 * 1024


def test_a_huge_upload_takes_little_memory(user):
    size = 2**26 if SANITIZED else 2**30
    server = serve(user, handler=Sink)
    configure(user, mask("TOKEN"))
    run = user.spawn("cordon", "run", "-c", f"""truncate -s {size} big; printf $TOKEN >>big
        curl -sS -T big {server.url}; echo; cat""", env=SECRETS, stdin=subprocess.PIPE)
    tail = (bytes(100) + TOKEN.encode())[-100:]
    assert run.stdout.readline().strip() == hashlib.sha256(tail).hexdigest()
    assert server.length == size + len(TOKEN)
    assert_small(run)


def test_peers_that_stop_reading_take_little_memory(user):
    server = serve(user, handler=Sink)
    server.released = server.stuck = False
    user.at_end(lambda: setattr(server, "released", True))
    configure(user, mask("TOKEN"))
    run = user.spawn("cordon", "run", "/usr/bin/python3", "-uc", """if True:
        import http.client, itertools, os, sys
        down, up = (http.client.HTTPSConnection("api.test", int(sys.argv[1])) for _ in "12")
        down.request("GET", "/")
        up.connect()
        up.sock.settimeout(0.5)
        try:
            up.request("POST", "/", itertools.repeat(os.environb[b"TOKEN"] * 20000, 1024))
        except TimeoutError:
            print("stuck")
        input()""", server.port, env=SECRETS, stdin=subprocess.PIPE)
    assert run.stdout.readline() == "stuck\n"
    wait_until(lambda: server.stuck, "the download to stall")
    assert_small(run)
