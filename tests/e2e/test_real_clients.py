"""The programs that people use, against the real servers."""

from pathlib import Path

import pytest

import servers
from box import wait_until
from peers import NO_BROKER, policy


def works_only_when_allowed(box, name, line, output):
    allowed = box.sh(line, policy(name))
    assert (allowed.stdout, allowed.returncode) == (output, 0), allowed.stderr
    assert "cordon:" not in allowed.stderr
    refused = box.sh(line)
    assert refused.returncode != 0 and f"cordon: blocked {name}" in refused.stderr


def test_redis_cli(user):
    user.name("cache.test")
    servers.serve(user, 6379, "redis-server", "--save", "", "--protected-mode", "no")
    works_only_when_allowed(user, "cache.test", "redis-cli -h cache.test ping", "PONG\n")
    assert user.run("redis-cli", "ping", flags=policy("localhost:6379")).stdout == "PONG\n"


def test_psql(user):
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    if programs is None:
        pytest.skip("PostgreSQL is not installed")
    user.name("db.test")
    user.prepare(f"{programs}/initdb --no-sync --no-locale -A trust ~/db; "
                 "echo host all all all trust >>~/db/pg_hba.conf")
    servers.serve(user, 5432, programs / "postgres", "-F", "-D", user.path("~/db"), "-h", "*",
                  "-k", user.home)
    wait_until(lambda: user.host(programs / "pg_isready", "-h", user.home).returncode == 0)
    psql = f"{programs}/psql -Atc 'select 6 * 7' postgres -h "
    works_only_when_allowed(user, "db.test", psql + "db.test", "42\n")
    assert user.sh(psql + "localhost", policy("localhost:5432")).stdout == "42\n"
    assert user.sh(psql + "~", policy(allowUnixSockets=["~/.s.PGSQL.5432"])).stdout == "42\n"


def test_ssh(user):
    servers.sshd(user, "git.test")
    works_only_when_allowed(user, "git.test", "echo hi | ssh -p 2222 git.test cat", "hi\n")


@pytest.mark.parametrize("cordon", [{}, NO_BROKER], ids=["broker", "no-broker"])
def test_git_clones_and_pushes_over_ssh(user, cordon):
    servers.sshd(user, "git.test")
    user.prepare("git init -q --bare ~/origin.git")
    clone = "git clone -q ssh://git.test:2222/~/origin.git copy"
    refused = user.sh(clone, policy(cordon=cordon))
    assert refused.returncode == 128 and "cordon: blocked git.test" in refused.stderr
    result = user.sh(f"{clone} && cd copy && head -c 1M /dev/urandom >f && git add f && "
                     "git commit -qm pushed && git push -q origin main",
                     policy("git.test", cordon=cordon))
    assert result.returncode == 0, result.stderr
    assert user.prepare("git -C ~/origin.git log --format=%s") == "pushed\n"


def test_node_fetch(user):
    servers.require(user, "node")
    servers.nginx(user, "api.test")
    user.write("get.mjs", 'for (const url of ["http://api.test:8080", "https://api.test:8443"])\n'
                          "  process.stdout.write(await (await fetch(url)).text());")
    works_only_when_allowed(user, "api.test", "NODE_EXTRA_CA_CERTS=~/api.test.pem node get.mjs",
                            "hello\nhello\n")


def test_java_http_client(user):
    servers.require(user, "java", "javac")
    servers.nginx(user, "api.test")
    user.write("Get.java", """import java.net.http.*;
        class Get { public static void main(String[] urls) throws Exception {
            for (var url : urls) try {
                System.out.print(HttpClient.newHttpClient().send(
                    HttpRequest.newBuilder(java.net.URI.create(url)).build(),
                    HttpResponse.BodyHandlers.ofString()).body());
            } catch (java.net.ConnectException error) { System.out.println("refused"); }
            System.exit(0); } }""")
    result = user.run("java", "-XX:TieredStopAtLevel=1", "Get.java", "http://api.test:8080",
                      "http://other.test:8080", flags=policy("api.test"))
    assert result.stdout == "hello\nrefused\n", result.stderr
    assert "cordon: blocked other.test" in result.stderr


def test_curl_over_https_and_what_cordon_adds_to_its_bare_403(user):
    servers.nginx(user, "api.test")
    curl = "curl -sS --cacert ~/api.test.pem https://api.test:8443"
    result = user.sh(f"{curl}; {curl} -x $ftp_proxy; {curl} --noproxy '*'", policy("api.test"))
    assert (result.stdout, result.stderr) == ("hello\n" * 3, "")
    own, *added = user.sh(curl).stderr.splitlines()
    assert "403" in own and added == [
        "cordon: blocked api.test:8443 (curl): host is not on the allow list",
        "cordon:   to allow it: cordon config add sandbox.network.allowedDomains api.test"]


def test_python_multiprocessing_and_asyncio(box):
    web = box.web("api.test")
    box.write("work.py", f"""
import asyncio, multiprocessing

async def talk():
    async with await asyncio.start_unix_server(lambda _, out: out.write(b"own\\n"), "own.sock"):
        reader, _ = await asyncio.open_unix_connection("own.sock")
        print((await reader.readline()).decode(), end="")
    reader, writer = await asyncio.open_connection("api.test", {web.port})
    writer.write(b"GET / HTTP/1.0\\r\\n\\r\\n")
    print((await reader.read()).split()[-1].decode())

if __name__ == "__main__":
    with multiprocessing.get_context("forkserver").Pool(1) as pool:
        print(pool.map(abs, [-1, -2]))
    with multiprocessing.Manager() as manager:
        print(manager.dict(a=1))
    asyncio.run(talk())
""")
    result = box.run("python3", "work.py", flags=policy("api.test"))
    assert (result.stdout, result.stderr) == ("[1, 2]\n{'a': 1}\nown\nhello\n", "")
