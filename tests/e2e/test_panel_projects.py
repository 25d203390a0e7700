"""One panel for a repository's worktrees, or for every project."""

from panel import HOST, PROMPT, fetch, finish, host_verdict, open_panel


def test_worktrees_join_and_share_saved_rules_but_no_approval(user):
    web = user.web(HOST)
    user.mkdir("~/other")
    user.prepare("git init -q . && git -c user.name=a -c user.email=a@example.test commit -qm a "
                 "--allow-empty && git worktree add -q ~/side")
    screen = open_panel(user)
    assert "blocked" in finish(screen, fetch(user, web, cwd="~/other"))[1]
    side = fetch(user, web, cwd="~/side")
    screen.expect(PROMPT, "Project: ~/side")
    screen.answer("y")
    assert finish(screen, side)[0] == "hello\n"
    assert (host_verdict(user, cwd="~/side"), host_verdict(user, cwd=".")) == ("allow", "ask")
    screen.send("u")
    screen.expect(f"Undone in ~/side: allowed {HOST}")
    side, main = fetch(user, web, cwd="~/side"), fetch(user, web, cwd=".")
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
    one = fetch(user, web, cwd="~/one")
    screen.expect("Project: ~/one", "In ~/one/.claude/settings.local.json")
    two = fetch(user, web, cwd="~/two")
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
    assert host_verdict(user, cwd="~/one") == "ask"
    for_all.expect("2 projects")
    second = user.terminal("cordon", "--all", cwd="~/one")
    second.expect("another `cordon --all` is open")
    assert second.wait() == 1
    own = open_panel(user, cwd="~/one")
    fetch(user, web, cwd="~/one")
    own.expect(PROMPT)
    for_all.settle()
    assert "waiting" not in for_all.text


def test_each_terminal_keeps_its_keys_and_is_asked_about_at_the_end(user):
    web = user.web(HOST)
    user.mkdir("~/one")
    user.write("~/.bashrc", "PS1='inside$ '\n")
    screen = open_panel(user, "--all")
    screen.send("6")
    screen.expect("inside$")
    fetch(user, web, cwd="~/one")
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


def test_another_worktrees_panel_takes_over_when_the_first_quits(user):
    web = user.web(HOST)
    user.prepare("git init -q . && git commit -qm a --allow-empty && "
                 "git worktree add -q ~/second && git worktree add -q ~/third")
    first = open_panel(user)
    second = open_panel(user, cwd="~/second")
    first.settle()
    assert "running" not in first.text
    first.send("q")
    first.wait()
    second.until(lambda: user.cordon("check", "host", HOST, cwd="~/third")
                 and "2 projects" in second.text, "the takeover")
    process = fetch(user, web, cwd="~/third")
    second.expect(PROMPT, "Project: ~/third")
    second.answer("y")
    assert finish(second, process)[0] == "hello\n"


def test_a_yes_says_which_project_it_was_for_and_if_it_was_not_enough(user):
    web = user.web(HOST)
    user.name("loop.test", "127.0.0.1")
    user.mkdir("~/one")
    screen = open_panel(user, "--all")
    process = fetch(user, web, cwd="~/one")
    screen.expect(PROMPT)
    screen.answer("y")
    screen.expect(f"In ~/one: Allowed {HOST} for this session")
    assert finish(screen, process)[0] == "hello\n"
    user.spawn("cordon", "run", "curl", "-s", f"loop.test:{web.port}")
    screen.expect("Host: loop.test")
    screen.answer("y")
    screen.expect("loop.test is still refused: it resolved to 127.0.0.1")
    assert len(web.requests) == 1
