"""An occasion, a role and a return contract. Each function quotes the words that give one."""

import re
from itertools import islice

from rules.formats.markdown import Block, Markdown, fold
from rules.scoring.cues import LEAD, OPENING, Cue, quoted

OCCASION = Cue(
    # An order to use it, and then the occasion.
    r"(?:(?:^|[.!:;,(\u2014\u2013\n-]|\b(?:be|and|always|should|must|only|best))[ *_\"']{0,4}"
    r"(?:used?|invoked?|call(?:ed)?|spawn(?:ed)?|trigger(?:s|ed)?|dispatch(?:ed)?|activates?d?"
    r"|launch(?:ed)?|delegate|runs?|apply|load|consult|choose|pick|reach for)"
    r"(?: (?:this|the|it|me|to this)(?: [\w-]+){0,2}?)?[*_]{0,2}(?: \w+ly| only| first| right)?"
    r" (?:when|whenever|if|for|after|before|during|at|on|once|to|by|in|as|any ?time|while|with)\b"
    r"|\bproactively\b|\bwhen(?:ever)? (?:the |a |an )?(?:users?|you|asked|someone|parent|task)\b"
    r"|\b(?:ideal|best|perfect|useful|suited|intended|good) (?:for|when)\b|\bwhen to use\b"
    r"|\bdelegate [^.]{1,80} to (?:this|it|me)\b"
    r"|\b(?:invoked|spawned|called|dispatched|triggered) (?:by|from|when|after|before)\b"
    r"|\buse (?:this \w+ )?when|\btriggers?(?: \w+)?:|\btriggers include|<example>"
    r"|(?:^|\. )(?:when(?:ever)?|after|before) )"
)
NO_OCCASION = Cue(
    r" ?(?:it is |it's |you )?"
    r"(?:needed|necessary|required|appropriate|relevant|useful|need (?:it|to))\W*"
)
WHEN_TO_USE = Cue(
    rf"{LEAD}(?:when to (?:use|invoke|activate)(?: this \w+| me)?\W*$"
    r"|use this (?:skill|agent) when)",
    *("when to", "use this"),
)

SELF = Cue(
    r"\b(?:you are|you're|i am|i'm) (?!not\b|given\b|to\b|free\b|allowed\b|expected\b)"
    r"|\byour (?:[\w-]+ ){0,2}(?:role|job|task|mission|goal|purpose|responsibilit|objective)"
    r"|\b(?:act|acts|acting|serve|operate|work) as\b|\bthis (?:sub-?)?agent\b"
    rf"|{LEAD}(?:as an? |(?:role|mission|purpose|goal|objective)\b)"
)
# Openings that give an order of work, a rule, a history or a manner instead of the job.
NOT_A_ROLE = Cue(
    rf"{LEAD}(?:before|after|when|whenever|if|once|always|never|do not|don't|important|note|first"
    r"|step|start|begin|please|remember|warning|critical|see|follow|use|be|keep|"
    r"read|in|for|on|at|with|is|todo|here|below"
    r"|you'(?:ve|d)|you (?:must|should|have|had|can|may|need|think|believe|know|love|hate|prefer"
    r"|speak|talk|care|never|always|do not|don't|once|were))\b"
)
INTRODUCTION = Cue(
    r"\b(?:you are|you're) (?:an?|the) |\byour (?:role|job|task|mission) is to\b",
    *("you are", "you're", " is to"),
)
ROLE_HEADING = Cue(r"\b(?:role|mission|purpose|identity|who you are|objective|goal|job)\b")
ROLE_NOUN = Cue(
    r"\b(?:expert|specialist|engineer|architect|developer|analyst|reviewer|agent|assistant|auditor"
    r"|designer|manager|writer|advis[eo]r|consultant|strategist|researcher|tester|lead|coach)\b"
)
TASKS = (
    "act|advise|analy[sz]e|answer|apply|approach|assess|audit|automate|build|check|classify|collect"
    "|compare|convert|coordinate|create|debug|define|deliver|deploy|design|detect|develop|diagnose"
    "|document|draft|drive|edit|ensure|evaluate|examine|explain|explore|extract|find|fix|frame"
    "|generate|guarantee|guide|handle|help|identify|implement|improve|inspect|investigate|lead|list"
    "|locate|look|maintain|manage|map|migrate|monitor|optimi[sz]e|orchestrate|own|perform|plan"
    "|prepare|produce|provide|refactor|report|research|resolve|review|run|scan|search|stay"
    "|summari[sz]e|test|trace|transform|translate|treat|triage|turn|update|validate|verify|write"
)
# "In this repository you are responsible for", "For each migration, you decide".
SET_IN = Cue(rf"{LEAD}(?:in|for|on|at) [^.:]{{1,60}} you (?:are|own|decide|{TASKS})\b")
JOB = Cue(rf"{LEAD}(?:(?:you|i)(?: will|'ll)? \w+|(?:{TASKS})s?\b|\w+ (?:the|an?|any|all|each) )")

RESULTS = (
    "report|summary|list|json|yaml|table|findings?|format|markdown|verdict|results?|plan|paths?"
    "|recommendations?|diff|answer|review|analysis|assessment|diagnosis|status|sections|following"
)
CONTRACT = Cue(
    # A heading or a label.
    r"^(?=\s*(?:#|\*\*|\d+\. \*\*)|.{0,60}:\W*$)[\W\d_]*+(?:(?:step|phase) \d+\W+)?"
    r"(?:(?:[\w-]+ ){0,2}(?:output|report|response|return|delivery|result)s? (?:format|template"
    r"|structure|contract|schema|requirement|standard|guid|spec|expectation|style)"
    r"|(?:(?:your|the|expected|required|final|structured|key|standard|typical|example) ){0,2}"
    r"(?:outputs?|deliverables?|returns?|report|final delivery)"
    r"(?:\s*(?:$|[:*(\u2014\u2013]|- )| back| checklist| include| organi[sz]ed| to the)"
    r"|return \w+|what (?:you|to|i) (?:produce|return|deliver|report|hand back)"
    r"|(?:produce|generate|write|compose|deliver) (?:\w+ ){0,2}(?:report|output|summary)\b)"
    # An instruction.
    rf"|(?:{OPENING}|\byou (?:will |must |should )?|\b(?:always|then|otherwise) "
    r"|(?:done|finished), )"
    rf"(?:return|report|respond|reply|output)\b(?! (?:types?|values?|codes?|generation|on inv))"
    rf"(?: (?:back|only|exactly|with|in|as|an?|the|your|each|every|all|one|to|structured|strict"
    rf"|completion)\b.{{0,60}}?)? (?:{RESULTS}|what)\b"
    r"|\b(?:you|i) (?:will |always )?return \w|\boutputs?[*]*:[* ]+\w"
    r"|\b(?:provide|produce|deliver|return|report|include)(?: (?:an?|the) [\w ,-]{0,40})?:\W*$"
    r"|\b(?:structure|format|present) your (?:\w+ )?(?:output|findings|response|report|analysis"
    r"|review|answer)|\byour (?:\w+ )?(?:output|response|report|deliverable) (?:is|must|should)"
    r"|\b(?:as|produce|deliver|write|generate) an? (?:[\w*-]+,? ){0,3}\**report\b"
    rf"|{OPENING}(?:present the (?:final|findings|results)|report \S+ to \w+ with )"
    r"|\b(?:save|write) (?:the|your) (?:\w+ ){0,2}(?:plan|report|review|findings) (?:to|in|as)\b",
    *("output", "return", "report", "deliver", "produce", "provide", "respond", "response"),
    *("reply", "structure your", "format your", "present "),
)
# The last message, whatever it is to hold.
REPLY = Cue(
    rf"{OPENING}(?:(?:reply|respond|answer) (?:only )?with (?:only|just|exactly|an?|the)\b"
    r"|(?:finish|end|close|conclude) (?:your \w+ with|with an? (?:[\w-]+ ){0,2}"
    rf"(?:{RESULTS}))\b|hand back\b|tell the (?:caller|parent|main agent) (?:wh|how)"
    r"|return `?\w+`? or `?\w+`?\.|give (?:a|your) verdict"
    r"|(?:when|once) (?:you are )?(?:done|finished), (?:summari[sz]e|list|state|say)\b)"
    r"|\byour (?:final|last) (?:message|answer|reply) (?:is|must|should)\b",
    *("reply", "respond", "answer", "finish", "end with", "end your", "close ", "conclude"),
    *("hand back", "tell the", "return", "verdict", "done,", "your final", "your last"),
)
WRITE_UP = Cue(
    r"\b(?:write|produce|generate|create|print|present|save|report|format|summar|respond|synthes)"
)


def occasion(description: str) -> str | None:
    """When to use it. "Use when needed" gives no occasion."""
    # Splitting also does away with non-breaking spaces.
    text = " ".join(description[:4000].replace("\n", " - ").split())
    match = OCCASION.pattern.search(fold(text))
    if match is None or NO_OCCASION.pattern.fullmatch(fold(text), match.end()):
        return None
    return quoted(text[match.start() :])


def misplaced_occasion(prompt: Markdown) -> str:
    """The remedy where the prompt says when to use it, and otherwise nothing."""
    found = WHEN_TO_USE.first(prompt)
    if found is None:
        return ""
    return (
        f"Put the gist of {found.quote} (line {found.number}) into the description: "
        "the model does not see the prompt when it chooses."
    )


def late_role(prompt: Markdown) -> str:
    """The remedy where the role stands further down, and otherwise nothing."""
    found = INTRODUCTION.first(prompt)
    if found is None:
        return ""
    return f"Move {found.quote} from line {found.number} to the top of the prompt."


def role(prompt: Markdown) -> str | None:
    """The first paragraph that is no heading, if it says who the agent is or what its job is."""
    heading = ""
    for line in islice(prompt.lines(), 60):
        if line.kind is Block.HEADING:
            heading = fold(line.text[:200])
        elif line.kind is Block.FENCE:
            return None
        elif line.text and not line.is_shown and not re.fullmatch(r"</?[\w-]+>", line.text):
            paragraph = prompt.folded[line.start : line.start + 600].partition("\n\n")[0]
            is_role = _is_role(" ".join(paragraph.split()), heading, line.kind)
            return quoted(line.text) if is_role else None
    return None


def _is_role(paragraph: str, heading: str, kind: Block) -> bool:
    if SET_IN.pattern.match(paragraph):
        return True
    if NOT_A_ROLE.pattern.match(paragraph) and not INTRODUCTION.pattern.search(paragraph):
        return False
    if SELF.pattern.search(paragraph) or ROLE_HEADING.pattern.search(heading):
        return True
    if kind in (Block.ITEM, Block.TABLE):
        return False
    return bool(JOB.pattern.match(paragraph) or ROLE_NOUN.pattern.search(paragraph, 0, 100))


def contract(prompt: Markdown) -> str | None:
    """What the agent hands back."""
    if found := CONTRACT.first(prompt) or REPLY.first(prompt):
        return found.quote
    return _template(prompt)


def _template(prompt: Markdown) -> str | None:
    """A fenced outline with slots, which the line above it says to write."""
    for region in prompt.regions:
        if region.kind is Block.FENCE and region.language in ("", "markdown", "md"):
            lead = prompt.text[max(0, region.start - 200) : region.start].rstrip()
            lead = lead.rpartition("\n")[2]
            outline = prompt.text[region.start : min(region.end, region.start + 2000)]
            is_outline = "\n## " in outline and re.search(r"[\[<][A-Za-z][^\]>\n]*+[\]>]", outline)
            if is_outline and WRITE_UP.pattern.search(fold(lead)):
                return quoted(lead)
    return None
