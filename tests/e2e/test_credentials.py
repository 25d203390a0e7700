"""What a command sees of denied and masked variables and files."""

import base64
import json
import os
import re
import subprocess

import pytest

from box import wait_until
from secure import (JWT, LONG_TOKEN, SENTINEL, TOKEN, configure, deny, environment, mask, sandbox,
                    succeeded)

RUNAWAY = "^((a+)+)$"


def decode(part):
    return json.loads(base64.urlsafe_b64decode(part + "=="))


def plain(text):
    return re.sub(SENTINEL, "<fake>", text)


def contents(box, *paths, **options):
    """Each file as one command sees it, None if it is unreadable; and Cordon's own lines."""
    line = 'for file; do cat "$file" 2>/dev/null || printf unreadable; printf "\\0"; done'
    result = box.run("sh", "-c", line, "sh", *map(box.path, paths), errors="replace", **options)
    texts = succeeded(result).split("\0")[:-1]
    return [None if text == "unreadable" else text for text in texts], result.stderr


def test_denied_variables_are_removed_and_denied_files_hidden(box):
    for path in "~/key", "~/keys/one", "~/open", "local/key":
        box.write(path, "content")
    configure(box, deny("GONE", extract="("), deny("~/key"), deny("~/keys"), tls=None)
    configure(box, deny("ALSO_GONE"), deny("./local/key"), scope="project", hosts=[], tls=None)
    result = box.run("env", "-0", env={"GONE": "1", "ALSO_GONE": "2", "OTHER_TOKEN": "3"})
    seen = environment(result)
    assert "GONE" not in seen and "ALSO_GONE" not in seen and seen["OTHER_TOKEN"] == "3"
    assert result.stderr == ""
    texts, _ = contents(box, "~/key", "~/keys/one", "local/key", "~/open")
    assert texts == [None, None, None, "content"]


def test_masked_variables(user):
    env = {"SHORT": TOKEN, "TWIN": TOKEN, "LONG": LONG_TOKEN, "EMPTY": "", "WIDE": "é" * 40,
           "URL": "amqp://svc:k9Zq@mq.test/v", "WHOLE": JWT, "CLAIMS": JWT}
    value = sandbox(*map(mask, ["SHORT", "TWIN", "LONG", "EMPTY", "WIDE", "UNSET", "SET"]),
                    mask("URL", extract=":([^:@/]+)@"), mask("WHOLE", decode="jwt"),
                    mask("CLAIMS", decode="jwt", maskClaims=["sub", "n", "absent"]))
    user.settings("user", {"sandbox": value, "env": {"SET": TOKEN}})
    result = user.run("env", "-0", env=env)
    seen = environment(result)
    assert result.stderr == ""
    assert [plain(seen[name]) for name in ("SHORT", "TWIN", "SET", "EMPTY", "URL")] == [
        "<fake>", "<fake>", "<fake>", "", "amqp://svc:<fake>@mq.test/v"]
    assert seen["SHORT"] != seen["TWIN"] and "UNSET" not in seen
    assert re.fullmatch(SENTINEL + "[a-z0-9_-]{20}", seen["LONG"]) and len(seen["WIDE"]) == 80

    header, claims, _ = seen["WHOLE"].split(".")
    assert decode(header) == {"alg": "HS256", "typ": "JWT"}
    assert plain(json.dumps(decode(claims))) == '{"sub": "<fake>", "exp": 9999999999}'
    header, claims, signature = seen["CLAIMS"].split(".")
    assert header == JWT.split(".")[0] and signature != JWT.split(".")[2]
    assert plain(json.dumps(decode(claims))) == '{"sub": "<fake>", "n": 7}'
    assert environment(user.run("env", "-0", env=env))["SHORT"] != seen["SHORT"]


def test_masked_files_are_read_only_copies(box):
    files = {
        "~/whole": (TOKEN + "\n", {}, "<fake>\n"),
        "~/empty": ("", {}, ""),
        "~/with space/é": ("a\nb", {}, "<fake>"),
        "~/once": ("pw=k9Zq # was k9Zq", {"extract": r"pw=(\S+)"}, "pw=<fake> # was k9Zq"),
        "~/twice": ("pw=k9Zq # was k9Zq", {"extract": r"pw=(\S+)", "maskDuplicates": True},
                    "pw=<fake> # was <fake>"),
        "~/linked": (TOKEN, {}, "<fake>"),
        "/tmp/work/project/.env": ("A=1\nKEY=k9Zq\n", {"extract": "KEY=(.*)"}, "A=1\nKEY=<fake>\n"),
    }
    for path, (text, _, _) in files.items():
        box.write(path, text, 0o600)
    box.path("~/linked").rename(box.path("~/target"))
    box.path("~/linked").symlink_to("target")
    configure(box, mask("~/missing"), *(mask(path, **row[1]) for path, row in files.items()))
    texts, said = contents(box, *files, "~/target", "~/missing")
    assert [text and plain(text) for text in texts] == [
        *(row[2] for row in files.values()), "<fake>", None]
    assert said == ""
    result = box.sh("echo x >.env; rm .env; mv .env moved; ln .env link; echo ok >other; ls")
    assert result.stdout == "other\n" and "Read-only file system" in result.stderr
    assert box.path(".env").read_text() == "A=1\nKEY=k9Zq\n"


def test_of_two_masks_for_one_file_the_stronger_counts_under_any_name(user):
    user.write("~/key", "a=one b=two", 0o600)
    user.path("~/link").symlink_to("key")
    configure(user, mask("~/key"), scope="managed")
    configure(user, mask("~/link", extract=r"a=(\w+)"))
    assert plain(succeeded(user.sh("cat ~/key ~/link; stat -c %a ~/key"))) == "<fake><fake>600\n"


def test_a_masked_file_that_the_host_replaces_is_masked_again(user):
    user.write("~/key", TOKEN + "\n")
    configure(user, mask("~/key"))
    run = user.spawn("cordon", "run", "-c", "while read; do cat ~/key; done", stdin=subprocess.PIPE)

    def seen():
        print(file=run.stdin, flush=True)
        return plain(run.stdout.readline())

    assert seen() == "<fake>\n"
    user.write("~/new", "renewed\n").rename(user.path("~/key"))
    wait_until(lambda: seen() == "<fake>\n", "the mask to come back")


def test_a_large_file_with_many_secrets_is_masked(user):
    user.write("~/many", "".join(f"key=secret{n} {'.' * 400}\n" for n in range(10000)))
    configure(user, mask("~/many", extract=r"key=(\w+)"))
    assert user.sh("grep -c secret ~/many; sort -u ~/many | wc -l").stdout == "0\n10000\n"


def test_what_cannot_be_masked_is_denied(user):
    user.write("~/directory/key", TOKEN)
    user.write("~/glob/a.key", TOKEN)
    user.write("~/glob/a.txt", "open")
    user.write("~/odd[1]/key", TOKEN)
    user.write("~/big", b"x" * (8 * 2**20 + 1))
    user.write("~/binary", b"\xff\xfe" + TOKEN.encode())
    user.write("~/hidden/key", TOKEN)
    user.write("~/both", TOKEN)
    user.write("~/slow", "a" * 60 + "!")
    user.own(user.write("~/closed", TOKEN, 0))
    os.mkfifo(user.path("~/fifo"))
    configure(user, *map(mask, ["~/directory", "~/glob/*.key", "~/odd[1]/key", "~/big", "~/binary",
                                "~/hidden/key", "~/both", "~/closed", "~/fifo"]),
              deny("~/both"), mask("~/slow", extract=RUNAWAY),
              filesystem={"denyRead": ["~/hidden"]})
    texts, said = contents(user, "~/directory/key", "~/glob/a.key", "~/odd[1]/key", "~/big",
                           "~/binary", "~/hidden/key", "~/both", "~/slow", "~/closed",
                           "~/glob/a.txt")
    assert texts == [None] * 9 + ["open"]
    assert "~/slow hit the match limit" in said


def test_a_mask_holds_when_path_rules_are_off_and_a_deny_does_not(user):
    for path in "~/masked", "~/denied", "~/directory/key", "~/a.key":
        user.write(path, TOKEN)
    configure(user, mask("~/masked"), deny("~/denied"), mask("~/directory"), mask("~/*.key"),
              filesystem={"disabled": True})
    texts, said = contents(user, "~/masked", "~/denied", "~/directory/key", "~/a.key")
    assert list(map(plain, texts)) == ["<fake>", TOKEN, TOKEN, TOKEN]
    assert "~/directory can be neither masked nor hidden" in said
    assert "~/*.key can be neither masked nor hidden" in said


def test_a_pattern_that_finds_nothing_warns_or_denies(user):
    user.write("~/warned", TOKEN)
    user.write("~/denied", TOKEN)
    user.write("~/no-jwt", "eyJx.eyJy.z")
    configure(user, mask("WARNED", extract="no(ne)"), mask("~/warned", extract="no(ne)"),
              mask("DENIED", extract="no(ne)", onExtractNoMatch="deny"),
              mask("~/denied", extract="no(ne)", onExtractNoMatch="deny"),
              mask("~/no-jwt", decode="jwt", onExtractNoMatch="deny"))
    result = user.sh("echo $WARNED ${DENIED-unset}; cat ~/warned ~/denied ~/no-jwt",
                     env={"WARNED": "real", "DENIED": "real"})
    assert result.stdout == "real unset\n" + TOKEN
    assert "nothing in WARNED matches" in result.stderr
    assert "nothing in ~/warned matches" in result.stderr and TOKEN not in result.stderr


@pytest.mark.parametrize("entry, filesystem, cause", [
    (mask("VALUE", extract="no(ne)", onExtractNoMatch="error"), None, "nothing in it matches"),
    (mask("~/key", extract="no(ne)", onExtractNoMatch="error"), None, "nothing in it matches"),
    (mask("VALUE", extract="(none)?made"), None, "group 1"),
    (mask("~/key", extract="no(ne)", onExtractNoMatch="deny"), {"disabled": True}, "not hold"),
    (mask("~/key", extract="no(ne)", onExtractNoMatch="deny"), {"allowRead": ["~/key"]},
     "not hold"),
])
def test_a_mask_that_must_hold_and_cannot_stops_the_run(user, entry, filesystem, cause):
    user.write("~/key", TOKEN)
    configure(user, entry, filesystem=filesystem)
    result = user.run("echo", "ran", env={"VALUE": TOKEN})
    assert (result.returncode, result.stdout) == (125, "")
    assert cause in result.stderr and TOKEN not in result.stderr
    user.write("~/key", "none")
    assert user.run("echo", "ran", env={"VALUE": "nonemade"}).stdout == "ran\n"


@pytest.mark.parametrize("scope", ["user", "managed"])
def test_an_invalid_mask_becomes_a_deny_and_the_rest_stands(user, scope):
    flaws = [{"extract": r"\w+"}, {"extract": "("}, {"extract": 5}, {"decode": "base64"},
             {"decode": "jwt", "extract": "(.)"}, {"decode": "jwt", "onExtractNoMatch": "deny"},
             {"maskClaims": ["sub"]}, {"decode": "jwt", "maskClaims": []}, {"injectHosts": []},
             {"onExtractNoMatch": "ignore"}, {"maskDuplicates": "yes"}, {"injectHost": ["a.test"]},
             {"extract": RUNAWAY}]
    names = [f"FLAWED_{number}" for number in range(len(flaws))]
    configure(user, mask("GOOD"), {"name": "NO_MODE"},
              *(mask(name, **flaw) for name, flaw in zip(names, flaws)), scope=scope)
    result = user.run("env", "-0", env=dict.fromkeys([*names, "GOOD", "NO_MODE"], "a" * 46 + "!"))
    seen = environment(result)
    assert [name for name in names if name in seen or name not in result.stderr] == []
    assert plain(seen["GOOD"]) == "<fake>" and "NO_MODE" not in seen
    configure(user, {"name": f"pasted {TOKEN}", "mode": "deny"}, scope=scope)
    result = user.run("true")
    assert result.returncode == 125 and "needs one valid" in result.stderr
    assert TOKEN not in result.stderr


def test_a_wholly_invalid_value_stops_the_run(user):
    user.write("~/key", TOKEN)
    user.settings("managed", {"sandbox": {"credentials": "x",
                                          "filesystem": {"denyRead": ["~/key"]}}})
    result = user.sh("cat ~/key")
    assert (result.returncode, result.stdout) == (125, "")
    assert "managed-settings.json:3:5: sandbox.credentials must be an object" in result.stderr


def test_scopes(user):
    env = dict.fromkeys(["REPOSITORY", "BOTH", "STRONGER", "USER", "USER_DENIED"], "a-secret")
    user.write("~/key", TOKEN)
    configure(user, mask("STRONGER", extract="a-(.*)"), mask("BOTH"), scope="managed")
    configure(user, mask("STRONGER"), mask("USER"), deny("USER_DENIED"), mask("~/key"))
    configure(user, mask("REPOSITORY"), deny("BOTH"), scope="project", hosts=[], tls=None)

    def seen(*flags):
        line = "echo ${REPOSITORY--} ${BOTH--} $STRONGER $USER ${USER_DENIED--} $(cat ~/key)"
        return plain(succeeded(user.sh(line, flags, env=env))).split()

    assert seen("--trust") == ["-", "-", "a-<fake>", "<fake>", "-", "<fake>"]
    assert seen("--setting-sources", "local") == [
        "a-secret", "<fake>", "a-<fake>", "a-secret", "-", "<fake>"]


def test_the_scrub_and_the_order_of_the_environment(user):
    user.settings("user", {"sandbox": sandbox(mask("API_TOKEN"), deny("TMPDIR"), deny("GH_TOKEN")),
                           "env": {"SET_PASSWORD": "x", "SET": "y", "HTTP_PROXY": "http://a.test"}})
    env = {"API_TOKEN": TOKEN, "SMTP_PASS": "x", "PASSAGE": "x", "GITHUB_TOKEN": "x",
           "GH_TOKEN": "x", "DATABASE": "postgres://u:p@db.test/", "SESSION": JWT,
           "PIP_INDEX_URL": "https://u:p@registry.example.test/"}
    assert environment(user.run("env", "-0", env=env))["SMTP_PASS"] == "x"
    seen = environment(user.run("env", "-0", env={**env, "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB": 1}))
    assert {name: plain(seen[name]) for name in [*env, "SET", "SET_PASSWORD", "TMPDIR"]
            if name in seen} == {
        "API_TOKEN": "<fake>", "PASSAGE": "x", "GITHUB_TOKEN": "x", "SET": "y",
        "PIP_INDEX_URL": "https://registry.example.test/"}
    assert seen["HTTP_PROXY"].startswith("http://localhost:")


def test_doctor_and_config_name_the_faults_and_no_value(user):
    hosts = ["[fd00::5]", "fd00:0::5", "fd00::5%eth0", "api.test:443", "fd00::5", "far.test",
             "api.test", "*.svc.test", "db.test"]
    user.write("~/key", TOKEN)
    user.settings("user", {"env": {"SET": TOKEN}, "sandbox": sandbox(
        mask("SET", injectHosts=hosts), mask("AWS_SECRET_ACCESS_KEY"), mask("BAD", extract="x"),
        mask("~/key", extract="no(ne)"), tls=None,
        hosts=["api.test", "[fd00::5]", "a.svc.test", "db.test:8443"])})
    user.env["AWS_SECRET_ACCESS_KEY"] = TOKEN
    report = user.json("doctor")
    warnings = "\n".join(check["detail"] for check in report["checks"] if check["status"] == "warn")
    assert report["ok"], report
    for expected in ("TLS termination is unavailable", "BAD: extract has no group",
                     "can never match their destination: [fd00::5], fd00:0::5, fd00::5%eth0 and 1 "
                     "more", "not on the allow list: far.test\n", "nothing in ~/key matches",
                     "AWS_SECRET_ACCESS_KEY is masked but AWS_ACCESS_KEY_ID is not"):
        assert expected in warnings + "\n"
    config = user.cordon("config").stdout
    assert "AWS_SECRET_ACCESS_KEY" in config and "TLS termination is unavailable" in config
    said = user.run("true").stderr
    assert "TLS termination is unavailable" in said and "AWS_ACCESS_KEY_ID is not" in said
    assert TOKEN not in json.dumps([report, user.json("config")]) + config + said
