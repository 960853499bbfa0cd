import json
import pickle
import random

import pytest

from rules.hosts.load import load_fleet
from rules.model.config import Config
from rules.model.fix import apply_fixes
from tests.rules.scoring.asking import advise, score_fleet
from tests.support.files import agent, report, sources

PATH = ".claude/agents/reviewer.md"
CODEX = ".codex/agents/locator.toml"
COPILOT = ".github/agents/reviewer.agent.md"
ROLE, LIMIT, RETURN = "You review SQL.\n\n", "Never push.\n\n", "Return a list of findings.\n"
REVIEWS = "Use to review a schema for table locks."
LOOKS_UP = "Use to look up the file that defines a symbol."
MODELS_THREATS = "Use for threat modelling of a new service."


def reviewer(description=REVIEWS, model="sonnet", tools="Read", extra="", body=None):
    extra += "".join(f"{k}: {v}\n" for k, v in (("model", model), ("tools", tools)) if v)
    return agent("reviewer", description, extra, ROLE + LIMIT + RETURN if body is None else body)


def locator(extra=""):
    prompt = json.dumps("You locate files.\n\n" + LIMIT + RETURN)
    return (
        f'name = "locator"\ndescription = "{LOOKS_UP}"\ndeveloper_instructions = {prompt}\n{extra}'
    )


def fleet(files):
    return load_fleet(sources(files), Config())


def card(files, path=PATH):
    return next(c for (_, at), c in score_fleet(fleet(files)).items() if at == path)


def lost(card):
    return {name for name, earned in card.verdicts.items() if earned is False}


def unassessed(card):
    return {name for name, earned in card.verdicts.items() if earned is None}


def answers(files, path=PATH):
    loaded = fleet(files)
    return advise(loaded, loaded.by_path[path][0])


def fixed(text, answer):
    return apply_fixes(text.encode(), answer.fixes[:1]).decode()


@pytest.mark.parametrize(
    ("path", "text", "score"),
    [
        (PATH, reviewer(), (15, 15, 15, 1)),
        (CODEX, locator(), (10, 10, 12, None)),
        (COPILOT, reviewer(model=None), (13, 13, 13, None)),
        (COPILOT, reviewer(extra="disable-model-invocation: true\n"), (11, 11, 11, None)),
    ],
)
def test_a_sound_agent_gets_every_point_that_is_assessed(path, text, score):
    neighbour = path.replace("reviewer", "baker").replace("locator", "baker")
    other = {} if path == CODEX else {neighbour: agent("baker", "Use to bake sourdough bread.")}
    got = card({path: text} | other, path)
    assert (got.points, got.assessed, got.max, got.bonus) == score
    assert (got.band, got.fixes) == ("good", ())
    assert pickle.loads(pickle.dumps(got)) == got


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (reviewer("Reviews schemas."), {"when-to-delegate"}),
        (reviewer(REVIEWS + " More." * 120), {"concise"}),
        (reviewer(model=None), {"model-declared"}),
        (reviewer(model="inherit"), set()),
        (reviewer(MODELS_THREATS, model="haiku"), {"model-fits"}),
        (reviewer(model="opus"), set()),
        (reviewer(tools="Read, Edit"), {"least-privilege"}),
        (reviewer(tools="Read, Write", body=f"{ROLE}{LIMIT}{RETURN}Save it as notes.md."), set()),
        (reviewer(extra="memory: project\n"), set()),
        (reviewer("Use to proofread a letter.", tools="Bash", body="You proofread.\n\n" + LIMIT
                  + RETURN), {"least-privilege"}),
        (reviewer("Use to see why a pod is crashing.", tools="Bash"), set()),
        (reviewer("Use to find dead code and remove it.", tools="Edit"), set()),
        (reviewer("Use to locate race conditions.", model="opus"), set()),
        (reviewer("Use to list the architecture decisions.", model="haiku"), set()),
        (reviewer(tools="Read, Task"), {"delegation-limited"}),
        (reviewer(tools="Agent", body=f"{ROLE}{LIMIT}{RETURN}Spawn one agent a table."), set()),
        (reviewer(tools=None), {"tools-explicit", "least-privilege", "delegation-limited"}),
        (reviewer(body=LIMIT + RETURN), {"role-first"}),
        (reviewer(body=ROLE + RETURN), {"boundaries"}),
        (reviewer(body=ROLE + LIMIT), {"return-contract"}),
        (reviewer(body=f"{ROLE}{LIMIT}{RETURN}\nTODO: write the steps\n"), {"no-placeholder"}),
        (reviewer(body=f"{ROLE}{LIMIT}{RETURN}\nAsk the user which table.\n"), {"no-user-prompt"}),
        (reviewer(extra="colour: red\n"), {"field-hygiene"}),
        (reviewer(extra="memory: forever\n"), {"field-hygiene"}),
    ],
)  # fmt: skip
def test_each_fault_costs_its_own_point(text, names):
    got = card({PATH: text})
    assert lost(got) == names
    assert got.points + got.bonus == got.assessed + 1 - len(names)
    assert all(got.criteria[name].remedy or got.criteria[name].hint for name in names)


@pytest.mark.parametrize(
    ("text", "name", "verdict"),
    [
        (reviewer(), "model-fits", True),
        (agent("locator", LOOKS_UP, "model: haiku\n"), "model-fits", True),
        (reviewer(MODELS_THREATS, model="opus"), "model-fits", True),
        (reviewer("Use for anything about invoices."), "model-fits", None),
        (reviewer(model="opus"), "model-fits", None),
        (reviewer(model="inherit"), "model-fits", None),
        (reviewer(model=None), "model-fits", None),
        (reviewer(model="claude-unheard-of-9"), "model-fits", None),
        (reviewer(), "least-privilege", True),
        (reviewer(tools="Read, Bash"), "least-privilege", None),
        (reviewer(tools="Read, PowerShell"), "least-privilege", None),
        (reviewer(tools="Read, Bash", body="Run `git diff` first."), "least-privilege", True),
        (reviewer(tools="Write", body="Save the notes to notes.md."), "least-privilege", True),
        (reviewer(tools="Write, Bash", body="Save it to notes.md."), "least-privilege", None),
        (agent("builder", "Use to build and test the app.", body="Run the tests."),
         "least-privilege", False),
        (reviewer(tools="'*'"), "least-privilege", False),
        (reviewer(), "distinct", None),
        (reviewer(body=""), "no-placeholder", None),
        (reviewer(body=""), "no-user-prompt", None),
    ],
)  # fmt: skip
def test_a_point_needs_evidence(text, name, verdict):
    criterion = card({PATH: text}).criteria[name]
    assert criterion.earned is verdict
    assert verdict is False or not (criterion.remedy or criterion.hint)


def test_what_is_not_assessed_does_not_lower_the_band():
    got = card({PATH: reviewer(model="inherit", tools="Read, Bash", body=ROLE + LIMIT)})
    assert unassessed(got) == {"distinct", "model-fits", "least-privilege"}
    assert (got.points, got.assessed, got.max, got.band) == (11, 12, 15, "good")


def test_a_plugin_agent_that_loses_its_fields_is_not_credited_with_a_stand_in():
    path = "agents/reviewer.md"
    got = card({".claude-plugin/plugin.json": '{"name": "db"}', path: ROLE}, path)
    assert {"parses", "has-description", "distinct"} <= lost(got)
    assert got.band == "fix"


@pytest.mark.parametrize(
    ("body", "tools", "points", "band"),
    [(ROLE, "Read", 12, "good"), ("Be brief.", "Read", 11, "needs work"),
     (ROLE, None, 9, "needs work"), ("Be brief.", None, 8, "fix")],
)  # fmt: skip
def test_bands(body, tools, points, band):
    got = card({PATH: reviewer(body=body, tools=tools)})
    assert (got.points, got.band) == (points, band)


def test_a_skipped_file_has_no_card():
    assert score_fleet(fleet({PATH: "---\nname: reviewer\n---\nYou review.\n"})) == {}


def test_the_same_file_is_scored_again_when_a_rival_arrives():
    assert "distinct" not in lost(card({PATH: reviewer()}))
    got = card({PATH: reviewer(), ".claude/agents/b.md": agent("lock-checker", REVIEWS)})
    assert "`lock-checker`" in got.criteria["distinct"].reason


DEFAULT = {"CLAUDE_CODE_SUBAGENT_MODEL": "haiku"}
FORCE = {"CLAUDE_CODE_SUBAGENT_MODEL_FORCE": "1"}


@pytest.mark.parametrize(
    ("model", "settings", "effective", "source"),
    [
        (None, {}, None, "main conversation"),
        (None, {"env": DEFAULT}, "haiku", "`.claude/settings.json`"),
        ("opus", {"env": DEFAULT}, "opus", "own `model`"),
        ("inherit", {"env": DEFAULT}, None, "`inherit`"),
        ("opus", {"env": DEFAULT | FORCE}, "haiku", "_FORCE"),
        ("opus", {"env": FORCE}, None, "_FORCE"),
        ("opus", {"availableModels": ["sonnet"]}, None, "availableModels"),
        ("claude-opus-5-5", {"availableModels": ["opus"]}, "claude-opus-5-5", "own `model`"),
        ("opus", {"env": [], "availableModels": 3}, "opus", "own `model`"),
        ("opus", ["no", "mapping"], "opus", "own `model`"),
    ],
)
def test_where_the_model_comes_from(model, settings, effective, source):
    got = card({PATH: reviewer(model=model), ".claude/settings.json": json.dumps(settings)}).model
    assert got.effective == effective
    assert source in got.source


@pytest.mark.parametrize(
    ("model", "price"),
    [("opus", "$4 in and $20"), ("claude-haiku-4-5-20251001", "$1 in and $5"),
     ("sonnet", None), ("haiku", None), ("claude-opus-4-1", None)],
)  # fmt: skip
def test_only_published_prices_are_stated(model, price):
    got = card({PATH: reviewer(model=model)}).model.price
    assert price in got if price else got is None


def test_a_codex_model_needs_its_effort():
    assert lost(card({CODEX: locator('model = "gpt-6-sol"\n')}, CODEX)) == {"model-with-effort"}


def tier_findings(files):
    return [f for f in report(files).findings if f.rule == "model-tier"]


def test_model_tier_gives_prices_and_a_fix():
    (finding,) = tier_findings({PATH: agent("locator", LOOKS_UP, "model: opus\n")})
    assert "$4 in" in finding.message
    assert "Haiku 4.5" not in finding.message  # `haiku` is a newer model, with no published price
    assert (finding.severity, finding.fix.replacement) == ("notice", "model: haiku\n")


def test_model_tier_changes_a_codex_effort_with_its_model():
    text = locator('model = "gpt-6-sol"\nmodel_reasoning_effort = "ultra"\n')
    (finding,) = tier_findings({CODEX: text})
    assert finding.fix.replacement == 'model = "gpt-6-luna"\nmodel_reasoning_effort = "low"\n'


@pytest.mark.parametrize(
    "files",
    [
        {PATH: agent("locator", LOOKS_UP, "model: sonnet\n")},
        {PATH: agent("ui-architect", "Use to build components.", "model: haiku\n")},
        {PATH: agent("miner", "Use to extract and assess business rules.", "model: opus\n")},
        {PATH: agent("locator", LOOKS_UP, "model: opus\n"),
         ".claude/settings.json": json.dumps({"env": DEFAULT | FORCE})},
    ],
)  # fmt: skip
def test_model_tier_is_quiet_without_a_clear_mismatch(files):
    assert tier_findings(files) == []


def test_advice_on_a_sound_agent_changes_nothing():
    files = {PATH: reviewer(), ".claude/agents/b.md": agent("baker", "Use to bake bread.")}
    assert [(a.verdict, a.fixes) for a in answers(files)] == [(True, ())] * 4


def test_advice_does_not_approve_what_was_not_assessed():
    text = reviewer("Use for anything about invoices.", tools="Read, Bash")
    assert [answer.verdict for answer in answers({PATH: text})] == [None, None, None, True]


@pytest.mark.parametrize(
    ("path", "text", "question", "point"),
    [
        (PATH, reviewer(MODELS_THREATS, model="haiku"), 1, "model-fits"),
        (PATH, reviewer(tools="[Read, Edit, Task]"), 2, "least-privilege"),
        (PATH, reviewer(tools="Read, Task"), 2, "delegation-limited"),
        (PATH, reviewer(tools=None), 2, "delegation-limited"),
        (PATH, reviewer(body=ROLE + RETURN).replace("\n", "\r\n"), 3, "boundaries"),
        (COPILOT, reviewer(tools="[read, edit/editFiles]"), 2, "least-privilege"),
    ],
)
def test_the_advised_edit_wins_the_point_and_loses_none(path, text, question, point):
    answer = answers({path: text}, path)[question]
    before, after = lost(card({path: text}, path)), lost(card({path: fixed(text, answer)}, path))
    assert answer.verdict is False
    assert point in before - after
    assert after < before


def test_advice_never_empties_a_tool_list():
    assert answers({PATH: reviewer(tools="Edit")})[2].fixes == ()


def test_odd_fields_and_prompts_are_scored():
    rng = random.Random(4)
    values = ["[]", "{a: 1}", "7", "null", "''", "[opus, 3]", "true", '"\\0`x"', "'*'"]
    pieces = ["```", "\n", "## ", "never ", "Return:", "<example>", "\u0130", "\r\n", "`", "- "]
    scored = 0
    for _ in range(150):
        keys = rng.sample(["model", "tools", "memory", "effort", "disallowedTools"], 3)
        extra = "".join(f"{key}: {rng.choice(values)}\n" for key in keys)
        text = agent("reviewer", REVIEWS, extra, "".join(rng.choices(pieces, k=12)))
        loaded = fleet({rng.choice([PATH, COPILOT]): text})
        for definition in (d for d in loaded.definitions if d.is_sound):
            got = score_fleet(loaded)[definition.key]
            assert all(c.reason.isprintable() for c in got.criteria.values())
            assert len(advise(loaded, definition)) == 4
            scored += 1
    assert scored > 50
