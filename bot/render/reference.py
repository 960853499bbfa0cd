"""The rule reference, built from the declarations: `reaudit explain` and docs/rules.md."""

from collections.abc import Iterator, Mapping

from bot.render.escape import fence
from rules.checks.registry import all_rules
from rules.model.rule import Rule

LANGUAGES = {"md": "markdown", "toml": "toml", "json": "json", "yml": "yaml"}
INTRODUCTION = """\
# Rules

<!-- Written by `make docs` from the declarations in rules/checks. -->

An **error** means that something does not load or that a restriction does not hold. A **warning**
means that it loads but will misbehave. A **notice** appears in the report only. The level shown is
the usual one; [the config](configuration.md) can change it. The tests run every example here.
"""


def rule_page(rule: Rule, heading: str = "#") -> str:
    blocks = [f"{heading} {rule.id}", f"**{rule.severity.title()}.** {rule.what}", rule.why]
    if rule.fix:
        blocks.append(f"**Fix.** {rule.fix}")
    base = rule.before or {}
    blocks += _example("Before the change", base, {})
    blocks += _example("Bad", rule.bad, base)
    blocks += _example("Good", rule.good, rule.bad)
    return "\n\n".join(blocks) + "\n"


def _example(title: str, files: Mapping[str, str], shown: Mapping[str, str]) -> Iterator[str]:
    """Only what differs from the example before it."""
    for path, text in files.items():
        if shown.get(path) != text:
            written = text.replace("\r", "\\r").split("\n")
            lines = [line if len(line) <= 200 else line[:160] + " …" for line in written]
            language = LANGUAGES.get(path.rpartition(".")[2], "")
            yield f"{title}: `{path}`\n\n" + fence("\n".join(lines), language)
    for path in sorted(shown.keys() - files.keys()):
        yield f"{title}: without `{path}`"


def rule_reference() -> str:
    rules = all_rules().values()
    rows = [f"| [`{r.id}`](#{r.id}) | {r.severity} | {r.what} |" for r in rules]
    table = "\n".join(["| Rule | Level | Finds |", "|---|---|---|", *rows]) + "\n"
    return "\n".join([INTRODUCTION, table, *(rule_page(rule, "##") for rule in rules)])
