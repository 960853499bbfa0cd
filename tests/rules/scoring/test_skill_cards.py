import datetime
import json
import pickle

import pytest

from rules.evals.results.fingerprints import content_hash
from rules.hosts.load import load_fleet
from rules.model.config import Config
from tests.rules.scoring.asking import advise, score_fleet
from tests.support.files import sources

PATH = ".claude/skills/notes/SKILL.md"
DRAFTS = "Drafts release notes. Use when a version is about to ship."
STEPS = "1. List the merged changes.\n2. Group them by area.\n"
CHECK = "\nVerify that each entry has a link.\n"
OWNER = "metadata:\n  owner: docs-team\n"
TODAY = datetime.date(2026, 3, 1)
SUITE = f"""\
target: {PATH}
owner: docs-team
routing:
  - {{kind: positive, prompt: Draft the notes.}}
  - {{kind: boundary, prompt: Fix the build.}}
"""


def skill(description=DRAFTS, body=STEPS + CHECK, extra=OWNER, name="notes"):
    return f"---\nname: {name}\ndescription: {description}\n{extra}---\n{body}"


def fleet(files, *hosts):
    return load_fleet(sources(files, today=TODAY), Config(hosts=hosts))


def card(files, *hosts, path=PATH):
    cards = [c for (_, at), c in score_fleet(fleet(files, *hosts)).items() if at == path]
    assert all(other is cards[0] for other in cards)
    return cards[0]


def lost(card):
    return {name for name, earned in card.verdicts.items() if earned is False}


def recorded(text, date="2026-02-20", boundary=True):
    routing = [
        {"kind": "positive", "prompt": "Draft the notes.", "activated": ["notes"], "passed": True},
        {"kind": "boundary", "prompt": "Fix the build.", "passed": boundary}
        | {"activated": [] if boundary else ["notes"]},
    ]
    results = {
        "schema": 1,
        "host": "claude-code",
        "date": date,
        "scripted": False,
        "complete": True,
        "target_hash": content_hash(text.encode()),
        "suite_hash": content_hash(SUITE.encode()),
        "runs": [],
        "routing": routing,
    }
    return {"evals/notes.eval.yml": SUITE, "evals/notes.results.json": json.dumps(results)}


def test_what_is_not_assessed_is_neither_a_point_nor_a_fix_nor_a_lower_band():
    got = card({PATH: skill()})
    assert (got.points, got.assessed, got.max, got.band, got.fixes) == (7, 7, 10, "ready", ())
    assert got.verdicts["safety-boundaries"] is None
    assert got.verdicts["observed-routing"] is got.verdicts["verified-runtimes"] is None
    assert any("chooses it" in what for what in got.readiness.not_checked)
    assert pickle.loads(pickle.dumps(got)) == got


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (skill(name="other"), {"valid-contract"}),
        (skill("Drafts release notes from the history."), {"clear-description"}),
        (skill("A collection of writing skills. Use when writing."), {"focused-outcome"}),
        (skill(body="Notes matter.\n" + CHECK), {"actionable-workflow"}),
        (skill(body=f"{STEPS}{CHECK}```sh\ngit push --tags\n```\n"), {"safety-boundaries"}),
        (skill(body=f"{STEPS}{CHECK}Ask the user first, then `git push`.\n"), set()),
        (skill(body=f"{STEPS}{CHECK}```sh\nrm -rf node_modules\n```\n"), set()),
        (skill(body=f"{STEPS}{CHECK}Never run `git push`. Flag any `DROP TABLE`.\n"), set()),
        (
            skill(body=f"{STEPS}{CHECK}Never run `rm -rf`. Then `git push`.\n"),
            {"safety-boundaries"},
        ),
        (skill(body=f"{STEPS}Make sure the tests pass.\n"), set()),
        (skill("Resizes images. Use for all tasks involving thumbnails."), set()),
        (skill(body=STEPS + CHECK + "More.\n" * 500), {"efficient-resources"}),
        (skill(body=STEPS), {"proportionate-validation"}),
        (skill("Drafts notes from the history.", extra=f"{OWNER}when_to_use: Releases\n"), set()),
        (skill("Master SQL indexes. Use when debugging slow queries."), {"focused-outcome"}),
        (skill("Ledger audit notes. Use when in doubt."), {"focused-outcome"}),
        (skill("Use when a spec is ready.", f"Write a rollout plan.\n\n{STEPS}{CHECK}"), set()),
        (skill("Merge the branch into dev. Use after review."), set()),
        (skill("Use when importing a ledger from another firm."), set()),
        (skill("Facts about the ledger. Use when something is off."), {"focused-outcome"}),
        (skill(body=f"- Prefer sums.\n- Never round.\n- Totals must match.\n{CHECK}"), set()),
        (skill(body=f"{STEPS}Repeat until all checks pass.\n"), set()),
        (skill(body=f"{STEPS}{CHECK}```sh\nfly deploy\n```\n"), {"safety-boundaries"}),
        (skill(body=f"{STEPS}{CHECK}If CI is red, do not release. Else `git push`.\n"), set()),
        (skill(body=f"{STEPS}{CHECK}Delete the account.\n"), {"safety-boundaries"}),
        (skill(body=f"{STEPS}{CHECK}```js\n// Delete the account.\n```\n"), set()),
        (skill(extra=""), {"owned-and-fresh"}),
        (skill(extra="", body=f"{STEPS}{CHECK}Review this skill when the format changes."), set()),
        (
            skill(body=f"{STEPS}{CHECK}Read [the style](references/style.md).\n"),
            {"efficient-resources", "owned-and-fresh"},
        ),
    ],
)
def test_each_fault_costs_its_own_point(text, names):
    got = card({PATH: text})
    assert (lost(got), got.points) == (names, got.assessed - len(names))


@pytest.mark.parametrize(
    "body",
    [
        "Create the result. Do it well. Verify the result.",
        "1. Create the result.\n2. Do it well.\n3. Verify the result.\n",
        "## Steps\n1. Understand the task.\n2. Do the work carefully.\n\n## Verification\n"
        "Check that everything is correct.\n",
    ],
)
@pytest.mark.parametrize("description", [DRAFTS, "Creates the result. Use when you need a result."])
def test_a_hollow_skill_ranks_below_a_careful_one(description, body):
    hollow = card({PATH: skill(description, body)})
    careful = card({PATH: skill(extra="")})  # though it has no owner
    assert {"actionable-workflow", "proportionate-validation"} <= lost(hollow)
    assert hollow.points < careful.points
    assert hollow.share < careful.share
    assert (hollow.band in ("needs work", "not ready"), careful.band) == (True, "usable")


@pytest.mark.parametrize(
    ("check", "earned"),
    [
        ("Verify the result.", False),
        ("Validate all inputs from the form.", False),
        ("Verify that Docker is installed.", False),
        ("Verify the result. Each heading must have a date.", True),
        ("Verify the result:\n\n```sh\nmake lint\n```", True),
        ("## Success criteria\n- Every entry links to its pull request", True),
        ("Then run `pytest`.", True),
    ],
)
def test_a_check_says_what_to_look_for_in_the_result(check, earned):
    got = card({PATH: skill(body=f"{STEPS}\n{check}\n")})
    assert got.verdicts["proportionate-validation"] is earned


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_skill_that_only_the_specification_reads_keeps_its_description(ending):
    text = skill(extra=OWNER + "tags: [a, b]\n").replace("\n", ending)
    got = card({"notes/SKILL.md": text}, path="notes/SKILL.md")
    assert lost(got) == {"valid-contract"}
    assert got.fixes[0].startswith("Mend line 6: ")


def test_a_description_that_cannot_be_read_is_not_called_short():
    got = card({"notes/SKILL.md": skill("[Drafts notes")}, path="notes/SKILL.md")
    assert got.criteria["clear-description"].reason == "No description can be read from the file."


@pytest.mark.parametrize(
    ("owners", "is_owned"),
    [
        ("* @acme/all", True),
        ("/.claude/skills/ docs@example.com # why", True),
        ("/.claude/skills/notes/* @acme/docs", True),
        ("/.claude/* @acme/docs", False),
        ("* @acme/all\n/.claude/", False),
        ("# * @acme/all\n\\\n[z-a] @x", False),
    ],
)
def test_code_owners(owners, is_owned):
    got = card({PATH: skill(extra=""), ".github/CODEOWNERS": owners})
    assert got.verdicts["owned-and-fresh"] is is_owned


def test_neither_gate_implies_the_other():
    own_field = card({PATH: skill(extra=OWNER + "model: opus\n")})
    assert not own_field.readiness.valid.passed
    assert [gate.passed for gate in own_field.readiness.discovered.values()] == [True]
    assert own_field.verdicts["valid-contract"]
    elsewhere = card({PATH: skill()}, "claude-code", "codex").readiness
    assert elsewhere.valid.passed
    assert [gate.passed for gate in elsewhere.discovered.values()] == [True, False]
    assert ".agents/skills" in elsewhere.folders


def test_an_invalid_skill_that_no_host_sees_still_has_a_card():
    got = card({"notes/SKILL.md": "Just text.\n"}, path="notes/SKILL.md")
    assert (got.band, got.readiness.discovered, len(got.fixes)) == ("not ready", {}, 1)


def test_a_skill_that_its_host_skips_has_no_card():
    assert score_fleet(fleet({".agents/skills/notes/SKILL.md": "Just text.\n"}, "codex")) == {}


def test_a_users_skill_is_held_to_the_specification_too():
    path = f"~/{PATH}"
    assert lost(card({path: skill(name="x")}, "claude-code", path=path)) == {"valid-contract"}


def test_fresh_runs_earn_the_last_two_points():
    got = card({PATH: skill()} | recorded(skill()))
    assert (got.points, got.assessed, got.band) == (9, 9, "ready")
    assert "2026-02-20" in got.criteria["observed-routing"].reason


@pytest.mark.parametrize(
    ("evidence", "earned"),
    [
        (recorded(skill(), date="2025-06-01"), None),
        (recorded(skill(body="Old.\n")), None),
        (recorded(skill(), boundary=False), False),
    ],
)
def test_other_runs_earn_nothing(evidence, earned):
    assert card({PATH: skill()} | evidence).verdicts["observed-routing"] is earned


@pytest.mark.parametrize(("limit", "earned"), [("", None), ("compatibility: Claude Code\n", True)])
def test_a_runtime_without_a_run_needs_the_limit_stated(limit, earned):
    text = skill(extra=OWNER + limit)
    got = card({PATH: text} | recorded(text), "claude-code", "copilot")
    assert got.verdicts["verified-runtimes"] is earned


def test_advice_on_a_skill_leaves_model_and_tools_open():
    loaded = fleet({PATH: skill(body=STEPS)})
    verdicts = [answer.verdict for answer in advise(loaded, loaded.definitions[0])]
    assert verdicts == [True, None, None, False]


def test_a_runtime_that_reaches_the_file_through_a_link_discovers_it():
    files = {PATH: skill(), ".agents/skills": {"symlink": "../.claude/skills"}}
    fleet = load_fleet(sources(files), Config(hosts=("claude-code", "codex")))
    gates = score_fleet(fleet)["claude-code", PATH].readiness.discovered
    assert [gate.passed for gate in gates.values()] == [True, True]


@pytest.mark.parametrize(
    ("other", "hosts", "passed", "reason"),
    [
        (skill(), ("claude-code", "codex"), True, "from its identical copy `.agents/"),
        (skill(), ("claude-code", "copilot"), True, "from its identical copy `.agents/"),
        (skill(body="Old."), ("claude-code", "codex"), False, "SKILL.md`, which differs"),
        (skill(body="Old."), ("claude-code", "copilot"), False, "SKILL.md` gets the name `notes`"),
    ],
)
def test_a_skill_in_two_folders_is_told_which_copy_loads(other, hosts, passed, reason):
    got = card({PATH: skill(), ".agents/skills/notes/SKILL.md": other}, *hosts)
    _, gate = got.readiness.discovered.values()
    assert gate.passed is passed
    assert reason in gate.reason
