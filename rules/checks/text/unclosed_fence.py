from collections.abc import Iterator
from functools import partial

from rules.analysis.prompts.bearings import prompts
from rules.checks.examples import agent
from rules.formats.frontmatter import Lines
from rules.formats.markdown import NESTING, Markdown, read_markdown
from rules.formats.open_fences import CutFence, OpenFence, fence_faults
from rules.model.definition import Definition
from rules.model.finding import Hit, Severity
from rules.model.fix import Fix
from rules.model.rule import ALL_PROMPTS, Reach, rule
from rules.model.view import View
from rules.model.words import code


def _example(closer: str) -> dict[str, str]:
    body = f"Report like this:\n\n```text\n2 faults\n{closer}\n## Rules\n\nNever edit a file."
    return {".claude/agents/reviewer.md": agent("reviewer", "Use to review a diff.", body=body)}


@rule(
    "unclosed-fence",
    Severity.WARNING,
    reach=Reach.FILE,
    kinds=ALL_PROMPTS,
    what="A code fence in a prompt is never closed, or is closed by a fence inside it.",
    why="The sections after an open fence read as sample text, not as instructions. Where no "
    "section is lost it is a notice. So is a block that holds fences as long as its own, unless "
    "the change shortened them.",
    fix="Closes the block before the next heading, or makes the outer fence longer.",
    bad=_example(""),
    good=_example("```\n"),
)
def check(view: View) -> Iterator[Hit]:
    for prompt in prompts(view):
        if not prompt.path.endswith(".md"):
            continue  # the lines of a string need not be the file's
        page = read_markdown(prompt.document)
        faults = page.derive(fence_faults)
        if cut := [fault for fault in faults if isinstance(fault, CutFence)]:
            yield _cut_short(prompt, page, cut, _was_longer(view, prompt, page))
        if faults and isinstance(faults[-1], OpenFence):
            yield _left_open(prompt, page, faults[-1])


def _was_longer(view: View, prompt: Definition, page: Markdown) -> bool:
    was = view.earlier(prompt)
    if was is None or was.document.body.count("````") <= page.text.count("````"):
        return False
    return not read_markdown(was.document).derive(fence_faults)


def _left_open(prompt: Definition, page: Markdown, fault: OpenFence) -> Hit:
    line = page.number(fault.opener.start)
    if fault.heading is None:
        message = "This code fence is never closed. Close it, or delete it if it is left over."
        return Hit(prompt.path, line, line, message, "open", severity=Severity.NOTICE)
    offset, heading = fault.heading
    if fault.opener.language in NESTING:
        # Its own headings cannot be told from the prompt's, and it may be meant to run to the end.
        severity = Severity.NOTICE if fault.limit == len(page.text) else None
        message = "This code fence is never closed, so what follows reads as sample text. Close it."
        return Hit(prompt.path, line, line, message, "open", severity=severity)
    message = f"This code fence is never closed, so {code(heading)} reads as sample text."
    if not fault.opener.language:
        advice = "Close it, or open the block that it was meant to close."
        return Hit(prompt.path, line, line, f"{message} {advice}", "open")
    fixes = partial(_closing, prompt, line, page.number(offset), fault.opener.fence)
    return Hit(prompt.path, line, line, f"{message} Close it.", "open", fixes=fixes)


def _closing(prompt: Definition, opener: int, heading: int, fence: str) -> list[Fix]:
    """Only for one run of lines that is surely code, as prose may follow it."""
    file = Lines.of(prompt.document.data)
    indent = " " * file.lines[opener - 1].index(fence)
    block = "".join(file.lines[opener : heading - 1]).rstrip().split("\n")
    if not all(line.strip() and line.startswith(indent) for line in block):
        return []
    end = opener + len(block)
    return file.fix("Close the code fence", end, end, [indent + fence])


def _cut_short(prompt: Definition, page: Markdown, cut: list[CutFence], is_new: bool) -> Hit:
    line, early = page.number(cut[0].opener.start), page.number(cut[0].early.start)
    message = (
        f"This block holds fences as long as its own, so it ends early, on line {early}, and "
        "sample text reads as instructions. Make the outer fence longer."
    )
    marks = {page.number(m.start): m.fence for fault in cut for m in (fault.opener, fault.closer)}
    severity = None if is_new else Severity.NOTICE
    fixes = partial(_lengthening, prompt, marks)
    return Hit(prompt.path, line, line, message, "cut", severity=severity, fixes=fixes)


def _lengthening(prompt: Definition, marks: dict[int, str]) -> list[Fix]:
    file = Lines.of(prompt.document.data)
    lines = list(file.lines)
    for number, fence in marks.items():
        lines[number - 1] = lines[number - 1].replace(fence, fence + fence[0], 1)
    return file.rewrite("Make the outer fence longer", "".join(lines))
