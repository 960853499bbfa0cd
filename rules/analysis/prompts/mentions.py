"""The paths that a page gives, and how surely each is meant to exist."""

import re
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote

from rules.analysis.prompts.text import (
    QUOTED,
    following,
    lead_in,
    lines_matching,
    title_over,
    wrapped_from,
)
from rules.formats.markdown import Block, Line, Markdown, links
from rules.formats.patterns import late
from rules.hosts.places import any_of, layouts

MAX_PER_LINE = 10
FOLDERS = "references?|assets|templates|scripts|examples|resources"
LINK_CUES = [late(r"\]\((?!https?:|#)"), late(r"\]: (?!https?:)\S*[./]")]
PATH_CUE = late(
    r"/(?:(?<=references/)|(?<=reference/)|(?<=assets/)|(?<=templates/)|(?<=scripts/)"
    r"|(?<=examples/)|(?<=resources/)|(?<=\.\./)|(?<=\}/))"
)
FILE = r"[\w./-]{1,200}\.[A-Za-z]\w{0,7}(?![\w/<{\[$-]|\.\w|\*(?!\*(?!/)))"
BUNDLED = late(
    rf"(?<![\w./~$@}}>\\\]-])(?:(?:\./)?(?:{FOLDERS})/{FILE}|\.\./[\w./-]{{1,200}}\.md\b)"
)
SKILL_VARIABLE = any_of(filter(None, (layout.skill_variable for layout in layouts())))
ANCHORED = late(rf"\$\{{{SKILL_VARIABLE}\}}/({FILE})")
SEE_COMMENT = late(r"(?:#|//) *See (?:references|assets)/")
NOT_A_PATH = late(r"^(?:[/~#@]|www\.|[\w-]+\.(?:com|org|io|dev|net)/)|[:$<>{}*|\\\[\]]|\.{3}")
STAND_IN = late(
    r"(?:^|/)(?:path/to/|(?:my|your|some)[-_]|(?:foo|bar|file(?:name)?\d?|name|topic|x+|n+)\.)"
    r"|XXX|YYYY|NNN",
    re.IGNORECASE,
)
# Words before a path which show that it is an example, an output, or may well be absent.
UNMEANT = late(
    r"""\b(?:e\.g\.|for\ example|such\ as|like|example:|if\ (?:\w+\ ){0,3}(?:has|exists?)
      | (?:create|write|save|generate|produce|output|add|put|move|store|place|emit|append|extract)
        (?:s|d|ed)?(?:\ [\w'`-]+){0,6}?\ (?:to|in|into|as|at|under)
      | (?:create|write|generate|produce|output|add|emit)s?(?:\ (?:an?|the|new))*
    )[\s:,(`*"']*$""",
    re.IGNORECASE | re.VERBOSE,
)
OPTIONAL = late(
    r"\b(?:if (?:it |they |one )?(?:exists?|present|available)|optional|to be (?:added|created)"
    r"|coming soon|planned)\b",
    re.IGNORECASE,
)
PROMISED = late(r"\((?:planned|coming soon|to be (?:added|created|written))\)", re.IGNORECASE)
ELSEWHERE = late(
    r"\b(?:clon(?:e|ed)|checkout|upstream|generate[sd]|creates|produces|outputs?|deliverables"
    r"|(?:your|user's|target|their) (?:project|repo\w*|codebase))\b",
    re.IGNORECASE,
)
FROM_ROOT = late(r"`? (?:from|in|at) the (?:repo\w*|project)(?:'s)? root", re.IGNORECASE)
# Words before a path which show that the skill makes the file, or does without it.
MADE = late(
    r"""(?:\b(?:write|save|store|append|cache)(?:\ [\w'-]+){0,6}?\ (?:to|in|into|as|at)
      | \bcreate | \ >>? | \ --out(?:put)?=? | \ -o)[\s`"']*$""",
    re.IGNORECASE | re.VERBOSE,
)
IF_THERE = late(r"""[`"']? (?:exists|is (?:present|missing)|does(?: not|n't) exist)""")
SAMPLE_LINK = late(r"!?\[(?:(?:link |alt )?text|title|label|alt|name)\]", re.IGNORECASE)
# What leads into text that is to be written elsewhere, or shown as a specimen.
SPECIMEN = late(
    r"""\b(?:good|bad|correct|incorrect|wrong|format|syntax|like\ this)\W{0,2}:[\s*-]*$
      | \bas\ in\ $
      | \b(?:add|append|insert)\ (?:an?|one|this)\ (?:\w+\ )?(?:row|entry|line|link)\b[^:]*:[\s|-]*$
    """,
    re.IGNORECASE | re.VERBOSE,
)
SAMPLE_OUTPUT = late(r"\b(?:example|sample) (?:output|report|response)", re.IGNORECASE)
OWN_FOLDER = late(rf"(?:\./)?(?:{FOLDERS})/")
OTHER_SKILL = late(r"`[\w:-]+` skill's `?$|^`? (?:in|of|from) the `[\w:-]+` skill\b")
POINTS = late(
    r"(?:\b(?:see|read|load|consult|refer to|reference|follow|from|use|copy|boilerplate|template)"
    r"(?: also| the)?|\u2192)[\s:*`(]*$",
    re.IGNORECASE,
)


class PathForm(Enum):
    LINK = auto()
    ANCHORED = auto()  # through the variable for the skill's own folder
    POINTED = auto()  # a plain path that the reader is sent to
    NAMED = auto()  # a plain path


class PathMention(NamedTuple):
    line: int
    written: str  # without its fragment
    form: PathForm
    around: str  # the words near it, which may say whose file it is

    @property
    def path(self) -> str:
        return unquote(self.written)

    @property
    def folder(self) -> str:
        """The first part of the path."""
        return self.path.removeprefix("./").partition("/")[0]


def linked(page: Markdown) -> tuple[PathMention, ...]:
    """Relative links in the prose."""
    found = []
    for line in lines_matching(page, LINK_CUES, page.folded):
        for link in () if line.is_shown else links(line.text)[:MAX_PER_LINE]:
            written = re.split(r"[#?]", link.target)[0]
            is_path = re.search(r"^\.\.?/|/$|\.[A-Za-z]\w{0,7}$", written)
            is_meant = is_path and not (NOT_A_PATH.search(written) or STAND_IN.search(written))
            is_promised = is_meant and PROMISED.search(line.text, link.end)
            if is_meant and not is_promised and not _is_sample(page, line, link.start, written):
                found.append(PathMention(line.number, written, PathForm.LINK, ""))
    return tuple(found)


def _is_sample(page: Markdown, line: Line, start: int, written: str) -> bool:
    before = line.text[max(start - 80, 0) : start]
    if SAMPLE_LINK.match(line.text, start) or UNMEANT.search(before):
        return True
    if OWN_FOLDER.match(written):
        return False
    if any(quote.start() < start < quote.end() for quote in QUOTED.finditer(line.text)):
        return True
    if line.kind in (Block.ITEM, Block.TABLE, Block.QUOTE) and not before.strip("| "):
        before = lead_in(page, line)
    is_shown = SAMPLE_OUTPUT.search(title_over(page, line)) and not POINTS.search(before)
    return bool(is_shown or SPECIMEN.search(before))


def named(page: Markdown) -> tuple[PathMention, ...]:
    """Plain paths into the folders that skills keep their files in."""
    # A skill about writing skills names such paths all the time, and has none of them.
    teaches = page.text.count("SKILL.md") - page.text.count("/SKILL.md") > 3
    lines = lines_matching(page, (PATH_CUE,), page.text)
    found = [] if teaches else [mention for line in lines for mention in _paths(page, line)]
    made = {path for line in lines for path in _made(line)} if found else set()
    # Whose file it is need be said only once.
    said = defaultdict(list)
    for mention in found:
        said[mention.written].append(mention.around)
    around = {written: " ".join(texts[:MAX_PER_LINE]) for written, texts in said.items()}
    found = [m._replace(around=around[m.written]) for m in found if m.written not in made]
    # One that works in a clone of another repository lists that repository's files.
    in_clone = bool(found) and ("local clone" in page.folded or "git clone" in page.folded)
    # Once the reader is sent into a folder, it is known to be the skill's own.
    own = {mention.folder for mention in found if mention.form is PathForm.POINTED} - {"scripts"}
    found = [
        m._replace(form=PathForm.POINTED) if m.form is PathForm.NAMED and m.folder in own else m
        for m in found
    ]
    return tuple(mention for mention in found if not (in_clone and mention.form is PathForm.NAMED))


def _made(line: Line) -> Iterator[str]:
    """The files that are written or looked for at run time, and so need not ship."""
    for pattern, group in ((ANCHORED, 1), (BUNDLED, 0)):
        for match in islice(pattern.finditer(line.text), MAX_PER_LINE):
            before = line.text[max(match.start() - 100, 0) : match.start()]
            if MADE.search(before) or IF_THERE.match(line.text, match.end()):
                yield match[group]


def _paths(page: Markdown, line: Line) -> Iterator[PathMention]:
    for match in ANCHORED.finditer(line.text):
        if not STAND_IN.search(match[1]):
            yield PathMention(line.number, match[1], PathForm.ANCHORED, "")
    if line.is_shown and not (line.kind is Block.FENCE and SEE_COMMENT.match(line.text)):
        return
    spans = links(line.text)
    matches = [
        match
        for match in BUNDLED.finditer(line.text)
        if not any(span.start <= match.start() < span.end for span in spans)
    ]
    if not matches or OPTIONAL.search(line.text):
        return
    carried, intro = wrapped_from(page, line), f"{lead_in(page, line)} {title_over(page, line)}"
    near = (*page.above(line, 2), line, following(page, line) or line)
    around = " ".join([intro, *(each.text[:300] for each in near)])
    for match in matches[:MAX_PER_LINE]:
        before = f"{carried} {line.text[: match.start()]}"[-100:]
        points = POINTS.search(before)
        if UNMEANT.search(before) or STAND_IN.search(match[0]) or "..." in match[0]:
            continue
        after = line.text[match.end() : match.end() + 100]
        if FROM_ROOT.match(after) or any(map(OTHER_SKILL.search, (before, after))):
            continue
        if points or not ELSEWHERE.search(f"{intro} {before}"):
            yield PathMention(
                line.number, match[0], PathForm.POINTED if points else PathForm.NAMED, around
            )
