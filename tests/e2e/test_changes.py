"""cordon changes: its command line, and the changes that come from no stage."""

import pytest


def test_with_nothing_waiting_it_says_so_and_succeeds(user):
    assert user.json("changes") == {"changes": []}
    for verb in [], ["apply"], ["discard"]:
        result = user.cordon("changes", *verb)
        assert (result.returncode, result.stdout) == (0, "Nothing waits for review.\n")
    for words, text in [(["undo"], "no apply to undo"), (["apply", "f"], 'no change waits at "f"')]:
        result = user.cordon("changes", *words)
        assert result.returncode == 1 and text in result.stderr


@pytest.mark.parametrize("words", ["aply", "undo f", "discard --force", "diff --json", "--all"])
def test_words_that_would_do_nothing_are_a_usage_error(user, words):
    result = user.cordon("changes", *words.split())
    assert result.returncode == 2 and "cordon changes --help" in result.stderr
