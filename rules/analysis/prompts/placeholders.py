"""Find the parts of a prompt that were never filled in.

Prompts are full of slots that are meant to stay: output templates, code samples, talk about TODO
comments. So a marker counts only in the places where an author leaves one for themselves.
"""

import re
from collections.abc import Iterator

from rules.analysis.prompts.model import Passage
from rules.analysis.prompts.text import (
    EXAMPLES,
    MAX_LINE,
    following,
    lead_in,
    lines_matching,
    title_over,
    unquoted,
)
from rules.formats.markdown import SHELL_FENCES, Block, Line, Markdown, read_markdown, without_code
from rules.formats.patterns import late
from rules.model.definition import Document

WORDS = ("TODO", "TBD", "FIXME", "Lorem ipsum", " here", "Replace with")
CUES = [late(cue) for cue in ("T(?:ODO|BD)", "FIXME", "Lorem ipsum")]
VARIABLE_CUE = late(r"\{\{[A-Z]")
SLOT_CUES = [late(cue) for cue in (r"here[\]>]", r"replace (?:this|with)")]
MARK = r"(?:TODO|TBD|FIXME)"
NOTE = late(
    rf"""^[*_]*+(?:\[\ \]\ )?{MARK}(?:\(\w+\))?[*_]*+(?:\.?$|:[*_]*+\ *+\w.*|\ -\ \w.*)
      | (?:^|(?<=[.:]\ ))\[{MARK}(?::[^\]]*+\]?|\]$)
      | (?<=[.!?]\ ){MARK}:\ \w.*
      | ^Lorem\ ipsum\ dolor.*""",
    re.VERBOSE,
)
COMMENT = late(rf"<!-- *+({MARK}\b:? *+(?:add|write|fill|finish|complete|describe)\b[^>]*)>")
SLOT = late(
    r"""[\[<](?:insert|add|describe|put|write|your)\ [^\[\]<>]{0,80}?
        (?:instructions?|prompt|role|persona|description|guidelines|rules|steps)\ here[\]>]
      | ^replace\ (?:this\ )?(?:text\ )?with\ (?:an?\ |the\ |your\ )?
        (?:description|instructions)\ (?:of|for)\ (?:the|this|your)\ (?:skill|agent).*""",
    re.IGNORECASE | re.VERBOSE,
)
VARIABLE = late(r"(?<![$\w{])\{\{[A-Z][A-Z0-9]*+(?:_[A-Z0-9]++)++\}\}")
SCRIPT_FENCES = frozenset(SHELL_FENCES) - {"console"}
# A prompt that speaks of filling things in, or of a template language, means its variables.
FILLS = late(
    r"placeholder|substitut|interpolat|\bfill|\breplac|\bvariables\b|\btokens\b|merge (?:tag|field)"
    r"|handlebars|mustache|jinja|liquid|postman|justfile"
)
FOR_INSTALLER = late(r"template note|before (?:first )?us(?:e|ing)|install")
TEMPLATE = late(r"\b(?:templates?|format|output|report|markers?|comments?|flags?)\b", re.I)
INTRODUCES = late(
    r"(?:\bmark\b.*|\bskeleton\b.*|\b(?:write|this|with|as|containing))\W*:\W*$", re.I
)
LABEL = late(r"[*_]*+([A-Z]{3,})[*_]*+(?::| -)")


def find_placeholders(document: Document) -> tuple[Passage, ...]:
    """The placeholders in the description and the prompt, by line."""
    description = document.get("description")
    found = read_markdown(document).derive(_find)
    is_marked = isinstance(description, str) and any(word in description for word in WORDS)
    if is_marked and (note := _note(description.strip()[:MAX_LINE])):
        return Passage(document.span("description")[0], note), *found
    return found


def _find(page: Markdown) -> tuple[Passage, ...]:
    return tuple(sorted({*_notes(page), *_variables(page)}))


def _note(text: str) -> str | None:
    masked = unquoted(text)
    match = NOTE.search(masked) or SLOT.search(masked)
    return text[match.start() : match.end()] if match else None


def _notes(page: Markdown) -> Iterator[Passage]:
    marked = lines_matching(page, CUES, page.text)
    for line in {*marked, *lines_matching(page, SLOT_CUES, page.folded)}:
        note = None
        if line.kind is Block.COMMENT and (comment := COMMENT.match(line.text)):
            note = comment[1].rstrip("- ")
        elif line.kind in (Block.PROSE, Block.ITEM, Block.HEADING):
            note = _note(line.text)
        # A heading or an item that is just the word may name a section or a status.
        if not note or (line.kind is not Block.PROSE and note.strip("*_.").isalpha()):
            continue
        if not _is_on_purpose(page, line, note):
            yield Passage(line.number, note)


def _is_on_purpose(page: Markdown, line: Line, note: str) -> bool:
    above, below = next(iter(page.above(line)), None), following(page, line)
    near = [each for each in (above, below) if each]
    # Whatever its title, a section that holds nothing but the note was never written.
    is_alone = above and all(each.kind is Block.HEADING for each in near)
    if is_alone and line.kind is Block.PROSE and line.text == note and not note.startswith("Lorem"):
        return False
    # Beside other labels, as `TODO:` is beside `FIXME:`, it is an entry in a legend.
    rows = [line, *(each for each in near if abs(each.number - line.number) == 1)]
    labels = [LABEL.match(row.text) for row in rows]
    if labels[0] and len({label[1] for label in labels if label}) > 1:
        return True
    intro = lead_in(page, line)
    around = f"{intro} {title_over(page, line)}"
    is_introduced = INTRODUCES.search(intro or (above.text[-300:] if above else ""))
    return bool(is_introduced or EXAMPLES.search(around) or TEMPLATE.search(around))


def _variables(page: Markdown) -> Iterator[Passage]:
    """Such as `{{DEPLOY_COMMAND}}`, which an installer was to replace. No host does."""
    lines = lines_matching(page, (VARIABLE_CUE,), page.text)
    said = (without_code(line.text).lower() for line in lines)
    if any(FILLS.search(text) and not FOR_INSTALLER.search(text) for text in said):
        return
    for line in lines:
        region = page.region_at(line.start + len(line.raw) - 1)
        if region and region.language not in SCRIPT_FENCES:
            continue
        if not (variable := VARIABLE.search(line.text)):
            continue
        around = f"{lead_in(page, line)} {title_over(page, line)}"
        if not (EXAMPLES.search(around) or TEMPLATE.search(around)):
            yield Passage(line.number, variable[0])
