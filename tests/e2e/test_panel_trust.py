"""Trusting a repository's entries in the panel."""

from panel import allowing, open_panel, select, verdict


def test_the_trust_review_lists_the_entries_and_asks_once(user):
    user.settings("project", {"sandbox": {"network": {"allowedDomains": ["a.example.test"]}}})
    screen = open_panel(user)
    screen.expect("Do you trust these entries?", "allowedDomains a.example.test")
    screen.answer("n")
    screen.expect("Left out")
    assert user.cordon("check", "host", "a.example.test").returncode == 3
    assert "Do you trust" not in open_panel(user).text
    screen.send("3t")
    screen.expect("Do you trust these entries?")
    screen.answer("y")
    screen.expect("Trusted")
    assert user.cordon("check", "host", "a.example.test").returncode == 0


def test_entries_are_trusted_one_by_one_and_not_by_moving_them(user):
    user.settings("project", allowing("a.test", "b.test"))
    screen = open_panel(user)
    screen.expect("Do you trust these entries?")
    screen.answer("n")
    screen.expect("2 to trust", "Left out")
    screen.send("3")
    select(screen, "b.test")
    screen.send("m")
    screen.expect("Moving it would trust it")
    screen.send("t")
    screen.expect("Do you trust this entry?")
    screen.answer("y")
    screen.expect("1 to trust", "trusted by you")
    assert [verdict(user, "host", name) for name in ("a.test", "b.test")] == ["ask", "allow"]
    screen.send("T")
    screen.expect("Take back your trust")
    screen.answer("y")
    screen.expect("2 to trust")
    assert verdict(user, "host", "b.test") == "ask"
    screen.send("u")
    screen.expect("1 to trust")
    assert verdict(user, "host", "b.test") == "allow"


def test_an_entry_that_changes_behind_the_question_is_not_trusted(user):
    user.settings("project", allowing("a.test"))
    screen = open_panel(user)
    screen.expect("Do you trust")
    screen.answer("n")
    screen.expect("Left out")
    screen.send("3")
    select(screen, "a.test")
    screen.send("t")
    screen.expect("Do you trust this entry?")
    user.settings("project", allowing("b.test", "c.test"))
    screen.expect("2 to trust")
    screen.answer("y")
    screen.expect("has changed meanwhile")
    assert verdict(user, "host", "b.test") == "ask"
