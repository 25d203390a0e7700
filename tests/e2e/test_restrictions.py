"""No restriction is dropped: each is honoured in every reading, or nothing runs."""

import fcntl
import json
import random
import re

import pytest

from box import REMOTE
from peers import DENY_LISTED, OPEN, UNLISTED, Inside, Server, policy
from policy import expect, filesystem, link, lookup, nest
from test_gate_verdicts import AUTO, judge

# For each key of the table, a value that takes something away, or None if it can only give.
STRICT = {
    "sandbox": {
        "enabled": True, "failIfUnavailable": True, "autoAllowBashIfSandboxed": False,
        "allowUnsandboxedCommands": False, "enableWeakerNestedSandbox": False,
        **dict.fromkeys(["excludedCommands", "ignoreViolations", "ripgrep", "bwrapPath",
                         "socatPath", "enableWeakerNetworkIsolation", "allowAppleEvents"])},
    "sandbox.filesystem": {
        "denyRead": ["~/a"], "denyWrite": ["~/b"], "allowManagedReadPathsOnly": True,
        **dict.fromkeys(["allowWrite", "allowRead", "disabled"])},
    "sandbox.network": {
        "deniedDomains": ["a.test"], "strictAllowlist": True, "allowManagedDomainsOnly": True,
        "allowAllUnixSockets": False,
        **dict.fromkeys(["allowedDomains", "allowUnixSockets", "httpProxyPort", "socksProxyPort",
                         "tlsTerminate", "allowLocalBinding", "allowMachLookup"])},
    "sandbox.network.tlsTerminate": {
        "excludeDomains": ["b.test"],
        **dict.fromkeys(["caCertPath", "caKeyPath", "extraCaCertPaths", "maxTunnels",
                         "handshakeTimeoutMs"])},
    "sandbox.credentials": {
        "files": [{"path": "~/c", "mode": "deny"}], "envVars": [{"name": "D", "mode": "deny"}],
        "allowPlaintextInject": False, "awsPairs": None, "preset": "standard"},
    "sandbox.credentials.sigv4": dict.fromkeys(["streaming", "presigned", "sigv4a"]),
    "permissions": {
        "ask": ["Bash(a *)"], "deny": ["Bash(b *)"], "defaultMode": "plan",
        "disableBypassPermissionsMode": "disable", "disableAutoMode": "disable",
        "blockReadsOutsideWorkingDirectories": True, "allow": None, "additionalDirectories": None},
    "": {"allowManagedPermissionRulesOnly": True, "env": None},
    "cordon": {
        "profiles": None,
        "enabled": True, "privateTmp": True, "redirectCaches": False, "connectBroker": False,
        "allowNestedUserNamespaces": False, "holdAbsentPaths": True,
        "writableRoot": None, "gitConfig": "readonly",
        "unprotect": None,
        "publishPorts": None, "shareLocalhost": False, "devices": None, "reviewer": None},
    "cordon.requests": {  # the filesystem has lists with the last four names
        "askRead": ["c.test"], "askWrite": ["d.test/a"],
        **dict.fromkeys(["allowRead", "allowWrite", "denyRead", "denyWrite"])},
    "cordon.limits": {"processes": 900, "memoryMiB": 900, "fileSizeMiB": 900, "cpuSeconds": 900},
}
VALUES = {f"{group}.{leaf}".lstrip("."): value
          for group, leaves in STRICT.items() for leaf, value in leaves.items()}
RESTRICTIONS = {name: value for name, value in VALUES.items() if value is not None}


def in_force(box):
    return box.json("config")["settings"]


def advice(box):
    return [check for check in box.json("doctor")["checks"] if check["name"] == "Settings"]


def stopped(box, file):
    """What a quiet run says, which must be where the fault is."""
    result = box.run("echo", "ran", flags=["--quiet"])
    assert (result.returncode, result.stdout) == (125, ""), file.read_text()
    assert re.match(rf"cordon: {file}:\d+:\d+: ", result.stderr), result.stderr
    return result.stderr


def test_the_table_here_has_every_key(user):
    assert {key["name"] for key in user.json("config", "keys")} == set(VALUES)


def test_null_is_unset_for_every_key_group_and_entry(user):
    defaults = in_force(user)
    lists = [key["name"] for key in user.json("config", "keys") if key["type"].startswith("list")]
    for values in ({name: None for name in VALUES if not name.endswith("tlsTerminate")},
                   *({group: None} for group in STRICT if group),
                   {name: [None] for name in lists if "tlsTerminate" not in name},
                   {"env.A": None, "sandbox.ignoreViolations.a": None, "sandbox.denyReads": None}):
        user.settings("managed", nest({name: value for name, value in values.items()
                                       if "tlsTerminate." not in name}))
        result = user.run("echo", "ran")
        assert (result.stdout, result.stderr, in_force(user)) == ("ran\n", "", defaults), values
    user.settings("local", {"sandbox": {"network": None}})
    assert user.json("config", "add", "sandbox.network.deniedDomains", "a.test")["changed"]
    assert user.saved("local") == nest({"sandbox.network.deniedDomains": ["a.test"]})


@pytest.mark.parametrize("name", RESTRICTIONS)
def test_a_restriction_counts_wherever_it_is_put(user, name):
    value, leaf = RESTRICTIONS[name], name.split(".")[-1]
    if isinstance(value, bool) and "Managed" not in name:  # something to take away
        user.settings("user", nest({name: not value}))
    places = [{name: value}]
    if leaf != "enabled":  # which says nothing without its group
        places += [nest({f"{group}.{leaf}": value})
                   for group in ("sandbox", "sandbox.network", "permissions", "cordon")
                   if (group, leaf) != ("sandbox.network", "deny")]  # which would mean hosts
    if leaf != "enabled" and "limits" not in name:  # other programs have such names too
        places.append({leaf: value})
    if name.startswith("sandbox") and "tlsTerminate" not in name:
        places.append({"permissions": nest({name: value})})
    for document in nest({name: value}), *places:
        user.settings("managed", document)
        assert lookup(in_force(user), name) == value, document
    user.settings("managed", places[0] if "." in name else places[1])
    assert any("wrong place" in check["detail"] and check["status"] == "warn"
               for check in advice(user))
    user.settings("user", {})
    result = user.run("echo", "ran")
    assert result.stdout == "ran\n" and "wrong place" not in result.stderr


def test_a_restriction_that_cannot_be_read_stops_the_run(user):
    only_turn_off = ("Weaker", "AllUnix", "Plaintext", "Namespaces", "holdAbsent", "shareLocal")
    for name, value in RESTRICTIONS.items():
        if not any(word in name for word in only_turn_off):
            stopped(user, user.settings("managed", nest({name: [{"a": 1}]})))
            stopped(user, user.settings("managed", nest({name + "x": value})))


def test_the_names_of_an_agents_options_count_as_keys(user):
    user.settings("user", {"permissionMode": "plan", "disallowedTools": ["Bash(git push:-f*)"]})
    assert in_force(user)["permissions"]["defaultMode"] == "plan"
    assert [user.json("check", "command", line)["verdict"]
            for line in ("git push -f", "git status")] == ["deny", "allow"]


def test_a_misplaced_key_never_widens(user):
    user.settings("user", {
        "defaultMode": "acceptEdits", "allow": ["Bash"], "enabled": False, "deny": 7,
        "network": {"deniedDomains": ["a.test"], "allowedDomains": ["b.test"]},
        "permissions": {"allowAllUnixSockets": True, "autoAllowBashIfSandboxed": False},
        "sandbox": {"autoAllowBashIfSandboxed": True}, "disableAutoMode": True})
    settings = in_force(user)
    assert [lookup(settings, name) for name in (
        "permissions.defaultMode", "permissions.allow", "sandbox.network.deniedDomains",
        "sandbox.network.allowedDomains", "sandbox.network.allowAllUnixSockets",
        "sandbox.autoAllowBashIfSandboxed")] == ["default", [], ["a.test"], [], False, False]
    assert user.run("true", flags=["--permission-mode", "auto"]).returncode == 125


PATHS = {
    "$HOME/a": "~/a", "${HOME}/b/**": "~/b/k", "%USERPROFILE%/c": "~/c", "~tester/d": "~/d",
    "$XDG_CONFIG_HOME/e": "~/.config/e", "$KEYS/f": "~/keys/f", "${NONE:-~/g}/k": "~/g/k",
    "$CLAUDE_PROJECT_DIR/h": "h", "./$USER.i": "tester.i", "**/*.{pem,key}": "x/y.key",
    "./{j,{k, l}}/m": "l/m", "./n, ./o": "o", "\u00a0./p\u200b": "p", "'./q'": "q",
    "r\\s": "r/s", "** /*.t": "x/y.t", "./u\\ v": "u v", "./$id.tsx": "$id.tsx",
    "./w\u00a0x": "w\u00a0x", "/tmp/home/absolute": "~/absolute",
    "./app/\\[id\\]/z": "app/[id]/z",
}


@pytest.mark.parametrize("make, access", [
    (lambda texts: filesystem(denyRead=texts), ""),
    (lambda texts: filesystem(denyWrite=texts), "r"),
    (lambda texts: nest({"permissions.deny": [f"Read({text})" for text in texts]}), ""),
    (lambda texts: nest({"permissions.deny": [f"Edit({text})" for text in texts]}), "r"),
    (lambda texts: nest({"sandbox.credentials.files": [{"path": text, "mode": "deny"}
                                                       for text in texts]}), ""),
], ids=["denyRead", "denyWrite", "Read", "Edit", "credentials"])
def test_a_denied_path_counts_in_every_reading(box, make, access):
    texts = [text for text in PATHS if not (box.as_root and "$USER." in text)]
    box.settings("project", make(texts))
    box.settings("user", filesystem(allowWrite=["~"]))
    expect(box, {**{PATHS[text]: access for text in texts}, "x/y.txt": "rw", "~/free": "rw"},
           env={"KEYS": "/tmp/home/keys"})


def test_a_grant_counts_only_as_written(user):
    user.settings("user", nest({"sandbox.filesystem.allowWrite": ["$HOME/a", "~/{b,c}", "~/d, ~/e"],
                                "permissions.allow": ["Edit($HOME/a)", "Edti(~/b)", "~/d"]}))
    expect(user, {"~/a": "r", "~/b": "r", "~/d": "r"})
    judge(user, {"ask": ["make x"]}, allow=["Bash(make\u00a0*)", "make", "Bash(make:x)"])


def test_a_deny_cannot_spell_out_a_secret(user):
    for text in "./$TOKEN", "$TOKEN", "$TOKEN/x":
        user.settings("project", filesystem(denyWrite=[text]))
        for token in "made-up", "/made-up":
            result = user.run("ls", env={"TOKEN": token})
            assert result.returncode == 125 and "made-up" not in result.stderr


@pytest.mark.parametrize("rule", [
    "Bash(curl\u00a0*)", "Bash(curl  *)", "Bash(\ufeffcurl *)\u00a0", "Bash(curl :* )",
    "Bash(curl \u2013s *)", "Bash({wget,curl} *)", "Bash(wget:*, curl:*)", "Bash(command:curl *)",
    "Bash(curl:-s *)", 'Bash("curl *")', "bash(curl *)", "Bsah(curl *)", "Bash: curl *", "curl",
    "curl -s", "Bash(wget *), Bash(curl *)", "Bash\uff08curl *\uff09", "Bash(curl.*x)"])
def test_a_command_rule_counts_in_every_reading(user, rule):
    for verdict in "deny", "ask":
        judge(user, {verdict: ["curl -s x"], "allow": ["make"]}, AUTO, **{verdict: [rule]})


def test_a_rule_without_its_tool_denies_and_a_remark_does_not(user):
    user.settings("project", nest({"permissions.deny": [
        ".env", "Raed(./a)", "Read: ./b", "//", "# c.txt", "WebFetch(*)", "WebFetch(file:///*)"]}))
    expect(user, {"x/.env": "", "a": "", "b": "", "c.txt": "rw"})
    assert user.json("check", "host", "a.test")["verdict"] == "ask"


HOSTS = {
    "http://web.test": "web.test:8080", "https://u:p@web.test:8443/a?b": "web.test:8443",
    "web.test/page": "web.test", ".web.test": "a.web.test", "a.test, web.test": "web.test",
    "web.test:*": "web.test", "web.test\u00a0": "web.test", "{a,web}.test": "web.test",
    "cdn.*.test": "cdn.a.test", "*web.test": "myweb.test", "http://*": "a.test:80",
    "10.0.0.0/8": "10.200.0.1", "10.1.2.3/8:22": "10.0.0.1:22", "fd00::/8": "[fd12::1]",
    "[fd00::]/8": "[fd12::1]", "192.168.*": "192.168.3.4", "10.0.0.0/9": "[64:ff9b::a00:1]",
    "::/0": "[2001:db8::1]", "http://[fd00::5]/": "[fd00::5]",
}


@pytest.mark.parametrize("text", HOSTS)
def test_a_denied_host_counts_in_every_reading(user, text):
    for key, entry in (("sandbox.network.deniedDomains", text),
                       ("permissions.deny", f"WebFetch(domain:{text})"),
                       ("permissions.deny", f"WebFetch({text})")):
        user.settings("project", nest({key: [entry]}))
        assert [user.json("check", *policy("*"), "host", host)["verdict"]
                for host in (HOSTS[text], "other.test", "11.0.0.1")] == ["deny", "allow", "allow"]


@pytest.mark.parametrize("key, entries", [
    ("sandbox.network.deniedDomains", [
        "", "10.0.0.0/33", "192.168/16", "10.0.0.1-10.0.0.9", "10.0.0.256", "a.test:0", "a b",
        "b\u00fccher.test", "zz::1::2", "[*::1]", "*/admin"]),
    ("sandbox.filesystem.denyRead", ["$UNSET/k", "~/${APP}/k", "{a,b}" * 9]),
    ("permissions.deny", ["Read($UNSET)", "WebFetch(domain:)", "WebFetch(a b)", "(x)", "Read(a"]),
    ("sandbox.credentials.envVars", [{"mode": "deny"}, {"name": "AWS_*", "mode": "deny"}, 7]),
    ("sandbox.credentials.files", [{"path": ["a"], "mode": "deny"}, {"path": "a", "Path": "b"}]),
])
def test_a_deny_with_no_reading_stops_the_run(user, key, entries):
    for entry in entries:
        assert key in stopped(user, user.settings("user", nest({key: [entry]})))


def test_denies_that_stand_for_too_many_stop_the_run(user):
    file = user.settings("project", filesystem(denyRead=["{a,b}" * 7] * 20000))
    assert "over 20,000" in stopped(user, file)


def test_any_text_is_read_or_refused(user):
    pieces = [*"{},$%~/\\*:;.()[]'\" @#-a1", "${", ":-", "://", "HOME", "USER", "A", "command:",
              "Read", "Bash(", "domain:", "http", "10.0.0.0", "::", "\u00a0", "\u200b", "\uff08"]
    chance = random.Random(1)
    texts = ["".join(chance.choices(pieces, k=chance.randint(1, 7))) for _ in range(3000)]
    for key, form in (("sandbox.filesystem.denyRead", "{}"),
                      ("sandbox.network.deniedDomains", "{}"),
                      ("sandbox.credentials.envVars", "{}"),
                      *(("permissions.deny", form)
                        for form in ("{}", "Read({})", "Bash({})", "WebFetch({})"))):
        file = user.settings("user", nest({key: [form.format(text) for text in texts]}))
        result = user.cordon("check", "host", "z.test")
        assert result.returncode in (1, 3) or f"cordon: {file}:" in result.stderr, (key, form)


def test_a_denied_range_stops_the_names_that_lead_there(user):
    server = Server(user, "in.test")
    assert Inside(user, policy("in.test", deniedDomains=["10.0.0.0/8"])).status(
        server.target) == OPEN
    inside = Inside(user, policy("in.test", REMOTE, deniedDomains=["203.0.113.0/24"]))
    assert inside.status(server.target) == "403 resolved to a deny-listed address"
    assert inside.status(f"{REMOTE}:{server.port}") == DENY_LISTED


def test_an_allowed_range_admits_no_forbidden_address_and_obeys_the_locks(user):
    def verdict(host, *flags):
        return user.json("check", *flags, "host", host)["verdict"]

    server = Server(user)
    user.name("inward.test", "127.0.0.1")
    inside = Inside(user, policy("0.0.0.0/0", "127.0.0.0/8", "inward.test"))
    assert inside.status(server.target) == OPEN
    assert inside.status(f"127.0.0.1:{server.port}") == UNLISTED
    assert inside.status(f"inward.test:{server.port}") == "403 resolved to a loopback address"
    for host in "169.254.169.254", "[fe80::1]", "[64:ff9b::7f00:1]", "a.test":
        assert verdict(host, *policy("0.0.0.0/0", "::/0", "169.254.169.254/32")) == "ask"
    assert Inside(user, ["--allow-host", "203.0.113.0/24"]).status(server.target) == OPEN
    user.settings("project", nest({"sandbox.network.allowedDomains": ["10.0.0.0/8"]}))
    assert (verdict("10.0.0.1"), verdict("10.0.0.1", "--trust")) == ("ask", "allow")
    for lock in ({"sandbox.allowUnsandboxedCommands": False},
                 {"sandbox.network.strictAllowlist": True},
                 {"sandbox.network.allowManagedDomainsOnly": True}):
        user.settings("managed", nest(lock))
        assert verdict("10.0.0.1", "--trust") != "allow"


@pytest.mark.parametrize("scope", ["user", "project"])
def test_a_credential_without_a_valid_mode_is_denied_aloud(user, scope):
    user.write("~/a", "secret")
    user.write("~/b", "secret")
    user.settings(scope, nest({
        "sandbox.credentials.envVars": [{"name": "A", "mode": "denied"}, {"name": "$B"}, "C"],
        "sandbox.credentials.files": [{"path": "~/a", "mode": None}, "~/b"]}))
    result = user.sh("cat ~/a ~/b 2>&-; echo $A$B$C$D", ["--quiet"],
                     env={**dict.fromkeys("ABC", "secret"), "D": "free"})
    assert result.stdout == "free\n" and result.stderr.count("; it is denied") == 5


def test_a_restriction_that_its_scope_may_not_make_is_never_passed_over_in_silence(user):
    file = user.settings("project", nest({
        "sandbox.network.strictAllowlist": True,
        "sandbox.credentials.envVars": [{"name": "A", "mode": "mask"}]}))
    said = user.run("true", flags=["--quiet"]).stderr
    assert f"{file}:4:7: sandbox.network.strictAllowlist" in said
    assert "true does not hold" in said and "A is denied instead of masked" in said


@pytest.mark.parametrize("scope", ["project", "local"])
def test_a_repositorys_mask_denies_unless_a_trusted_scope_masks_the_same(user, scope):
    def masks(variable, file):
        return nest({
            "sandbox.credentials.envVars": [{"name": name, "mode": "mask"} for name in variable],
            "sandbox.credentials.files": [{"path": f"~/{name}", "mode": "mask"} for name in file]})

    for name in "abc":
        user.write(f"~/{name}", "secret")
    user.settings(scope, masks("AB", "ab"))
    user.settings("user", masks("B", "b"))
    result = user.sh('echo "$A,$(cat ~/a),$B,$(cat ~/b),$C,$(cat ~/c)"', ["--quiet"],
                     env=dict.fromkeys("ABC", "secret"))
    seen = result.stdout.strip().split(",")
    assert seen[:2] == ["", ""] and seen[4:] == ["secret", "secret"]
    assert all(value and value != "secret" for value in seen[2:4])
    assert re.findall(r"(\S+) is denied instead of masked", result.stderr) == ["~/a", "A"]
    assert "more like it" not in result.stderr
    refused = user.cordon("config", "add", "--scope", scope, "sandbox.credentials.envVars",
                          '{"name": "C", "mode": "mask"}')
    assert refused.returncode == 2 and "--scope user" in refused.stderr


@pytest.mark.parametrize("pattern, content", [
    (r"^\s*k=(\w+)", "\ufeffk=hunter2"), (r"^k=(\w+)", "\ufeffk=hunter2"),
    (r"k\s=\s(\S+)", "k\u00a0=\u3000hunter2\u00a0x"), (r"k[\s-]([^\s]+)", "k\u2003hunter2"),
    (r"k[^\S\n]([\s\S]+)", "k\u202fhunter2\U0001f511"),
])
def test_a_pattern_knows_the_spaces_that_javascript_does(user, pattern, content):
    user.write("~/key", content)
    user.settings("user", nest({"sandbox.credentials.files": [
        {"path": "$HOME/key", "mode": "mask", "extract": pattern, "decode": None}]}))
    shown = user.sh("cat ~/key").stdout
    assert shown.startswith(content[:content.index("hunter2")] + "fake_value_")
    assert "hunter2" not in shown and shown.endswith("x") == content.endswith("x")


@pytest.mark.parametrize("managed, locked", [
    (filesystem(), True), ({"denyWrite": ["/opt"]}, True),
    ({"sandbox": {"filesystem": None}}, False)])
def test_any_managed_filesystem_setting_keeps_path_rules_on(user, managed, locked):
    user.settings("managed", managed)
    user.settings("user", filesystem(disabled=True))
    expect(user, {"~/f": "r" if locked else "rw"})


def test_doctor_explains_one_slash_in_the_users_file(user):
    user.settings("user", nest({"permissions.deny": ["Read(/**/*.pem)"]}))
    [check] = advice(user)
    assert "means /tmp/home/.claude/**/*.pem" in check["detail"]
    assert "Read(//**/*.pem)" in check["remedy"] and "Read(./**/*.pem)" in check["remedy"]


def test_doctor_gives_one_warning_for_each_kind(user):
    user.settings("user", nest({
        "permissions.deny": [f"Write(./f{index})" for index in range(300)] + ["Read($HOME/k)"],
        "permissions.allow": [f"Bash(command:c{index})" for index in range(45)]}))
    ignored, writes, variable = sorted((check["detail"] for check in advice(user)),
                                       key=lambda text: ("Read(" in text, "Write(" in text))
    assert "45 in all" in ignored and "300 in all" in writes and "~/k" in variable
    assert user.run("true").stderr.count("\n") == 1


def test_a_bots_file_is_read_as_python_dotenv_does(user):
    user.mkdir("~/a\nb")
    file = user.write("/tmp/work/.env", "\n".join([
        "BASE=${HOME}", 'TEXT="x', 'SANDBOX_ENABLED=false"',
        'APPROVED_DIRECTORY="${BASE}/a\\nb" # where', "X=\"${NONE:-make}\"",
        "SANDBOX_EXCLUDED_COMMANDS=git,${X}", "NOTE='never closed"]))
    flags = ["--env-file", file]
    settings = user.json("config", *flags, cwd="~/a\nb")["settings"]
    assert settings["sandbox"]["enabled"]
    assert settings["sandbox"]["excludedCommands"] == ["git *", "make *"]
    assert settings["permissions"]["additionalDirectories"] == ["/tmp/home/a\nb"]
    user.write(file, "APPROVED_DIRECTORY=/tmp/work\nexport 'SANDBOX_EXCLUDED_COMMANDS'=null\n")
    assert user.json("config", *flags)["settings"]["sandbox"]["excludedCommands"] == []
    user.write(file, "A=x\n" + "A=${A}${A}\n" * 60 + "APPROVED_DIRECTORY=${A}\n")
    assert ".env:62:1: APPROVED_DIRECTORY" in user.cordon("config", *flags).stderr


@pytest.mark.parametrize("name, target, edited", [
    (".claude/settings.local.json", "~/other/package.json", "~/other/package.json"),
    (".claude", "~/other", "~/other/settings.local.json")])
def test_a_save_follows_only_a_link_that_the_user_made(user, name, target, edited):
    victim = user.write(edited, "{}\n")
    link(user, name, target)
    user.prepare(f"git init -q && git add -f {name}")
    add = ["config", "add", "sandbox.network.deniedDomains", "a.test"]
    for command in add, ["hook", "--install"]:
        result = user.cordon(*command)
        assert result.returncode != 0 and "a link that git tracks" in result.stderr
    assert victim.read_text() == "{}\n"
    user.prepare(f"git rm -q --cached {name}")
    assert user.cordon(*add).returncode == 0 and "a.test" in victim.read_text()


def test_a_save_says_that_it_waits_for_the_lock(user):
    with open(user.write("~/.local/state/cordon/lock", "")) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        saver = user.spawn("cordon", "config", "set", "sandbox.enabled", "true")
        assert "waiting for another process" in saver.stderr.readline()
    assert saver.wait() == 0 and user.saved("local") == {"sandbox": {"enabled": True}}


def test_removing_what_is_absent_prints_its_json(user):
    for arguments, status in ((["unset", "sandbox.enabled"], 0),
                              (["remove", "permissions.deny", "Bash"], 1)):
        result = user.cordon("config", "--json", *arguments)
        assert (result.returncode, json.loads(result.stdout)) == (
            status, {"file": str(user.settings_file("local")), "changed": False})
