"""Find where a prompt tells its agent to ask, confirm with or wait for the user."""

import re
from collections.abc import Iterator

from rules.analysis.prompts.model import Passage
from rules.analysis.prompts.text import (
    following,
    lead_in,
    lines_matching,
    sentences,
    title_over,
    unquoted,
    wrapped_from,
)
from rules.formats.markdown import Block, Line, Markdown, read_markdown
from rules.formats.patterns import late
from rules.hosts.places import any_of
from rules.hosts.registry import runtimes
from rules.model.definition import Document

ASKING_TOOLS = [host.asking_tool for host in runtimes() if host.asking_tool]
ASKING_TOOL = any_of(tool.lower() for tool in ASKING_TOOLS)
# Cheap tests that pick the lines worth reading. Each starts with a literal, for speed.
CUES = [
    late(cue)
    for cue in (
        r"ask(?<![a-z]ask)\b",
        ASKING_TOOL,
        r"wait(?: for| until)",
        r"confirm(?:ation| before| with)",
        r"permission (?:before|from|first)",
        r"approval\b",
        r"clarification",
        r"user(?:(?<=with the user)|(?<=with user)|(?<=prompt the user)|(?<=from the user))\b",
    )
]
USER = r"""(?:(?:the|your|a)\ )?(?:user|human|requester)
    (?![\w'-]|\ (?:stor|research|experience|flow|data|persona|need|test|journey))"""
# Unlike "the user table" or "with user input", where the word only describes the next one.
PERSON = rf"""{USER}(?=\ ?(?:$|[^\w\ ])|\ (?:to|for|wh\w+|if|how|that|about|before|after|first|and
    |or|then|so|as|on|in|at|by|via|with|using|unless|until|once|rather|instead|again|\w+ly)\b)"""
REPLY = r"""(?:confirm|approv|respon|repl|answer|input|feedback|choice|choose|select|deci[ds]|review
    |sign|go-ahead|consent|permission|clarif|instruction|direction|acknowledg|says|has\b)"""
CONSENT = r"(?:confirmation|approval|permission|clarifications?|go-ahead|sign-?off|consent)"
WHOSE = r"(?:(?:an?|the|their|explicit|written|final|user(?:'s)?|human)\ )"
# An order stands at the start of a clause, or after words that lead into one.
ORDER = (
    r"(?:^\W*|[,:;(|\u2013\u2014\u2192>]\ ?|\ -\ |\b(?:and|or|then|but|must|should|always|first"
    r"|please|just|only|you|will|sure\ to|need\ to|proactively|explicitly|actively|instead)\ )"
)
# The user is named, or nobody else could be meant.
DIRECT = late(
    rf"""{ORDER}(?P<verb>
        (?:ask|prompt)\ {USER}
      | consult\ {PERSON}
      | (?:confirm|check|clarify|verify)\ (?:[\w,/'-]+\ ){{0,6}}?with\ {PERSON}
      | (?:wait|pause)\ (?:for|until)\ (?:explicit\ )?(?:{PERSON}|{USER}\ {REPLY}|(?:the\ )?user's)
      | (?:get|obtain|request|seek)\ (?:[\w-]+\ ){{1,4}}?from\ {PERSON}
      | (?:use|call)\ (?:the\ )?{ASKING_TOOL}
    )""",
    re.VERBOSE,
)
# The user is meant unless the sentence names somebody else.
IMPLIED = late(
    rf"""{ORDER}(?P<verb>
        ask\ (?:[\w,-]+\ ){{0,4}}?(?:clarifying|clarification|follow-up|targeted|focused|specific)
        \ (?:\w+\ )?questions?
      | ask\ (?:up\ to\ )?(?:\d[\d-]*\ |one\ (?:\w+\ )?)questions?
      | ask\ (?:\w+\ )?questions?\ (?:one\ at|at\ a\ time|to\ (?:clarify|understand))
      | ask\ (?:them\ to\ (?:provide|confirm|choose|clarify)|users\ (?:which|whether))
      | ask\ (?:which|whether|where)\ (?:\w+\ ){{0,2}}to\b
      | ask\ (?:if|when)\ (?:unclear|unsure|missing|in\ doubt|not\ (?:specified|provided|given))
      | (?:stop|pause)\ and\ ask(?!\ ?:|\ (?:why|what|whether)\b)
      | require\ (?:explicit\ )?user\ {CONSENT}\ before
      | ask\ (?:(?:for\ )?{WHOSE}*{CONSENT}|before\ \w+ing|first\b|to\ clarify)
      | ask\ (?:about\ (?:the|their|any)|for\ (?:the|their|any|more|additional|missing))\b
      | ask\ (?:if|whether|what|which|how|where)\ (?:[\w-]+\ ){{0,4}}
        (?:they(?:'d|\ still)?\ (?:want|would|like|need|prefer)
          | the\ user\ (?:still\ )?(?:want|would\ (?:like|prefer)|prefer))
      | (?:get|obtain|request|seek|await|wait\ for)\ {WHOSE}*{CONSENT}
        (?=\ ?$|\ ?[.,;:(\u2014]|\ (?:before|first|if|when|on|for|to|rather|and|or)\b)
      | wait\ for\ their\ (?:answer|response|reply|input|choice)
      | confirm\ before\ (?:delet|install|overwrit|remov|mak|writ|run)\w*ing
      | (?<!and\ )confirm\ before\ (?:proceed|continu)ing
    )""",
    re.VERBOSE,
)
# A bare "ask" is addressed to the user when it is the way out of not knowing something.
BARE = late(
    rf"{ORDER}(?P<verb>ask)(?: (?:for|about|them|which|rather|instead|one)\b| ?[.,;\u2014]| -|$)"
)
UNKNOWN = late(
    r"\b(?:unclear|ambiguous|missing|unsure|uncertain|unspecified|incomplete|vague|unknown"
    r"|in doubt|(?:not|n't) (?:\w+ )?"
    r"(?:provided|given|specified|supplied|clear|stated|known|sure))\b"
)
ASK_THIS = late(rf"{ORDER}(?P<verb>ask) ?:")
TO_A_PERSON = late(r"(?:(?:should|shall) I|would you like|do you want|want me to)\b", re.I)
OTHERS = late(
    r"\b(?:lead|teams?|teammates?|orchestrator|coordinator|caller|parent|manager|maintainers?"
    r"|stakeholders?|owners?|reviewers?|counsel|smes?|board|customers?|yourself|sendmessage"
    r"|reporters?|(?:post|leave) a comment"
    r"|(?:main|calling|other|another) agent)\b"
)
DENIED = late(
    r"\b(?:no need to|not need to|n't need to|no circumstances? \w+ you) $|"
    r"(?:\b(?:never|cannot|unable to|no need to|avoid|rather than|instead of)|\bnot|n't)"
    r" (?:\w+,? ){0,3}(?:or |and )$|(?:\b(?:never|cannot|not)|n't) (?:\w+ )?$"
    r"|(?:\bnever|\bnot|n't), (?:under|in|at|for) [\w ]+, $|[\u274c\u2717\U0001f6ab]\W*$"
    r"|^\W*(?:never|do not|don't|avoid|bad|wrong) ?: ?$"
)
# The last of a series that a denial opens. After "if", the denial is only the condition.
DENIED_SERIES = late(
    r"(?:^|[:;\u2014])\W*(?:you (?:\w+ )?)?(?:never|do not|don't|not|cannot|can't|no way)\b"
    r"[^:;\u2014]* or $"
)
# The clause has a subject of its own, such as the software that is built or reviewed.
NOT_THE_AGENT = late(
    r"""(?:(?:^\W*|[,:;]\ )(?:(?!wh|how|that|you\b)[\w-]+\ ){0,2}
        (?!(?:you|i|we|(?:sub)?agent|assistant|claude|and|but|or|then)\b)\w+\ (?:must|should|will)
      | \b(?:check|verify|ensure|recommend|suggest)\ that
      | ^(?:the|your)\ (?:caller|parent|orchestrator)
    )(?:\ (?!you\b)[^\ ,:;(|\u2014\u2192]+)*\ $
    | \b(?:that|which)\ (?:must|should|will)\ $""",
    re.VERBOSE,
)
# What is asked on a screen is asked by the software that is built.
ON_SCREEN = late(
    r"\b(?:dialog|modal|snackbar|toast|pop-?up|camera|microphone|push notification|on a 40[13])s?\b"
)
# The order is for somebody else, or the prompt already hands the question back.
RELAYED = late(
    r"needs_context|\bin your (?:final )?(?:report|summary)\b"
    r"|\b(?:via|through) the (?:caller|parent|orchestrator)\b"
    r"|(?<!what )\b(?:caller|parent|orchestrator|it|they"
    r"|(?:main|calling) (?:agent|session|thread)|the (?!agent|subagent|assistant)\w+)"
    r" (?:can|will|should|must) (?:\w+ ){0,3}(?:ask|prompt|confirm|wait|get|request|obtain)\b"
)
NOT_ORDERS = late(
    r"\bexample (?:interaction|dialog|conversation|prompt|request)|anti-?pattern"
    r"|\b(?:ux|ui|usability) (?:rules|patterns|guidelines|principles|standards|checklist)"
    r"|^the (?!agent|subagent|assistant)[^.]{1,60} will [^.]{0,80}:$"
    r"|^\W*(?:you (?:must |should |will )?)?(?:never|do not|don'?ts?|avoid|not)\W*$",
    re.IGNORECASE,
)
# What opens a list of things not to do: "As a subagent, you cannot:", "Things to avoid".
BANS = late(
    r"^(?!.*\b(?:if|when|unless)\b).*\b(?:never|(?:can)?not|(?:don|can)['\u2019]?ts?|avoid)\W*+"
    r"(?:(?:allowed|able|permitted|to|do|any|of|the following|these)\W*+){0,6}$"
    r"|^\W*(?:forbidden|prohibited|disallowed|out of scope|non-goals)\b[^.]{0,20}$",
    re.IGNORECASE,
)


def find_asks(document: Document) -> tuple[Passage, ...]:
    """One sentence for each line that has any. A main agent may ask, so it has none."""
    if "initialPrompt" in document.fields:
        return ()
    return read_markdown(document).derive(_find)


def _find(page: Markdown) -> tuple[Passage, ...]:
    found = []
    for line in lines_matching(page, CUES, page.folded):
        if line.is_shown or not (sentence := next(_asking(page, line), None)):
            continue
        intro = lead_in(page, line)
        if not (BANS.search(intro) or any(map(NOT_ORDERS.search, (intro, title_over(page, line))))):
            found.append(Passage(line.number, sentence))
    return tuple(found)


def _asking(page: Markdown, line: Line) -> Iterator[str]:
    text = line.text
    for tool in ASKING_TOOLS:
        text = text.replace(f"`{tool}`", f" {tool} ")
    masked = unquoted(text)
    earlier = _plain(wrapped_from(page, line))
    for start, end in sentences(masked):
        sentence = _plain(masked[start:end])
        carried = f"{earlier} " if earlier and not start and line.text[:1].islower() else ""
        if _is_order(carried + sentence, len(carried), earlier) or (
            ASK_THIS.search(sentence) and _addresses_person(page, line, start)
        ):
            yield line.text[start:end]
        earlier = sentence


def _plain(text: str) -> str:
    return " ".join(text.replace("*", "").replace("\u2019", "'").lower().split())


def _is_order(sentence: str, start: int, earlier: str) -> bool:
    """`start` is where this line's part of the sentence begins."""
    patterns = [DIRECT]
    # Two words, such as "Get approval", are a topic in a checklist.
    if sentence.count(" ") > 1 and not OTHERS.search(sentence):
        patterns.append(IMPLIED)
        if UNKNOWN.search(f"{earlier} {sentence}"):
            patterns.append(BARE)
    verbs = (match.start("verb") for pattern in patterns for match in pattern.finditer(sentence))
    said = any(at >= start and _is_meant(sentence[max(at - 120, 0) : at]) for at in verbs)
    return said and not (RELAYED.search(sentence) or ON_SCREEN.search(sentence))


def _is_meant(before: str) -> bool:
    return not any(pattern.search(before) for pattern in (DENIED, DENIED_SERIES, NOT_THE_AGENT))


def _addresses_person(page: Markdown, line: Line, start: int) -> bool:
    """After "ask:" comes either a question to ponder, or one to put to somebody."""
    question = line.text[start:]
    if line.text.rstrip("*").endswith(":") and (after := following(page, line)):
        question = after.text[:300] if after.kind is not Block.ITEM else ""
    return bool(TO_A_PERSON.search(question))
