"""Which scope may say what, and who wins. Repository entries are taken as trusted here."""

import json

import pytest

from policy import expect, filesystem, link, lookup, nest

ENABLED, STRICT_FAIL = "sandbox.enabled", "sandbox.failIfUnavailable"
FALLBACK, AUTO = "sandbox.allowUnsandboxedCommands", "sandbox.autoAllowBashIfSandboxed"
EXCLUDED, WEAKER = "sandbox.excludedCommands", "sandbox.enableWeakerNestedSandbox"
WRITE, NO_WRITE, READ, NO_READ, OFF, MANAGED_READS = (
    "sandbox.filesystem." + name for name in
    "allowWrite denyWrite allowRead denyRead disabled allowManagedReadPathsOnly".split())
HOSTS, NO_HOSTS, STRICT, MANAGED_HOSTS, HTTP, SOCKS, SOCKETS, ALL_SOCKETS, TLS = (
    "sandbox.network." + name for name in
    "allowedDomains deniedDomains strictAllowlist allowManagedDomainsOnly httpProxyPort "
    "socksProxyPort allowUnixSockets allowAllUnixSockets tlsTerminate".split())
ALLOW, DENY, DIRECTORIES, MODE, BLOCK = (
    "permissions." + name for name in
    "allow deny additionalDirectories defaultMode blockReadsOutsideWorkingDirectories".split())
FILES = "sandbox.credentials.files"
PORTS = {HTTP: 81, SOCKS: 82}
NO_PORTS = {HTTP: None, SOCKS: None}
WIDENING = {EXCLUDED: ["podman *"], "sandbox.ignoreViolations": {"*": ["/x"]}, HOSTS: ["a.test"],
            SOCKETS: ["/run/a.sock"], WRITE: ["/opt"], WEAKER: True, ALL_SOCKETS: True,
            "sandbox.network.allowMachLookup": ["a"], "sandbox.network.allowLocalBinding": True,
            "sandbox.enableWeakerNetworkIsolation": True, **PORTS}
UNWIDENED = {**dict.fromkeys(WIDENING), EXCLUDED: [], "sandbox.ignoreViolations": {}, HOSTS: [],
             SOCKETS: [], WRITE: [], WEAKER: False, ALL_SOCKETS: False}
TRUSTED_ONLY = {OFF: True, STRICT: True, TLS: {}, "sandbox.allowAppleEvents": True,
                "sandbox.credentials.allowPlaintextInject": True, "cordon.publishPorts": [80],
                "sandbox.credentials.sigv4.streaming": "passthrough",
                "cordon.devices": ["/dev/kvm"], "cordon.allowNestedUserNamespaces": True,
                "cordon.holdAbsentPaths": False}
MANAGED_ONLY = {MANAGED_READS: True, MANAGED_HOSTS: True, "allowManagedPermissionRulesOnly": True}
VAULT = {"user": {NO_READ: ["~/vault"]}, "project": {READ: ["~/vault/pub", "~/other"]}}

# What each scope says, and the effective values.
CASES = {
    "managed beats flag": ({"managed": {AUTO: False}, "flag": {AUTO: True}}, {AUTO: False}),
    "flag beats local": ({"flag": {HTTP: 1}, "local": {HTTP: 2}}, {HTTP: 1}),
    "local beats project": ({"local": {HTTP: 2}, "project": {HTTP: 3}}, {HTTP: 2}),
    "project beats user": ({"project": {ENABLED: False}, "user": {ENABLED: True}},
                           {ENABLED: False}),
    "lists are united without duplicates": (
        {"managed": {NO_READ: ["/a"]}, "local": {NO_READ: []}, "user": {NO_READ: ["/a", "/b"]}},
        {NO_READ: ["/a", "/b"]}),
    "env merges per name": (
        {"local": {"env": {"A": "", "B": "b"}}, "user": {"env": {"A": "a", "C": "c"}}},
        {"env": {"A": "", "B": "b", "C": "c"}}),
    "any true blocks reads": ({"managed": {BLOCK: False}, "project": {BLOCK: True}}, {BLOCK: True}),
    "any trusted true is strict": ({"managed": {STRICT: False}, "user": {STRICT: True}},
                                   {STRICT: True}),
    "the lowest limit wins": (
        {"managed": {"cordon.limits": {"processes": 90, "cpuSeconds": 5}},
         "project": {"cordon.limits": {"processes": 50, "cpuSeconds": 9}}},
        {"cordon.limits": {"processes": 50, "cpuSeconds": 5}}),
    "the strongest TLS object is taken whole": (
        {"flag": {TLS: {}}, "user": {TLS: {"caCertPath": "/c", "caKeyPath": "/k"}}}, {TLS: {}}),
    "the user may set trusted keys": ({"user": TRUSTED_ONLY}, TRUSTED_ONLY),
    "a repository may not": (
        {"local": TRUSTED_ONLY, "project": TRUSTED_ONLY},
        {**dict.fromkeys(TRUSTED_ONLY), OFF: False, STRICT: False, "cordon.publishPorts": [],
         "sandbox.credentials.allowPlaintextInject": False, "cordon.devices": [],
         "cordon.allowNestedUserNamespaces": False, "cordon.holdAbsentPaths": True}),
    "only managed may set its locks": ({"flag": MANAGED_ONLY, "user": MANAGED_ONLY},
                                       dict.fromkeys(MANAGED_ONLY, False)),
    "a managed list of devices or ports displaces the others": (
        {"managed": {"cordon.devices": [], "cordon.publishPorts": [1]},
         "flag": {"cordon.devices": ["/dev/kvm"], "cordon.publishPorts": [2]}},
        {"cordon.devices": [], "cordon.publishPorts": [1]}),
    "a repository cannot choose a loose mode": (
        {"local": {MODE: "bypassPermissions"}, "project": {MODE: "auto"}, "user": {MODE: "plan"}},
        {MODE: "plan"}),
    "a disabled mode cannot be entered": (
        {"project": {"permissions.disableAutoMode": "disable"}, "user": {MODE: "auto"}},
        {MODE: "default"}),
    "only managed rules": (
        {"managed": {"allowManagedPermissionRulesOnly": True, DENY: ["Bash(a)"]},
         "flag": {ALLOW: ["Bash(b)"]}, "user": {DENY: ["Bash(c)"]}},
        {ALLOW: [], DENY: ["Bash(a)"]}),
    "a repository cannot undo the user's strict mode": (
        {"user": {FALLBACK: False}, "local": {FALLBACK: True}}, {FALLBACK: False}),
    "but the flag can": ({"user": {FALLBACK: False}, "flag": {FALLBACK: True}}, {FALLBACK: True}),
    "the user's strict mode is not admin-required": (
        {"user": {FALLBACK: False}, "project": WIDENING}, WIDENING),
    "managed strict mode is": ({"managed": {FALLBACK: False}, "project": WIDENING},
                               {**UNWIDENED, ENABLED: False}),
    "flag strict mode is": ({"flag": {FALLBACK: False}, "local": WIDENING}, UNWIDENED),
    "unless managed says otherwise": (
        {"managed": {FALLBACK: True}, "flag": {FALLBACK: False}, "local": WIDENING}, WIDENING),
    "a managed host list is admin-required": (
        {"managed": {MANAGED_HOSTS: True}, "local": WIDENING}, UNWIDENED),
    "admin-required leaves the user's powers": (
        {"managed": {FALLBACK: False}, "user": WIDENING}, WIDENING),
    "admin-required keeps a repository's restrictions": (
        {"managed": {FALLBACK: False}, "user": {WEAKER: True},
         "project": {NO_WRITE: ["a"], NO_HOSTS: ["a.test"], AUTO: False, WEAKER: False}},
        {NO_WRITE: ["a"], NO_HOSTS: ["a.test"], AUTO: False, WEAKER: False}),
    "admin-required keeps the user's sandbox on": (
        {"managed": {FALLBACK: False}, "user": {ENABLED: True, STRICT_FAIL: True},
         "project": {ENABLED: False, STRICT_FAIL: False}}, {ENABLED: True, STRICT_FAIL: True}),
    "admin-required keeps the user's read denies shut": (
        {"managed": {FALLBACK: False}, **VAULT}, {READ: ["~/other"]}),
    "only managed hosts and ports": (
        {"managed": {MANAGED_HOSTS: True, HOSTS: ["m.test"], SOCKS: 9},
         "flag": {HOSTS: ["f.test"], **PORTS}, "project": {NO_HOSTS: ["d.test"]}},
        {HOSTS: ["m.test"], NO_HOSTS: ["d.test"], HTTP: None, SOCKS: 9}),
    "only managed read paths": (
        {"managed": {MANAGED_READS: True, READ: ["/m"]}, "flag": {READ: ["/f"], NO_READ: ["/d"]}},
        {READ: ["/m"], NO_READ: ["/d"]}),
    "a managed denied host locks the ports": (
        {"managed": {NO_HOSTS: ["d.test"]}, "project": {HOSTS: ["a.test"], **PORTS},
         "user": {SOCKS: 9}}, {HOSTS: ["a.test"], HTTP: None, SOCKS: 9}),
    "so does a flag's WebFetch deny": (
        {"flag": {DENY: ["WebFetch(domain:d.test)"]}, "project": PORTS}, NO_PORTS),
    "the user's denied host does not": ({"user": {NO_HOSTS: ["d.test"]}, "project": PORTS}, PORTS),
    "a strict allowlist locks hosts and ports": (
        {"user": {STRICT: True, HOSTS: ["u.test"]}, "project": {HOSTS: ["a.test"], **PORTS}},
        {HOSTS: ["u.test"], **NO_PORTS}),
    "the user's read deny alone locks nothing": (VAULT, {READ: ["~/vault/pub", "~/other"]}),
    "an unrelated managed deny arms the lock": (
        {"managed": {NO_READ: ["/opt/keys"]}, **VAULT}, {READ: ["~/other"]}),
    "so does a Read rule": ({"flag": {DENY: ["Read(//opt/keys)"]}, **VAULT}, {READ: ["~/other"]}),
    "so does a credential file": (
        {"managed": {FILES: [{"path": "/opt/key", "mode": "deny"}]}, **VAULT}, {READ: ["~/other"]}),
    "a doubtful glob is discarded": (
        {"managed": {NO_READ: ["~/vault"]}, "project": {WRITE: ["~/v*/pub", "/opt/*"]}},
        {WRITE: ["/opt/*"]}),
    "managed path rules lock the switch": (
        {"managed": {NO_WRITE: []}, "flag": {OFF: True}}, {OFF: False}),
    "so does a managed denied credential": (
        {"managed": {FILES: [{"path": "/k", "mode": "deny"}]}, "user": {OFF: True}}, {OFF: False}),
    "a managed mask does not": (
        {"managed": {FILES: [{"path": "/k", "mode": "mask"}]}, "user": {OFF: True}}, {OFF: True}),
    "managed may throw the switch": ({"managed": {OFF: True, NO_READ: ["/a"]}}, {OFF: True}),
    "the scrub forbids it to everyone": (
        {"managed": {OFF: True, WEAKER: True},
         "user": {"env": {"CLAUDE_CODE_SUBPROCESS_ENV_SCRUB": "1"}}}, {OFF: False, WEAKER: False}),
    "a repository's env is no control": (
        {"user": {OFF: True}, "local": {"env": {"CLAUDE_CODE_SUBPROCESS_ENV_SCRUB": "1"}}},
        {OFF: True}),
}


def arrange(box, scopes):
    """Writes the files, and returns the options that go with them."""
    for scope, values in scopes.items():
        if scope != "flag":
            box.settings(scope, nest(values))
    return ["--trust", "--settings", json.dumps(nest(scopes.get("flag", {})))]


@pytest.mark.parametrize("case", CASES)
def test_effective_values(user, case):
    scopes, wanted = CASES[case]
    settings = user.json("config", *arrange(user, scopes))["settings"]
    assert {key: lookup(settings, key) for key in wanted} == wanted


@pytest.mark.parametrize("lock, grants, hosts", [
    ({}, "rw", 0), ({FALLBACK: False}, "r", 1), ({STRICT: True}, "rw", 1),
    ({NO_READ: ["~/a", "~/b"]}, "", 0),
])
def test_locks_reach_the_grants_that_rules_and_directories_make(user, lock, grants, hosts):
    flags = arrange(user, {"managed": lock, "project": {
        ALLOW: ["Edit(~/a/**)", "WebFetch(domain:a.test)"], DIRECTORIES: ["~/b"]}})
    expect(user, {"~/a/f": grants, "~/b/f": grants, "f": "rw"}, flags=flags)
    assert min(user.cordon("check", *flags, "host", "a.test").returncode, 1) == hosts


def test_a_link_does_not_smuggle_a_grant_past_a_managed_deny(user):
    user.settings("managed", filesystem(denyRead=["~/vault"]))
    user.settings("project", filesystem(allowWrite=["~/door/pub", "~/do*/pub"]))
    link(user, "~/door", "vault")
    expect(user, {"~/vault/pub/f": "", "~/f": "r"}, flags=["--trust"])


def test_a_discarded_entry_is_listed_with_its_origin_and_reason(user):
    project = user.settings("project", nest({STRICT: True}))
    assert user.json("config")["ignored"] == [{
        "origin": {"scope": "project", "file": str(project), "key": STRICT, "entry": "true"},
        "reason": "only user, managed or --settings files may set this"}]
    assert 'Ignored\n  strictAllowlist "true"' in user.cordon("config").stdout
