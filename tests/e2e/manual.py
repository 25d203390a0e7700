"""Reading the manual's examples and links."""

import re

from box import CHECKOUT


def example(page, words):
    """The page's one block that has those words."""
    text = (CHECKOUT / "docs" / page).read_text()
    [block] = [body for body in re.findall(r"^```\w*\n(.*?)^```", text, re.M | re.S)
               if words in body]
    return block


def steps(box, transcript):
    """Each command of a transcript, with what it is shown to print."""
    for step in re.split(r"^\$ ", transcript, flags=re.M)[1:]:
        command, shown = step.split("\n", 1)
        shown = shown.replace("/home/me/shop", str(box.project))
        yield command, shown.replace("/home/me", str(box.home))


def replay(box, transcript):
    for command, shown in steps(box, transcript):
        assert box.host("bash", "-c", command + " 2>&1").stdout == shown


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
