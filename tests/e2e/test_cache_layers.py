"""A cache with a layer on it: commands change what they like, and the real one stays as it is."""

import random
import shutil

import pytest

from box import mount
from policy import Shell, expect, files, filesystem, link, nest, tree

CACHES = ["~/.cargo", "~/go/pkg", "~/.m2", "~/.gradle", "~/.local/share/pnpm", "~/.cache/pnpm",
          "~/.cache/pre-commit"]
LIST = "find . -type f -exec grep -H . {} + -o -print | sort"


def output(box, line, **options):
    result = box.sh(line, **options)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def test_changes_last_for_the_project_and_never_reach_the_real_cache(box):
    expect(box, {f"{cache}/{name}": access for cache in CACHES
                 for name, access in (("old", "rw"), ("deep/new", "w"))} | {"~/go/bin/tool": "-"})
    output(box, "echo poison | tee " + " ".join(cache + "/old" for cache in CACHES))
    read = "cat " + " ".join(cache + "/old" for cache in CACHES)
    assert output(box, read) == "poison\n" * len(CACHES)
    assert output(box, read, cwd=box.mkdir("~/other")) == "content\n" * len(CACHES)
    assert box.prepare(read) == "content\n" * len(CACHES)
    assert all(tree(box.path(cache)) == ["old"] for cache in CACHES)
    files(box, "~/.m2/deep/later")
    assert output(box, "ls ~/.m2/deep") == "later\nnew\n"
    shutil.rmtree(box.path("~/.cache/cordon"))
    assert output(box, read) == "content\n" * len(CACHES)


@pytest.mark.parametrize("seed", range(3))
def test_run_after_run_it_is_like_a_plain_directory(user, seed):
    chance = random.Random(seed)
    for top in "~/.cargo", "~/plain":
        files(user, *(f"{top}/{name}" for name in ("a/a/a", "a/b", "b/a", "b/b/b", "c")))
    for step in range(15):
        line = ""
        for _ in range(4):
            path = "/".join(chance.choices("abc", k=chance.randint(1, 3)))
            line += chance.choice([f"rm -rf {path}", f"mkdir -p {path}", f"echo {step} >>{path}",
                                   f"rm -rf {path}; mkdir -p {path}/c"]) + ";"
        line = f"{{ {line} }} 2>/dev/null; true"
        output(user, f"cd ~/.cargo; {line}")
        assert output(user, f"cd ~/.cargo; {LIST}") == user.prepare(
            f"set +e; cd ~/plain; {line}; {LIST}"), line


def test_read_only_directories_are_kept_too(user):
    files(user, "~/go/pkg/mod/old")
    output(user, "cd ~/go/pkg/mod; mkdir m; echo 1 >m/f; chmod -R a-w m")
    assert output(user, "cat ~/go/pkg/mod/m/f") == "1\n"


def test_runs_at_the_same_time_each_keep_their_changes(user):
    files(user, "~/.m2/repository/old")
    shells = [Shell(user) for _ in range(3)]
    for number, shell in enumerate(shells):
        assert shell.succeeds(f"cd ~/.m2/repository; mkdir -p g/{number}; echo >g/{number}/jar")
    assert [shell.end() for shell in shells] == [""] * 3
    assert output(user, "cd ~/.m2/repository; echo g/*/jar") == "g/0/jar g/1/jar g/2/jar\n"


def test_what_mounts_leave_behind_does_not_pile_up(user):
    files(user, "~/.cargo/old")
    output(user, "true")
    spent, = user.home.glob(".cache/cordon/*/cargo.runs/0/spent")
    for number in range(300):
        user.mkdir(spent / f"old{number}")
    output(user, "true")
    assert len(list(spent.iterdir())) <= 256


def test_denies_hold_inside_it(box):
    box.settings("user", filesystem(
        denyRead=["~/.cargo/credentials.toml", "~/.cargo/a/keys", "~/.cargo/later", "~/.netrc"],
        allowRead=["~/.cargo/a/keys/public"], denyWrite=["~/.cargo/bin"]))
    expect(box, {"~/.cargo/credentials.toml": "", "~/.cargo/a/keys/k": "", "~/.netrc": "",
                 "~/.cargo/a/keys/public": "r", "~/.cargo/bin/cargo": "r", "~/.cargo/a/f": "rw"})
    shell = Shell(box)
    box.prepare("cd ~/.cargo; echo real >new; mv new credentials.toml; echo real >later;"
                "mv a/keys a/old; mkdir a/keys; echo real >a/keys/k; touch ~/wakes-the-guard")
    for _ in range(20):
        assert not shell.succeeds("cd ~/.cargo; grep -s real credentials.toml later a/keys/k")
    assert shell.succeeds("echo more >>~/.cargo/a/f")
    shell.end()


def test_what_the_host_renames_in_it_stays_hidden(user):
    files(user, "~/.cargo/credentials.toml")
    user.settings("user", filesystem(denyRead=["~/.cargo/credentials.toml"]))
    shell = Shell(user)
    user.prepare("cd ~/.cargo; mv credentials.toml old")
    shell.wait_for("test -e ~/.cargo/old && ! cat ~/.cargo/old")


def test_a_masked_file_stays_masked(user):
    user.write("~/.m2/settings.xml", "<password>hunter2hunter2</password>\n")
    user.settings("user", nest({
        "sandbox.network": {"tlsTerminate": {}, "allowedDomains": ["a.test"]},
        "sandbox.credentials.files": [{"path": "~/.m2/settings.xml", "mode": "mask",
                                       "extract": "<password>(.*)</password>"}]}))
    seen = output(user, "mkdir ~/.m2/repository; cat ~/.m2/settings.xml")
    assert "<password>" in seen and "hunter2" not in seen


def test_a_link_in_the_projects_layer_is_not_followed(user):
    files(user, "~/.cargo/d/old", "~/notes/f")
    own = user.path(output(user, "echo -n $GOCACHE")).parent
    output(user, f"echo new >~/.cargo/d/f; ln -s ~/notes {own}/cargo/d")
    assert output(user, "cat ~/.cargo/d/f") == "new\n"
    output(user, f"rm -r {own}/cargo; ln -s ~/notes {own}/cargo")
    output(user, "echo new >~/.cargo/f")
    assert tree(user.path("~/notes")) == ["f"] and user.prepare("cat ~/notes/f") == "content\n"


def test_a_granted_cache_is_left_alone(user):
    files(user, "~/.cargo/registry/old", "~/.m2/old", "~/.npm/old")
    user.settings("user", filesystem(allowWrite=["~/.cargo/registry", "~/.m2", "~/.npm"]))
    assert output(user, "touch ~/.cargo/registry/new ~/.m2/new; echo $CARGO_HOME$npm_config_cache"
                        "; echo $MAVEN_OPTS | grep -c repo.local; true") == "\n0\n"
    assert user.path("~/.cargo/registry/new").exists() and user.path("~/.m2/new").exists()
    expect(user, {"~/.cargo/config.toml": "r"})


def test_it_follows_the_users_variables_and_links(user):
    files(user, "~/rust/old", "~/disk/old")
    link(user, "~/.gradle", "~/disk")
    expect(user, {"~/rust/old": "rw", "~/.gradle/old": "rw"},
           env={"CARGO_HOME": user.path("~/rust")})
    user.settings("project", {"env": {"CARGO_HOME": str(user.path("~/rust"))}})
    expect(user, {"~/rust/old": "r"}, flags=["--trust"])


def test_an_absent_or_hidden_cache_is_replaced_by_the_projects(user):
    files(user, "~/.gradle/secret")
    user.settings("user", filesystem(denyRead=["~/.gradle"]))
    names = "$CARGO_HOME $GOPATH $GRADLE_USER_HOME $MAVEN_USER_HOME $PRE_COMMIT_HOME"
    for place in output(user, f"mkdir {names}; echo {names}").split():
        assert place.startswith("/tmp/home/.cache/cordon/")
    expect(user, {"~/.gradle/secret": "", "~/.cargo/f": "-"})


def test_one_that_is_opened_in_a_hidden_home_gets_its_layer(user):
    user.settings("user", nest({"permissions.blockReadsOutsideWorkingDirectories": True,
                                "sandbox.filesystem.allowRead": ["~/.cargo"]}))
    expect(user, {"~/.cargo/old": "rw", "~/.m2/old": ""})


def test_pnpm_is_told_the_store_that_it_has_outside(user):
    line = "echo $npm_config_store_dir $XDG_RUNTIME_DIR"
    files(user, "package-lock.json")
    assert output(user, line) == "\n"
    files(user, "pnpm-lock.yaml")
    store, runtime = output(user, line).split()
    assert store == "/tmp/home/.local/share/pnpm/store" and runtime.startswith("/tmp/cordon-")
    expect(user, {store + "/f": "w"})
    assert tree(user.path("~/.local/share/pnpm")) == []
    user.write("~/.npmrc", "store-dir=/elsewhere\n")
    user.settings("user", nest({"sandbox.network.allowUnixSockets": ["/tmp/run/wayland-0"]}))
    assert output(user, line, env={"XDG_RUNTIME_DIR": "/tmp/run"}) == "/tmp/run\n"


def test_it_can_be_declined(user):
    user.settings("project", {"cordon": {"redirectCaches": False}})
    expect(user, {"~/.cargo/old": "r"})


def test_where_changes_cannot_be_kept_they_last_for_the_run(user):
    files(user, "~/.cargo/old")
    layers = user.mkdir("~/layers")
    mount("tmpfs", layers, "tmpfs")
    lower, upper, work = (user.mkdir(layers / name) for name in ("lower", "upper", "work"))
    mount("overlay", user.mkdir("~/.cache"), "overlay",
          options=f"lowerdir={lower},upperdir={upper},workdir={work}")
    assert output(user, "cd ~/.cargo; touch new; ls") == "new\nold\n"
    assert output(user, "ls ~/.cargo") == "old\n"


def test_an_overlay_that_the_kernel_refuses_is_named(user):
    files(user, "~/.cargo/old")
    cache, empty = user.path("~/.cargo"), user.mkdir("~/empty")
    for _ in range(2):  # as many as the kernel stacks
        mount("overlay", cache, "overlay", options=f"lowerdir={cache}:{empty}")
    result = user.sh("cat ~/.cargo/old")
    assert result.stdout == "content\n" and f"the cache {cache} stays read-only" in result.stderr


def test_with_a_mount_inside_it_stays_read_only(user):
    mount("tmpfs", user.mkdir("~/.cargo/registry"), "tmpfs")
    files(user, "~/.cargo/registry/old")
    result = user.sh("cat ~/.cargo/registry/old; touch ~/.cargo/new")
    assert result.stdout == "content\n" and "Read-only" in result.stderr
    assert "mounted on ~/.cargo/registry" in result.stderr
    assert "mounted on ~/.cargo/registry" in user.cordon("doctor").stdout
    expect(user, {"~/.cargo/new": "-"})
    assert output(user, "mkdir $CARGO_HOME && echo $CARGO_HOME").startswith("/tmp/home/.cache/")


def test_a_cache_that_is_a_mount_gets_its_layer(user):
    mount("tmpfs", user.mkdir("~/.cargo"), "tmpfs")
    expect(user, {"~/.cargo/old": "rw"})


@pytest.mark.parametrize("path, cure", [
    ("node_modules/.pnpm/a@1.0.0/node_modules/a/package.json", "package-import-method"),
    (".venv/lib/python3.11/site-packages/a-1.dist-info/METADATA", "UV_LINK_MODE")])
def test_packages_that_are_hard_linked_to_a_cache_are_named_once(user, path, cure):
    files(user, path)
    output(user, "true")
    user.prepare(f"ln {path} ~/cached")
    assert user.run("true", flags=["--quiet"]).stderr == ""
    assert cure in user.run("true").stderr
    output(user, "true")
    assert cure in " ".join(user.cordon("doctor").stdout.split())


def test_a_trace_finds_nothing_refused_there(user):
    files(user, "~/.cargo/old")
    output(user, "touch ~/.cargo/new", flags=["--trace"])
