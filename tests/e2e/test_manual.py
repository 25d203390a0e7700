"""The manual: its links lead somewhere, and its examples and messages are the real ones."""

import re

from box import CHECKOUT


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def assert_links_hold(top):
    pages = sorted(top.glob("docs/*.md"))
    for page in [top / "README.md", *pages]:
        for target, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name} links to {target}"
            assert not anchor or anchor in anchors(linked), f"{page.name} links to #{anchor}"
    readme = (top / "README.md").read_text()
    assert all(f"(docs/{page.name})" in readme for page in pages)


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    assert_links_hold(CHECKOUT)


def test_the_readmes_tour_does_what_it_says(user):
    user.prepare("git init -q; mkdir ~/.ssh; echo key >~/.ssh/id; echo '{}' >package.json")
    user.write("Makefile", "all:\n\t@echo built\n")
    tour = re.search(r"tour\n.*?```sh\n(.*?)```", (CHECKOUT / "README.md").read_text(), re.S)[1]
    offline = {"npm_config_offline": "true", "npm_config_update_notifier": "false"}
    results = [user.host("bash", "-c", line, env=offline) for line in tour.splitlines()]
    expected = ["built", "Read-only file system", "1 change staged", "blocked example.com:443",
                "deny: read-only", "Saved", "nothing", "The hook is in", "Self-check"]
    assert len(results) == len(expected)
    for result, text in zip(results, expected):
        assert text in result.stdout + result.stderr, result
    assert user.sh("ls ~/.ssh; echo listed").stdout == "listed\n"


def test_the_troubleshooting_messages_are_what_tools_print(user):
    user.prepare("git init -q; echo a >.bashrc; git add -A; git commit -qm a; echo b >.bashrc;"
                 "git commit -qam b; git init -q sub; mkdir empty; touch f")
    user.settings("user", {"cordon": {"gitConfig": "readonly"}})
    manual = (CHECKOUT / "docs/troubleshooting.md").read_text()
    for line, directory, message in [
        ("git checkout -q HEAD~", ".", "unable to unlink old"),
        ("git config a.b c", ".", "could not write config file .git/config"),
        ("git clone -q .. .", "empty", "already exists and is not an empty directory"),
        ("mv sub other", ".", "Device or resource busy"),
        ("ln f $TMPDIR/f", ".", "Invalid cross-device link"),
        ("cordon run true", ".", "this is already a Cordon sandbox"),
    ]:
        assert message in manual and message in user.sh(line, cwd=directory).stderr, line
