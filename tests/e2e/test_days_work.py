"""A day's work with the real tools, with no setting but hosts and a profile for the key.

The builds are run by `./dev test --toolchains`. CORDON_TOOLCHAINS may list directories with other
releases of the tools, as PATH does.
"""

import os
import re

import pytest

import servers
from policy import nest
from registries import HOST, Registry
from test_key_agents import ssh_agent
from toolchains import build, cargo, go, gradle, maven, npm, pip, pnpm, pre_commit

ORIGIN = "ssh://git.test:2222/tmp/home"
CACHES = {cargo: [".cargo"], go: ["go", ".cache/go-build"], maven: [".m2"], gradle: [".gradle"],
          pnpm: [".local/share/pnpm", ".cache/pnpm"], pre_commit: [".cache/pre-commit"]}


def use_toolchains(box):
    if "CORDON_TOOLCHAINS" not in os.environ:
        pytest.skip("needs ./dev test --toolchains")
    box.env["PATH"] = os.environ["CORDON_TOOLCHAINS"] + ":" + box.env["PATH"]
    return Registry(box)


def work(box, line, **options):
    """Runs a line inside. It must succeed, without a word from Cordon."""
    result = box.sh("set -e;" + line, **options)
    assert result.returncode == 0 and "cordon:" not in result.stderr, (line, result.stderr)
    assert not re.search("^(error|fatal|warning):", result.stderr, re.M), (line, result.stderr)
    return result.stdout


@pytest.fixture
def day(user):
    """The user has cloned a project, inside, and works in it."""
    servers.sshd(user, "git.test")
    ssh_agent(user, "/tmp/ssh-day/agent.1")
    user.prepare(f"""cd; git config --global gpg.format ssh; git config --global commit.gpgSign true
        git config --global user.signingKey ~/.ssh/id_ed25519.pub
        git config --global gpg.ssh.allowedSignersFile ~/.ssh/allowed_signers
        echo "tester@example.test $(cat ~/.ssh/id_ed25519.pub)" >~/.ssh/allowed_signers
        for name in library shop; do
            git init -q $name; echo $name >$name/README; git -C $name add README
            git -C $name commit -qm first
        done
        cd shop; git -c protocol.file.allow=always submodule add -q ../library
        git config -f .gitmodules submodule.library.url {ORIGIN}/library
        git commit -qam library; git branch theirs""")
    user.settings("user", nest({"sandbox.network.allowedDomains": [HOST, "git.test"],
                                "cordon.profiles": ["ssh-agent"]}))
    work(user, f"git clone -q {ORIGIN}/shop")
    user.project /= "shop"
    return user


def test_branch_sign_rebase_and_push(day):
    work(day, "git switch -qc mine; echo a >a; git add -A; git commit -qm mine")
    day.prepare("cd ~/shop; echo b >b; git add b; git commit -qm theirs")
    work(day, "git fetch -q; git rebase -q origin/main; git verify-commit HEAD")
    work(day, "git push -qu origin mine")
    work(day, "git commit -q --allow-empty -m more; git push -q; git switch -q theirs; git pull -q")
    assert day.prepare("git -C ~/shop log --format=%s%G? mine").split() == [
        "moreG", "mineG", "theirsG", "libraryG", "firstG"]
    assert day.prepare("git rev-parse --abbrev-ref mine@{u} theirs@{u}; git status -s").split() == [
        "origin/mine", "origin/theirs"]


def test_submodules(day):
    assert work(day, "git submodule -q update --init; cat library/README") == "library\n"
    work(day, "cd library; git switch -qc fix; git commit -q --allow-empty -m fix;"
              "git push -qu origin fix; cd ..; git commit -qam 'newer library'")
    assert day.prepare("git -C ~/library log -1 --format=%s fix") == "fix\n"
    assert day.prepare("git status -s; git submodule foreach -q git rev-parse --abbrev-ref @{u}"
                       ) == "origin/fix\n"


@pytest.mark.parametrize("place", ["trees/w", ".claude/worktrees/w"])
def test_worktrees(day, place):
    work(day, f"git worktree add -q --track -b w {place} origin/theirs")
    work(day, "echo a >a; git add -A; git commit -qm w; git push -q origin HEAD:theirs", cwd=place)
    assert day.prepare("git -C ~/shop log -1 --format=%s theirs") == "w\n"
    assert day.prepare("git status -sb", cwd=place) == "## w...origin/theirs\n"


def test_a_dev_server_and_its_client(day):
    def start_server():
        server = day.spawn("cordon", "run", "python3", "-um", "http.server", "-b", "127.0.0.1")
        assert "port 8000" in server.stdout.readline()
        return server

    fetch = "curl -sSf localhost:8000/README"
    server = start_server()
    refused = day.sh(fetch, ["--explain"])
    assert refused.returncode != 0
    day.prepare(re.search(r"cordon config set \S*shareLocalhost true", refused.stderr)[0])
    server.terminate()
    server.wait()
    start_server()
    assert work(day, fetch) == "shop\n"


def test_builds_in_five_languages(day):
    registry = use_toolchains(day)
    for tool in cargo, go, maven, gradle, npm, pnpm, pip, pre_commit:
        build(registry, tool, ["for" + tool.__name__.replace("_", "")])
        assert tool not in CACHES or real_cache(day, tool) == {}
    work(day, "git add Cargo.* go.* pom.xml; git commit -qm builds; git push -q origin HEAD:theirs")


# Each tool by itself, inside and outside in turn.

@pytest.fixture
def registry(user):
    user.settings("user", nest({"sandbox.network.allowedDomains": [HOST]}))
    user.prepare("git init -q")
    return use_toolchains(user)


def real_cache(box, tool):
    return {path: path.read_bytes() for top in CACHES[tool] for path in (box.home / top).rglob("*")
            if path.is_file()}


@pytest.mark.parametrize("tool", CACHES)
def test_the_first_use_is_inside(registry, tool):
    build(registry, tool, ["first"])
    build(registry, tool, ["first"], offline=True)
    assert real_cache(registry.box, tool) == {}
    build(registry, tool, ["first", "second"], inside=False)


@pytest.mark.parametrize("tool", CACHES)
def test_outside_then_inside_then_outside(registry, tool):
    build(registry, tool, ["first"], inside=False)
    before = real_cache(registry.box, tool)
    build(registry, tool, ["first"], offline=True)
    build(registry, tool, ["first", "second"])
    build(registry, tool, ["first", "second"], offline=True)
    assert before and real_cache(registry.box, tool) == before
    build(registry, tool, ["first", "second", "third"], inside=False)


def test_cargo_does_not_build_again_what_it_built_outside(registry):
    build(registry, cargo, ["first"], inside=False)
    said = registry.box.run("cargo", "build").stderr
    assert "Finished" in said and "Compiling" not in said


@pytest.mark.parametrize("method, linked", [("hardlink", True), ("clone-or-copy", False)])
def test_only_a_hard_link_of_pnpms_leads_to_its_real_store(registry, method, linked):
    box = registry.box
    box.env.update(npm_config_package_import_method=method,
                   pnpm_config_package_import_method=method)
    build(registry, pnpm, ["first"], inside=False)
    before = real_cache(box, pnpm)
    result = box.sh("echo >>app/node_modules/first/index.js")
    assert result.returncode == 0 and ("package-import-method" in result.stderr) == linked
    assert (real_cache(box, pnpm) != before) == linked


def test_headless_chromium(registry):
    result = registry.box.sh(
        "chromium --headless --no-sandbox --disable-gpu --disable-background-networking "
        "--disable-component-update --host-resolver-rules='MAP * ~NOTFOUND' --no-proxy-server "
        "--dump-dom data:text/html,works", timeout=300)
    assert "<body>works</body>" in result.stdout, result.stderr


@pytest.mark.parametrize("line", ["java Temp.java", "xvfb-run -a echo works"])
def test_a_private_tmp_serves_those_that_insist_on_tmp(registry, line):
    box = registry.box
    box.write("Temp.java", """class Temp { public static void main(String[] a) throws Exception {
        java.io.File.createTempFile("temp", null); System.out.println("works"); } }""")
    box.settings("project", {"cordon": {"privateTmp": True}})
    result = box.sh(line, timeout=300)
    assert (result.stdout, result.stderr) == ("works\n", "")
