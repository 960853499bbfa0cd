"""An agent's prompt is a template to Gemini CLI, and an unknown `${word}` stops every run."""

import re

from rules.formats.frontmatter import Lines
from rules.formats.markdown import SHELL_FENCES, Block, read_markdown
from rules.model.definition import Document, Fault
from rules.model.fix import Fix
from rules.model.words import code, series

VARIABLE = re.compile(r"\$\{(\w+)\}", re.ASCII)
# Where `${ word }` means the same, and where `$word` does.
ALLOW_SPACES = re.compile(
    r"[jt]sx?|javascript|typescript|vue|svelte|kotlin|groovy|dart|hcl|terraform"
)
VARIABLE_FENCES = (*SHELL_FENCES, "dockerfile")


def variable_fault(document: Document, known: tuple[str, ...]) -> Fault | None:
    unknown = [found for found in VARIABLE.finditer(document.body) if found[1] not in known]
    if not unknown:
        return None
    line = document.body_line + document.body.count("\n", 0, unknown[0].start())
    words = series([*map(code, dict.fromkeys(found[0] for found in unknown))], limit=3)
    word = unknown[0][1]
    return Fault(
        "prompt-variable",
        f"{words} in the prompt, even in a code block, is taken for an input that is not there",
        line,
        line,
        f"Write it another way, such as {code('$' + word)} or {code('${ ' + word + ' }')}.",
        lambda: _respelt(document, known),
        outcome="offers this agent but cannot run it",
    )


def _respelt(document: Document, known: tuple[str, ...]) -> list[Fix]:
    """Each variable in a spelling that means the same where it stands, if all have one."""
    page, file = read_markdown(document), Lines.of(document.data)
    fences = [region for region in page.regions if region.kind is Block.FENCE]

    def spelling(found: re.Match[str]) -> str:
        around = (fence for fence in fences if fence.start <= found.start() < fence.end)
        language = next((fence.language.lower() for fence in around), "")
        if found[1] in known:
            return found[0]
        if ALLOW_SPACES.fullmatch(language):
            return f"${{ {found[1]} }}"
        is_shell = language in VARIABLE_FENCES or (not language and found[1].isupper())
        is_apart = not re.match(r"\w", page.text[found.end() : found.end() + 1])
        return f"${found[1]}" if is_shell and is_apart and len(found[1]) > 1 else found[0]

    body = VARIABLE.sub(spelling, page.text)[1:]
    if "\ufffd" in body or any(word not in known for word in VARIABLE.findall(body)):
        return []
    head = "".join(file.lines[: document.body_line - 1])
    return file.rewrite("Write the variables so that they are left alone", head + body)
