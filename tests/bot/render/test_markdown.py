import pickle
import re
from dataclasses import replace

import pytest

from bot.render.cards import render_focus
from bot.render.markdown import render_markdown
from bot.sandbox.markdown import PARSER, fired
from rules.checks.registry import vocabulary
from rules.config.file import parse_config
from rules.review import Request, build_report
from tests.browser.fleet import FLEET, HOSTILE, crowd
from tests.support.files import agent, report, sources

A, B = ".claude/agents/alpha.md", ".claude/agents/beta.md"
ALPHA, BETA = agent("alpha", extra="tools: Read\n"), agent("beta", "Use to translate a menu.")
OPEN = agent("alpha", extra="allowed-tools: Read\n")


def unfolded(markdown):
    return [
        line for line in re.sub(r"(?s)<details>.*?</details>", "", markdown).split("\n") if line
    ]


def review(before, after, **options):
    return render_markdown(report(after, before, whole="everything" in options), **options)


def test_a_clean_change_reads_in_three_lines_and_counts_no_zero():
    verdict, change, counts = unfolded(review({A: ALPHA}, {A: ALPHA + "Be brief.\n"}))
    assert verdict == "## No new problems"
    assert change == "Edits the agent `alpha`."
    assert re.match(r"Read 1 file for Claude Code \d", counts)
    assert " 0 " not in counts


SKILL = {".claude/skills/s/SKILL.md": agent("s")}
QUIET = "# reaudit: ignore[unknown-tool]\ntools: Read, Grpe\n"


@pytest.mark.parametrize(
    ("before", "after", "says"),
    [
        ({A: ALPHA}, {A: ALPHA, B: BETA}, r"Adds the agent `beta`\."),
        ({A: ALPHA, B: BETA}, {A: ALPHA}, r"Removes the agent `beta`\."),
        ({A: ALPHA}, {B: ALPHA}, f"Moves the agent `alpha` to `{B}`"),
        ({A: ALPHA}, {A: ALPHA.replace(": alpha", ": a")}, "Renames the agent `alpha` to `a`"),
        ({A: ALPHA}, {A: "\n" + ALPHA}, "`alpha`: now skipped by Claude Code"),
        (
            {A: "\n" + ALPHA},
            {A: ALPHA},
            "now loads in Claude Code.*Resolves 1 finding: `not-loaded`",
        ),
        ({A: ALPHA}, {A: ALPHA.replace("Read", "Read, Bash")}, "gains `Bash`"),
        ({A: ALPHA}, {A: agent("alpha")}, r"all tools; scores \S+, was \S+, as it loses `.*tools-"),
        ({A: ALPHA}, {A: ALPHA, B: ALPHA}, "Affects the agent `alpha`: now shares its name"),
        ({A: ALPHA}, {A: agent("alpha", "Use to read. " * 60)}, r"listing grows from about \d+"),
        ({}, {A: ALPHA}, "needs a restart to see the new `.claude/agents`"),
        ({A: ALPHA}, {A: agent("alpha", extra=QUIET)}, f"suppresses `unknown-tool` in `{A}`"),
        ({A: ALPHA}, {A: agent("alpha", extra=QUIET)}, "Comments suppress 1 finding"),
        ({A: OPEN}, {A: OPEN + "More.\n"}, "Already in these files, and not counted: 1 error"),
        ({}, {A: ALPHA, f"tests/{B}": BETA}, "Left out as fixtures, vendored or ignored: 1 file"),
        (SKILL, SKILL | {".claude/skills/s/bin/run.sh": "true"}, "Edits the skill `s`"),
    ],
)
def test_it_says_what_the_change_does(before, after, says):
    assert re.search(says, "\n".join(unfolded(review(before, after))))


def test_breaking_a_file_does_not_resolve_its_other_findings():
    change = report({A: "\n" + OPEN}, before={A: OPEN})

    assert [finding.rule for finding in change.findings] == ["not-loaded"]
    assert "Resolves" not in render_markdown(change)


def test_it_does_not_repeat_what_was_so_before():
    quiet = agent("alpha", extra=QUIET)
    text = review({A: quiet}, {A: quiet + "More.\n", B: BETA})
    assert "restart" not in text
    assert "Adds a comment" not in text


def test_a_linked_skill_is_named_once_and_has_one_card():
    files = {"skills/s/SKILL.md": agent("s"), ".agents/skills": {"symlink": "../skills"}}
    text = review(files, files | {"skills/s/SKILL.md": agent("s") + "More.\n"})
    assert (text.count("Edits the skill `s`"), text.count("#### `s`")) == (1, 1)


def test_a_readme_is_listed_but_is_no_skipped_agent():
    text = render_markdown(report({A: ALPHA, ".claude/agents/README.md": "# Our agents\n"}))
    assert "README.md` | Claude Code | not a definition" in text
    assert "skipped" not in text


def test_the_worst_file_comes_first_and_notices_are_folded():
    files = {A: agent("alpha", extra="tools: Read, Grpe\nteam: web\n"), B: "\n" + BETA}
    text = render_markdown(report(files))
    shown = "\n".join(unfolded(text))
    assert shown.startswith("## 1 error, 1 warning\n")
    assert shown.index(B) < shown.index(A)
    assert "`team`" in text
    assert "`team`" not in shown


def test_everything_adds_old_findings_and_cards_under_the_same_verdict():
    text = review({A: OPEN}, {A: OPEN, "x.py": ""}, everything=True, sections=["### Decisions"])
    assert text.startswith("## No agent or skill is affected")
    assert all(part in text for part in ("wrong-tools-key", "#### `alpha`", "### Decisions"))


def test_above_twenty_only_findings_and_a_sample_get_cards():
    def cards(files):
        return re.findall(r"^#### `([\w-]+)`: ", render_markdown(report(files)), re.M)

    assert len(cards(crowd(19) | {A: OPEN})) == 20
    assert len(triaged := cards(crowd(20) | {A: OPEN})) == 4
    assert triaged[0] == "alpha"


def test_the_config_for_strays_audits_them():
    files = {f"agents/{n}/x.md": agent(n) for n in ("web", "data")}
    files |= {"team [a]/agents/r.toml": 'name = "r"\ndeveloper_instructions = "x"\n'}
    config = re.search(r"(?s)```yaml\n(.*?)```", render_markdown(report(files)))[1]
    after = report(files, config=parse_config(config.encode(), vocabulary()).config)
    assert ({row.path for row in after.rows}, after.strays) == (set(files), ())


@pytest.fixture(scope="module")
def large():
    return report(
        crowd(30, extra="allowed-tools: Read\nteam: größe\n") | HOSTILE, before={}, whole=True
    )


@pytest.mark.parametrize("limit", [0, 40, *range(300, 40_000, 1_700)])
def test_a_cut_report_fits_and_stays_whole(large, limit):
    text = render_markdown(large, limit=limit, sections=["```\n" + "x" * 3000 + "\n```"])
    assert len(text.encode()) <= limit
    assert text.count("<details>") == text.count("</details>")
    assert PARSER.parse(text + "\nend")[-2].content == "end"  # no block is left open
    assert fired(text) == []


@pytest.mark.parametrize("limit", [2_000, 6_000, 12_000, 30_000, None])
def test_every_file_and_finding_is_listed_or_counted(large, limit):
    text = render_markdown(large, limit=limit)

    def cut(noun):
        found = re.search(rf"(\d+) (?:more )?{noun}s? did not fit", text)
        return int(found[1]) if found else 0

    serious = sum(f.severity != "notice" for f in large.findings)
    # The 31 files with the wrong key share one message.
    said = len(re.findall(r"\*\*(Error|Warning)\*\*", text)) + (30 if "12 more" in text else 0)
    assert said + cut("finding") == serious
    assert len(re.findall(r"^\| .* \| (Claude Code|No host) \|", text, re.M)) + cut("file") == len(
        large.rows
    )
    assert not (cut("finding") and "Priority fixes" in text)


def test_diffs_go_before_findings_do(large):
    text = render_markdown(large, limit=3_600)
    assert "```diff" not in text
    assert not re.search("findings? did not fit", text)


def test_errors_come_before_the_list_of_changes():
    text = review({A: ALPHA}, {A: OPEN, B: BETA})
    assert text.index("**Error**") < text.index("Adds the agent `beta`")


def test_a_message_that_holds_for_many_files_is_said_once():
    files = crowd(4, extra="allowed-tools: Read\n")
    text = "\n".join(unfolded(review({}, files)))
    assert text.count("ignores `allowed-tools`") == text.count("```diff") == 1
    assert all(f"`{path}:4`" in text for path in files)


def test_one_added_agent_in_a_large_fleet_brings_a_short_summary():
    fleet = crowd(400, extra="tools: Read, Grpe\n")
    assert len(review(fleet, fleet | {B: BETA})) < 3_000


def test_a_report_survives_pickling(large):
    assert render_markdown(pickle.loads(pickle.dumps(large))) == render_markdown(large)


class TestFocus:
    def answer(self, files, name):
        request = Request(sources(files), report({}).config)
        found = pickle.loads(pickle.dumps(build_report(replace(request, focus=name))))
        return found, render_focus(found, name)

    def test_it_gives_the_card_proven_edits_and_callers(self):
        files = FLEET | {A: agent("alpha", body="Then use the `pr-reviewer` agent.\n")}
        found, text = self.answer(files, "pr-reviewer")
        assert text.startswith("#### `pr-reviewer`: ")
        assert f"Referred to in `{A}:5`" in text
        fixes = [advice.fix for advice in found.focus[0].advice if advice.fix]
        assert text.count("```diff") >= len(fixes) > 0
        assert render_focus(found, "", suggested=fixes).count("```diff") < text.count("```diff")

    def test_a_skill_is_found_by_its_folder_and_its_preloaders_are_named(self):
        _, text = self.answer(
            SKILL | {A: agent("alpha", extra="skills: [s]\n")}, ".claude/skills/s"
        )
        assert f"`{A}:4`" in text
        assert "Not checked:" in text

    def test_a_linked_caller_is_one_file(self):
        files = {
            "skills/s/SKILL.md": agent("s"),
            "skills/t/SKILL.md": agent("t", "Use to translate.", body="Use the `s` skill.\n"),
            ".agents/skills": {"symlink": "../skills"},
            ".claude/skills": {"symlink": "../skills"},
        }
        assert "Referred to in `skills/t/SKILL.md:5`." in self.answer(files, "skills/s")[1]

    def test_a_skipped_file_shows_why(self):
        assert "not-loaded" in self.answer({A: "\n" + ALPHA}, "alpha")[1]

    def test_an_unknown_name_gets_the_nearest(self):
        assert "Did you mean `alpha`?" in self.answer({A: ALPHA}, "alpah")[1]

    @pytest.mark.parametrize("path", HOSTILE)
    def test_users_text_stays_text(self, path):
        found, text = self.answer(HOSTILE, path)
        assert found.focus
        assert fired(text) == []
