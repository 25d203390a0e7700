"""Real builds with dependencies, with no setting but a host. Run by `./dev test --toolchains`.

CORDON_TOOLCHAINS may list directories with other releases of the tools, as PATH does.
"""

import json
import os

import pytest

from policy import nest
from registries import HOST, ROOT, Registry

pytestmark = pytest.mark.skipif("CORDON_TOOLCHAINS" not in os.environ,
                                reason="needs ./dev test --toolchains")


@pytest.fixture
def registry(user):
    user.env["PATH"] = os.environ["CORDON_TOOLCHAINS"] + ":" + user.env["PATH"]
    user.settings("user", nest({"sandbox.network.allowedDomains": [HOST]}))
    user.prepare("git init -q")
    return Registry(user)


# Each of these publishes the packages, makes the project need them, and returns a line that builds
# it and prints their names.

def cargo(registry, names, offline):
    box = registry.box
    for name in () if offline else names[-1:]:
        registry.crate(name)
    box.write(".cargo/config.toml", f'[registries.mock]\nindex = "file://{ROOT}/index"\n')
    box.write("Cargo.toml", '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n'
              "[dependencies]\n" + "".join(f'{name} = {{ version = "1", registry = "mock" }}\n'
                                           for name in names))
    box.write("src/main.rs", "fn main() {" + "".join(f'println!("{{}}", {name}::NAME);'
                                                     for name in names) + "}")
    return "cargo run -q" + " --offline" * offline


def go(registry, names, offline):
    box = registry.box
    registry.module(names[-1])
    box.prepare(f"go env -w GOPROXY={registry.url} GOSUMDB=off")
    if not box.path("go.mod").exists():
        box.write("go.mod", "module app\ngo 1.19\n")
    box.write("main.go", 'package main\nimport "fmt"\n'
              + "".join(f'import "example.test/{name}"\n' for name in names)
              + "func main() {" + "".join(f"fmt.Println({name}.Name);" for name in names) + "}")
    return "GOPROXY=off go run ." if offline else f"go get example.test/{names[-1]} && go run ."


def write_java(registry, names, offline):
    for name in () if offline else names[-1:]:
        registry.jar(name)
    registry.box.write("src/main/java/App.java", "class App { public static void main(String[] a) {"
                       + "".join(f"System.out.println({name}.name);" for name in names) + "}}")


def maven(registry, names, offline):
    box = registry.box
    if not (ROOT / "org").exists():
        registry.maven_plugins()
    write_java(registry, names, offline)
    box.write("settings.xml", f"<settings><mirrors><mirror><id>mock</id><url>{registry.url}</url>"
                              "<mirrorOf>*</mirrorOf></mirror></mirrors></settings>")
    plugins = "".join(
        f"<plugin><artifactId>{name}</artifactId><version>{newest(name)}</version></plugin>"
        for name in ("maven-resources-plugin", "maven-compiler-plugin"))
    box.write("pom.xml", f"""<project><modelVersion>4.0.0</modelVersion><groupId>test</groupId>
        <artifactId>app</artifactId><version>1</version><build><plugins>{plugins}</plugins></build>
        <properties><maven.compiler.release>11</maven.compiler.release></properties>
        <dependencies>""" + "".join(
        f"<dependency><groupId>test</groupId><artifactId>{name}</artifactId>"
        "<version>1.0</version></dependency>" for name in names) + "</dependencies></project>")
    jars = "".join(f":${{MAVEN_USER_HOME:-$HOME/.m2}}/repository/test/{name}/1.0/{name}-1.0.jar"
                   for name in names)
    return (f"mvn -B -q -s settings.xml {'-o' * offline} compile >&2 && "
            f"java -cp target/classes{jars} App")


def newest(plugin):
    versions = os.listdir(ROOT / "org/apache/maven/plugins" / plugin)
    return max(versions, key=lambda version: [int(part) for part in version.split(".")])


def gradle(registry, names, offline):
    write_java(registry, names, offline)
    registry.box.write("settings.gradle", "")
    registry.box.write("build.gradle", f"""apply plugin: 'application'
        if (project.hasProperty('mainClassName')) mainClassName = 'App'
        else application.mainClass = 'App'
        repositories {{ maven {{ url = '{registry.url}'
            if (it.hasProperty('allowInsecureProtocol')) allowInsecureProtocol = true }} }}
        """ + "".join(f"dependencies {{ implementation 'test:{name}:1.0' }}\n" for name in names))
    return f"gradle -q $([ $CORDON ] || echo --no-daemon) {'--offline' * offline} run"


def pnpm(registry, names, offline):
    box = registry.box
    for name in () if offline else names[-1:]:
        registry.npm(name)
    if not box.path("package.json").exists():
        box.write("package.json", "{}")
        box.write("pnpm-workspace.yaml", "packages: [app]\nupdateNotifier: false\n")
        box.write("app/package.json", '{"name": "app"}')
        box.write(".npmrc", f"registry={registry.url}/\nupdate-notifier=false\n")
    install = ("rm -rf node_modules app/node_modules; pnpm install --offline" if offline
               else f"pnpm --filter app add {names[-1]}")
    return install + " && cd app" + "".join(f" && node -p \"require('{n}')\"" for n in names)


def pre_commit(registry, names, offline):
    for name in () if offline else names[-1:]:
        registry.hook(name)
    registry.box.write(".pre-commit-config.yaml", json.dumps({"repos": [
        {"repo": f"{registry.url}/{name}/.git", "rev": "v1", "hooks": [{"id": name}]}
        for name in names]}))
    return "pre-commit run --all-files --verbose"


CACHES = {cargo: [".cargo"], go: ["go", ".cache/go-build"], maven: [".m2"], gradle: [".gradle"],
          pnpm: [".local/share/pnpm", ".cache/pnpm"], pre_commit: [".cache/pre-commit"]}
OFFLINE = ["--settings", json.dumps(nest({"sandbox.network.deniedDomains": [HOST]}))]


def build(registry, tool, names, inside=True, offline=False):
    box = registry.box
    line = tool(registry, names, offline)
    result = (box.sh(line, flags=OFFLINE if offline else [], timeout=300) if inside
              else box.host("bash", "-c", line, timeout=300))
    assert result.returncode == 0, result.stdout + result.stderr
    said = [line for line in result.stderr.splitlines() if "cordon:" in line]
    assert all(tool is gradle and "left running (java" in line for line in said)  # its daemon
    assert [word for word in result.stdout.splitlines() if word in names] == names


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
    assert box.sh("echo >>app/node_modules/first/index.js").returncode == 0
    assert (real_cache(box, pnpm) != before) == linked


def test_pip_installs_into_a_virtual_environment(registry):
    registry.wheel("first")
    result = registry.box.sh(
        f"python3 -m venv v && v/bin/pip install -q --disable-pip-version-check first "
        f"-i {registry.url}/simple --trusted-host {HOST} && "
        "v/bin/python -c 'import first; print(first.NAME)'", timeout=300)
    assert (result.stdout, result.stderr) == ("first\n", "")


def test_npm_installs_a_workspace(registry):
    box = registry.box
    registry.npm("first")
    box.write("package.json", '{"workspaces": ["app"]}')
    box.write("app/package.json", '{"name": "app"}')
    box.write(".npmrc", f"registry={registry.url}/\naudit=false\nupdate-notifier=false\n")
    result = box.sh("npm install -w app first >&- && cd app && node -p \"require('first')\"")
    assert result.stdout == "first\n", result.stderr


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
