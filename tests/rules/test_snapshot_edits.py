import gc
import pickle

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


def test_a_changed_snapshot_travels_as_a_change_to_its_origin():
    base = snapshot({f"notes/{number}.md": f"Note {number}" for number in range(200)})
    head = base.changed({**base.edits({"notes/1.md": b"New", "a.md": b"A"}), "notes/2.md": None})
    data = pickle.dumps((base, head))
    new_base, new_head = pickle.loads(data)
    assert (new_base.entries, new_head.entries) == (base.entries, head.entries)
    assert new_head.blobs is new_base.blobs
    assert new_head.read("notes/1.md") == b"New"
    assert not new_head.exists("notes/2.md")
    assert len(data) < len(pickle.dumps(base)) + 500


@pytest.mark.parametrize("is_origin_gone", [False, True])
def test_a_changed_snapshot_travels_alone(is_origin_gone):
    base = snapshot({"a.md": "A", "b.md": "B"})
    head = base.changed({"a.md": None})
    if is_origin_gone:
        del base
        gc.collect()
    assert pickle.loads(pickle.dumps(head)).entries == head.entries
