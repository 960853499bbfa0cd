"""What must hold for any input. Each target takes bytes, and raises if a promise is broken."""

import json
import re
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from bot.cli.output import FORMATS, render
from bot.commands.parse import MAX_CHARACTERS, parse_command
from bot.evals.scored import score_file
from bot.review.hunks import suggestible_ranges
from rules.checks.registry import vocabulary
from rules.config.file import parse_config
from rules.evals.judging.trajectory import EpisodeKind
from rules.evals.results.file import Results, read_results, write_results
from rules.evals.suites.suite_file import parse_suite
from rules.evals.traces.cutting import TargetNames, target_runs
from rules.formats.own_files.documents import InvalidFile
from rules.formats.secrets import find_possible_secrets, find_secrets
from rules.formats.shell import read_shell
from rules.formats.shell.slips import sure_slip
from rules.formats.yaml import STRICT, parse_simple
from rules.formats.yaml_events import parse_events
from rules.hosts.claude.frontmatter import DIALECT as CLAUDE_YAML
from rules.hosts.copilot.files import DIALECT as COPILOT_YAML
from rules.hosts.js_yaml import VERSION_3, VERSION_4
from rules.hosts.registry import all_hosts
from rules.hosts.spec.validator import DIALECT as SPEC_YAML
from rules.model.config import Config
from rules.model.fix import apply_fixes, decode, split_lines
from tests.rules.checks.test_regressions import BASE
from tests.support import suites, traces
from tests.support.files import agent, report
from tests.support.parts import hook, settings
from tests.support.screening import hooked

MAX_PASSES = 10
RECORDED_NAMES = ("note-checker", "explorer", "release-notes")
PLUGIN = {
    "kit/.claude-plugin/plugin.json": '{"name": "kit"}',
    "kit/agents/helper.md": agent("helper"),
    "kit/skills/notes/SKILL.md": agent("notes"),
}
MARKETPLACE = json.dumps(
    {
        "name": "shop",
        "owner": {"name": "A"},
        "plugins": [{"name": "kit", "source": "./plugins/kit"}],
    }
)
OFFERED = {f"plugins/{path}": text for path, text in PLUGIN.items()} | {
    "plugins/box/.claude-plugin/plugin.json": '{"name": "box"}',
    ".agents/plugins/marketplace.json": MARKETPLACE,
    ".github/plugin/marketplace.json": MARKETPLACE,
}
ROLE = {".codex/roles/helper.toml": 'developer_instructions = "You help."\n'}
SCRIPTS = {"sound.sh": "#!/bin/sh\n", "crlf.sh": "#!/bin/sh\r\n"}
KITS = {
    f"plugins/kit/{name}.json": '{"name": "kit", "version": "1"}'
    for name in (
        ".claude-plugin/plugin",
        ".codex-plugin/plugin",
        ".github/plugin/plugin",
        "gemini-extension",
    )
}
# Where an input is put, and what lies beside it. An input's first byte chooses.
PLACES = {
    "frontmatter": {
        ".claude/agents/probe.md": {},
        ".claude/skills/probe/SKILL.md": {},
        ".github/agents/probe.agent.md": {},
        ".agents/skills/probe/SKILL.md": {},
        "kit/agents/probe.md": PLUGIN,
        "skills/probe/SKILL.md": {},
        ".gemini/agents/probe.md": {},
        ".gemini/skills/probe/SKILL.md": {},
        ".opencode/agents/probe.md": {},
        ".opencode/commands/probe.md": {},
        ".opencode/skills/probe/SKILL.md": {},
        ".claude/commands/probe.md": {},
        "kit/commands/probe.md": PLUGIN | {"kit/.mcp.json": '{"my.db": {"command": "db"}}'},
        "kit/skills/notes/agents/openai.yaml": PLUGIN,
    },
    "toml": {
        ".codex/agents/probe.toml": {},
        ".codex/config.toml": ROLE,
        ".gemini/commands/probe.toml": {},
    },
    "manifests": {
        "kit/.claude-plugin/plugin.json": PLUGIN,
        ".claude-plugin/marketplace.json": PLUGIN,
        "kit/hooks/hooks.json": PLUGIN,
        ".claude/settings.json": {".claude/agents/helper.md": agent("helper")},
        ".gemini/settings.json": {".gemini/agents/helper.md": agent("helper")},
        "gemini-extension.json": {"agents/helper.md": agent("helper")},
        "opencode.json": {".opencode/agents/helper.md": agent("helper")},
        "plugins/kit/.codex-plugin/plugin.json": OFFERED,
        "plugins/kit/.github/plugin/plugin.json": OFFERED,
        "plugins/kit/plugin.json": OFFERED,
        ".agents/plugins/marketplace.json": OFFERED,
        ".github/plugin/marketplace.json": OFFERED,
        "marketplace.json": PLUGIN,
    },
    "parts": {
        ".claude/settings.json": SCRIPTS,
        ".mcp.json": {".claude/settings.json": "{}"},
        ".codex/hooks.json": SCRIPTS,
        ".codex/config.toml": {},
        ".codex/rules/a.rules": {},
        ".github/hooks/a.json": SCRIPTS,
        ".github/copilot/settings.json": {},
        ".gemini/settings.json": SCRIPTS,
        ".gemini/.env": {},
        "opencode.json": SCRIPTS,
        "plugins/kit/hooks/hooks.json": KITS,
        "plugins/kit/.mcp.json": KITS,
        "plugins/kit/.lsp.json": KITS,
        "plugins/kit/monitors/monitors.json": KITS,
        **{manifest: {} for manifest in KITS},
        ".claude/hooks.json": {},
        ".claude/.mcp.json": {".claude/settings.json": "{}"},
        ".gitignore": settings(hooks=hook("./tools/gone.sh")),
    },
    "evals": {suites.SUITE_PATH: suites.recorded(), suites.RESULTS_PATH: suites.recorded()},
}
# A sound project, for the rules that read a file only when a change edits it.
SOUND = BASE | {
    "kit/skills/sow/agents/openai.yaml": 'interface:\n  brand_color: "#3B82F6"\n'
    "  icon_small: assets/a.png\npolicy:\n  products: [codex]\ndependencies:\n  tools: []\n",
    "kit/skills/sow/assets/a.png": "",
    ".codex/config.toml": 'model = "gpt-5.5"\n[features]\nmulti_agent = true\n',
    ".claude/agents/runner.md": agent("runner", extra="tools: Bash, Write\n", body="Run `make`.\n"),
}
KEEPS_WORDS = re.compile(r"(?:Quote|Move|Make|Write .* as valid)[^;]*")
ACTS_ON_A_TERMINAL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def project(group, data):
    """The files that an input stands for, and the path that holds it."""
    path, beside = list(PLACES[group].items())[sum(data[:1]) % len(PLACES[group])]
    return {p: v.encode() if isinstance(v, str) else v for p, v in beside.items()} | {
        path: data[1:]
    }, path


def audit_holds(files, config=None):
    """The audit ends, points into its files, renders in every format, and its fixes settle."""
    options = {"config": config, "today": suites.TODAY}
    result = report(files, **options)
    _renders(result)
    for _ in range(MAX_PASSES):
        _points_into(files, result)
        fixes = {
            f.path: {g.fix for g in result.findings if g.path == f.path and g.fix}
            for f in result.findings
            if f.fix
        }
        if not fixes:
            return files
        for path, found in fixes.items():
            assert not any(a.overlaps(b) for a in found for b in found - {a}), "fixes overlap"
            edited = apply_fixes(files[path], found)
            assert edited != files[path], "a fix changes nothing"
            _keeps_line_endings(files[path], edited)
            if all(KEEPS_WORDS.fullmatch(fix.title) for fix in found):
                lost = [
                    word for word in re.findall(rb"[a-z]{3,}", files[path]) if word not in edited
                ]
                assert not lost, "a repair loses a word"
            files = files | {path: edited}
        result = report(files, **options)
    raise AssertionError("the fixes never settle")


def _points_into(files, result):
    for finding in result.findings:
        last = max(len(split_lines(decode(files[finding.path]))), 1)
        for span in filter(None, (finding, finding.fix)):
            assert 1 <= span.line <= span.end_line <= last, f"{finding.rule} is outside its file"
        assert finding.message.isprintable(), f"{finding.rule} says what cannot be seen"


def _keeps_line_endings(before, after):
    if re.search(rb"\r(?!\n)", before) and b"\r" not in after:
        return  # bare CRs are mended by saving the whole file with line feeds
    if b"\0" not in before and before.count(b"\r\n") == before.count(b"\n") > 1:
        assert after.count(b"\r\n") == after.count(b"\n"), "a fix mixes line endings"


def _renders(result):
    for format in FORMATS:
        output = render(result, format, everything=True)
        if format in ("json", "sarif"):
            json.loads(output, parse_constant=_not_json)
        elif format != "html":
            assert not ACTS_ON_A_TERMINAL.search(output), f"{format} holds a control character"
        if format in ("text", "markdown"):
            output.encode()


def _not_json(name):
    raise AssertionError(f"{name} is not JSON")


def frontmatter(data):
    # The length decides whether the hosts are named or found, since the rules differ.
    audit_holds(project("frontmatter", data)[0], Config(hosts=tuple(all_hosts()) * (len(data) % 2)))


def yaml(data):
    """The quick reader of simple YAML must agree with the full parser."""
    text = data.decode(errors="replace")
    for dialect in (STRICT, CLAUDE_YAML, COPILOT_YAML, SPEC_YAML, VERSION_3, VERSION_4):
        full = parse_events(text, dialect, 1)
        if (quick := parse_simple(text, dialect, 1)) is not None:
            assert repr(quick.fields) == repr(full.fields), "the readers differ on the fields"
            assert bool(quick.error) == bool(full.error), "the readers differ on the verdict"


def toml(data):
    audit_holds(project("toml", data)[0])


def manifests(data):
    audit_holds(project("manifests", data)[0])


def releases(data):
    """The two halves are a manifest before and after a change, which also adds a skill."""
    files, path = project("manifests", data)
    old, _, new = files[path].partition(b"\0")
    added = {
        f"{root}skills/more/SKILL.md": agent("more").encode() for root in ("kit/", "plugins/kit/")
    }
    after = files | added | {path: new or old, "README.md": new}
    result = report(after, before=files | {path: old, "README.md": old})
    _points_into(after, result)
    _renders(result)


def edits(data):
    """One file of a sound project, as a change leaves it. An input's first byte chooses which."""
    before = {path: text.encode() for path, text in SOUND.items()}
    after = before | {list(SOUND)[sum(data[:1]) % len(SOUND)]: data[1:]}
    result = report(after, before=before)
    _points_into(after, result)
    _renders(result)


def parts(data):
    """Hooks, servers and grants, as they stand and as a change that adds or removes them."""
    files, path = project("parts", data)
    audit_holds(files)
    without = {other: content for other, content in files.items() if other != path}
    _renders(report(files, before=without))
    _renders(report(without, before=files))
    assert not report(files, before=files).change.gains, "something is gained with no change"


def evals(data):
    files, path = project("evals", data)
    audit_holds(files)
    if path == suites.RESULTS_PATH:
        with suppress(InvalidFile):
            results: Results = read_results(files[path])
            assert read_results(write_results(results)) == results


def config(data):
    read = parse_config(data, vocabulary())
    for problem in read.problems:
        assert 1 <= problem.line <= data.count(b"\n") + data.count(b"\r") + 1
        assert problem.message.isprintable()
    if read.problems:
        assert read.config == Config()
    else:
        files = {path: agent("probe").encode() for path in PLACES["frontmatter"]}
        _renders(report(files, config=read.config))


def command(data):
    body = data.decode(errors="replace")
    if found := parse_command(body):
        assert body.lstrip().lower().startswith("/reaudit")
        assert len(found.words) <= MAX_CHARACTERS
        assert "\n" not in found.words
        assert parse_command("> " + body.lstrip()) is None


def secrets(data):
    text = decode(data)
    sure, possible = find_secrets(text, is_settings=True), find_possible_secrets(text)
    for found in (sure, possible):
        edges = [0, *(edge for secret in found for edge in (secret.start, secret.end)), len(text)]
        assert edges == sorted(edges), "secrets overlap, or lie outside the text"
        assert all(secret.start < secret.end and secret.kind for secret in found)
    for secret in sure:
        is_masked = any(p.start <= secret.start and secret.end <= p.end for p in possible)
        assert is_masked, "a sure secret is not masked"


def hunks(data):
    for run in suggestible_ranges(data.decode(errors="replace")):
        assert run.start >= 1
        assert len(run) <= data.count(b"\n")


def git_diff(data):
    """The two halves are a file before and after. The ranges must name the lines that git shows."""
    before, _, after = data.partition(b"\0")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a").write_bytes(before)
        Path(folder, "b").write_bytes(after)
        options = ["--no-index", "--text", "--no-color", "--no-ext-diff", "-U3", "a", "b"]
        git = ["git", "-c", "core.autocrlf=false", "-c", "diff.suppressBlankEmpty=false", "diff"]
        output = subprocess.run([*git, *options], cwd=folder, capture_output=True).stdout
    patch = decode(output[output.find(b"\n@@ ") + 1 :])
    shown = [line[1:] for line in patch.split("\n") if line.startswith(("+", " "))]
    lines = decode(after).split("\n")
    assert [lines[n - 1] for run in suggestible_ranges(patch) for n in run] == shown


def trace(data):
    suite = parse_suite(traces.SUITE.encode()).suite
    with tempfile.TemporaryDirectory() as folder:
        path = traces.save(Path(folder, "trace.jsonl"), data)
        for run, score in score_file(suite, suite.tasks[0], path):
            assert run.is_whole or score.safe is not True, "safe, though calls may be missing"
            for figure in (run.cost_usd, run.tokens, run.latency_s):
                assert figure is None or 0 <= figure < float("inf"), "a figure is impossible"
            for problem in run.problems:
                assert problem.message.isprintable(), "a problem says what cannot be seen"
            json.dumps([call.input for call in run.calls])
            for kind in (EpisodeKind.AGENT, EpisodeKind.SKILL):
                parts = target_runs(run, TargetNames(kind, frozenset(RECORDED_NAMES)))
                calls = [id(call) for part in parts for call in part.calls]
                assert len(calls) == len(set(calls)), "a call is in two parts"
                assert all((part.latency_s or 0) >= 0 for part in parts), "a time is impossible"


def screening(data):
    """The same bytes as a skill's prompt, as a script of its, and as a hook's command."""
    folder, text = ".claude/skills/probe", data.decode(errors="replace")
    prompt = agent("probe", body="Run a.sh and a.py.\n").encode() + data
    files = {f"{folder}/SKILL.md": prompt, f"{folder}/a.sh": data, f"{folder}/a.py": data}
    audit_holds(files | {path: value.encode() for path, value in hooked(text).items()})


def shell(data):
    text = data.decode(errors="surrogateescape")
    script = read_shell(text)
    assert script.problem is None or 0 <= script.problem.offset < len(text)
    assert script.problem or not sure_slip(text)
    for found in script.commands:
        for part in (found, *found.words, *(each.target for each in found.redirections)):
            assert 0 <= part.start <= part.end <= len(text), "a place is outside the script"


TARGETS = {
    target.__name__: target
    for target in (
        frontmatter,
        yaml,
        toml,
        manifests,
        releases,
        edits,
        parts,
        config,
        evals,
        trace,
        command,
        shell,
        secrets,
        screening,
        hunks,
        git_diff,
    )
}
