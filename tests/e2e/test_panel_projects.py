"""One panel for a repository's worktrees, or for every project."""

from test_panel import open_panel
from test_panel_live import HOST, PROMPT, finish


def fetch_in(box, web, directory):
    return box.spawn("cordon", "run", "curl", "-sS", f"{HOST}:{web.port}", cwd=directory)


def verdict_in(box, directory):
    return box.json("check", "host", HOST, cwd=directory)["verdict"]


def test_worktrees_join_and_share_saved_rules_but_no_approval(user):
    web = user.web(HOST)
    user.mkdir("~/other")
    user.prepare("git init -q . && git -c user.name=a -c user.email=a@example.test commit -qm a "
                 "--allow-empty && git worktree add -q ~/side")
    screen = open_panel(user)
    assert "blocked" in finish(screen, fetch_in(user, web, "~/other"))[1]
    side = fetch_in(user, web, "~/side")
    screen.expect(PROMPT, "Project: ~/side")
    screen.answer("y")
    assert finish(screen, side)[0] == "hello\n"
    assert (verdict_in(user, "~/side"), verdict_in(user, ".")) == ("allow", "ask")
    screen.send("u")
    screen.expect(f"Undone in ~/side: allowed {HOST}")
    side, main = fetch_in(user, web, "~/side"), fetch_in(user, web, ".")
    screen.expect("1 of 2")
    screen.answer("2")
    assert finish(screen, side)[0] == finish(screen, main)[0] == "hello\n"


def test_all_hears_every_project_and_passes_nothing_between_them(user):
    web = user.web(HOST)
    for name in "one", "two", "out":
        user.mkdir(f"~/{name}")
    screen = open_panel(user, "--all", "--add-dir", str(user.path("~/out")),
                        "--dangerously-skip-permissions")
    assert user.sh("touch ~/out/a").returncode == 0
    assert user.sh("touch ~/out/b", cwd="~/one").returncode != 0
    one = fetch_in(user, web, "~/one")
    screen.expect("Project: ~/one", "In ~/one/.claude/settings.local.json")
    two = fetch_in(user, web, "~/two")
    screen.expect(f"{HOST}:{web.port}  in ~/two", "3 projects (P)")
    screen.answer("2")
    assert finish(screen, one)[0] == "hello\n"
    screen.expect("Project: ~/two")
    assert two.poll() is None and not user.settings_file("local").exists()
    screen.answer("n")
    assert "user denied" in finish(screen, two)[1]

    screen.send("Pone\r3")
    screen.expect("cordon  ~/one", "WebFetch(domain:files")
    screen.send("Ptwo\r3")
    screen.expect("cordon  ~/two", "Allowed hosts")
    assert HOST not in screen.text
    screen.send("q")
    assert screen.wait() == 0


def test_a_projects_own_session_comes_first_and_there_is_one_for_all(user):
    web = user.web(HOST)
    user.mkdir("~/one")
    for_all = open_panel(user, "--all")
    assert verdict_in(user, "~/one") == "ask"
    for_all.expect("2 projects")
    second = user.terminal("cordon", "--all", cwd="~/one")
    second.expect("another `cordon --all` is open")
    assert second.wait() == 1
    own = open_panel(user, cwd="~/one")
    fetch_in(user, web, "~/one")
    own.expect(PROMPT)
    for_all.pause(0.1)
    assert "waiting" not in for_all.text


def test_each_terminal_keeps_its_keys_and_is_asked_about_at_the_end(user):
    web = user.web(HOST)
    user.mkdir("~/one")
    user.write("~/.bashrc", "PS1='inside$ '\n")
    screen = open_panel(user, "--all")
    screen.send("6")
    screen.expect("inside$")
    fetch_in(user, web, "~/one")
    screen.expect("1 waiting (Ctrl-] shows)")
    screen.answer("a")
    screen.expect("inside$ a")
    screen.send("\x15echo wai''ts; sleep 600\r")
    screen.expect("waits")
    screen.send("\x1d")
    screen.expect(PROMPT)
    screen.answer("n")
    screen.expect_gone(PROMPT)
    screen.send("P\rq")
    screen.expect("cordon  ~/one", "Terminal is busy", "sleep")
    screen.answer("y")
    assert screen.wait() == 0
