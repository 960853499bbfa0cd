"""Seeded random projects and changes to them, built partly from every rule's own examples."""

import posixpath

from rules.checks.registry import all_rules
from rules.hosts.registry import runtimes
from rules.model.config import Collection, Config
from rules.model.definition import Kind
from tests.support.files import is_link

NAMES = ["reviewer", "sql-tuner", "release", "house-style", "explorer", "Plan", "notes", "pr-check"]
DESCRIPTIONS = [
    "Reviews pull requests for bugs, missing tests, and naming conventions.",
    "Reviews code in a pull request for bugs, race conditions, and missing tests.",
    "Reviews pull requests for bugs, missing tests, and naming conventions, quickly.",
    "Use to tune slow SQL queries and propose indexes.",
    "Use to cut a release: tag it, then publish it.",
    "Answers specific, well-scoped questions about the codebase.",
    "Use for everything.",
    "The general-purpose fallback. Use for everything.",
    "Use to look up the file that defines a symbol.",
    "Use to draft notes." + " Read every line." * 1900,
    "",
]
FIELDS = [
    *("tools: Read, Grep", "tools: read, Bash", "allowed-tools: Read", "model: opus"),
    *("model: sonet", "permissionMode: bypassPermissions", "skills: [{name}]", "skills: [{name}s]"),
    *("context: fork\nagent: {name}", "disable-model-invocation: true", "color: [", "colour: red"),
    "# reaudit: ignore[description-overlap, shadowed, privilege-gained]",
]
SENTENCES = [
    *("Use the `{name}` agent.", "Use the `{name}` skill.", 'subagent_type: "{name}s"'),
    *('subagent_type: "{name}"', 'subagent_type: "kit:{name}"', "Run /{name} next."),
    *(
        "See [the list](references/list.md).",
        "See [it](../{name}/SKILL.md).",
        "Read docs/guide.md.",
    ),
    *("Run ${{CLAUDE_SKILL_DIR}}/scripts/run.sh.", "See [the guide](../../../docs/guide.md)."),
    *("Use the Write tool.", "Run `npm test`.", "Read /Users/kim/work/docs/guide.md."),
    *("If the scope is unclear, ask the user.", "TODO: list what to check.", "Never push."),
]
ROOTS = ["", "", "", "packages/web/", "~/"]
PLUGIN = "plugins/kit/"
OTHERS = {
    PLUGIN + ".claude-plugin/plugin.json": [
        '{"name": "kit"}',
        '{"name": "kit",}',
        '{"name": "box"}',
        '{"name": "kit", "version": "1.0.0", "description": "2 skills, 1 agent"}',
        '{"name": "kit", "agents": ["./agents/reviewer.md"]}',
    ],
    ".claude-plugin/marketplace.json": [
        '{"name": "shop", "owner": {"name": "a"},'
        ' "plugins": [{"name": "kit", "source": "./plugins/kit"}]}',
    ],
    PLUGIN + ".codex-plugin/plugin.json": ['{"name": "kit", "version": "1.0.0"}', '{"name": 1}'],
    PLUGIN + ".github/plugin/plugin.json": ['{"name": "kit"}', '{"agents": "./agents/notes.md"}'],
    PLUGIN + ".cursor-plugin/plugin.json": [
        '{"name": "kit", "version": "1.0.0", "agents": "./agents/notes.md"}',
        '{"name": "kit", "skill": "./skills/"}',
        '{"name": "kit",}',
    ],
    PLUGIN + "hooks/hooks-cursor.json": ['{"hooks": {}}', '{"hooks": {},}'],
    "marketplace.json": ['{"plugins": [{"name": "kit", "source": "./plugins/kit"}]}'],
    ".github/prompts/plan.prompt.md": ["---\nagent: notes\n---\nPlan.\n", "---\nagent: [\n---\n"],
    ".claude/settings.json": [
        '{"agent": "reviewer"}',
        '{"env": {"CLAUDE_CODE_SUBAGENT_MODEL": "haiku"}, "availableModels": ["haiku"]}',
    ],
    ".codex/config.toml": [
        '[agents.notes]\ndescription = "Takes notes."\n',
        '[agents.notes]\ndescription = "Takes notes."\nconfig_file = "agents/reviewer.toml"\n',
        "[agents]\nenabled = false\n",
        "[agents\n",
        "[features]\nmulti_agents = true\n",
    ],
    ".gemini/settings.json": ['{"skills": {"disabled": ["notes"]}}', "{"],
    PLUGIN + "gemini-extension.json": ['{"name": "kit", "version": "1"}', '{"name": "kit"}'],
    "opencode.json": [
        '{"agent": {"notes": {"description": "Takes notes.", "prompt": "You take notes."}}}',
        '{"agent": {"reviewer": {"disable": true}, "notes": {"mode": "primary"}}}',
        '{"agent": {"notes": {"steps": 0}}}',
    ],
    ".github/reaudit.yml": ["fail-on: warning\n", "fail-in: warning\n"],
    ".github/CODEOWNERS": ["* @acme/tools\n"],
    ".github/skills/SKILL.md": ["---\nname: top\ndescription: Use on top.\n---\nText.\n"],
    "AGENTS.md": ["See [the guide](docs/guide.md).\n", "Never run `terraform apply`.\n"],
    "docs/guide.md": ["A guide.\n"],
    "src/main.py": ["print()\n"],
}
IN_A_SKILL = {
    "references/list.md": ["Text.\n", "See [more](more.md) and [the plan](../scripts/plan.py).\n"],
    "references/more.md": ["See [the list](list.md).\n", "```text\nopen\n\n## Then\n\nText.\n"],
    "scripts/run.sh": ["Text.\n"],
    "scripts/plan.py": ["print()\n", "print(\n"],
    "agents/openai.yaml": [
        "Text.\n",
        "policy:\n  allow_implicit_invocation: false\n",
        "interface:\n  icon_small: assets/gone.png\n",
    ],
}
CONFIGS = [
    Config(),
    Config(),
    Config(hosts=tuple(host.id for host in runtimes())),
    Config(collections=(Collection("catalogue/**", runtimes()[0].id),)),
    Config(ignore=("packages/web/**/notes*",), rules={"shadowed": "error"}),
]


def examples():
    """Each rule's files before, at fault and mended."""
    return [(rule.before or {}, rule.bad, rule.good) for rule in all_rules().values()]


def _homes(kind):
    return [home for host in runtimes() for home in host.layout.homes.get(kind, ())]


def _path(rng, kind):
    name, root = rng.choice(NAMES), rng.choice(ROOTS)
    elsewhere = [f"{PLUGIN}{kind}s", f"catalogue/{kind}s"]
    home = rng.choice([*(root + home for home in _homes(kind)), *elsewhere])
    if kind.traits.is_folder:
        return f"{home}/{name}/{rng.choice(['SKILL.md'] * 6 + ['inner/SKILL.md', 'skill.md'])}"
    endings = [".toml"] * 4 + [".md"] if ".codex" in home else [".md"] * 5 + [".agent.md", ".toml"]
    return f"{home}/{rng.choice(['', '', 'team/'])}{name}{rng.choice(endings)}"


def _text(rng, path):
    own = posixpath.basename(path.removesuffix("/SKILL.md")).split(".")[0]
    name = rng.choice([own, own, own, rng.choice(NAMES)])
    description = rng.choice(DESCRIPTIONS)

    def some(choices):
        picked = rng.sample(choices, rng.randint(0, 2))
        return "".join(line.format(name=rng.choice(NAMES)) + "\n" for line in picked)

    body = "You do one job.\n\n" + some(SENTENCES)
    if path.endswith(".toml"):
        key = rng.choice(["developer_instructions"] * 5 + ["prompt"])
        extra = rng.choice(["", "", 'sandbox_mode = "read-only"\n', 'model = "sonnet"\n'])
        return f"name = \"{name}\"\ndescription = \"{description}\"\n{extra}{key} = '''{body}'''\n"
    return f"---\nname: {name}\ndescription: {description}\n{some(FIELDS)}---\n{body}"


def _add_definition(rng, files):
    path = _path(rng, rng.choice(list(Kind)))
    files[path] = _text(rng, path)


def _add_example(rng, files):
    files.update(rng.choice(rng.choice(examples())))


def _add_other(rng, files):
    path = rng.choice(list(OTHERS))
    files[path] = rng.choice(OTHERS[path])


def _add_to_a_skill(rng, files):
    if skills := [path for path in files if path.endswith("SKILL.md")]:
        inner = rng.choice(list(IN_A_SKILL))
        files[rng.choice(skills).removesuffix("SKILL.md") + inner] = rng.choice(IN_A_SKILL[inner])


def _replace(rng, files):
    """Give a file that is no definition another of its texts."""
    texts = {p: IN_A_SKILL[inner] for p in files for inner in IN_A_SKILL if p.endswith(inner)}
    texts |= {path: OTHERS[path] for path in files if path in OTHERS}
    if texts:
        path = rng.choice(list(texts))
        files[path] = rng.choice(texts[path])


def _add_link(rng, files):
    target = rng.choice([path for path in files if not path.startswith("~/")])
    if rng.random() < 0.5:
        files[".agents/skills"] = {"symlink": "../.claude/skills"}
    elif not (path := _path(rng, Kind.AGENT)).startswith("~/"):
        files[path] = {"symlink": posixpath.relpath(target, posixpath.dirname(path))}


def _pick(rng, files):
    return rng.choice([path for path in files if not is_link(files[path])] or ["docs/guide.md"])


def _rewrite(rng, files):
    if (path := _pick(rng, files)).endswith((".md", ".toml")) and path not in OTHERS:
        files[path] = _text(rng, path)


def _append(rng, files):
    path = _pick(rng, files)
    files[path] = files.get(path, "") + rng.choice(SENTENCES).format(name=rng.choice(NAMES)) + "\n"


def _delete(rng, files):
    if len(files) > 5:
        del files[rng.choice(list(files))]


def _move(rng, files):
    path = _pick(rng, files)
    folder, name = posixpath.split(path)
    if name == "SKILL.md" and folder:
        home = posixpath.join(posixpath.dirname(folder), rng.choice(NAMES))
        for inside in [each for each in files if each.startswith(folder + "/")]:
            files[home + inside.removeprefix(folder)] = files.pop(inside)
    elif path in files:
        moved = rng.choice(NAMES) + posixpath.splitext(name)[1]
        files[posixpath.join(folder, moved)] = files.pop(path)


EDITS = {
    _add_definition: 5,
    _add_example: 2,
    _add_other: 1,
    _add_to_a_skill: 2,
    _add_link: 0.3,
    _rewrite: 6,
    _replace: 2,
    _append: 2,
    _delete: 3,
    _move: 3,
}


def possible(files):
    """Without what lies below a file or a link, which no tree can hold."""

    def is_below_a_file(path):
        return any(path[:at] in files for at, letter in enumerate(path) if letter == "/")

    return {path: value for path, value in files.items() if not is_below_a_file(path)}


def project(rng):
    files = {
        "docs/guide.md": "A guide.\n",
        PLUGIN + ".claude-plugin/plugin.json": '{"name": "kit"}',
    }
    for _ in range(24):
        _add_definition(rng, files)
    for edit in (_add_example, _add_example, _add_other, *[_add_to_a_skill] * 4):
        edit(rng, files)
    return changed(rng, files)


def changed(rng, files):
    files = dict(files)
    for edit in rng.choices(list(EDITS), list(EDITS.values()), k=rng.choice([1, 1, 1, 2, 4])):
        edit(rng, files)
    return possible(files)
