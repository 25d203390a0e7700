"""What `meson install` and the Debian package put on a machine."""

import json
import re
import subprocess
from pathlib import Path

import jsonschema
import pytest

from box import BUILD, CHECKOUT, SANITIZED, bind, mount
from frames import Handler2
from manual import assert_links_hold
from secure import TOKEN, configure, mask, serve, succeeded

release_only = pytest.mark.skipif(SANITIZED, reason="the sanitized build is never shipped")
GENERATED = BUILD / "assets"
PROFILES = {path.stem for path in CHECKOUT.glob("assets/profiles/*.json")}


def output(*argv, **options):
    return subprocess.run(argv, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def files_under(top):
    return {str(path.relative_to(top)) for path in top.rglob("*") if not path.is_dir()}


def subcommands():
    names = re.findall(r"^  cordon (\w+) ", output(BUILD / "cordon", "--help"), re.MULTILINE)
    assert {"run", "config", "srt"} < set(names)
    return names


def options_of(subcommand):
    text = output(BUILD / "cordon", *subcommand.split(), "--help").split("Options:")[-1]
    return set(re.findall(r"(?<![\w-])--?[a-zA-Z][a-z-]*", text))


def key_names():
    return [key["name"] for key in json.loads(output(BUILD / "cordon", "config", "keys", "--json"))]


def manual(page):
    result = subprocess.run(["man", "--warnings", "--nh", "--nj", "-l", GENERATED / page],
                            env={"PATH": "/usr/bin:/bin", "MANWIDTH": "200"},
                            capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def does_its_main_job(box, prefix):
    bind(prefix / "bin", "/tmp/bin")
    mount("tmpfs", CHECKOUT, "tmpfs")
    web = box.web("files.example.test", "other.example.test")
    box.prepare("git init -q; cordon config add sandbox.network.allowedDomains files.example.test")
    result = box.host("cordon-prefix", f"""
        curl -sS -o fetched http://files.example.test:{web.port}/
        curl -sS http://other.example.test:{web.port}/
        touch ~/outside""")
    assert box.path("fetched").read_text() == "hello\n"
    assert len(web.requests) == 1 and "blocked other.example.test" in result.stderr
    assert "Read-only file system" in result.stderr and not box.path("~/outside").exists()

    box.prepare("cordon run --stage touch staged; test ! -e staged; cordon changes apply")
    assert box.path("staged").exists()
    assert {each["name"] for each in box.json("config", "profiles")} == PROFILES

    server = serve(box, protocols=["h2"], handler=Handler2)
    configure(box, mask("TOKEN", extract="(.+)"))
    fetched = box.sh(f'curl -sS -H "X: $TOKEN" -w "%{{http_version}}" {server.url}',
                     env={"TOKEN": TOKEN})
    assert succeeded(fetched) == "hello\n2" and server.requests[0].headers["X"] == TOKEN

    panel = box.terminal("cordon")
    panel.expect("6 Terminal")
    panel.send("6")
    panel.expect("tester@")
    panel.send("echo inside=$CORDON\r")
    panel.expect("inside=1")
    assert "Claude Code" in box.prepare("cordon hook --install >/dev/null; cordon doctor")
    assert_links_hold(prefix / "share/doc/cordon")


def test_an_install_is_complete_and_needs_nothing_from_the_checkout(user):
    output("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", "/tmp/staged")
    prefix = next(Path("/tmp/staged").rglob("bin"), None).parent
    assert files_under(prefix) == {
        "bin/cordon", "bin/cordon-prefix", "share/doc/cordon/copyright",
        "share/doc/cordon/README.md", "share/doc/cordon/assets/panel.svg",
        *(f"share/doc/cordon/docs/{page.name}" for page in CHECKOUT.glob("docs/*.md")),
        "share/man/man1/cordon.1", "share/man/man5/cordon-settings.5",
        "share/bash-completion/completions/cordon.bash", "share/zsh/site-functions/_cordon",
        "share/fish/vendor_completions.d/cordon.fish",
        "share/cordon/settings.schema.json", "share/cordon/apparmor/cordon"}
    does_its_main_job(user, prefix)


@release_only
def test_the_package_names_its_libraries_and_comes_and_goes_cleanly(user):
    package = output(CHECKOUT / "assets/packaging/build-deb", BUILD, "/tmp").strip()
    version = user.cordon("--version").stdout.split()[1]
    assert package == f"/tmp/cordon_{version}_{output('dpkg', '--print-architecture').strip()}.deb"

    depends = re.findall(r"(?:^|, )([\w.+-]+)", output("dpkg-deb", "-f", package, "Depends"))
    libraries = set(re.findall(rb"lib[\w-]+\.so\.\d+", (BUILD / "cordon").read_bytes()))
    assert {b"libssl.so.3", b"libuv.so.1"} < libraries
    owners = output("dpkg-query", "-S", *(f"*-linux-gnu/{name.decode()}" for name in libraries))
    needed = {line.split(":")[0] for line in owners.splitlines() if not line.startswith("divers")}
    assert {name.removesuffix("t64") for name in needed} <= {
        name.removesuffix("t64") for name in depends}

    root = Path("/tmp/root")
    (root / "var/lib/dpkg").mkdir(parents=True)
    (root / "etc/apparmor.d/abi").mkdir(parents=True)
    profile = root / "etc/apparmor.d/cordon"

    def dpkg(*arguments):
        output("dpkg", f"--root={root}", "--log=/dev/null", "--force-depends",
               "--force-script-chrootless", *arguments, env=user.env)

    dpkg("--install", package)
    assert not profile.is_symlink(), "an older AppArmor could not read it"
    (root / "etc/apparmor.d/abi/4.0").touch()
    dpkg("--install", package)
    assert "userns," in (root / profile.readlink().relative_to("/")).read_text()
    dpkg("--remove", "cordon")
    assert not profile.is_symlink() and not files_under(root / "usr")
    dpkg("--install", package)
    does_its_main_job(user, root / "usr")


@release_only
def test_the_program_is_hardened():
    elf = output("readelf", "-W", "--dynamic", "--segments", "--dyn-syms", BUILD / "cordon")
    assert re.search(r"FLAGS_1.*NOW PIE", elf) and "GNU_RELRO" in elf
    assert re.search(r"GNU_STACK.* RW ", elf) and not re.search("RPATH|RUNPATH|TEXTREL", elf)
    assert "__stack_chk_fail" in elf and re.search(r"__\w*printf_chk", elf)
    assert not re.search(r"NEEDED.*lib(ssl|crypto|pcre2|vterm)", elf), "every start would pay"


def test_the_manual_names_every_subcommand_option_and_key():
    page = manual("cordon.1")
    words = set(re.findall(r"[\w-]+", page))
    for name in subcommands():
        assert f"cordon {name}" in page
        assert options_of(name) <= words
    assert set(key_names()) <= set(manual("cordon-settings.5").split())


def test_the_manuals_examples_work(user):
    user.prepare("git init -q")
    user.write("Makefile", "all:\n\t@echo built\n")
    examples = manual("cordon.1").split("EXAMPLES")[1]
    *lines, question = re.findall(r"^ +(cordon .*)", examples, re.MULTILINE)
    assert user.prepare("\n".join(lines)).startswith("built\n")
    assert user.host("bash", "-c", question).returncode == 1
    assert user.json("check", "read", user.mkdir("~/.ssh"))["verdict"] == "deny"


def test_the_schema_takes_the_manuals_example_and_refuses_a_wrong_type(user):
    validator = jsonschema.Draft7Validator(
        json.loads((GENERATED / "settings.schema.json").read_text()))
    validator.check_schema(validator.schema)
    text = manual("cordon-settings.5").split("EXAMPLE")[1]
    example = json.loads(text[text.index("{"):text.rindex("}") + 1])
    validator.validate(example)
    assert not validator.is_valid({"sandbox": {"network": {"allowedDomains": [1]}}})
    user.settings("user", example)
    assert user.json("check", "host", "a.example.test")["verdict"] == "allow"


# Each of these returns, for every line, the words that Tab offers at its end, and then "==".

def complete_in_bash(user, lines):
    return user.host("bash", "-c", r"""
        source /tmp/completions/cordon.bash
        for line; do
            read -ra COMP_WORDS <<<"$line."
            COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
            COMP_WORDS[COMP_CWORD]=${COMP_WORDS[COMP_CWORD]%.}
            _cordon
            printf '%s\n' "${COMPREPLY[@]}" ==
        done""", "bash", *lines).stdout


def complete_in_fish(user, lines):
    return user.host("fish", "-c", r"""
        source /tmp/completions/cordon.fish
        for line in $argv
            complete -C $line | string replace -r '\t.*' ''
            echo ==
        end""", *lines).stdout


def complete_in_zsh(user, lines):
    """zsh completes only on a terminal. Its compadd is wrapped, to tell what it is given."""
    user.write("~/.zshrc", """
        fpath=(/tmp/completions $fpath)
        autoload compinit && compinit -u -D
        compadd() {
            local -a found
            (( ${@[(I)-[OAD]]} )) || builtin compadd -O found "$@"
            print -rl -- $found >>~/offered
            builtin compadd "$@"
        }
        tell() { zle complete-word; print '==' >>~/offered; BUFFER= }
        unsetopt autolist automenu
        zle -N tell && bindkey '^T' tell && PS1=ready""")
    screen = user.terminal("zsh", "-di")
    screen.expect("ready")
    screen.send("".join(line + "\x14" for line in lines) + "exit\r")
    screen.wait()
    return user.path("~/offered").read_text()


@pytest.mark.parametrize("complete", [complete_in_bash, complete_in_fish, complete_in_zsh])
def test_tab_offers_every_subcommand_option_and_key(user, complete):
    for name in ("cordon.bash", "cordon.fish", "_cordon"):
        user.write(f"/tmp/completions/{name}", (GENERATED / name).read_text())
    user.write("notes.txt", "")
    user.mkdir("nested")
    wanted = {
        "cordon ": set(subcommands()),
        "cordon -": options_of(""),
        **{f"cordon {each} -": options_of(each) for each in subcommands()},
        "cordon check ": {"read", "write", "socket", "host", "command"},
        "cordon check read no": {"notes.txt"},
        "cordon config ": {"set", "unset", "add", "remove", "keys", "schema"},
        "cordon config add --scope ": {"local", "project", "user"},
        "cordon config add --scope user ": set(key_names()),
        "cordon gate --permission-mode a": {"acceptEdits", "auto"},
        "cordon run --add-dir n": {"nested"},
        "cordon run --timeout 5 -- whoam": {"whoami"},
        "cordon run --stage -- whoam": {"whoami"},
        "cordon run --stage --tr": {"--trace"},
        "cordon run cat no": {"notes.txt"},
    }
    answers = [{word.rstrip("/=") for word in answer.split()}
               for answer in complete(user, list(wanted)).split("==\n")[:-1]]
    assert len(answers) == len(wanted)
    offered = dict(zip(wanted, answers))
    assert {line: words - offered[line] for line, words in wanted.items()
            if words - offered[line]} == {}
    assert "--publish" not in offered["cordon log -"]
    assert "notes.txt" not in offered["cordon run --add-dir n"]
