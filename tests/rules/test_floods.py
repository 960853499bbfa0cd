import json

from rules.model.config import Config
from tests.browser.fleet import crowd
from tests.support.files import agent, report

TYPOS = ("Grpe", "Gerp", "Grepp", "Glbo", "Golb", "Globb", "Bsah", "Bahs", "Edti", "Wirte")


def misspelt(number):
    """Agents of which each has a warning of its own."""
    paths = crowd(number)
    return {
        p: crowd(number, f"tools: Read, {typo}\n")[p] for p, typo in zip(paths, TYPOS, strict=False)
    }


def levels(result, rule):
    return [finding.severity for finding in result.findings if finding.rule == rule]


def test_a_flood_of_warnings_is_summed_up_and_loses_no_file_or_fix():
    files = misspelt(10)
    result = report(files, before={})
    assert levels(result, "unknown-tool") == ["warning"] * 4 + ["notice"] * 7
    warnings = [f for f in result.findings if f.severity == "warning"]
    assert {path for f in warnings for path in (f.path, *f.related)} == set(files)
    assert {f.path for f in result.findings if f.fix} == {
        f.path for f in report(files).findings if f.fix
    }
    assert "7 more warnings of `unknown-tool`, in 7 files" in warnings[-1].message


def test_a_few_warnings_and_a_whole_check_stay_as_they_are():
    assert levels(report(misspelt(5), before={}), "unknown-tool") == ["warning"] * 5
    assert levels(report(misspelt(10)), "unknown-tool") == ["warning"] * 10


def test_warnings_that_fail_the_check_are_each_to_be_answered():
    result = report(misspelt(10), before={}, config=Config(fail_on="warning"))
    assert len(result.failing) == 10


def test_a_gain_cannot_hide_in_a_crowd():
    before, after = crowd(10, "tools: Read\n"), crowd(10, "tools: Read, Bash\n")
    last = max(after)
    after[last] = crowd(10, "tools: Read, Bash\npermissionMode: bypassPermissions\n")[last]
    result = report(after, before=before)
    assert levels(result, "privilege-gained") == ["warning"] * 2 + ["notice"] * 8
    assert any("bypassPermissions" in f.message for f in result.findings[:2])
    assert len(report(after, before=before, config=Config(approve_gains=True)).failing) == 10


def test_errors_in_one_file_are_summed_up():
    paths = json.dumps([f"./{n}.md" for n in range(10)], indent=2)
    result = report({".claude-plugin/plugin.json": f'{{"name": "k", "commands": {paths}}}'}, {})
    assert levels(result, "manifest-broken") == ["error"] + ["notice"] * 9


def test_one_error_in_a_crowd_of_edited_files_is_said_once():
    result = report(crowd(10, extra="allowed-tools: Read\n"), before={})
    assert levels(result, "wrong-tools-key") == ["error"] + ["notice"] * 9
    assert all(finding.fix for finding in result.findings if finding.rule == "wrong-tools-key")


def test_errors_in_a_few_files_are_summed_up_only_in_those_that_the_change_leaves_alone():
    own = report(crowd(5, extra="allowed-tools: Read\n"), before={})
    assert levels(own, "wrong-tools-key") == ["error"] * 5
    links = {f".codex/skills/s{n}": {"symlink": f"../../kept/s{n}"} for n in range(10)}
    skills = {f"kept/s{n}/SKILL.md": agent(f"s{n}") for n in range(10)}
    result = report(links, before=links | skills)
    assert levels(result, "not-loaded") == ["error"] + ["notice"] * 9
    assert not result.passed
