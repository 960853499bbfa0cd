import pytest

from rules.formats.own_files.text import decode, open_saved

SHORT = ["a", "é", "ü€", "“x”", "a: é\n", "owner: Zoë\u00a0B\n"]


@pytest.mark.parametrize("text", SHORT)
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (b"\xef\xbb\xbf", "utf-8"),
        (b"\xff\xfe", "utf-16-le"),
        (b"\xfe\xff", "utf-16-be"),
        (b"", "cp1252"),
    ],
)
def test_even_a_short_file_is_read_and_can_be_written_back_as_it_was(text, mark, encoding):
    data = mark + text.encode(encoding)
    saved = open_saved(data)
    assert saved.text == text
    assert saved.mark + saved.text.encode(saved.encoding) == data


@pytest.mark.parametrize("text", ["→", "日本", "😀"])
def test_short_utf_8_is_not_taken_for_another_encoding(text):
    assert decode(text.encode()) == text


@pytest.mark.parametrize("data", [b"", b"\xef\xbb\xbf", b"\x1a"])
def test_an_empty_file_is_read_without_a_word(data, caplog):
    assert decode(data) == ""
    assert not caplog.records
