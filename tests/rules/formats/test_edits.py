import pytest

from rules.formats import edits
from rules.hosts.claude.frontmatter import read
from rules.model.fix import apply_fixes

TEXT = "---\nname: a\nmodel: 'x' # why\ntools:\n  - Read # one\n  - LS\nnote: |\n  Hi.\n---\nGo."


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("edit", "args", "old", "new"),
    [
        (edits.rename_key, ("model", "color"), "model", "color"),
        (edits.set_value, ("model", "opus"), "'x'", "'opus'"),
        (edits.set_value, ("tools", ["Read", "Glob"]), "LS", "Glob"),
        (edits.set_value, ("note", "Hi. More."), "Hi.", "Hi. More."),
        (edits.set_value, ("name", "b: c"), "name: a", 'name: "b: c"'),
        (edits.remove_key, ("note",), "note: |\n  Hi.\n", ""),
        (edits.add_key, ("color", "no"), "Hi.\n", 'Hi.\ncolor: "no"\n'),
        (edits.replace_word, ("tools", "LS", "Glob"), "LS", "Glob"),
    ],
)
def test_an_edit_changes_nothing_else(edit, args, old, new, ending):
    data = TEXT.replace("\n", ending).encode()
    after = apply_fixes(data, edit(read(data).document, *args))
    assert after.decode() == TEXT.replace(old, new).replace("\n", ending)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("old", "items", "new"),
    [
        ("\n  - a # one\n  - 'b' # two", "ac", "\n  - a # one\n  - 'c' # two"),
        (" ['a', \"b\"] # two", "ac", " ['a', \"c\"] # two"),
        (' ["a", "b", "c"]', "b", ' ["b"]'),
        (" [ a, b, c ]", "ac", " [ a, c ]"),
        (" [\n  a, # one\n  b, # two\n  c\n]", "dc", " [\n  d, # one\n  c\n]"),
        (" [a]", "ab", " [a, b]"),
    ],
)
def test_a_list_keeps_its_layout_quotes_and_comments(old, items, new, ending):
    before, after = (f"---\nk:{v}\nz: 1\n---\n".replace("\n", ending).encode() for v in (old, new))
    assert apply_fixes(before, edits.set_value(read(before).document, "k", list(items))) == after
