"""Tiny packages in the formats of several registries, as files for a web server."""

import base64
import hashlib
import http
import io
import json
import tarfile
import zipfile
from pathlib import Path

from web import Handler

HOST = "registry.example.test"
ROOT = Path("/tmp/registry")


class Files(Handler):
    def do_GET(self, with_body=True):
        path = ROOT / self.path.split("?")[0].lstrip("/")
        path = path / "index.html" if path.is_dir() else path
        body = path.read_bytes() if path.is_file() else b""
        self.send_response(http.HTTPStatus.OK if path.is_file() else http.HTTPStatus.NOT_FOUND)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body if with_body else b"")

    def do_HEAD(self):
        self.do_GET(with_body=False)


def tarball(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, text in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


class Registry:
    """Each method publishes a package whose one function or value gives its name."""

    def __init__(self, box):
        self.box = box
        box.mkdir(ROOT)
        self.url = f"http://{HOST}:{box.web(HOST, handler=Files).port}"

    def put(self, path, content):
        return self.box.write(ROOT / path, content)

    def repository(self, name, members):
        """A git repository that plain HTTP can serve."""
        for path, content in members.items():
            self.box.write(ROOT / name / path, content, 0o755)
        self.box.prepare("git init -q; git add .; git commit -qm m; git tag -f v1;"
                         "git update-server-info", cwd=ROOT / name)

    def crate(self, name):
        crate = tarball({
            f"{name}-1.0.0/Cargo.toml": f'[package]\nname = "{name}"\nversion = "1.0.0"\n',
            f"{name}-1.0.0/src/lib.rs": f'pub const NAME: &str = "{name}";\n'})
        self.put(f"crates/{name}/1.0.0/download", crate)
        entry = {"name": name, "vers": "1.0.0", "deps": [], "features": {},
                 "cksum": hashlib.sha256(crate).hexdigest()}
        self.repository("index", {"config.json": json.dumps({"dl": self.url + "/crates"}),
                                  f"{name[:2]}/{name[2:4]}/{name}": json.dumps(entry) + "\n"})

    def module(self, name):
        path = f"example.test/{name}"
        manifest = f"module {path}\n"
        self.put(f"{path}/@v/list", "v1.0.0\n")
        self.put(f"{path}/@v/v1.0.0.info", '{"Version": "v1.0.0"}')
        self.put(f"{path}/@v/v1.0.0.mod", manifest)
        self.put(f"{path}/@v/v1.0.0.zip", zipped({
            f"{path}@v1.0.0/go.mod": manifest,
            f"{path}@v1.0.0/name.go": f'package {name}\nconst Name = "{name}"\n'}))

    def jar(self, name):
        source = self.put(f"{name}.java",
                          f'public class {name} {{ public static String name = "{name}"; }}')
        self.box.prepare(f"javac {source}")
        stem = f"test/{name}/1.0/{name}-1.0"
        pom = (f"<project><modelVersion>4.0.0</modelVersion><groupId>test</groupId>"
               f"<artifactId>{name}</artifactId><version>1.0</version></project>").encode()
        jar = zipped({f"{name}.class": source.with_suffix(".class").read_bytes()})
        for ending, content in (".pom", pom), (".jar", jar):
            self.put(stem + ending, content)
            self.put(stem + ending + ".sha1", hashlib.sha1(content).hexdigest())

    def maven_plugins(self):
        """Debian's."""
        for group in Path("/usr/share/maven-repo").iterdir():
            (ROOT / group.name).symlink_to(group)

    def npm(self, name):
        manifest = {"name": name, "version": "1.0.0"}
        package = tarball({"package/package.json": json.dumps(manifest),
                           "package/index.js": f"module.exports = '{name}'\n"})
        digest = base64.b64encode(hashlib.sha512(package).digest()).decode()
        dist = {"tarball": f"{self.url}/{name}.tgz", "integrity": "sha512-" + digest}
        self.put(f"{name}.tgz", package)
        self.put(name, json.dumps({"name": name, "dist-tags": {"latest": "1.0.0"},
                                   "time": {"1.0.0": "2020-01-01T00:00:00Z"},
                                   "versions": {"1.0.0": {**manifest, "dist": dist}}}))

    def wheel(self, name):
        file, info = f"{name}-1.0-py3-none-any.whl", f"{name}-1.0.dist-info"
        self.put(f"simple/{name}/index.html", f'<!DOCTYPE html><a href="{file}">{file}</a>')
        self.put(f"simple/{name}/{file}", zipped({
            f"{name}.py": f"NAME = '{name}'\n", f"{info}/RECORD": "",
            f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n",
            f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"}))

    def hook(self, name):
        self.repository(name, {"run": f"#!/bin/sh\necho {name}\n", ".pre-commit-hooks.yaml": (
            f"- {{id: {name}, name: hook, entry: run, language: script, always_run: true}}")})
