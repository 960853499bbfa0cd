"""Key positions, and edits that touch nothing else."""

import random

import tomli

from rules.formats import toml_edits
from rules.formats.toml import parse_toml
from rules.formats.toml_faults import bad_toml
from rules.model.definition import Document
from rules.model.fix import apply_fixes

VALUES = [
    '"a # b"',
    "'c:\\d'",
    '"""\n[table]\nkey = "x"\n""""',
    "'''\nit's\n'''",
    '[\n  "]", # ]\n  [1],\n]',
    '{\n  a = "}",\n}',
    "1979-05-27 07:32:00",
]


def documents(count=100):
    """Seeded files, with the lines that each key covers."""
    rng = random.Random(0)
    for _ in range(count):
        text, spans = rng.choice(["", "\ufeff"]), {}
        for key in ("one", "two", "three"):
            text += rng.choice(["", "\n", "# one = 1\n"])
            first = text.count("\n") + 1
            written = rng.choice([key, f'"{key}"', f"  {key}"])
            text += f"{written} = {rng.choice(VALUES)}{rng.choice(['', ' # note'])}\n"
            spans[key] = first, text.count("\n")
        text = rng.choice([text, text[:-1]])
        yield text.replace("\n", rng.choice(["\n", "\r\n"])).encode(), spans


def test_each_key_has_its_lines():
    for data, spans in documents():
        assert {key: f[1:] for key, f in parse_toml(data).fields().items()} == spans


def test_an_edit_changes_one_key_only():
    for data, _ in documents():
        document = Document(data)
        values = tomli.loads(data.decode("utf-8-sig"))
        rest = {key: value for key, value in values.items() if key != "two"}
        for fixes, expected in (
            (toml_edits.remove_key(document, "two"), rest),
            (toml_edits.rename_key(document, "two", "new"), rest | {"new": values["two"]}),
            (toml_edits.set_value(document, "two", 'a "b"\n'), rest | {"two": 'a "b"\n'}),
            (toml_edits.add_key(document, "new", True), values | {"new": True}),
            (toml_edits.add_key(document, "new", 1, after="three"), values | {"new": 1}),
        ):
            assert tomli.loads(apply_fixes(data, fixes).decode("utf-8-sig")) == expected


def test_a_damaged_file_gets_a_fault_on_one_of_its_lines_and_only_valid_repairs():
    rng = random.Random(1)
    for data, _ in documents(400):
        at = rng.randrange(len(data))
        damaged = data[:at] + rng.choice([b"", b"\\", b'"', b"\n", b"\r"]) + data[at + 1 :]
        toml = parse_toml(damaged)
        if toml.error:
            fault = bad_toml(toml, toml.error)
            assert 1 <= fault.line <= damaged.count(b"\n") + 1
            for fix in fault.fixes():
                assert parse_toml(apply_fixes(damaged, [fix])).error is None
