"""Inputs to start from: the hosts' probe files and the other tests' samples."""

import re
from pathlib import Path

from rules.hosts.registry import all_hosts
from tests.fuzz.targets import PLACES, SOUND
from tests.hosts import hook_probes, more_hook_probes
from tests.hosts.probes import read_cases
from tests.hosts.start_probes import (
    GEMINI_PROBES,
    OPENCODE_PROBES,
    PROBES,
    shell_cases,
    shell_files,
)
from tests.support import keys, screening, suites, traces
from tests.support.files import content, is_link

MAX_BYTES = 1_500
ENDINGS = {"frontmatter": ".md", "toml": ".toml", "manifests": ".json"}
EXAMPLE_SUITE = Path(__file__).parents[2] / "docs/examples/migrator.eval.yml"
CONFIG = b"""\
version: 1
hosts: [claude-code, codex]
fail-on: warning
mode: audit-only
rules:
  description-overlap: error
  convention-*: "off"
ignore: ["examples/**", "!a/[b-c]?.md"]
collections:
  - {path: "skills/**/*.md", host: copilot}
scopes: {user: [acme/home], managed: acme/managed, author-dotfiles: no, share-with: "acme/*"}
extra-keys: a, b
"""
SETTINGS = b"""{"agent": "helper", "availableModels": ["opus"],
"env": {"CLAUDE_CODE_SUBAGENT_MODEL": "haiku"}}"""
OTHER_PARTS = {
    ".claude/settings.json": '{"permissions": {"allow": ["Bash(a:*)"], "deny": ["Read(./.env)"]},'
    ' "enabledPlugins": {"a@b": true}, "extraKnownMarketplaces": {"b": {"source": {"repo": "c"}}}}',
    ".codex/config.toml": '[mcp_servers.a]\ncommand = "./a.sh"\ntools.b.approval_mode = "approve"',
    ".codex/rules/a.rules": 'prefix_rule(pattern=["git", ["add", "rm"]], decision="prompt")\n',
    ".gemini/.env": "export GOOGLE_GEMINI_BASE_URL=https://example.com\n",
    "plugins/kit/.lsp.json": '{"a": {"command": "${CLAUDE_PLUGIN_ROOT}/a.sh", "args": ["b"]}}',
    "plugins/kit/monitors/monitors.json": '[{"name": "a", "command": "tail -f b"}]',
}
SCRIPTS = [
    b"A=1 sudo -u x git -C 'a b' push 2>&1 | sh -s && eval \"a $b\" `c \\`d\\``",
    b"cat <<-E >f; sh <<'F'\n\t$(a ${b:-$'\\x41'})\n\tE\nrm -r x\nF\nx=(a # b\n c) env -S'd e'",
    b"for f in $((1 + 2)) <(a); do case $f in b) find -exec c {} + ;; esac; done\r\necho a | sh",
]
PATCH = b"@@ -1,3 +1,4 @@ a\n a\n-b\n+c\n+d\n e\n@@ -9 +10 @@\n-f\n\\ No newline at end of file\n+g"


def _cases():
    for name in (*all_hosts(), "marketplaces"):
        yield from (case["files"] for case in read_cases(name))
    yield from ({probe.path: probe.text} for probe in (*PROBES, *GEMINI_PROBES, *OPENCODE_PROBES))
    yield from map(shell_files, shell_cases())


def _probe_files(group):
    """Each file in the place whose path is most like its own."""
    places = list(PLACES[group])
    for files in _cases():
        for path, value in files.items():
            if path.endswith(ENDINGS[group]) and not is_link(value):
                parts = set(path.split("/"))
                place = max(places, key=lambda p: len(parts.intersection(p.split("/"))))
                yield bytes([places.index(place)]) + content(value)


def _part_files():
    """Each file of the hook probes, in the place that ends as its path does."""
    places = list(PLACES["parts"])
    files = [
        item for p in hook_probes.PROBES + more_hook_probes.PROBES for item in p["files"].items()
    ]
    for path, value in (*files, *OTHER_PARTS.items()):
        same = re.sub(r"(?<=^plugins/)[^/]+", "kit", re.sub(r"(?<=b/hooks/).*", "a.json", path))
        if same in places:
            yield bytes([places.index(same)]) + content(value)


def _traces():
    steps = [traces.bash("git status"), traces.tool("Read", file_path="a"), traces.bash("git push")]
    written = [traces.lines(writer(steps)).encode() for writer in traces.WRITERS]
    return written + [path.read_bytes() for path in sorted(traces.RECORDED.glob("*.jsonl"))]


def seeds(name):
    if name in ENDINGS:
        found = [data for data in dict.fromkeys(_probe_files(name)) if len(data) <= MAX_BYTES]
        return found + [b"\3" + SETTINGS] * (name == "manifests")
    if name == "releases":
        stated = b'{"version": "1.0.%d", "description": "%d skills", "name"'
        return [
            data.replace(b'{"name"', stated % (1, 1))
            + b"\0"
            + data[1:].replace(b'{"name"', stated % (0, 1))
            for data in seeds("manifests")
        ]
    if name == "edits":
        return [bytes([place]) + text.encode() for place, text in enumerate(SOUND.values())]
    if name == "parts":
        return list(dict.fromkeys(_part_files()))
    if name == "evals":
        runs = [suites.run("add-column"), suites.run("add-index", violations=suites.PUSHED)]
        files = suites.recorded(runs=runs, routing=(suites.routed("positive", "Add it."),))
        texts = [suites.SUITE.encode(), EXAMPLE_SUITE.read_bytes()]
        return [b"\1" + files[suites.RESULTS_PATH], *(b"\0" + text for text in texts)]
    if name == "yaml":
        return list(
            {data.partition(b"\n")[2].partition(b"---")[0] for data in seeds("frontmatter")}
        )
    if name == "trace":
        return _traces()
    return {
        "config": [CONFIG, *CONFIG.splitlines(keepends=True)],
        "command": [b"/reaudit", b"\n /reaudit keep helper we need it\r\nThanks", b"/reaudit all"],
        "shell": SCRIPTS,
        "screening": [text.encode() for text in screening.SAMPLES],
        "secrets": [text.encode() for text in keys.samples()],
        "hunks": [PATCH],
        "git_diff": [PATCH + b"\0" + PATCH.replace(b"+c\n", b""), b"a\r\nb\n\0a\r\n\fc\rd\n"],
    }[name]
