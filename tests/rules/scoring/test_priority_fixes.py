"""Cards as a report makes them, with their files' findings."""

import datetime
import json

import pytest

from bot.render.html.page import render_html
from bot.render.json import render_json
from bot.render.markdown import render_markdown
from rules.checks.registry import all_rules
from rules.model.config import Config
from rules.scoring.totals import SAID_BY
from tests.rules.scoring.test_agent_cards import LIMIT, PATH, RETURN, REVIEWS, ROLE, reviewer
from tests.rules.scoring.test_skill_cards import CHECK, STEPS, skill
from tests.rules.scoring.test_skill_cards import PATH as SKILL
from tests.support.files import agent, report


def card(found, path=PATH):
    return next(row.card for row in found.rows if row.path == path)


def test_an_agent_that_starts_with_no_tools_is_not_good_and_hears_that_first():
    found = report({PATH: reviewer(tools="Reed", extra="memory: forever\n")})
    got = card(found)
    assert got.band == "fix"
    assert got.fixes[0].startswith("Mend the error `no-usable-tools` on line 6: ")
    assert got.fixes[1].startswith("Mend the warning `invalid-value` on line 4: ")
    assert len(got.fixes) == 2
    assert "because of the error" in render_markdown(found)


def test_a_warning_keeps_a_card_out_of_the_top_band_and_is_said_once():
    got = card(report({PATH: reviewer(body=f"{ROLE}{LIMIT}{RETURN}\nTODO: write the steps\n")}))
    assert (got.share > 0.9, got.band) == (True, "needs work")
    assert len(got.fixes) == 1


def test_a_rule_that_is_off_leaves_the_band_alone_and_earns_no_point():
    text = reviewer(body=f"{ROLE}{LIMIT}{RETURN}\nTODO: write the steps\n")
    got = card(report({PATH: text}, config=Config(rules={"placeholder": "off"})))
    assert (got.band, got.verdicts["no-placeholder"]) == ("good", False)
    assert got.fixes == ("Finish `TODO: write the steps` on line 13.",)


def test_an_old_finding_leads_the_fixes_of_an_edited_file():
    before = {PATH: reviewer(tools="Reed")}
    found = report({PATH: before[PATH] + "More.\n"}, before)
    assert not found.findings
    assert "no-usable-tools" in card(found).fixes[0]


def test_an_untouched_file_that_gains_a_rival_has_its_own_findings_too():
    before = {PATH: reviewer(tools="Reed")}
    found = report(before | {".claude/agents/b.md": agent("lock-checker", REVIEWS)}, before)
    first, second = card(found).fixes[:2]
    assert ("no-usable-tools" in first, "description-overlap" in second) == (True, True)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (PATH, agent("biller", "Knows about invoices.", body="Be brief.")),
        (SKILL, skill("Facts about the ledger and its accounts.", "Sums matter.", extra="")),
    ],
)
def test_what_could_be_said_of_any_file_is_no_fix(path, text):
    got = card(report({path: text}), path)
    assert got.assessed - got.points >= 4
    assert got.fixes == ()


@pytest.mark.parametrize(
    ("path", "text", "fix"),
    [
        (PATH, reviewer("Reviews schemas.", body=f"{ROLE}## When to use\n- a migration\n"),
         "Put the gist of `When to use` (line 9) into the description"),
        (PATH, reviewer(body="Always be brief.\n\nYou are a reviewer.\n"),
         "Move `You are a reviewer` from line 9 to the top"),
        (PATH, reviewer(tools="Read, Edit"), "Take `Edit` away: it only examines and reports."),
        (PATH, reviewer(model=None), "Set `model` to `sonnet`: `review` points to"),
        (PATH, reviewer(f"{REVIEWS} <example>{'a' * 700}</example>"), "its examples take 719."),
        (SKILL, skill(body=f"{STEPS}\nVerify the result.\n"), "On line 10, name the command"),
        (SKILL, skill(body=f"## Steps\n{STEPS}{CHECK}## Tables\n" + "A row.\n" * 500),
         "Move the 500 lines of `Tables` (line 12)"),
    ],
)  # fmt: skip
def test_a_fix_names_what_to_change_in_this_file(path, text, fix):
    assert fix in card(report({path: text}), path).fixes[0]


def test_a_card_quotes_no_secret():
    key = "ghp_" + "x7Kq2LmN9pRs4TvW8yZa1BcD3eFg5HjK6nPu"
    got = card(report({SKILL: skill(body=f"{STEPS}\nVerify that {key} opens it.\n")}), SKILL)
    assert got.criteria["proportionate-validation"].reason.startswith("It says `Verify that ")
    assert key[4:20] not in repr(got)


def test_every_format_tells_points_from_what_was_assessed_and_from_the_maximum():
    found = report({SKILL: skill()})
    score = json.loads(render_json(found))["definitions"][0]["score"]
    assert (score["points"], score["assessed"], score["max"]) == (7, 7, 10)
    assert score["criteria"]["safety-boundaries"] is None
    for text in (render_markdown(found), render_html(found)):
        assert "7/7 assessed (max 10), ready" in text
        assert "not assessed" in text


def test_a_point_that_is_no_longer_assessed_is_not_said_to_be_lost():
    before = {SKILL: skill(body=f"{STEPS}{CHECK}Ask the user first, then `git push`.\n")}
    assert "loses" not in render_markdown(report({SKILL: skill()}, before))


def test_reports_are_dated():
    found = report({SKILL: skill()}, today=datetime.date(2026, 3, 1))
    assert "Audited on 2026-03-01." in render_markdown(found)
    assert '<time datetime="2026-03-01">' in render_html(found)


def test_the_rules_that_stand_in_for_a_remedy_exist():
    assert set().union(*SAID_BY.values()) <= all_rules().keys()
