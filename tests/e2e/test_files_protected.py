"""Paths that stay read-only inside the project, and the placeholders for absent ones."""

import os
import stat

import pytest

from box import bind, mount, wait_until
from policy import Shell, expect, files, filesystem, link, tree

AGENT = ("settings.json settings.local.json skills/s agents/a commands/c hooks/h workflows/w "
         "scheduled_tasks.json").split()
HELD = [".mcp.json", ".bashrc", ".zshrc", ".gitconfig", ".vscode/tasks.json", ".idea/x.xml",
        *(".claude/" + name for name in AGENT)]
IF_PRESENT = (".bash_profile .zprofile .profile .bash_login .bash_logout .bash_aliases .zshenv "
              ".zlogin .zlogout .gitmodules .ripgreprc .envrc").split()
REPOSITORY = "git init -q; echo a >tracked; git add -A; git commit -qm first;"


def test_present_paths_are_read_only_whatever_allows_them(box):
    box.prepare("git init -q")
    for name in ("settings.json", "settings.local.json"):
        box.write(".claude/" + name, "{}\n")
    box.settings("user", filesystem(allowWrite=[str(box.path(path)) for path in HELD]))
    protected = [*HELD, *IF_PRESENT, ".git/config", ".git/hooks/pre-commit", "config",
                 ".git/config.worktree", ".git/worktrees/w/commondir", ".git/modules/a/b/config",
                 ".git/modules/a/b/hooks/h"]
    expect(box, {**dict.fromkeys(protected, "r"), ".claude/notes/n": "rw", ".git/HEAD": "rw",
                 ".git/modules/a/b/index": "rw", ".claude/new": "-"})


def test_absent_paths_cannot_be_created_and_leave_no_trace(box):
    expect(box, {**dict.fromkeys(HELD, "-"), ".envrc": "w", ".profile": "w"})
    assert tree(box.project) == [".envrc", ".profile"]


def test_agent_files_are_protected_in_every_ancestor_and_at_home(user):
    user.settings("user", filesystem(allowWrite=["/tmp/work", "~"]))
    user.write("~/flag.json", "{}\n")
    expect(user, {"../.mcp.json": "-", "../.claude/settings.json": "-", "../.bashrc": "w",
                  "~/.claude/settings.json": "r", "~/.claude/projects/p": "r", "~/f": "w",
                  "~/.claude/.credentials.json": "r", "~/.claude.json": "r", "~/flag.json": "r",
                  "~/.local/state/cordon/trust.json": "-"},
           flags=["--settings", "/tmp/home/flag.json"])
    result = user.sh("mv ~/.local ~/old; mv ~/.claude ~/old")
    assert result.stderr.count("Device or resource busy") == 2


def test_the_managed_directory_is_protected_even_from_root(box):
    box.settings("user", filesystem(allowWrite=["/etc"]))
    result = box.sh("mkdir -p /etc/claude-code && echo {} >/etc/claude-code/managed-settings.json"
                    " || echo refused")
    assert result.stdout == "refused\n" and not os.path.exists("/etc/claude-code")


def test_the_search_goes_three_deep_and_skips_node_modules(user):
    user.write(".gitignore", "x\n")
    expect(user, {"x/y/.zshrc": "r", "x/.idea/f": "r", "x/.git/hooks/h": "r", "x/.mcp.json": "r",
                  "x/.claude/commands/c": "r", "x/.claude/agents/a": "r", "x/y/z/.zshrc": "rw",
                  "x/y/.idea/f": "rw", "node_modules/.zshrc": "rw", "x/.bashrc": "w"})


@pytest.mark.parametrize("mode", [0o000, 0o300, 0o600])
def test_closing_a_directory_does_not_shake_off_the_protection(box, mode):
    closed = {"x": "x/.git/hooks/h", "y/z": "y/z/.envrc", ".git/modules": ".git/modules/m/config",
              ".git/worktrees/w": ".git/worktrees/w/commondir", "w/.claude": "w/.claude/agents/a"}
    files(box, *closed.values(), "f")
    for directory in closed:
        box.path(directory).chmod(mode)
    result = box.sh(f"chmod 700 {' '.join(closed)}; for path in {' '.join(closed.values())} f;"
                    "do echo >>$path && echo $path; done")
    assert result.stdout == "f\n"


def test_a_project_cannot_become_a_bare_repository(user):
    expect(user, {"config/f": "rw", "hooks/f": "rw", "objects/f": "rw", "refs/f": "rw"})
    user.prepare("git init -q; echo older >HEAD.cordon-quarantine")
    assert "quarantined" in user.json("check", "write", "HEAD")["reason"]
    result = user.sh("echo new >HEAD; echo .. >.git/commondir")
    assert result.stderr.count("quarantined") == 2
    assert not user.path("HEAD").exists() and not user.path(".git/commondir").exists()
    assert sorted(path.read_text() for path in user.project.glob("HEAD*")) == ["new\n", "older\n"]
    expect(user, dict.fromkeys(["HEAD", "config/f", "hooks/f", "objects/f", "refs/f"], "r"))


def test_at_home_start_up_files_are_quarantined_rather_than_held(user):
    shell = Shell(user, cwd="~/")
    assert not user.path("~/.bashrc").exists() and not user.path("~/.gitconfig").exists()
    assert shell.succeeds("echo evil >.profile")
    wait_until(user.path("~/.profile.cordon-quarantine").exists)
    assert shell.succeeds("echo evil >.gitconfig")
    assert shell.end().count("quarantined") == 2
    assert not user.path("~/.profile").exists() and not user.path("~/.gitconfig").exists()


def test_git_init_works_and_what_it_would_run_is_named(user):
    assert user.sh("git init -q").stderr == ""
    expect(user, {".git/config": "r"})
    result = user.sh("git init -q; git config core.fsmonitor x; touch .git/hooks/pre-push",
                     cwd=user.mkdir("~/fresh"))
    assert ".git/hooks/pre-push" in result.stderr and "core.fsmonitor" in result.stderr


def test_protected_directories_keep_their_names(box):
    box.prepare(REPOSITORY + "mkdir -p .claude sub/.vscode")
    result = box.sh("mv .git x; mv .claude x; mv sub x; mv .mcp.json x; ln .git/config x;"
                    "git mv tracked sub/ && git mv sub/tracked back && echo moved")
    assert result.stdout == "moved\n" and not box.path("x").exists()
    assert result.stderr.count("Device or resource busy") == 4


def test_linked_dotfiles_keep_their_links_and_protect_their_targets(box):
    box.write("dots/claude/settings.json", "{}\n")
    box.write("dots/user.json", "{}\n")
    files(box, "dots/rc")
    for path, target in {".claude": "dots/claude", ".bashrc": "dots/rc", ".zshrc": "dots/none",
                         ".vscode": ".vscode", ".idea": "/nonexistent/idea",
                         "~/.claude/settings.json": str(box.path("dots/user.json"))}.items():
        link(box, path, target)
    expect(box, {"dots/claude/settings.json": "r", "dots/claude/hooks/h": "-", "dots/rc": "r",
                 "dots/user.json": "r", "dots/none": "-", "dots/other": "w"})
    result = box.sh("rm .claude .bashrc .zshrc .vscode .idea; mv dots x")
    assert result.stderr.count("Device or resource busy") == 6


def test_a_machine_without_the_usual_programs_will_do(user):
    bind("/usr/bin", user.mkdir("~/store"))
    mount("tmpfs", "/usr/bin", "tmpfs")
    command = ["/tmp/bin/cordon", "run", "/tmp/home/store/echo", "ran"]
    result = user.host(*command, env={"PATH": "/tmp/home/store"})
    assert (result.stdout, result.stderr) == ("ran\n", "")


def test_git_sees_no_placeholder_inside_or_outside(box):
    box.prepare(REPOSITORY)
    shell = Shell(box)
    assert box.path(".mcp.json").is_socket() and box.path(".idea").is_dir()
    assert box.prepare("git add -A; git status --porcelain") == ""
    result = box.sh("set -e; git add -A; git status --porcelain; git diff HEAD; touch new;"
                    "git stash -uq; test ! -e new; git stash pop >/dev/null; git clean -fd")
    assert (result.stdout, result.stderr) == ("Removing new\n", "")
    assert shell.end() == ""
    assert sorted(os.listdir(box.project)) == [".git", "tracked"]


def test_git_works_in_worktrees_submodules_and_subdirectories(box):
    box.prepare(REPOSITORY + """git checkout -qb other; mkdir config; echo a >config/a
        git add -A; git commit -qm config; git checkout -q main; git clone -q . ../library
        git -c protocol.file.allow=always submodule add -q /tmp/work/library lib
        git commit -qm lib; git worktree add -q ../linked; mkdir sub""")
    commit = "echo b >f && git add f && git commit -qm f"
    for directory, git in (("sub", ".git"), ("../linked", ".git"), ("lib", ".git/modules/lib")):
        result = box.sh(commit, cwd=directory)
        assert (result.returncode, result.stderr) == (0, "")
        expect(box, {f"{git}/config": "r", f"{git}/hooks/h": "-", "tracked": "r"}, cwd=directory)
    expect(box, {"../linked/.git": "r", ".git/worktrees/linked/gitdir": "r",
                 ".git/worktrees/linked/commondir": "r"}, cwd="../linked")
    result = box.sh("git checkout -q other && cat config/a && git checkout -q main",
                    cwd="../library")
    assert (result.returncode, result.stdout) == (0, "a\n")


def test_a_worktree_inside_the_agents_directory_is_writable(user):
    user.prepare(REPOSITORY + "git worktree add -q .claude/worktrees/w")
    result = user.sh("echo b >f && git add f && git commit -qm f", cwd=".claude/worktrees/w")
    assert (result.returncode, result.stderr) == (0, "")


def test_a_git_file_that_is_not_pointed_back_to_grants_nothing(user):
    user.prepare("git init -q ~/victim; cd ~/victim; git commit -q --allow-empty -m a;"
                 "git worktree add -q ~/linked")
    for target in (".git", ".git/worktrees/linked"):
        user.write(".git", f"gitdir: /tmp/home/victim/{target}\n")
        expect(user, {"~/victim/.git/HEAD": "r", ".git": "r", "f": "rw"})


def test_a_checkout_cannot_replace_a_protected_file(user):
    user.prepare(REPOSITORY + "echo a >.envrc; git add -A; git commit -qm a; echo b >.envrc")
    assert "unable to unlink old '.envrc'" in user.sh("git checkout .envrc").stderr


def test_a_run_that_ends_does_not_uncover_another(box):
    first, second = Shell(box), Shell(box)
    first.end()
    assert not second.succeeds("rm .mcp.json || rmdir .idea || echo x >.mcp.json")
    assert second.succeeds("echo x >mine") and second.end() == ""
    assert tree(box.project) == ["mine"]


def test_twenty_runs_at_once_all_work_and_leave_nothing(user):
    user.settings("user", filesystem(denyWrite=[str(user.path("deep/er"))]))
    line = "for n in 1 2 3; do cordon run -c '! touch .bashrc/x 2>&- && ! mkdir -p deep/er 2>&-' "
    runs = [user.spawn("bash", "-c", line + "|| exit; done") for _ in range(20)]
    assert [(run.communicate()[1], run.returncode) for run in runs] == [("", 0)] * 20
    assert tree(user.project) == []


def test_placeholders_outlive_neither_a_kill_nor_the_run_after_a_power_cut(box):
    shell = Shell(box)
    left = {path: path.stat().st_mode for path in box.project.iterdir()}
    shell.process.kill()
    wait_until(lambda: left and not os.listdir(box.project), "the placeholders to go")
    for flags in ([], ["--settings", '{"cordon": {"holdAbsentPaths": false}}']):
        for path, mode in left.items():
            if not stat.S_ISDIR(mode):
                os.mknod(path, mode)
            box.own(path if path.exists() else box.mkdir(path)).chmod(mode)
        box.path(".idea").chmod(0o755)  # the user's own, though empty
        assert box.run("true", flags=flags).stderr == ""
        assert tree(box.project) == [".idea"]


def test_without_placeholders_a_clone_into_the_project_works(user):
    user.prepare("mkdir ~/origin; cd ~/origin;" + REPOSITORY)
    user.settings("user", {"cordon": {"holdAbsentPaths": False}})
    result = user.sh("git clone -q ~/origin . && echo {} >.mcp.json && mkdir -p .claude/hooks")
    assert result.returncode == 0 and not user.path(".claude/hooks").exists()
    assert user.path(".mcp.json.cordon-quarantine").read_text() == "{}\n"


@pytest.mark.parametrize("directory_exists", [False, True])
def test_the_host_can_save_settings_during_a_run(box, directory_exists):
    if directory_exists:
        box.settings("local", {})
    shell = Shell(box)
    box.prepare("cordon config set sandbox.enabled true")
    assert not shell.succeeds("echo {} >.claude/settings.local.json")
    assert shell.end() == "" and box.saved("local") == {"sandbox": {"enabled": True}}
    assert box.path(".claude").stat().st_mode & 0o7777 == 0o755


def test_what_the_host_replaces_is_covered_again(box):
    box.prepare(REPOSITORY + "echo a >secret; echo a >.envrc; echo a >key")
    box.settings("project", filesystem(denyRead=["secret", "key"]))
    shell = Shell(box)
    box.prepare("git config a.b c; echo b >new; mv new secret; rm .mcp.json;"
                "ln -s tracked new; mv new .envrc; mv key key~; echo b >key")
    shell.wait_for("! test -w .git/config && ! cat secret && ! cat key && test -d .mcp.json &&"
                   "grep -q /.envrc /proc/self/mounts && ! test -w .mcp.json")
    assert shell.succeeds("git config a.b && ! rm .envrc")
    assert shell.end().count("covered again") == 5
