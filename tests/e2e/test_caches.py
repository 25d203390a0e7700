"""Package managers work without a grant for their cache, and cannot poison the real one."""

import hashlib
import io
import json
import tarfile

from policy import expect, filesystem, link, nest
from servers import require
from web import Handler

MANIFEST = {"name": "greeting", "version": "1.0.0"}


def tarball():
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, text in (("package.json", json.dumps(MANIFEST)), ("index.js", "// hello\n")):
            member = tarfile.TarInfo("package/" + name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


class Registry(Handler):
    package = tarball()

    def do_GET(self):
        dist = {"tarball": f"http://{self.headers['Host']}/greeting.tgz",
                "shasum": hashlib.sha1(self.package).hexdigest()}
        index = {"name": "greeting", "dist-tags": {"latest": "1.0.0"},
                 "versions": {"1.0.0": {**MANIFEST, "dist": dist}}}
        body = self.package if self.path.endswith(".tgz") else json.dumps(index).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def test_npm_installs_with_no_setting_but_its_registrys_host(user):
    require(user, "npm")
    registry = user.web("registry.example.test", handler=Registry)
    user.settings("user", nest({"sandbox.network.allowedDomains": ["registry.example.test"]}))
    user.write("package.json", "{}")
    user.write(".npmrc", f"registry=http://registry.example.test:{registry.port}/\n"
                         "audit=false\nupdate-notifier=false\n")
    result = user.run("npm", "install", "greeting")
    assert result.returncode == 0 and "cordon:" not in result.stderr, result.stderr
    assert user.path("node_modules/greeting/index.js").read_text() == "// hello\n"
    assert not user.path("~/.npm").exists() and list(user.home.glob(".cache/cordon/*/npm/_cacache"))


def cache(box, **options):
    return box.sh("echo -n $GOCACHE", **options).stdout


def test_each_project_has_its_own_cache_unless_it_declines(user):
    own = cache(user)
    assert own.startswith("/tmp/home/.cache/cordon/")
    expect(user, {own + "/f": "rw", "~/.cache/go-build/f": "r"})
    expect(user, {own + "/f": "r"}, cwd=user.mkdir("~/other"))
    assert cache(user, env={"GOCACHE": user.project / "go"}) == str(user.project / "go")
    assert cache(user, env={"GOCACHE": user.home / "go"}) == own
    user.settings("project", {"cordon": {"redirectCaches": False}})
    assert cache(user) == ""
    expect(user, {own + "/f": "r"})


def test_a_link_that_a_command_could_plant_does_not_choose_the_cache(user):
    own = user.path(cache(user)).parent
    own.rmdir()
    link(user, own, "~/notes")
    user.settings("user", filesystem(allowWrite=["~/.cache"]))
    expect(user, {"~/notes/f": "r", "~/.cache/f": "rw"})


def test_pip_is_given_a_writable_cache(user):
    assert user.sh('mkdir -p "$PIP_CACHE_DIR/http"').returncode == 0
    assert len(list(user.home.glob(".cache/cordon/*/pip/http"))) == 1
