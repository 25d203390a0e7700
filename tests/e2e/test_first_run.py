"""What a new user meets first, with no settings file."""


def test_make_builds_a_project_and_cordon_stays_silent(box):
    box.write("hello.c", '#include <stdio.h>\nint main(void) { puts("built"); }\n')
    box.write("Makefile", "hello: hello.c\n\t@cc -o hello hello.c\n")
    result = box.run("make")
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    assert box.host("./hello").stdout == "built\n"


def test_home_and_git_hooks_are_read_only_but_the_project_is_not(box):
    box.prepare("git init -q")
    result = box.sh("touch ~/x; touch .git/hooks/pre-commit; touch mine")
    assert result.stderr.count("Read-only file system") == 2
    assert box.path("mine").exists()
    assert not box.path("~/x").exists() and not box.path(".git/hooks/pre-commit").exists()


def test_an_unlisted_host_is_refused_with_a_cure_that_works(box):
    web = box.web("files.example.test")
    url = f"http://files.example.test:{web.port}/"
    refused = box.run("curl", "-sS", "-w", " %{http_code}", url)
    assert refused.stdout == "Connection blocked by network allowlist 403"
    assert refused.stderr.splitlines() == [
        f"cordon: blocked files.example.test:{web.port} (curl): host is not on the allow list",
        "cordon:   to allow it: "
        "cordon config add sandbox.network.allowedDomains files.example.test",
    ]
    assert not web.requests
    box.prepare(refused.stderr.split("to allow it: ")[1])
    assert box.run("curl", "-sS", url).stdout == "hello\n"


def test_with_no_panel_the_prompt_is_on_the_commands_terminal(box):
    web = box.web("files.example.test")
    screen = box.terminal("cordon", "run", "curl", "-sS", f"http://files.example.test:{web.port}/")
    screen.expect("Network request outside of sandbox", f"Host: files.example.test:{web.port}")
    assert not web.requests
    screen.answer("y")
    assert screen.wait() == 0
    assert "hello" in screen.text
