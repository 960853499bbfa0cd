"""The points that a skill earns by its own text."""

from collections.abc import Iterable, Mapping
from itertools import islice, pairwise

from rules.analysis.prompts.size import MOST_CHARACTERS, MOST_LINES
from rules.formats.markdown import Block, Markdown, read_markdown
from rules.formats.patterns import late
from rules.model.definition import Document
from rules.model.words import code, count
from rules.scoring import wording
from rules.scoring.criteria import earned, lost, lost_to_placeholder, not_assessed
from rules.scoring.cues import COMMAND_FENCES, LEAD, OPENING, SENTENCE_END, Cue, Sighting, quoted
from rules.scoring.model import Criterion
from rules.scoring.safety import judge_safety
from rules.scoring.substance import is_concrete

# How many characters after a step's number or a heading are read as its content.
PASSAGE = 300

BUNDLE = Cue(
    r"\b(?:(?:collection|suite|bundle|set|library|pack) of (?:[\w-]+ ){0,3}(?:skills|agents|tools)"
    r"|\d+\+? (?:[\w-]+ ){0,3}skills|all-in-one|"
    r"(?:(?:any|all) (?:kinds? of )?tasks?|for everything)(?= ?(?:[.,;!]|$)))\b"
)
# A verb counts only where a verb stands: "audit" in "security audit" names no result.
OUTCOME = Cue(
    r"(?:^\W*|[.:;\u2014\u2013] | - |\b(?:to|and|for|that|which|helps?|when|by) |[\"'])"
    r"(?:\w+ly )?"
    rf"(?:{wording.TASKS}|add|commit|cut|open|release|captur|emit|show|upgrad|return|read"
    r"|set|configur|publish|scaffold|render|remov|send|make|creat|writ|generat|updat|migrat|analyz"
    r"|optimiz|prepar|produc|debugg|runn|plann|sett|cutt|mak|manag|validat|evaluat|execut"
    r"|install|compos|record|query|launch|provision|wir|secur|integrat|connect|build|enforc)"
    r"(?:e|e?s|ing)?(?=,? [\w/])"
    # Any verb that opens it, as in "Resizes images", but no plural, as in "Patterns for".
    r"|^[a-z]{3,}(?<![siu])s (?!(?:for|of|and|to|on|in|about|from|with|that|when)\b)\w"
    # Or that its object or its place shows to be one: "Merge the branch", "when importing".
    r"|^(?!(?:use|for|when|if|in|on|after|before)\b)[a-z-]+(?: and \w+)? (?:the|an?|all|multiple) "
    r"|\bwhen (?!\w*thing\b|starting|working|using|facing|dealing)\w{3,}ing\b"
)
# A description that opens like this offers knowledge of a subject, whatever it is then used for.
REFERENCE = late(
    r"(?i)\W*(?:master\b|[^.:]{0,60}\b(?:best practices|guidelines|guidance|reference|patterns)"
    r"(?: for| on|[.:]| [-\u2014]))"
)
# A prompt can open with the result, as in "Write a plan for each task".
OPENS_WITH_RESULT = late(
    r"(?i)(?:this skill )?"
    r"(?:create|generate|write|produce|build|implement|draft|convert|turn|fix|refactor)s? \w"
)
STEP = late(r"\n[ \t]*+(?:#++ *+)?(?:\*\*)?(?:\d{1,2}[.):] |(?:step|phase) \d)")
INLINE_COMMAND = late(r"\brun `[^`\n]+`")
ORDERS = Cue(
    rf"{OPENING}(?:then |first,? |next,? )?(?:{wording.TASKS}|read|open|add|set|use|call|tag|copy"
    r"|install|ask|start|commit|push|save|send|pick|choose|remove|confirm|stop"
    r"|prefer|avoid|keep|flag|always|never|do not|don't) \S|\bmust \w"
)
CHECK = Cue(
    rf"(?:{OPENING}|\b(?:then|and|always) )(?:(?:verify|validate|confirm|double-check)\b"
    r"(?! with)(?=[ :*]+\S+ \S)|check (?:that|the (?:\w+ )?(?:output|result|exit))"
    r"|(?:re-?)?run (?:[\w`-]+ ){0,3}`?(?:tests?|pytest|lint(?:er)?|checks|validat\w+)\b)"
    r"|\b(?:make sure|ensure|check|done when) [^.]{1,60}"
    r" (?:pass(?:es)?|succeeds?|is green|renders)\b|\b(?:tests?|it|checks?|build) must pass\b"
    r"|\buntil (?:[\w`]+ ){1,4}pass(?:es)?\b|\bmust (?:be green|succeed)\b"
    rf"|{OPENING}smoke[ -]test "
    r"|^\s*#+[\W\d_]*(?:(?:step|phase) \d+\W+)?(?:\w+ )?(?:verif(?:y|ication)|validate|validation"
    r"(?: checklist)?\W*$|quality check|exit check|(?:success|acceptance) criteria"
    r"|sanity.check|self.check|definition of done|(?:final|review) check)",
    *("verif", "validat", "confirm", "check", "run ", "sure", "done when", "must pass"),
    *("until ", "must be green", "must succeed", "smoke", "criteria", "of done"),
)
# A check of what the skill is given, or a question to the user, says nothing about its result.
NOT_OF_THE_RESULT = late(
    r"^\s*\||\b(?:verify|validate|confirm)\W+(?:(?:the|that|all|any|user) ){0,2}(?:inputs?\b"
    r"|prerequisite|credentials|assumptions|what |which |whether |you )"
    r"|\b(?:is|are) (?:installed|set|available|connected)\b|\bsignatures?\b"
    r"|\bbefore (?:you )?(?:start|begin|writ|implement|using|ask)"
)
TRIGGER = Cue(
    rf"\b(?:review|update|revisit|refresh) this (?:skill|file) (?:when|after|every|if)"
    rf"|{LEAD}(?:owner|maintainer|maintained by|review trigger|next review)[*]*:[* ]+[\w@]",
    *("this skill", "this file", "owner", "maintain", "review trigger", "next review"),
)
UPKEEP_KEYS = late(r"(?i)(?:owner|author|maintainer|team)s?|(?:next.)?review.(?:by|on|\w+)")


def judge_text(document: Document, description: str) -> Mapping[str, Criterion]:
    """The criteria that the text settles. A missing file can still lose the last two."""
    prompt = read_markdown(document)
    return {
        "focused-outcome": _outcome(prompt, description),
        "actionable-workflow": lost_to_placeholder(document) or _workflow(prompt),
        "safety-boundaries": judge_safety(prompt),
        "proportionate-validation": _validation(prompt),
        "efficient-resources": _size(prompt),
        "owned-and-fresh": _upkeep(prompt, document),
    }


def _outcome(prompt: Markdown, description: str) -> Criterion:
    if many := BUNDLE.quote(description):
        remedy = f"Split {many} into one skill for each capability."
        return lost(f"It claims several capabilities: {many}.", remedy=remedy)
    if quote := _claimed_outcome(description) or _stated_outcome(prompt):
        return earned(f"It says {quote}.")
    return lost("It names no particular result.", hint="Say what exists when the skill is done.")


def _claimed_outcome(description: str) -> str | None:
    if not is_concrete(description):
        return None
    if REFERENCE.match(description) and not OPENS_WITH_RESULT.match(description):
        return None
    return OUTCOME.quote(description)


def _stated_outcome(prompt: Markdown) -> str | None:
    if not is_concrete(prompt.text):
        return None
    prose = (line.text for line in islice(prompt.lines(), 20) if line.kind is Block.PROSE)
    opening = next(prose, "")[:PASSAGE]
    if OPENS_WITH_RESULT.match(opening) and is_concrete(opening):
        return quoted(opening)
    return wording.contract(prompt)


def _workflow(prompt: Markdown) -> Criterion:
    numbers = list(STEP.finditer(prompt.folded))
    ends = [*(number.start() for number in numbers[1:]), len(prompt.text)]
    steps = (
        prompt.text[number.end() : min(end, number.end() + PASSAGE)]
        for number, end in zip(numbers, ends, strict=False)
    )
    if _has_concrete(steps, least=2):
        return earned(f"It has {count(len(numbers), 'numbered step')}.")
    if blocks := sum(region.language in COMMAND_FENCES for region in prompt.regions):
        return earned(f"It has {count(blocks, 'command block')}.")
    if command := INLINE_COMMAND.search(prompt.folded):
        return earned(f"Line {prompt.number(command.start())} gives a command to run.")
    lines = prompt.folded[:MOST_CHARACTERS].split("\n")
    sentences = (sentence for line in lines for sentence in SENTENCE_END.split(line))
    if _has_concrete(filter(ORDERS.pattern.search, sentences), least=3):
        return earned("It gives direct instructions.")
    if len(numbers) >= 2:
        line = prompt.number(numbers[0].end())
        remedy = f"Name the files, commands or facts that the steps from line {line} work on."
        return lost("Its steps would fit any task.", remedy=remedy)
    return lost("It gives no particular steps to follow.", hint="Write the procedure as steps.")


def _has_concrete(passages: Iterable[str], least: int) -> bool:
    return len(list(islice(filter(is_concrete, passages), least))) == least


def _validation(prompt: Markdown) -> Criterion:
    bare = None
    for check in CHECK.sightings(prompt):
        if NOT_OF_THE_RESULT.search(check.line):
            continue
        if is_concrete(_what_is_checked(check)):
            return earned(f"It says {check.quote}.")
        bare = bare or check
    if bare is None:
        return lost("It does not say what to verify.", hint="Say how to check the result.")
    return lost(
        f"Line {bare.number} says {bare.quote}, but not what to look for.",
        remedy=f"On line {bare.number}, name the command or the fact that shows success.",
    )


def _what_is_checked(check: Sighting) -> str:
    """The rest of its line, and what follows if that is a heading or leads into a list or code."""
    line_end = check.line_start + len(check.line)
    below = check.prompt.text[line_end : line_end + PASSAGE]
    leads_on = check.line.lstrip().startswith("#") or check.line.rstrip("* ").endswith((":", ","))
    if leads_on or below.lstrip().startswith("```"):
        return check.line[check.match.start() :] + below
    return check.line[check.match.start() :]


def _size(prompt: Markdown) -> Criterion:
    body = prompt.text[1:].replace("\r\n", "\n")
    lines = body.strip().count("\n") + 1
    size = f"The entry file has {count(lines, 'line')} and {count(len(body), 'character')}"
    if lines > MOST_LINES or len(body) > MOST_CHARACTERS:
        return lost(
            f"{size}; the limits are {MOST_LINES} and {MOST_CHARACTERS:,}.",
            remedy=_move_longest_section(prompt),
            hint="Move detail into files that `SKILL.md` links to.",
        )
    if not is_concrete(body):
        return not_assessed("It is short, but says nothing in particular.")
    return earned(f"{size}, and no reference is broken.")


def _move_longest_section(prompt: Markdown) -> str:
    """The remedy for a long file, or nothing if it has no sections."""
    headings = [heading for heading in prompt.headings if heading.level <= 2]
    if len(headings) < 2:
        return ""
    starts = [*(prompt.number(h.start) for h in headings), prompt.number(len(prompt.text) - 1)]
    lengths = [end - start for start, end in pairwise(starts)]
    longest = lengths.index(max(lengths))
    section = f"{quoted(headings[longest].title)} (line {starts[longest]})"
    lines = count(lengths[longest], "line")
    return f"Move the {lines} of {section} into a file that `SKILL.md` links to."


def _upkeep(prompt: Markdown, document: Document) -> Criterion:
    values = {key: field.value for key, field in document.fields.items()}
    if isinstance(metadata := document.get("metadata"), dict):
        values = values | metadata
    for key, value in values.items():
        if value and UPKEEP_KEYS.fullmatch(str(key)):
            return earned(f"Its frontmatter has {code(key)}.")
    if trigger := TRIGGER.first(prompt):
        return earned(f"It says {trigger.quote}.")
    hint = "Name an owner in CODEOWNERS, or under `metadata.owner`."
    return lost("It has no owner and no review trigger.", hint=hint)
