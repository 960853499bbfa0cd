"""The points that a skill earns by its own text."""

import re
from collections.abc import Mapping
from itertools import islice

from rules.analysis.prompts.placeholders import find_placeholders
from rules.formats.markdown import Markdown, read_markdown
from rules.model.definition import Document
from rules.model.words import code, count
from rules.scoring import wording
from rules.scoring.criteria import point, shown_by
from rules.scoring.cues import LEAD, OPENING, Cue, fold
from rules.scoring.model import Criterion

GROUP = "Readiness"
# The specification advises under 500 lines and 5,000 tokens.
MOST_LINES, MOST_CHARACTERS = 500, 20_000

BUNDLE = Cue(
    r"\b(?:(?:collection|suite|bundle|set|library|pack) of (?:[\w-]+ ){0,3}(?:skills|agents|tools)"
    r"|\d+\+? (?:[\w-]+ ){0,3}skills|all-in-one|"
    r"(?:(?:any|all) (?:kinds? of )?tasks?|for everything)(?= ?(?:[.,;!]|$)))\b"
)
OUTCOME = Cue(
    rf"\b(?:{wording.TASKS}|add|commit|cut|open|release"
    r"|set|configur|publish|scaffold|render|remov|send|make|creat|writ|generat|updat|migrat|analyz"
    r"|optimiz|prepar|produc|debugg|runn|plann|sett|cutt|mak|manag|validat|evaluat|execut)"
    r"(?:e|e?s|ing)?\b"
    # Any verb that opens it, as in "Resizes images", but no plural, as in "Patterns for".
    r"|^[a-z]{3,}(?<![siu])s (?!(?:for|of|and|to|on|in|about|from|with|that|when)\b)\w"
    # Or that its object or its place shows to be one: "Merge the branch", "when importing".
    r"|^(?!(?:use|for|when|if|in|on|after|before)\b)[a-z-]+(?: and \w+)? (?:the|an?|all|multiple) "
    r"|\bwhen (?!\w*thing\b)\w{3,}ing\b"
)
STEPS = Cue(r"\n[ \t]*+(?:#++ *+)?(?:\*\*)?(?:\d{1,2}[.):] |(?:step|phase) \d)")
ORDERS = Cue(
    rf"{OPENING}(?:then |first,? |next,? )?(?:{wording.TASKS}|read|open|add|set|use|call|tag|copy"
    r"|install|ask|start|commit|push|save|send|pick|choose|remove|confirm|stop"
    r"|prefer|avoid|keep|flag|always|never|do not|don't) \S|\bmust \w"
)
SHELLS = frozenset({"bash", "sh", "shell", "console", "zsh", "powershell"})
RISK = Cue(
    r"\b(?:git (?:push|reset --hard|clean -\w*f|branch -d)|force[ -]push"
    r"|rm -\w*r\w*(?= (?![\w./]*(?:node_modules|dist|build|tmp|cache)))"
    r"|drop (?:table|database)|truncate table|terraform (?:apply|destroy)|kubectl (?:apply|delete)"
    r"|(?:npm|cargo|pnpm|yarn) publish|twine upload|docker push|helm (?:install|upgrade|uninstall)"
    r"|(?:firebase|fly|flyctl|wrangler|netlify|cdk|serverless) deploy"
    r"|gh (?:pr (?:merge|create|comment|close)|release create|issue (?:create|close)"
    r"|repo delete))\b",
    *("push", "git ", "rm -", "drop ", "truncate", "terraform", "kubectl", "publish", "upload"),
    *("helm ", "gh ", " deploy"),
)
# In code, these words are a comment on the software and no order.
RISKY_ORDER = Cue(
    rf"{OPENING}(?:then )?(?:deploy (?:\w+ ){{0,2}}to prod\w*|publish (?:the|it|to)"
    r"|send (?:the|an?) (?:e-?mail|invoice|payment)"
    r"|delete (?:the|all) (?!temp|tmp|unused|dead|scratch)\w+"
    r"|(?:rotate|revoke) the (?:\w+ )?(?:key|secret|token|credential)s?)\b",
    *("deploy ", "publish", "send ", "delete ", "rotate ", "revoke "),
)
# A command that the skill bans, or looks for in other people's work, is not one that it runs.
NOT_RUN = Cue(
    rf"(?m)(?:\b(?:never|do not|don't) (?:run|use|call|execute)|{OPENING}(?:flag|look for|reject))"
    r" (?:\w+ ){0,2}`[^`\n]{1,100}`(?:,? (?:or )?`[^`\n]{1,100}`){0,9}"
)
STOP = Cue(
    r"\b(?:(?:ask|confirm with|check with) (?:the )?(?:user|first|before)|dry[ -]run|confirm before"
    r"|(?:ask for|get|requires?|wait for|without|after|with) (?:[\w'-]+ ){0,3}(?:confirmation"
    r"|approval|permission|consent)"
    r"|(?:stop|abort|halt)\b.{0,30}\b(?:if|when|unless|and (?:ask|report))"
    r"|if .{1,100}[,:] \W*(?:stop|abort|halt)|user (?:confirms|approves)|only (?:after|if|once)"
    r"|(?:never|do not|don't) (?:\w+ )?(?:force|push|delete|deploy|publish"
    r"|merge|send|proceed|apply|release|ship))",
    *("confirm", "approv", "dry", "stop", "abort", "halt", "ask ", "permission", "consent"),
    *("never", "do not", "don't", "only ", "check with"),
)
CHECK = Cue(
    rf"(?:{OPENING}|\b(?:then|and|always) )(?:(?:verify|validate|confirm|double-check)\b"
    r"(?! with)[ :*]+\S+ \S|check (?:that|the (?:\w+ )?(?:output|result|exit))"
    r"|(?:re-?)?run (?:[\w`-]+ ){0,3}(?:tests?|test suite|linter|checks|validat\w+)\b)"
    r"|\b(?:make sure|ensure|check|done when) [^.]{1,60}"
    r" (?:pass(?:es)?|succeeds?|is green|renders)\b|\b(?:tests?|it|checks?|build) must pass\b"
    r"|\buntil (?:[\w`]+ ){1,4}pass(?:es)?\b|\bmust (?:be green|succeed)\b"
    rf"|{OPENING}smoke[ -]test "
    r"|^\s*#+[\W\d_]*(?:(?:step|phase) \d+\W+)?(?:\w+ )?(?:verif(?:y|ication)|validate|validation"
    r"(?: checklist)?\W*$|quality check)",
    *("verif", "validat", "confirm", "check", "run ", "sure", "done when", "must pass"),
    *("until ", "must be green", "must succeed", "smoke"),
)
TRIGGER = Cue(
    rf"\b(?:review|update|revisit|refresh) this (?:skill|file) (?:when|after|every|if)"
    rf"|{LEAD}(?:owner|maintainer|maintained by|review trigger|next review)[*]*:[* ]+[\w@]",
    *("this skill", "this file", "owner", "maintain", "review trigger", "next review"),
)
UPKEEP_KEYS = re.compile(r"(?i)(?:owner|author|maintainer|team)s?|(?:next.)?review.(?:by|on|\w+)")


def judge_text(document: Document, description: str) -> Mapping[str, Criterion]:
    """The last two are only the text's share: a missing file loses them still."""
    prompt = read_markdown(document)
    return {
        "focused-outcome": _outcome(prompt, description),
        "actionable-workflow": _workflow(prompt, document),
        "safety-boundaries": _safety(prompt),
        "proportionate-validation": shown_by(
            GROUP,
            CHECK.first(prompt),
            "It does not say what to verify.",
            "Say how to check the result.",
        ),
        "efficient-resources": _size(document.body),
        "owned-and-fresh": _upkeep(prompt, document),
    }


def _outcome(prompt: Markdown, description: str) -> Criterion:
    if many := BUNDLE.quote(description):
        loss = f"It claims several capabilities: {many}.", "Give each capability its own skill."
        return point(GROUP, "", loss, True)
    quote = OUTCOME.quote(description) or wording.contract(prompt)
    return shown_by(GROUP, quote, "It names no result.", "Say what exists when the skill is done.")


def _workflow(prompt: Markdown, document: Document) -> Criterion:
    for line, text in find_placeholders(document)[:1]:
        unfinished = f"Line {line} is unfinished: {code(text, 70)}.", f"Finish line {line}."
        return point(GROUP, "", unfinished, True)
    steps = len(STEPS.pattern.findall(prompt.folded))
    commands = sum(region.language in SHELLS for region in prompt.regions)
    if steps >= 2 or commands:
        has = count(steps, "numbered step") if steps >= 2 else count(commands, "command block")
        return point(GROUP, f"It has {has}.", None, True)
    lines = prompt.folded[:MOST_CHARACTERS].split("\n")
    orders = (order for line in lines for order in ORDERS.pattern.finditer(line))
    loss = "It gives no steps to follow.", "Write the procedure as steps."
    has_orders = len(list(islice(orders, 3))) == 3
    return point(GROUP, "It gives direct instructions.", None if has_orders else loss, True)


def _safety(prompt: Markdown) -> Criterion:
    whole = fold(prompt.text)
    if risk := RISK.first(prompt, whole):
        risk = RISK.first(prompt, NOT_RUN.pattern.sub(lambda match: " " * len(match[0]), whole))
    if not (risk := risk or RISKY_ORDER.first(prompt)):
        return point(GROUP, "Nothing irreversible or outward-facing was found.", None, True)
    stop = STOP.first(prompt, whole)
    loss = f"It has no stop condition for {risk}.", f"Say when to stop or ask before {risk}."
    return point(GROUP, f"It has {risk}, and says {stop}.", None if stop else loss, True)


def _size(body: str) -> Criterion:
    lines = body.strip().count("\n") + 1
    size = f"The entry file has {count(lines, 'line')} and {count(len(body), 'character')}"
    loss = (
        f"{size}; the limits are {MOST_LINES} and {MOST_CHARACTERS:,}.",
        "Move detail into files that `SKILL.md` links to.",
    )
    is_long = lines > MOST_LINES or len(body) > MOST_CHARACTERS
    return point(GROUP, f"{size}, and no reference is broken.", loss if is_long else None, False)


def _upkeep(prompt: Markdown, document: Document) -> Criterion:
    metadata = document.get("metadata")
    values = {key: field.value for key, field in document.fields.items()}
    for key, value in (*(metadata.items() if isinstance(metadata, dict) else ()), *values.items()):
        if value and UPKEEP_KEYS.fullmatch(str(key)):
            return point(GROUP, f"Its frontmatter has {code(key)}.", None, False)
    reason = "It has no owner and no review trigger."
    remedy = "Name an owner in CODEOWNERS, or under `metadata.owner`."
    return shown_by(GROUP, TRIGGER.first(prompt), reason, remedy)._replace(is_estimate=False)
