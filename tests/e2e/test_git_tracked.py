"""Hidden and masked files that git tracks look unchanged to git inside, and only there."""

import json

import pytest

from policy import Shell, filesystem
from secure import configure, mask

FILES = ("mkdir -p secrets/deep src; echo TOP1 >secrets/key; echo TOP2 >'secrets/deep/a b';"
         "echo TOP3 >secrets/run; chmod +x secrets/run; ln -s key secrets/link; : >secrets/empty;"
         "echo TOP4 >.env.example; echo TOP5 >'to[k] \"en'; echo TOP5 >token; echo 1 >src/a;")
COMMIT = "git add -A; git commit -qm first;"
AGED = "find . -name .git -prune -o -exec touch -hd '1 hour ago' {} +;"
# An entry from the future is as new as the index however slow the test is.
NEW = AGED.replace("1 hour ago", "1 hour")
DAY = """set -e
test -z "$(git status --porcelain)$(git diff)"
echo 2 >src/a; git add -A; git commit -qm second
git checkout -qb side HEAD~; echo 1 >src/b; git add .; git commit -qam side
echo 3 >src/a; git stash -q; git rebase -q main; git stash drop -q
echo 4 >src/a; git reset -q --hard; git checkout -q main; git merge -q side
git status --porcelain
"""


def cover(box, root="."):
    root = box.path(root)
    configure(box, mask(f"{root}/token"),
              filesystem={"denyRead": [f"{root}/secrets", f"{root}/.env.*"]})


def clean(result):
    assert (result.returncode, result.stderr) == (0, ""), result.stdout + result.stderr
    return result.stdout


def committed(box, **options):
    return box.prepare("git diff --name-status $(git rev-list --max-parents=0 HEAD) HEAD",
                       **options)


@pytest.mark.parametrize("setup", [
    "git init -q;" + FILES + AGED + COMMIT,
    "git init -q;" + FILES + COMMIT,
    "git init -q;" + FILES + NEW + COMMIT,
    "git init -q;" + FILES + COMMIT + "rm .git/index; git read-tree HEAD; git add src to?k*",
    "git init -q;" + FILES + NEW + COMMIT + "git update-index --index-version 4",
    "git init -q --object-format=sha256;" + FILES + NEW + COMMIT,
], ids=["old", "just-committed", "new", "no-sizes", "version-4", "sha256"])
def test_a_days_work_commits_only_real_edits(box, setup):
    box.prepare(setup)
    cover(box)
    assert clean(box.sh(DAY)) == ""
    assert committed(box) == "M\tsrc/a\nA\tsrc/b\n"
    assert box.prepare("git fsck --no-dangling; git status --porcelain; cat token") == "TOP5\n"
    assert {line[0] for line in box.prepare("git ls-files -v").splitlines()} == {"H"}


@pytest.mark.parametrize("first", ["reset -q --hard", "stash -q", "commit -qam x", "add -A"])
@pytest.mark.parametrize("age", [AGED, NEW], ids=["old", "new"])
def test_edits_outside_are_neither_committed_nor_lost(user, first, age):
    user.prepare("git init -q;" + FILES + age + COMMIT + "echo MINE >secrets/key; rm secrets/run;"
                 "echo MINE too >.env.example; echo MINE >token; git status; echo 22 >src/a")
    cover(user)
    clean(user.sh(f"git {first}"))
    assert "MINE" not in user.prepare("git log -p --all; git diff --cached")
    assert user.prepare("git diff --name-status") == (
        "M\t.env.example\nM\tsecrets/key\nD\tsecrets/run\nM\ttoken\n")


def test_nothing_hidden_shows_but_the_tracked_names(box):
    box.prepare("git init -q;" + FILES + COMMIT + "echo TOP >secrets/untracked")
    cover(box)
    shell = Shell(box)
    for path in "secrets/key", "secrets/link", "secrets/run", "secrets/empty", ".env.example":
        assert shell.succeeds(f"stat {path}")
        for attempt in "cat", "chmod 600", "rm", "touch -h":
            assert not shell.succeeds(f"{attempt} {path}")
    assert not shell.succeeds("stat secrets/untracked")
    assert not shell.succeeds("readlink secrets/link | grep key")
    assert shell.succeeds("grep fake_value token") and shell.end() == ""


def test_a_change_that_git_knows_only_by_its_time_stays_known(user):
    user.prepare("git init -q; git config core.trustCtime false;" + FILES + AGED + COMMIT +
                 "touch -r src/a ~/time .git/index; echo 2 >src/a; touch -r ~/time src/a")
    cover(user)
    clean(user.sh("true"))
    assert user.prepare("git status --porcelain") == " M src/a\n"


@pytest.mark.parametrize("root, setup", [
    ("../linked", "git init -q;" + FILES + COMMIT + "git worktree add -qb work ../linked"),
    ("lib", "git init -q ~/lib; (cd ~/lib;" + FILES + COMMIT + "); git init -q;"
     "git -c protocol.file.allow=always submodule -q add ~/lib lib;" + COMMIT),
    (".", "git init -q;" + FILES + COMMIT),
], ids=["worktree", "submodule", "plain"])
@pytest.mark.parametrize("start", [".", "src"])
def test_in_each_kind_of_checkout_and_from_below(user, root, setup, start):
    user.prepare(setup)
    cover(user, root)
    line = f"cd {user.path(root)}/src; git status -s; echo 2 >a; git commit -qam x; git status -s"
    where = "." if (root, start) == ("lib", ".") else f"{root}/{start}"
    assert clean(user.sh(line, cwd=where)) == ""
    assert committed(user, cwd=root) == "M\tsrc/a\n"
    assert user.prepare("git status -s", cwd=root) == ""


def test_a_mask_outranks_the_projects_filter_and_keeps_other_attributes(user):
    user.prepare("git init -q; git config filter.up.clean 'tr a-z A-Z';" + FILES +
                 "echo 'to* filter=up' >.gitattributes; echo 'a mine' >.git/info/attributes;" +
                 COMMIT)
    configure(user, mask(f"{user.project}/token"), mask(f'{user.project}/to[k] "en'))
    assert clean(user.sh("git add -A; git status -s; git check-attr mine a")) == "a: mine: set\n"
    assert user.path(".git/info/attributes").read_text() == "a mine\n"


def test_the_host_may_save_and_refresh_during_a_command(user):
    user.prepare("git init -q;" + FILES + AGED + COMMIT)
    cover(user)
    shell = Shell(user)
    user.prepare("git status; sed -i s/TOP/MINE/ .env.example token")
    shell.wait_for("! cat .env.example && grep fake_value token")
    assert shell.succeeds("echo 2 >src/a; git commit -am x")
    shell.end()
    assert committed(user) == "M\tsrc/a\n"


def test_a_locked_index_is_named_and_commits_no_deletion(user):
    user.prepare("git init -q;" + FILES + NEW + COMMIT + "touch .git/index.lock")
    user.settings("project", {"permissions": {"deny": ["Read(./secrets/**)"]}})
    result = user.sh("rm .git/index.lock; echo 2 >src/a; git commit -qam x")
    assert "index.lock" in result.stderr and "secrets" not in committed(user)
    clean(user.sh("git commit -qam x"))
    assert committed(user) == "M\tsrc/a\n"


def test_doctor_says_that_history_shows_them(user):
    user.prepare("git init -q;" + FILES + COMMIT)
    assert "history" not in user.cordon("doctor").stdout
    cover(user)
    said = " ".join(user.cordon("doctor").stdout.split())
    assert "history still shows them to commands: token, .env.example, secrets/deep/a b" in said


def test_srt_and_a_hidden_repository_show_no_names(user):
    user.prepare("git init -q;" + FILES + COMMIT)
    user.write("~/.srt-settings.json", json.dumps({
        "network": {"allowedDomains": [], "deniedDomains": []},
        "filesystem": {"denyRead": ["secrets"], "allowWrite": ["."], "denyWrite": []}}))
    line = "ls -A secrets; echo ran$GIT_CONFIG_COUNT"
    assert clean(user.cordon("srt", "-c", line)) == "ran\n"
    user.settings("project", filesystem(denyRead=["./secrets", "./.git"]))
    assert clean(user.sh(line)) == "ran\n"


@pytest.mark.parametrize("add", ["git -c protocol.file.allow=always submodule -q add ~/lib lib",
                                 "git clone -q ~/lib; git submodule -q add ~/lib lib"],
                         ids=["absorbed", "with-its-own-git-directory"])
def test_a_submodule_looks_clean_from_a_subdirectory(user, add):
    user.prepare("git init -q ~/lib; cd ~/lib; echo TOP >.env.sub;" + COMMIT)
    user.settings("project", filesystem(denyRead=["**/.env*"]))
    user.prepare(f"git init -q; mkdir src; touch src/a; {add}; cd lib; {AGED} git status; cd ..;"
                 + COMMIT)
    result = user.sh("git status -s; cat ../lib/.env.sub 2>&- || echo hidden", cwd="src")
    assert clean(result) == "hidden\n"
