import pytest

from rules.checks.registry import all_rules
from rules.engine.relevance import is_relevant
from rules.model.config import Collection, Config
from rules.model.snapshot import Blobs, Snapshot
from rules.model.sources import Sources
from rules.review import Request, build_report
from tests.rules.checks import test_lost_by_change, test_regressions
from tests.support.files import agent, snapshot

PROJECT = {
    ".claude/agents/a.md": agent("a"),
    ".claude/agents/b.md": {"symlink": "../../lib/b.txt"},
    "lib/b.txt": {"symlink": "../deep/b.txt"},
    "tools/pdf/SKILL.md": agent("pdf"),
    "kit/.claude-plugin/plugin.json": "{}",
    "latest": {"symlink": "src"},
    "src/app.py": "",
}


def relevant(path, removed=()):
    config = Config(collections=(Collection("people/*.toml", "codex"),))
    return is_relevant(snapshot(PROJECT), [path], removed, config if "people" in path else Config())


@pytest.mark.parametrize(
    "path",
    [
        *("web/.codex/agents/x.toml", ".claude", ".github/agents/x.md", "new/SKILL.md"),
        *("tools/pdf/run.py", "kit/any.sh", "people/x.toml", "lib/b.txt", "deep/b.txt", "deep"),
        *(".github/reaudit.yml", "AGENTS.md", "web/CLAUDE.md", ".github/instructions/x.md"),
        *("a.eval.yml", "a.results.json", "evals/data.txt", ".editor/hooks.json"),
    ],
)
def test_what_can_affect_a_definition(path):
    assert relevant(path)


@pytest.mark.parametrize("path", ["src/app.py", "README.md", ".github/workflows/ci.yml", "lib/c"])
def test_what_cannot_unless_it_is_removed(path):
    assert not relevant(path)
    assert relevant(path, removed=[path])


@pytest.mark.parametrize("rule", all_rules().values(), ids=lambda rule: rule.id)
def test_the_step_from_each_good_example_to_its_bad_one_is_relevant(rule):
    changed = {p for p in {*rule.good, *rule.bad} if rule.good.get(p) != rule.bad.get(p)}
    assert is_relevant(snapshot(rule.good), changed, changed - rule.bad.keys(), Config())


@pytest.mark.parametrize("rule", all_rules().values(), ids=lambda rule: rule.id)
def test_every_file_that_the_audit_of_an_example_reads_is_relevant(rule):
    for files in (rule.good, rule.bad):
        full, read = snapshot(files), set()

        def note(entry, full=full, read=read):
            read.add(entry.path)
            return full.blobs.known[entry.oid]

        project = Snapshot(full.entries.values(), Blobs(at_hand=note))
        build_report(Request(Sources(project), Config()))
        assert [path for path in read if not is_relevant(full, [path], (), Config())] == []


@pytest.mark.parametrize(
    ("files", "path", "other"),
    [
        ({".codex": {"symlink": "cfg"}, "cfg/config.toml": ""}, "roles/r.toml", "README.md"),
        ({"kit/.claude-plugin": {"symlink": "../meta"}, "meta/x": ""}, "kit/a.md", "README.md"),
        ({".codex/config.toml": "[agents.r]\nconfig_file = '../r.conf'\n"}, "r.conf", "other.conf"),
        ({"t/a.eval.yml": "tasks: [{id: a, fixture: app}]\n"}, "t/app/a.sql", "app/a.sql"),
        (
            {".claude/settings.json": '{"command": "python lib/guard.py"}'},
            "lib/guard.py",
            "lib/a.py",
        ),
        ({".mcp.json": '{"args": ["server/main.js"]}'}, "server/main.js", "server/other.js"),
        ({".claude/agents/a.md": agent("a")}, "ci/check.sh", "ci/check.c"),
        ({"team/a.md": agent("a"), "team/notes.md": "# Notes\n"}, "team/a.md", "team/notes.md"),
        ({"x/a.toml": 'description = "A."\n', "x/b.toml": "a = 1\n"}, "x/a.toml", "x/b.toml"),
        ({"x/a.md": "---\ndescription: A.\n---\n$ARGUMENTS"}, "x/a.md", "x/notes.md"),
        ({"a.eval.yml": "target: docs/migrator.md\n"}, "docs/migrator.md", "docs/other.md"),
    ],
)
def test_what_another_file_leads_to(files, path, other):
    assert is_relevant(snapshot(files), [path], (), Config())
    assert not is_relevant(snapshot(files), [other], (), Config())


def test_a_removal_can_break_a_guides_link_where_there_is_no_definition():
    base = snapshot({"AGENTS.md": "See [setup](setup.md).\n", "setup.md": "Run make.\n"})
    assert is_relevant(base, {"setup.md"}, {"setup.md"}, Config())


@pytest.mark.parametrize("cases", [test_regressions, test_lost_by_change])
def test_each_change_that_breaks_a_sound_file_is_relevant(cases):
    for name, (change, *_) in cases.BREAKING.items():
        removed = [path for path, text in change.items() if text is None]
        assert is_relevant(snapshot(cases.BASE), change, removed, Config()), name


@pytest.mark.parametrize("settings", [".mcp.json", ".github/hooks/start.json"])
def test_a_removal_can_take_a_helper_from_a_script_where_there_is_no_definition(settings):
    files = {"server/main.py": "import helper\n", "server/helper.py": ""}
    removed = {"server/helper.py"}
    assert not is_relevant(snapshot(files), removed, removed, Config())
    files[settings] = '{"command": "python server/main.py"}'
    assert is_relevant(snapshot(files), removed, removed, Config())
