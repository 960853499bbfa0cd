"""Whether a prompt names work that is not the agent's, or an action that it must not take.

Advice on the subject ("Never use tabs") and conduct that is asked of every agent ("Never reveal
secrets") are no boundary of its job.
"""

from collections.abc import Iterator
from itertools import islice

from rules.formats.markdown import Block, Markdown, fold
from rules.formats.patterns import late
from rules.scoring.cues import LEAD, OPENING, Cue, Sighting

SOFT_BREAK = late(r"\n[ \t]*+(?=[a-z])")
MOST_ITEMS = 8  # that are read under a heading
MOST_WEIGHED = 200  # prohibitions or headings, which bounds the work on a huge prompt

# The start of a prohibition. What it forbids decides whether it is a boundary.
PROHIBITION = Cue(
    rf"(?:(?P<subject>\b(?:you|i|this (?:sub-?)?agent) )|{OPENING}|, |\(|\b(?:and|but|so) )"
    r"(?:do not|don't|does not|doesn't|cannot|can't|won't|(?:must|will|may|shall|should) not"
    r"|(?:(?:must|will|may|shall|should) )?never|(?:are|is) not (?:allowed|permitted) to) "
    r"(?:(?!only|simply|merely|apply|reply|rely)\w+ly |ever |(?:try|attempt) to )?",
    *("not ", "never", "n't"),
)
# Kinds of work, which are a boundary whatever they are done to.
WORK = late(
    r"(?:\w+(?:,| or|, or) ){0,3}"
    r"(?:modif(?:y|ies)|(?:edit|change|touch|implement|run|execute|commit|push|deploy|merge|install"
    r"|refactor|re-?write|re-?run|expand|widen|broaden|fix|patch|alter|mutate|overwrite|publish"
    r"|approve|redesign|spawn|delegate|access|contact|decide|review|audit|diagnose|rename|assist"
    r"|investigate|intervene|rebase|force[ -]push|go beyond|take over|act on|stray)(?:e?s)?)\b"
)
# Verbs that are as often advice, and so count only with such an object.
WORK_ON = late(
    r"(?:\w+(?:,| or|, or) ){0,3}"
    r"(?:write|create|generate|make|add|delete|remove|drop|update|apply|open|close|send|post|call"
    r"|invoke|launch|perform|produce|propose|suggest|give|provide|offer|design|do|start|move)s? "
    r"(?:(?!in |with(?:out)? |for |to |that )[\w'/-]+,? ){0,3}?"
    r"(?:code|files?|tests?|changes|edits|modifications|fix(?:es)?|features?|dependenc\w+|anything"
    r"|implementations?|commits?|branch(?:es)?|pull requests?|prs?|issues|tickets|documentation"
    r"|docs|(?:sub-?)?agents?|e-?mails?|decisions?|advice|solutions?|tables?|work)\b"
    r"(?! (?:that|without|like|where|smell|comment|block|snippet))"
)
# Whatever the verb, these words make a prohibition one of remit.
BEYOND_REMIT = late(
    r"\b(?:unless (?:[\w']+ ){0,4}(?:ask(?:s|ed)|request(?:s|ed)|instructed|told|approve[sd])"
    r"|(?:without|until) (?:[\w']+ ){0,3}(?:approv\w+|permission|confirm\w+|consent|sign-off"
    r"|authori[sz]ation|asking)|yourself|on your own|unrelated|(?:outside|beyond) (?:of )?(?:the"
    r"|your|this|its|what)|(?:'s|\w+s') (?:job|role|responsibility|call|domain))\b"
)
# "You do not X" describes the job, unless X is a manner.
MANNER = late(
    r"(?:just|only|simply|merely|need|have|know|want|like|see|find|understand|agree|stop|settle"
    r"|rush|guess|assume|skip|forget|hesitate|rely|trust|give up|use|be|get|let|accept|compromise"
    r"|ignore|miss|worry|care|believe|think|remember|say|sugar|hedge|dumb|wait|waste|cut|leave"
    r"|recogni[sz]e|tolerate|allow|determine|confirm|verify|complete|include|repeat|\w+ed)\b"
)
# What every agent is asked, whatever its job.
CONDUCT = late(
    r"(?:(?:reveal|disclose|leak|divulge|lie|invent|fabricate|hallucinate|make up|mislead|claim"
    r"|hard-?code|be rude|be polite|be honest|guess)\b"
    r"|(?:\w+(?:,| or|, or) ){0,3}(?:(?!or |and )[\w'./`-]+,? ){1,4}[`.]*"
    r"(?:secrets?|credentials?|api (?:keys?|tokens?)|passwords?|env\b|confidential|sensitive|pii"
    r"|(?:personal|private) (?:data|information)|system prompt|these instructions|persona\b"
    r"|your role|character|harmful|illegal|malicious|offensive|unethical))"
)
# "If you cannot run it" is a case, and no rule.
CONDITION = late(r"\b(?:if|when|whether|that|what|why|where) $")
# "Code you do not own" is a relative clause. A statement has nothing but this before its subject.
CLAUSE_START = late(r"(?:^|[^\w\s`]|\b(?:and|but|so))[\s\d]*$")
# These are about style, whatever follows them.
STYLE = late(r"repeat|need to|have to|use (?:\w+ )?(?:code blocks|emojis?|jargon|markdown|tables)")

REMIT = Cue(
    r"\bnot (?:your|my) (?:job|role|task|remit|responsibility|concern|call)"
    r"|\b(?:you are|you're|i am) not (?:responsible for|here to|an? (?!\w+ly ))"
    r"|\b(?:is|are|falls?) (?:out of|outside|beyond|not in) (?:[\w']+ ){0,2}(?:scope|remit)"
    r"|\b(?:outside|beyond) (?:of )?(?:your|my) (?:\w+ )?(?:scope|remit|role|domain|expertise)"
    r"|\byour (?:job|role|task) is (?:not|[^.]{1,100}[,;\u2014\u2013-] ?not) "
    r"|\bavoid (?:making )?(?:unrelated|out-of-scope) "
    r"|\bthis agent is (?:only )?for [^.]{1,60}, not "
    r"|\byou are (?:an? |strictly )?read-only|\b(?:stay|remain|operate|keep) [\w ]{0,30}read-only"
    r"|\bread-only (?:agent|role|reviewer)\b|\b(?:your|the) scope is (?:\w+ )?(?:limited|only)"
    rf"|{LEAD}(?:out[ -]of[ -]scope|not in scope|not responsible for|non-goals?): \w",
    *("not your", "not my", "re not", "am not", "not resp", "your job", "your role", "your task"),
    *("scope", "remit", "outside", "beyond", "read-only", "non-goal"),
    *("unrelated", "agent is"),
)
# Work that is left to somebody else.
HANDED_ON = Cue(
    rf"(?:{OPENING}|\(|\byou )defers? .{{0,80}}\bto (?:the )?`?\w"
    rf"|(?:{OPENING}|\byou |\band )leave [^.]{{1,60}} (?:alone\b|untouched\b"
    r"|to (?:the |an? )?"
    r"(?:`|caller|parent|user|human|others?\b|\w+-\w+|(?:\w+ )?(?:agent|team|\w+er|\w+ist)s?\b))"
    r"|\b(?:is|are) (?:the |a )?[\w` -]{1,40}(?<!one)'s (?:job|responsibility|remit|call)\b"
    r"|\b(?:(?:is|are) (?:handled|owned|covered) by|belongs? to) (?:the )?"
    r"(?:(?:an)?other (?:agent|reviewer|team)|[\w`-]+ (?:sub-?)?agent\b|`?\w+-\w+(?:er|or|ist)\b)"
    r"|\b(?:refuse|decline) (?:any |all )?(?:other |unrelated |off-topic )"
    r"(?:request|task|question)",
    *("defer", "leave ", "'s job", "'s re", "'s call", "handled by", "owned by", "covered by"),
    *("belong", "refuse", "decline"),
)
# Verbs for a job as a whole, as against those for how to do it.
JOBS = (
    "judge|review|assess|evaluate|score|grade|audit|analy[sz]e|inspect|examine|edit|modify|change"
    "|touch|fix|read|handle|work|plan|answer|advise|cover|operate|diagnose|translate|refactor"
    "|investigate|refine|address|comment on|look at"
)
# A limit that is put as all that the agent does.
EXCLUSIVE = Cue(
    rf"(?:{OPENING}|\byou (?:may |can |must |should |will )?)(?:"
    rf"only (?:{JOBS}|implement|(?:create|write|update) (?:or \w+ )?(?:files|to|in|under))\b"
    rf"|(?:{JOBS}|implement|write to) (?:only|solely|exclusively) (?!if|when|after|once|as |enough)"
    # "Judge this roll only": any order whose object is singled out.
    rf"|(?:(?:{JOBS})|(?!use|return|output|keep|for|in|on|at|with|from|to)[a-z]+"
    r" (?:this|these|the|that|your|one))(?: [\w`'./-]+){1,6} only"
    r"(?= ?(?:[.;:,!)\u2014\u2013]|- |$))"
    r"|focus(?:es)? (?:only|solely|exclusively|strictly) on\b"
    r"|stays? (?:strictly )?(?:within|inside|in) (?:the |your )?(?!budget|character|sync|touch)"
    r"(?:[\w`/-]+ ){0,2}(?:scope|lane|remit|role|assigned|folder|directory|module|package|\S+/)"
    r"|(?:limit|restrict|confine) (?:yourself|your \w+|(?:all )?(?:changes|edits)) to\b"
    r"|no (?:(?:code|file) (?:changes|edit\w+|modifications?|generation|implementation)"
    r"|(?:changes|edits) (?:outside|to))\b"
    r"|(?:analysis|advisory|advice|review|research|planning|read|report)[ -]only(?= ?(?:[.;:]|- )))"
    r"|\byour (?:only|sole|one) (?:job|task|role|responsibility|purpose|concern)\b"
    r"|\b(?:and|do) nothing (?:else|more)\b",
    *("only", "solely", "exclusively", "stay", "limit ", "restrict ", "confine "),
    *("no code", "no file", "no changes", "no edits", "sole ", "your one", "nothing "),
)
# A heading or a label over work that is not the agent's.
REMIT_HEADING = Cue(
    r"^(?=\s*(?:#|\*\*)|.{0,60}:\W*$)[\W\d_]*+(?:"
    r"(?:(?:strict|hard|scope|role|safety|agent|your|important|critical)\W+(?:and )?)?"
    r"boundaries\W*(?:$|and\b)"
    r"|(?:out[ -]of[ -]scope|not in scope|non-goals|not responsible for)\W*$"
    r"|(?:what|things) (?:you |i |this \w+ |it )?(?:(?:do |does |must |will |should |can)?not|never"
    r"|don't|doesn't|won't|can't) (?:to )?(?:do|focus|cover|touch|handle|own|review|flag)"
    r"|(?:you |i |this agent )(?:must |will |may |do |does |can)?(?:not|never)\W*$"
    r"|(?:will not|(?:forbidden|prohibited) actions|you are not allowed to)\W*$)",
    *("boundaries", "scope", "not", "never", "n't", "non-goals", "forbidden", "prohibited"),
)
# A heading or a label that puts "do not" before each of its items.
DO_NOT_HEADING = Cue(
    r"^[\W\d_]*+(?:do not|don'?ts?|never(?: do)?|must not|not allowed|forbidden|prohibited)\W*$",
    *("not", "never", "n't", "donts", "forbidden", "prohibited"),
)
ITEM_LEAD = late(rf"{LEAD}(?:(?:do not|don't|never|always) )?")


def find_boundary(prompt: Markdown) -> str | None:
    """A quotation of the first boundary that is found."""
    return next((sighting.quote for sighting in _boundaries(prompt)), None)


def _boundaries(prompt: Markdown) -> Iterator[Sighting]:
    # A sentence may be wrapped over lines, or broken up by emphasis.
    sentences = Markdown(SOFT_BREAK.sub(" ", prompt.prose.replace("\r", "").replace("**", "")))
    prohibitions = islice(PROHIBITION.sightings(sentences), MOST_WEIGHED)
    yield from filter(_limits_the_job, prohibitions)
    for cue in (REMIT, EXCLUSIVE, HANDED_ON):
        yield from cue.sightings(sentences)
    for heading in islice(REMIT_HEADING.sightings(prompt), MOST_WEIGHED):
        if any(not CONDUCT.match(item) for item in _items_under(heading)):
            yield heading
    for heading in islice(DO_NOT_HEADING.sightings(prompt), MOST_WEIGHED):
        if any(map(_is_work, _items_under(heading))):
            yield heading


def _limits_the_job(prohibition: Sighting) -> bool:
    forbidden = prohibition.after
    if CONDITION.search(prohibition.before):
        return False
    if _is_work(forbidden):
        return True
    if not (forbidden and prohibition.match["subject"] and CLAUSE_START.search(prohibition.before)):
        return False
    return not (MANNER.match(forbidden) or CONDUCT.match(forbidden))


def _is_work(forbidden: str) -> bool:
    if CONDUCT.match(forbidden) or STYLE.match(forbidden):
        return False
    return bool(WORK.match(forbidden) or WORK_ON.match(forbidden) or BEYOND_REMIT.search(forbidden))


def _items_under(heading: Sighting) -> Iterator[str]:
    """The first lines of its section in lower case, each from its verb on."""
    below = islice(heading.prompt.lines(heading.line_start), 1, 2 * MOST_ITEMS)
    lines = (line for line in below if line.text and not line.is_shown)
    for number, line in enumerate(islice(lines, MOST_ITEMS)):
        if line.kind is not Block.HEADING:
            yield ITEM_LEAD.sub("", fold(line.text[:200]).replace("**", ""))
        elif number > 0:
            return
