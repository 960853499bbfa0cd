"""A fix is offered only if it does its job and nothing else."""

import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rules.engine.audit import audit
from rules.engine.index import FleetIndex
from rules.engine.proof import prove
from rules.engine.trial import Bench
from rules.model.config import Config
from rules.model.fix import Fix, apply_fixes
from tests.support.files import agent, cli, report, sources, write

A, B = ".claude/agents/alpha.md", ".claude/agents/beta.md"


def proven(files, rule, *candidates):
    """What the prover makes of these candidates for the rule's finding."""
    index = FleetIndex.of(sources(files), Config())
    result = audit(index.view())
    [finding] = [f for f in result.findings if f.rule == rule]
    result.candidates[finding] = lambda: candidates
    return prove(Bench(index, result), [finding])[0].fix


def edit(line, end_line, text, *touches):
    return Fix("Edit", line, end_line, text, frozenset(touches))


@pytest.mark.parametrize(
    "wrong",
    [
        pytest.param(edit(4, 4, "tools: Read, git\n", "allowed-tools"), id="causes a warning"),
        pytest.param(edit(4, 5, "tools: Read\n", "allowed-tools"), id="loses a field"),
        pytest.param(edit(4, 5, "tools: Read\ncolor: tan\n", "allowed-tools"), id="alters a field"),
        pytest.param(edit(4, 4, "tools: Read\nhooks: []\n", "allowed-tools"), id="breaks the file"),
        pytest.param(
            edit(2, 4, agent("beta")[4:].split("---")[0], "name", "description", "allowed-tools"),
            id="collides",
        ),
    ],
)
def test_a_harmful_candidate_gives_way_to_the_next(wrong):
    files = {A: agent("alpha", extra="allowed-tools: Read\ncolor: red\n"), B: agent("beta")}
    right = edit(4, 4, "tools: Read\n", "allowed-tools")
    assert proven(files, "wrong-tools-key", wrong) is None
    assert proven(files, "wrong-tools-key", wrong, right).replacement == right.replacement


def test_a_repair_may_not_swallow_the_keys_below():
    files = {A: agent("alpha", "Use it.\n<example>", extra="tools: Read\n")}
    greedy = edit(3, 5, "description: |\n  Use it.\n  <example>\n  tools: Read\n", "description")
    assert proven(files, "not-loaded", greedy) is None


def test_a_fault_that_the_breakage_hid_does_not_count_against_its_fix():
    [finding] = report({A: "\n" + agent("alpha", extra="allowed-tools: Read\n")}).findings
    assert (finding.rule, finding.fix.replacement) == ("not-loaded", "")
    assert finding.suggestible


def test_fixes_of_one_line_become_one():
    findings = report({A: agent("alpha", extra="tools: Read, grep, AskUserQuestion\n")}).findings
    assert {f.rule: f.fix.replacement for f in findings} == {
        "unknown-tool": "tools: Read, Grep\n",
        "withheld-tool": "tools: Read, Grep\n",
    }


def test_two_fixes_that_would_write_one_key_are_not_both_offered():
    findings = report({A: agent("alpha", extra="max_turns: 2\nmax-turns: 3\n")}).findings
    assert [bool(f.fix) for f in findings] == [True, False]


def test_a_change_of_encoding_is_a_fix_but_no_suggestion():
    [finding] = report({A: agent("alpha").encode("utf-16")}).findings
    assert finding.fix
    assert not finding.suggestible


DESCRIPTIONS = [
    "Use to review a diff.",
    "Use to review. Example: check my branch.",
    'Use to review.\n<example>\nContext: a diff\nuser: "Look"\n</example>',
    "Use to review\n  when: a diff is ready",
    '"Use" to review',
    ">\n  Use to review\n  a diff.",
    "Use to review --- twice.",
    "Use to close #12 first.",
]
FIELDS = [
    [
        "tools: Read, Grep",
        "allowed-tools: Read",
        "tools: [read]",
        "tools:\n  - Edit\n  - MultiEdit",
    ],
    ["model: sonnet", "model: sonet # cheap", "Model: opus", ""],
    ["hooks: []", "max_turns: 4", "# a note", "color: red", ""],
]
files_as_written = st.builds(
    lambda lead, name, description, fields, ending, last: (
        "\n".join(filter(None, [f"{lead}---", name, f"description: {description}", *fields, "---"]))
        + f"\nYou review.{last}"
    ).replace("\n", ending),
    st.sampled_from(["", "", "\n", "\ufeff"]),
    st.sampled_from(["name: alpha", "name: alpha", "Name: alpha", ""]),
    st.sampled_from(DESCRIPTIONS),
    st.tuples(*map(st.sampled_from, FIELDS)).flatmap(st.permutations),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["\n", ""]),
)
seeded = settings(
    derandomize=True, max_examples=150, deadline=None, suppress_health_check=list(HealthCheck)
)


def loaded(result):
    return next(d for d in result.definitions if d.host == "claude-code")


@seeded
@given(files_as_written)
def test_every_offered_fix_keeps_the_promise(text):
    before = report({A: text})
    for finding in (f for f in before.findings if f.fix):
        data = apply_fixes(text.encode(), [finding.fix])
        after = report({A: data})
        left = {(f.rule, f.subject) for f in after.findings if f.severity != "notice"}
        assert (finding.rule, finding.subject) not in {(f.rule, f.subject) for f in after.findings}
        was, now = loaded(before), loaded(after)
        if was.status == "loads":
            assert left <= {(f.rule, f.subject) for f in before.findings}
            for key in was.document.fields.keys() - finding.fix.touches:
                assert now.document.get(key) == was.document.get(key)
        if "\r\n" in text:
            assert data.count(b"\n") == data.count(b"\r\n")
        assert data.count(b"# ") == text.count("# ")


@settings(seeded, max_examples=60)
@given(text=files_as_written)
def test_fix_makes_it_load_with_every_word_and_then_changes_nothing(tmp_path, text):
    file = write(tmp_path, {A: text}) / A
    assert cli("check", tmp_path, "--no-user", "--fix").code == 0
    once = file.read_bytes()
    cli("check", tmp_path, "--no-user", "--fix")
    assert file.read_bytes() == once
    now = loaded(report({A: once}))
    written = max((d for d in DESCRIPTIONS if d in text.replace("\r", "")), key=len)
    assert now.status == "loads"
    assert re.findall(r"\w+", now.description) == re.findall(r"\w+", written)
    assert now.document.get("tools")
