import json

import pytest

from rules.model.fix import apply_fixes
from tests.support.files import agent, report

RULE = "description-overlap"
TEXT = "Reviews pull requests for bugs, missing tests, naming conventions, and licence headers."
CLOSE = "Use on a pull request to catch bugs, races, and missing tests before a review."
LEDGER = "Audits ledger entries for duplicate payments and currency rounding."


def path(name):
    return f".claude/agents/{name}.md"


def agents(**texts):
    return {path(name): agent(name, text) for name, text in texts.items()}


def codex(name, text):
    body = f'name = "{name}"\ndescription = "{text}"\ndeveloper_instructions = "Do the job."\n'
    return {f".codex/agents/{name}.toml": body}


def plugin(folder, **files):
    manifest = {f"{folder}/.claude-plugin/plugin.json": json.dumps({"name": folder})}
    return manifest | {f"{folder}/agents/{name}.md": text for name, text in files.items()}


def findings(files, before=None):
    return [f for f in report(files, before).findings if f.rule == RULE]


def test_a_finding_names_both_and_quotes_what_they_claim():
    files = agents(reviewer=TEXT)
    files[path("pr-critic")] = agent("pr-critic", "> \n  " + CLOSE.replace(", and", ",\n  and"))
    [finding] = findings(files)
    assert (finding.path, finding.line, finding.end_line) == (path("pr-critic"), 3, 5)
    assert finding.related == (path("reviewer"),)
    assert finding.message.startswith("`pr-critic` overlaps `reviewer`: both claim ")
    assert "both claim `review pull requests for bugs`." in finding.message
    assert "races" not in finding.message


@pytest.mark.parametrize(
    "files",
    [
        {path("reviewer"): agent("reviewer", TEXT), path("pr-critic"): agent("pr-critic", CLOSE)},
        codex("reviewer", TEXT) | codex("pr-critic", CLOSE),
    ],
)
def test_the_suggested_boundary_is_in_the_others_words_and_ends_the_finding(files):
    [finding] = findings(files)
    fixed = apply_fixes(files[finding.path].encode(), [finding.fix]).decode()
    assert f"{CLOSE} For naming conventions or licence headers, use reviewer instead." in fixed
    assert not report(files | {finding.path: fixed}).overlaps


def test_a_copy_gets_no_suggestion():
    [finding] = findings(agents(one=TEXT, two=TEXT))
    assert "the same description" in finding.message
    assert finding.fix is None


def test_a_cluster_is_one_finding():
    found = findings(agents(a=TEXT, b=TEXT, c=TEXT + " Fast.", x=LEDGER, y=LEDGER))
    clusters = sorted(sorted((f.path, *f.related)) for f in found)
    assert clusters == [[*map(path, "abc")], [*map(path, "xy")]]


def test_a_crowd_is_one_finding_with_few_pairs():
    result = report(agents(**{f"agent{n}": TEXT for n in range(100)}))
    [finding] = [f for f in result.findings if f.rule == RULE]
    assert len(finding.related) == 99
    assert len(finding.message) < 600
    assert len(result.overlaps) < 150


def test_a_change_is_blamed_on_the_file_that_joined():
    before = agents(older=TEXT, oldest=TEXT)
    edited = {path("older"): agent("older", TEXT, body="You review.\n")}
    assert not findings(before | edited, before)
    [finding] = findings(before | edited | agents(a=TEXT), before)
    assert finding.path == path("a")


def test_a_file_that_suppresses_the_rule_leaves_the_rest_of_its_cluster():
    files = agents(a=TEXT, b=TEXT)
    files[path("z")] = agent("z", TEXT, extra=f"# reaudit: ignore[{RULE}]\n")
    result = report(files)
    assert [(f.path, f.related) for f in result.findings if f.rule == RULE] == [
        (path("b"), (path("a"),))
    ]
    assert [f.path for f in result.suppressed] == [path("z")]


@pytest.mark.parametrize(
    "other",
    [
        {path("twin"): agent("one", TEXT)},
        {".claude/skills/two/SKILL.md": agent("two", TEXT)},
        codex("two", TEXT),
        {path("two"): "\n" + agent("two", TEXT)},
    ],
    ids=["a collision", "another kind", "another host", "a skipped file"],
)
def test_only_what_is_offered_together_under_two_names_overlaps(other):
    assert not report(agents(one=TEXT) | other).overlaps


def test_a_skill_that_the_model_is_not_told_of_overlaps_nothing():
    files = {f".claude/skills/{name}/SKILL.md": agent(name, TEXT) for name in ("one", "two")}
    assert findings(files)
    hidden = agent("two", TEXT, extra="disable-model-invocation: true\n")
    assert not findings(files | {".claude/skills/two/SKILL.md": hidden})


def test_packages_meet_the_root_once_and_never_each_other():
    files = agents(one=TEXT, two=TEXT)
    files |= {f"{name}/{path(name)}": agent(name, LEDGER) for name in ("web", "api")}
    assert [(o.a, o.b) for o in report(files).overlaps] == [(path("one"), path("two"))]


def test_the_project_file_is_blamed_for_an_overlap_with_the_users():
    [finding] = findings(agents(a=TEXT) | {f"~/{path('personal')}": agent("personal", TEXT)})
    assert finding.path == path("a")
    assert "`personal` (in `~/.claude/agents/personal.md`)" in finding.message


@pytest.mark.parametrize("name", ["reviewer", "{}-reviewer"])
def test_one_agent_shipped_in_several_plugins_is_no_overlap(name):
    web, api = (plugin(p, reviewer=agent(name.format(p), TEXT)) for p in ("web", "api"))
    assert not report(web | api).overlaps
    assert findings(web | plugin("api", critic=agent("critic", TEXT)))


def test_agents_of_different_plugins_are_only_related():
    one, two = agent("reviewer", TEXT), agent("pr-critic", CLOSE)
    assert findings(plugin("web", one=one, two=two))
    apart = report(plugin("web", one=one) | plugin("api", two=two))
    assert [o.level for o in apart.overlaps] == ["related"]


def test_a_name_with_its_plugins_prefix_states_a_boundary():
    two = agent("web-pr-critic", f"{CLOSE} Runs after web-reviewer.")
    assert not report(plugin("web", one=agent("web-reviewer", TEXT), two=two)).overlaps


def test_the_hosts_stand_in_description_is_no_claim():
    bare = {name: f"---\nname: {name}\n---\nYou help.\n" for name in ("one", "two")}
    assert not report(plugin("web", **bare)).overlaps


def test_a_codex_built_in_competes_until_it_is_named_or_replaced():
    text = "Explores the codebase to answer specific questions."
    [finding] = findings(codex("code-explorer", text))
    assert "built-in `explorer`" in finding.message
    assert not findings(codex("code-explorer", f"{text} For quick ones, use explorer instead."))
    assert not findings(codex("explorer", text))
    assert not findings(agents(scout=text))


def test_a_pair_that_another_host_reads_through_a_link_is_reported_once():
    files = {f".claude/skills/{name}/SKILL.md": agent(name, TEXT) for name in ("one", "two")}
    result = report(files | {".codex/skills": {"symlink": "../.claude/skills"}})
    assert any(d.path.startswith(".codex/") and d.is_sound for d in result.definitions)
    assert [(o.a, o.b) for o in result.overlaps] == [tuple(files)]
