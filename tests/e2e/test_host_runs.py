"""Whatever the host's git or another program would run is protected, wherever it is writable."""

import json
import os
import time

import pytest

from box import bind, mount, wait_until
from policy import Shell, expect, files, filesystem, link

REPOSITORY = "git init -q; echo a >tracked; git add -A; git commit -qm first;"
SUBMODULE = ("git init -q ~/lib; git -C ~/lib commit -q --allow-empty -m a;"
             "git config --global protocol.file.allow always;")
SCRIPT = "#!/bin/sh\n"


def reason(box, path, *flags, **options):
    return box.json("check", *flags, "write", path, **options)["reason"]


def clean(result):
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


@pytest.mark.parametrize("directory", [".", "../linked"])
def test_a_worktrees_own_configuration_can_never_be_written(box, directory):
    box.prepare(REPOSITORY + "git config extensions.worktreeConfig true;"
                "git worktree add -q ../linked")
    assert reason(box, ".git/config.worktree", cwd=".").startswith("read-only")
    shell = Shell(box, cwd=directory)
    assert shell.succeeds("git config --worktree core.fsmonitor 'touch ~/ran'")
    for git in (".git", ".git/worktrees/linked"):
        assert not shell.succeeds(f"echo '[core]' >>{box.path(git)}/config.worktree")
    assert shell.succeeds("git commit --allow-empty -m inside")
    assert shell.end().startswith("cordon: held core.fsmonitor")
    box.prepare("git status", cwd=directory)
    assert not box.path("~/ran").exists()


def test_a_worktrees_configuration_cannot_lie_in_wait_for_the_extension(user):
    user.prepare(REPOSITORY)
    assert "denied" in user.sh("echo '[core]' >.git/config.worktree").stderr
    assert not user.path(".git/config.worktree").exists()
    user.settings("user", {"cordon": {"holdAbsentPaths": False, "gitConfig": "readonly"}})
    assert "quarantined" in user.sh("echo '[core]' >.git/config.worktree").stderr
    assert not user.path(".git/config.worktree").exists()


def test_huskys_hooks_are_protected_and_still_run(box):
    box.write(".husky/_/pre-commit", SCRIPT + '. "${0%/*}/h"\n', 0o755)
    box.write(".husky/_/h", 'sh "${0%/*}/../${0##*/}"\n')
    box.write(".husky/pre-commit", "touch checked\n")
    box.prepare(REPOSITORY + "git config core.hooksPath .husky/_")
    expect(box, {".husky/_/pre-commit": "r", ".husky/_/h": "r", ".husky/pre-commit": "r",
                 ".husky/pre-push": "-", ".husky/_/pre-push": "-", "tracked": "rw"})
    clean(box.sh("echo b >tracked; git commit -qam b"))
    assert box.path("checked").exists()
    assert "busy" in box.sh("mv .husky x").stderr


@pytest.mark.parametrize("setup, env", [
    ("git config core.hooksPath tools/hooks", {}),
    ("git config --global core.hooksPath tools/hooks", {}),
    ("git config --global core.hooksPath $PWD/tools/hooks", {}),
    ("git config --global core.hooksPath '~/../work/project/tools/hooks'", {}),
    ("git config -f ~/.config/git/config core.hooksPath tools/hooks", {}),
    ("git config -f ~/mine core.hooksPath tools/hooks", {"GIT_CONFIG_GLOBAL": "/tmp/home/mine"}),
    ("git config -f ~/mine core.hooksPath tools/hooks", {"GIT_CONFIG_SYSTEM": "/tmp/home/mine"}),
    ("git config extensions.worktreeConfig true; git config --worktree core.hooksPath tools/hooks",
     {}),
    ("git config --global includeIf.onbranch:other.path a; git config -f ~/a include.path d/b;"
     "mkdir ~/d; git config -f ~/d/b core.hooksPath tools/hooks", {}),
    (r"""printf '[CORE] HooksPath = "too"\\\nls/hooks ; why\n' >>.git/config""", {}),
    ("true", {"GIT_CONFIG_COUNT": 1, "GIT_CONFIG_KEY_0": "core.hooksPath",
              "GIT_CONFIG_VALUE_0": "tools/hooks"}),
])
def test_every_source_of_configuration_counts(user, setup, env):
    user.prepare(REPOSITORY + "mkdir -p tools ~/.config/git;" + setup)
    expect(user, {"tools/hooks/pre-commit": "-", "tools/other": "w"}, env=env)


def test_the_systems_configuration_counts(user):
    user.prepare(REPOSITORY)
    user.write("/etc/gitconfig", "[core]\nhooksPath = hooks.d\n")
    expect(user, {"hooks.d/pre-commit": "r", "tracked": "rw"})


def test_what_a_hook_links_to_is_protected(box):
    box.prepare(REPOSITORY + "git config --global core.hooksPath ~/hooks")
    link(box, ".git/hooks/pre-commit", "../../scripts/pc")
    link(box, ".git/hooks/pre-push.d/a", "../../../scripts/via")
    link(box, "scripts/via", "push")
    link(box, ".git/hooks/post-merge", "../../scripts/absent")
    link(box, "~/hooks/commit-msg", str(box.path("scripts/msg")))
    expect(box, {"scripts/pc": "r", "scripts/push": "r", "scripts/msg": "r", "scripts/x": "rw"})
    result = box.sh("rm scripts/via; mv scripts x; echo evil >scripts/absent")
    assert result.stderr.count("busy") == 2 and not box.path("scripts/absent").exists()


def test_hooks_at_the_top_leave_the_rest_writable(user):
    user.prepare(REPOSITORY + "git config core.hooksPath .")
    expect(user, {"pre-commit": "r", "tracked": "rw"})
    assert "quarantined" in user.sh("touch pre-push").stderr


def test_included_files_are_protected_and_cannot_appear(box):
    box.write("conf/a", "[include]\npath = b\n")
    box.write("conf/b", "[a]\n")
    box.prepare(REPOSITORY + "git config include.path ../conf/a;"
                "git config includeIf.gitdir:/elsewhere/.path ../conf/later")
    expect(box, {"conf/a": "r", "conf/b": "r", "conf/c": "rw"})
    result = box.sh("git status -s >/dev/null && echo '[core]' >conf/later")
    assert result.returncode == 0 and not box.path("conf/later").exists()


def test_the_programs_that_keys_name_are_protected_but_not_their_arguments(user):
    keys = {"core.fsmonitor": "bin/watch --fast", "filter.x.clean": "python3.11 -u clean.py %f",
            "diff.x.textconv": "'bin/two words' notes", "gpg.program": "bin/sign it",
            "merge.x.driver": "A=b/c sh -c 'cat notes | ./merge %A'", "alias.todo": "!vi ./TODO",
            "alias.l": "log bin/plain", "credential.https://a.test.helper": "!. ./helper",
            "alias.r": '!f() { "$(git rev-parse --show-toplevel)/bin/release"; }; f',
            "interactive.diffFilter": "$HOME/../work/project/bin/colour"}
    run = ["bin/watch", "clean.py", "bin/two words", "bin/sign it", "merge", "helper",
           "bin/release", "bin/colour"]
    user.prepare(REPOSITORY)
    for key, value in keys.items():
        assert user.host("git", "config", key, value).returncode == 0
    expect(user, {**dict.fromkeys(run, "r"), **dict.fromkeys(["notes", "TODO", "bin/plain"], "rw")})


@pytest.mark.parametrize("layout, git", [
    ("git clone -q --bare ~/lib .bare; echo 'gitdir: ./.bare' >.git", ".bare"),
    ("mkdir -p a/b/c; git init -q --separate-git-dir a/b/c/d", "a/b/c/d"),
    ("git init -q; mkdir -p a/b/c; mv .git a/b/c/d; ln -s a/b/c/d .git", "a/b/c/d"),
    ("git init -q --bare served.git", "served.git"),
    ("git init -q; git init -q --bare a/b/c/d; git remote add o a/b/c/d", "a/b/c/d"),
])
def test_a_git_directory_is_protected_wherever_it_lies(user, layout, git):
    user.prepare(SUBMODULE + layout)
    expect(user, {f"{git}/config": "r", f"{git}/hooks/h": "-", f"{git}/description": "rw"})


def test_submodules_are_protected_at_any_depth_and_work(box):
    box.prepare(SUBMODULE + REPOSITORY + """
        git clone -q ~/lib ~/outer; git -C ~/outer submodule add -q ~/lib d/e/inner
        git -C ~/outer commit -qm inner; git submodule add -q ~/outer a/b/c/sub
        git submodule update -q --init --recursive; git -C a/b/c/sub config core.hooksPath h
        git clone -q ~/lib v/w/x/embedded; git add v 2>&-; git commit -qm more""")
    expect(box, {"a/b/c/sub/.git": "r", "a/b/c/sub/d/e/inner/.git": "r", "a/b/c/sub/h/x": "-",
                 "v/w/x/embedded/.git/config": "r", "v/w/x/embedded/.git/hooks/h": "-",
                 "a/b/c/sub/f": "rw"})
    clean(box.sh("cd a/b/c/sub; git add f; git commit -qm f; cd -; git commit -qam sub"))
    clean(box.sh("git rm -q --cached a/b/c/sub; echo spoiled >.git/index"))
    expect(box, {"a/b/c/sub/.git": "r"})


@pytest.mark.parametrize("init, then", [
    ("", "git update-index --index-version 4"), ("", "git update-index --split-index"),
    ("--object-format=sha256", "true"), ("", "git sparse-checkout set --sparse-index v")])
def test_every_kind_of_index_tells_of_its_submodules(user, init, then):
    user.prepare(f"""git init -q {init}; git init -q {init} v/w/x/y; mkdir out; touch out/f
        git -C v/w/x/y commit -q --allow-empty -m a; git add -A 2>/dev/null; git commit -qm a
        {then}""")
    expect(user, {"v/w/x/y/.git/config": "r", "v/w/x/y/f": "rw"})


def test_spoiling_a_repository_in_one_run_does_not_open_it_to_the_next(user):
    user.prepare(SUBMODULE + REPOSITORY + "git init -q --bare b;"
                 "git submodule add -q ~/lib x/y/z/s")
    result = user.sh("rm b/HEAD; mv b/refs b/old; mv b/objects b/old; chmod 0 x/y/z")
    assert result.stderr.count("busy") == 2
    result = user.sh("chmod 700 x/y/z; for f in b/config x/y/z/s/.git f; do echo >>$f && echo $f;"
                     "done; chmod 0 .git")
    assert result.stdout == "f\n"
    assert ".git/config cannot be read" in user.run("true").stderr


@pytest.mark.parametrize("granted", ["~/code/other", "~/code", "~/code/other/src"])
def test_another_writable_root_is_protected_like_the_working_directory(box, granted):
    box.prepare("git init -q ~/code/other; cd ~/code/other; git config core.hooksPath src/hooks")
    box.write("~/code/other/.claude/settings.json", "{}\n")
    protected = [".git/config", ".git/hooks/h", ".claude/settings.json", ".mcp.json", ".envrc",
                 ".vscode/tasks.json", ".codex/config.toml", "opencode.json", "src/hooks/h"]
    expect(box, {**{f"~/code/other/{name}": "r" for name in protected}, "~/code/other/src/f": "rw",
                 "~/code/other/.claude/settings.local.json": "-"},
           flags=["--add-dir", box.path(granted)])


def test_a_bots_sibling_projects_are_protected(user):
    user.prepare("git init -q ../sibling")
    user.write("../sibling/.claude/settings.json", "{}\n")
    env = user.write("~/bot.env", "APPROVED_DIRECTORY=/tmp/work\n")
    expect(user, {"../sibling/.git/config": "r", "../sibling/.git/hooks/h": "-",
                  "../sibling/.claude/settings.json": "r", "../sibling/f": "rw"},
           flags=["--env-file", env])


def test_a_repository_in_the_temp_directory_is_the_commands_own(user):
    clean(user.sh("git init -q $TMPDIR/r"))
    clean(user.sh("git -C $TMPDIR/r config a.b c && rm -rf $TMPDIR/r"))


AT_HOME = ["~/.ssh/authorized_keys", "~/.config/autostart/a.desktop", "~/.config/git/config",
           "~/.config/systemd/user/a.service", "~/.bashrc", "~/.profile", "~/.local/bin/ls",
           "~/.codex/config.toml"]


@pytest.mark.parametrize("directory", ["~/", "/tmp", "/"])
def test_working_in_or_above_the_home_directory_opens_nothing_that_the_host_runs(box, directory):
    box.write("~/.config/git/config", "[a]\n")
    expect(box, {**dict.fromkeys(AT_HOME, "r"), "~/notes": "rw", "~/.config/app/f": "rw",
                 "~/.gnupg/gpg.conf": "-"}, cwd=directory)
    assert "quarantined" in box.sh("echo evil >~/.zshenv", cwd=directory).stderr
    assert not box.path("~/.zshenv").exists() and not box.path("~/.gnupg").exists()


def test_what_is_granted_by_name_is_writable_and_home_earns_one_warning(user):
    user.write("~/.config/git/config", "[a]\n")
    expect(user, dict.fromkeys(AT_HOME, "rw"), flags=["--add-dir", user.home])
    said = user.sh("true", ["--add-dir", user.home]).stderr
    assert said.count("\n") == 1 and "the home directory is granted" in said
    user.write("~/.config/git/config", "[a]\n")
    user.settings("user", filesystem(allowWrite=["~/.codex", "~/.config"]))
    expect(user, {"~/.codex/config.toml": "rw", "~/.config/autostart/a.desktop": "r",
                  "~/.config/git/config": "r", "~/.config/app/f": "rw"})
    clean(user.sh("true"))


def test_one_of_those_places_can_be_the_project(user):
    expect(user, {"~/.config/nvim/init.lua": "rw"}, cwd=user.mkdir("~/.config/nvim"))
    clean(user.sh("touch f", cwd=user.mkdir("~/.codex/worktrees/a")))


def test_a_dotfile_that_links_into_the_project_is_protected(user):
    link(user, "~/.zshrc", str(user.path("zsh/rc")))
    link(user, "~/.gitconfig", str(user.write("git/config", "[a]\n")))
    expect(user, {"zsh/rc": "r", "git/config": "r", "README": "rw"})


def test_other_agents_configuration_is_protected_and_cannot_appear(box):
    names = [".codex/config.toml", ".gemini/settings.json", ".opencode/plugin/p.js",
             "opencode.json", "opencode.jsonc", ".cursor/hooks.json"]
    result = box.sh(f"for f in {' '.join(names)}; do mkdir -p $(dirname $f); echo x >$f; done; :")
    assert result.stderr.count("quarantined") >= len(names)
    assert all(name.endswith(".cordon-quarantine") for name in os.listdir(box.project))
    link(box, ".gemini/linked.json", "../shared.json")
    expect(box, {**dict.fromkeys(names + ["sub/.codex/config.toml", "shared.json"], "r"),
                 "AGENTS.md": "rw"})


def test_check_config_and_doctor_give_each_reason(user):
    files(user, ".githooks/pre-commit", ".codex/config.toml")
    user.prepare(REPOSITORY + "git config core.hooksPath .githooks")
    for path, why in {".githooks": "core.hookspath in .git/config",
                      ".codex": "another agent"}.items():
        assert why in reason(user, path + "/x")
        for view in ("config", "doctor"):
            shown = " ".join(user.cordon(view).stdout.split())
            assert why in shown[shown.index(path):][:200]


def test_a_command_added_to_a_paused_rebase_is_named(user):
    user.prepare(REPOSITORY + """for n in 1 2 3; do echo $n >f; git add f; git commit -qm $n; done
        GIT_SEQUENCE_EDITOR='sed -i s/^pick/edit/' git rebase -qi -x 'true mine' HEAD~3 2>&-""")
    assert user.sh("git rebase --continue >/dev/null 2>&1").stderr == ""
    said = user.sh("cd .git/rebase-merge; echo ' x\ttouch evil' >>git-rebase-todo;"
                   "echo odd >strategy").stderr
    assert "touch evil" in said and "strategy odd" in said and "mine" not in said
    user.write("~/secret", "exec hidden\n")
    said = user.sh("ln -sf ~/secret .git/rebase-merge/git-rebase-todo").stderr
    assert "cannot read" in said and "hidden" not in said


@pytest.mark.parametrize("line, named", [
    ("git init -q; git config interactive.diffFilter x", "interactive.difffilter"),
    ("git init -q; git config never.heard x", "never.heard"),
    ("git init -q a/b/c/d; git -C a/b/c/d config core.pager x", "core.pager"),
    ("git init -q --bare b; touch b/hooks/update", "b/hooks/update"),
    ("git init -q; git remote add o 'ext::sh -c x'", "remote.o.url"),
    ("git init -q; git config core.worktree ~", "core.worktree"),
    ("git init -q; echo '[core] pager = x' >.git/config.worktree", "core.pager"),
    ("git init -q; echo '[' >>.git/config", "cannot read"),
    ("echo gitdir: $TMPDIR/r >.git; git init -q --bare $TMPDIR/r", "points elsewhere"),
])
def test_all_that_git_does_not_write_by_itself_in_a_new_repository_is_named(user, line, named):
    result = user.sh(line)
    assert result.returncode == 0 and named in result.stderr


def test_a_repository_planted_in_an_empty_submodule_is_named(user):
    user.prepare(SUBMODULE + REPOSITORY + "git submodule add -q ~/lib a/b/c/d/sub;"
                 "git commit -qm sub; git submodule deinit -q --all")
    said = user.sh("cd a/b/c/d/sub; git init -q; git config core.fsmonitor x").stderr
    assert "core.fsmonitor" in said and "a/b/c/d/sub/.git" in said


def test_everyday_git_says_nothing(box):
    box.prepare(SUBMODULE + REPOSITORY)
    clean(box.sh("""set -e; git checkout -qb x; echo b >b; git add b; git commit -qm b
        git checkout -q main; echo c >c; git add c; git commit -qm c; git rebase -q main x
        git worktree add -q w main; git -C w commit -q --allow-empty -m w
        git clone -q ~/lib copy; cd copy; git config user.name me
        git submodule add -q ~/lib sub; git commit -qm sub; cd ..; git gc -q"""))
    clean(box.sh("git -C w commit -q --allow-empty -m w && git -C copy/sub checkout -qb y"))


@pytest.mark.parametrize("plant", [
    "mkdir sub/.claude; echo {} >sub/.claude/settings.json",
    "mkdir sub/.claude; echo {} >sub/.claude/settings.json; git init -q sub", "git init -q sub"])
def test_what_a_command_plants_below_does_not_lift_the_roots_denies(user, plant):
    user.prepare(REPOSITORY + "mkdir -p sub/deep")
    user.settings("project", {**filesystem(denyRead=["./secret"], allowWrite=["./other"]),
                              "permissions": {"deny": ["Edit(/sub/deep/kept)"]}})
    user.settings("local", filesystem(denyRead=["./mine"]))
    clean(user.sh(plant))
    for directory in ("sub", "sub/deep"):
        expect(user, {"secret": "", "mine": "", "sub/deep/kept": "r", "sub/deep/f": "rw"},
               cwd=directory)
    expect(user, {"other/f": "r"}, cwd="sub")


def test_a_commondir_that_a_killed_run_left_is_quarantined_by_the_next(box):
    box.prepare(REPOSITORY + "cp -r .git evil; git config -f evil/config planted.key 1;"
                "echo ../evil >.git/commondir")
    assert "git did not write it" in box.cordon("config").stdout
    result = box.sh("git config planted.key")
    assert (result.returncode, result.stdout) == (1, "") and "quarantined" in result.stderr
    assert box.path(".git/commondir.cordon-quarantine").exists()
    clean(box.sh("git status -s"))


def fake_git(box, program):
    """Puts a program in the place of the git that Cordon asks."""
    bind(box.write("~/fake", program, 0o755), "/usr/bin/git")


TRIALS = r"""#!/usr/bin/perl
sub say { print "core.hookspath\n$_[0]\0" }
open(F, "<", "/etc/passwd") and <F> and say "read";
open(F, ">", "/tmp/home/made") and say "created";
open(F, ">>", "/tmp/home/kept") and say "appended";
open(F, "+<", "/tmp/home/kept") and syswrite(F, "x") and say "overwrote";
unlink("/tmp/home/kept") and say "removed";
socket(S, 1, 1, 0) and say "socket";
kill(0, $$) and say "signalled";
defined(fork) and say "forked";
$ENV{TOKEN} and say "inherited";
"""


def test_the_reader_can_only_read(box):
    box.prepare(REPOSITORY)
    kept = box.write("~/kept", "content")
    fake_git(box, TRIALS)
    shown = box.cordon("config", env={"TOKEN": "x"}).stdout
    found = {os.path.basename(line.split()[0]) for line in shown.splitlines()
             if "core.hookspath" in line}
    assert found == {"read"} and kept.read_text() == "content"
    assert box.prepare("git", env={"TOKEN": "x"}).count("core.hookspath") >= 9


def test_asking_git_runs_nothing_that_the_repository_names(user):
    user.prepare(REPOSITORY + "git config core.fsmonitor 'touch ~/ran'; git config alias.x y;"
                 "git config core.pager 'touch ~/ran'; git config pager.config true")
    clean(user.run("true"))
    clean(user.cordon("config", "add", "sandbox.network.allowedDomains", "a.test"))
    assert not user.path("~/ran").exists()


def test_answers_are_remembered_until_a_file_changes(user):
    user.prepare(REPOSITORY + "git config core.hooksPath one; git config http.extraHeader TOKEN;"
                 "git remote add o https://TOKEN@a.test/r")
    clean(user.run("true"))
    memos = user.path("~/.local/state/cordon/git")
    wait_until(lambda: user.run("true") and len(list(memos.glob("*"))) == 3, "three answers")
    assert not any(b"TOKEN" in memo.read_bytes() for memo in memos.iterdir())
    for memo in memos.iterdir():
        memo.write_bytes(memo.read_bytes()[:-2])
    expect(user, {"one/h": "-"})

    fake_git(user, "not a program")
    expect(user, {"one/h": "-", "tracked": "rw"})
    config = user.path(".git/config")
    before = config.stat()
    config.write_text(config.read_text().replace("one", "two"))
    os.utime(config, ns=(before.st_atime_ns, before.st_mtime_ns))
    result = user.run("touch", "ran")
    assert result.returncode == 125 and ".git/config" in result.stderr
    assert not user.path("ran").exists() and user.cordon("doctor").returncode == 1


def test_nothing_is_remembered_of_a_file_system_that_is_not_known_to_be_local(user):
    mount("ramfs", user.project, "ramfs", options="mode=777")
    user.own(user.project)
    user.prepare(REPOSITORY)
    time.sleep(0.1)
    clean(user.run("true"))
    assert len(os.listdir(user.path("~/.local/state/cordon/git"))) == 1  # of /etc/gitconfig


def test_a_gap_is_said_aloud(user):
    user.prepare(REPOSITORY + "git config core.hooksPath h; echo '[' >>.git/config")
    result = user.sh("touch f; mkdir h/x")
    assert "git finds a fault in" in result.stderr and "Read-only" in result.stderr
    bind(user.write("~/none", ""), "/usr/bin/git")
    for flags in [], ["--quiet"]:
        result = user.run("true", flags=flags, env={"PATH": "/tmp/bin:/usr/bin"})
        assert "git is not installed" in result.stderr
    checks = json.dumps(user.json("doctor", env={"PATH": "/tmp/bin:/usr/bin"}))
    assert "git is not installed" in checks


@pytest.mark.parametrize("spoil", [
    "printf '[include]\\npath = config\\npath = config\\n' >>x/.git/config",
    "rm x/.git/index; mkfifo x/.git/index", "head -c 999 /dev/urandom >x/.git/index",
    "git -C x config core.hooksPath /; git -C x config include.path /dev/zero",
    "git -C x config core.hooksPath ..; git -C x config init.templateDir ..",
    "git -C x config include.path ../..", "ln -s ../../.. x/.git/hooks/all"])
def test_a_spoiled_repository_leaves_the_project_usable(user, spoil):
    user.prepare("git init -q x; git -C x commit -q --allow-empty -m a;" + spoil)
    assert user.sh("touch f && echo done").stdout == "done\n"


@pytest.mark.parametrize("spoil, limit", [
    ("truncate -s 17M x/.git/config", "16 MiB"),
    ("printf '[include]\\npath = config\\npath = config\\npath = config\\n' >x/.git/config",
     "10,000")])
def test_past_a_limit_nothing_runs(user, spoil, limit):
    user.prepare("git init -q x;" + spoil)
    result = user.run("touch", "ran")
    assert result.returncode == 125 and "x/.git/config" in result.stderr and limit in result.stderr
    assert not user.path("ran").exists()
    user.prepare("rm -r x")
    clean(user.run("touch", "ran"))


def test_a_new_worktrees_own_configuration_is_named(user):
    user.prepare(REPOSITORY + "git config extensions.worktreeConfig true")
    said = user.sh("git worktree add -q w; git -C w config --worktree core.fsmonitor x").stderr
    assert "core.fsmonitor" in said and ".git/worktrees/w" in said
