import pytest

from rules.model.fix import split_lines
from tests.support.files import snapshot


def test_an_edit_that_adds_a_file_is_listed():
    before = snapshot({"a/one.md": "One"})
    assert not before.exists("a/../a/two.md")
    after = before.changed(before.edits({"a/two.md": b"Two"}))
    assert after.folders["a"] == ["one.md", "two.md"]
    assert after.read("a/../a/two.md") == b"Two"


@pytest.mark.parametrize(
    "lines", [[], ["a"], ["a\r\n", "b\r"], ["a\rb\n"], ["a\x0c\n", "\n"], ["a\u2028b"]]
)
def test_only_a_line_feed_ends_a_line(lines):
    assert split_lines("".join(lines)) == lines
