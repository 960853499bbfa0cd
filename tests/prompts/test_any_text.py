"""Whatever a prompt holds, the rules finish, stay inside the file and offer fixes that settle."""

from hypothesis import given, seed, settings
from hypothesis import strategies as st

from rules.model.fix import apply_fixes
from tests.support.files import agent, report

PIECES = [
    *("\n", "\r\n", "\n\n", " ", "- ", "# ", "> ", "| ", "```", "`", "**", '"', "İ", "\u2028"),
    *("<example>", "</example>", "<!--", "-->", "If it is unclear, ask the user.", "ask:"),
    *("TODO: a", "{{A_B}}", "[a](a.md)", "[a](../)", "[a](%00.md)", "[a](./)", "See ", "../a.md"),
    *("references/a.md", "@a.md", "Never run `x`", "Use a, not b", "Never edit `/`", "1. a"),
]
RULES = ("asks-user", "placeholder", "broken-reference", "convention-")


@seed(1)
@settings(max_examples=60, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), st.booleans())
def test_any_text(body, is_change):
    files = {
        ".claude/agents/a.md": agent("a", body=body),
        ".claude/skills/b/SKILL.md": agent("b", body=body),
        ".claude/skills/b/docs/a.md": "a\n",
        "CLAUDE.md": body,
    }
    before = files | {"a.md": "b\n", ".claude/skills/b/references/a.md": "c\n"}
    for finding in report(files, before=before if is_change else None).findings:
        if finding.rule.startswith(RULES):
            text = files[finding.path]
            assert 1 <= finding.line <= finding.end_line <= text.count("\n") + 1
            if finding.fix:
                assert apply_fixes(text.encode(), [finding.fix]).count(b"\n") == text.count("\n")
