"""The definitions in one `.claude` folder, and those that just miss their place."""

from collections.abc import Iterator

from rules.hosts.claude import CLAUDE
from rules.hosts.claude.agents import judge_agent
from rules.hosts.claude.commands import command_files, command_name, judge_command
from rules.hosts.claude.skills import judge_skill
from rules.hosts.markdown import lost_folder
from rules.hosts.outside import DATA_ENDINGS, agent_shape
from rules.hosts.tree import File, Tree
from rules.model.definition import SKILL_FILE, Definition, Fault, Kind
from rules.model.paths import join
from rules.model.words import code

HOME = ".claude"
NEAR_FOLDERS = {"agent", "agents", "subagents", "sub-agents", "subagent"}
NEAR_ENDINGS = (".md", ".markdown", ".mdx", ".md.txt", ".mdc", ".toml")

Found = tuple[str, Definition]  # with the file's real path: two links to it load it once


def find_agents(tree: Tree, root: str) -> Iterator[Found]:
    for link in lost_folder(tree, join(root, HOME)):
        verdict = judge_agent(link)
        yield link.real, verdict.define(link, CLAUDE, Kind.AGENT, tree.scope, tree.prefix + root)
    for folder in tree.names(join(root, HOME)):
        if folder.lower() not in NEAR_FOLDERS:
            continue
        for file in tree.walk(join(root, HOME, folder), lambda parts: parts[-1] != "node_modules"):
            is_read = file.name.endswith(".md") or (file.broken and "." not in file.name)
            if folder == "agents" and is_read:
                verdict = judge_agent(file)
            elif not file.broken and _may_be_meant(tree, file):
                verdict = judge_agent(file)
                if not (verdict.name or agent_shape(verdict.document.data, file.path)):
                    continue
                verdict = verdict.dropped(_misplaced(folder, file, "agents"))
            else:
                continue
            yield (
                file.real,
                verdict.define(file, CLAUDE, Kind.AGENT, tree.scope, tree.prefix + root),
            )


def _may_be_meant(tree: Tree, file: File) -> bool:
    name = file.name.lower()
    if name.endswith(DATA_ENDINGS):
        # Beside a Markdown twin, or further down, it is a source or some agent's data.
        return len(file.parts) == 1 and not tree.file(file.path.rpartition(".")[0] + ".md")
    return name.endswith(NEAR_ENDINGS) or "." not in name


def _misplaced(folder: str, file: File, home: str) -> Fault:
    if folder != home:
        reason = f"it lies in {code(f'{HOME}/{folder}/')}, and only `{HOME}/{home}/` is read"
        return Fault("wrong-folder", reason, remedy="Move it there.")
    if "." not in file.name:
        return Fault("wrong-extension", "its name does not end in `.md`", remedy="Rename the file.")
    ending = file.name[file.name.rfind(".") :]
    reason = f"its name ends in {code(ending)}, and only `.md` is read"
    is_data = ending in (".toml", *DATA_ENDINGS)
    remedy = "Write it as Markdown with frontmatter." if is_data else "Rename the file."
    return Fault("wrong-extension", reason, remedy=remedy)


def skill_files(tree: Tree, folder: str) -> Iterator[tuple[str, File]]:
    """Each subfolder's name with its `SKILL.md`, or with the link that should lead to one."""
    yield from ((lost.name, lost) for lost in lost_folder(tree, folder))
    yield from tree.in_subfolders(folder, SKILL_FILE)


def find_skills(tree: Tree, root: str) -> Iterator[Found]:
    for name, file in skill_files(tree, join(root, HOME, "skills")):
        verdict = judge_skill(file, name)
        yield file.real, verdict.define(file, CLAUDE, Kind.SKILL, tree.scope, tree.prefix + root)


def find_commands(tree: Tree, root: str) -> Iterator[Found]:
    for folder in tree.names(join(root, HOME)):
        if folder.lower() not in ("command", "commands"):
            continue
        for file in command_files(tree, join(root, HOME, folder), is_plugin=False):
            is_read = file.name.endswith(".md") or (file.broken and "." not in file.name)
            if not (is_read or file.name.lower().endswith((".md", ".markdown", ".mdx"))):
                continue
            verdict = judge_command(file, command_name(file.parts))
            if folder != "commands" or not is_read:
                verdict = verdict.dropped(_misplaced(folder, file, "commands"))
            place = tree.prefix + root
            yield file.real, verdict.define(file, CLAUDE, Kind.COMMAND, tree.scope, place)
