"""Projects with dependencies, for each real build tool."""

import json
import os

from policy import nest
from registries import HOST, ROOT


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


def npm(registry, names, offline):
    box = registry.box
    registry.npm(names[-1])
    box.write("web/package.json", '{"workspaces": ["app"]}')
    box.write("web/app/package.json", '{"name": "app"}')
    box.write("web/.npmrc", f"registry={registry.url}/\naudit=false\nupdate-notifier=false\n")
    return (f"cd web && npm install {'--offline' * offline} -w app {names[-1]} && cd app"
            + "".join(f" && node -p \"require('{name}')\"" for name in names))


def pip(registry, names, offline):
    registry.wheel(names[-1])
    return (f"python3 -m venv .venv && .venv/bin/pip install -q --disable-pip-version-check "
            f"{'--no-index' * offline} -i {registry.url}/simple --trusted-host {HOST} {names[-1]}"
            + "".join(f" && .venv/bin/python -c 'import {n}; print({n}.NAME)'" for n in names))


def pre_commit(registry, names, offline):
    for name in () if offline else names[-1:]:
        registry.hook(name)
    registry.box.write(".pre-commit-config.yaml", json.dumps({"repos": [
        {"repo": f"{registry.url}/{name}/.git", "rev": "v1", "hooks": [{"id": name}]}
        for name in names]}))
    return "pre-commit run --all-files --verbose"


OFFLINE = ["--settings", json.dumps(nest({"sandbox.network.deniedDomains": [HOST]}))]


def build(registry, tool, names, inside=True, offline=False):
    box = registry.box
    line = tool(registry, names, offline)
    result = (box.sh(line, flags=OFFLINE if offline else [], timeout=300) if inside
              else box.host("bash", "-c", line, timeout=300))
    assert result.returncode == 0, result.stdout + result.stderr
    said = [line for line in result.stderr.splitlines() if "cordon:" in line]
    if tool is pnpm and said:  # once, after an install outside
        assert len(said) == 2 and "hard-linked node_modules" in said[0], said
    else:
        assert said == []
    assert [word for word in result.stdout.splitlines() if word in names] == names
