"""What an agent's task calls for. Where the text is not clear, nothing is concluded."""

import re
from functools import cached_property

from rules.formats.markdown import Markdown, fold
from rules.scoring.cues import COMMAND_FENCES, LEAD, OPENING, Cue
from rules.scoring.model import Tier

# Sample dialogues follow a description's own claims.
EXAMPLES = re.compile(r"\bexamples?:|<example")
SYNTHESIS = Cue(
    r"\b(?:threat[ -]model|trade-?offs?\b|system design|(?:architectur(?:e|al)|strategic|design) "
    r"(?:decisions?|reviews?|recommendations)|(?:design(?:s|ing)?|review(?:s|ing)?) "
    r"(?:[\w-]+ ){0,3}architectures?\b)"
)
PLANNERS = frozenset({"architect", "architecture", "strategist"})
BUILDS = Cue(r"\b(?:implement|build|develop|debug|writ|document|expert)")
MECHANICAL = Cue(
    r"\b(?:look(?:s|ing)?[ -]?ups?|locat(?:e|es|ing)|extract(?:s|ing)?|count(?:s|ing)?|grep"
    r"|(?:list|fetch|retrieve|reformat|rename)s? (?:the|all|every|an?|files)|yes.{1,4}no"
    r"|checks? (?:whether|if)|finds? (?:the |all |every )?(?:files?|where|usages|references))\b"
)
JUDGEMENT = Cue(
    r"\b(?:review|debug|analy|design|architect|implement|build|writ|creat|fix|refactor|optimi|plan"
    r"|audit|assess|evaluat|diagnos|research|investigat|synthes|strateg|recommend|test|expert"
    r"|specialist|develop|engineer|generat|explain|root cause|migrat|interpret|judg|understand"
    r"|identif|transform|manag|min(?:e|es|ing)\b"
    # What is looked for can take judgement, whatever the verb.
    r"|why\b|risk|secur|vulnerab|bugs?\b|race|leak|regression|proof|correct|legal)"
)
BOUNDED = Cue(
    r"\b(?:review(?:s|ing)?|debug(?:s|ging)?|diagnos(?:e|es|ing)|audit(?:s|ing)?|troubleshoot\w*"
    r"|fix(?:es|ing)?|refactor(?:s|ing)?"
    r"|(?:writ|creat|generat)\w+ (?:\w+ )?(?:tests|documentation))\b"
)
# "Lists the design decisions" handles their records, and makes none.
CLERICAL = Cue(r"\W*(?:use (?:\w+ ){0,2}to )?(?:list|find|format|look|locat|fetch|index|search)")

EXAMINES = Cue(
    r"\b(?:review|audit|analy[sz]|assess|inspect|evaluat|critic|critiqu|verif|explor|research"
    r"|search|locat|finds?\b|look(?:s|ing)?[ -]?up)"
)
EXAMINERS = frozenset(
    {"reviewer", "review", "auditor", "analyzer", "analyser", "critic", "explorer", "finder"}
    | {"verifier", "checker", "inspector", "locator"}
)
MAKES = Cue(
    r"\b(?:implement(?:s|ing)?|build(?:s|ing)?|writ(?:e|es|ing)|creat(?:e|es|ing)|fix(?:es|ing)?"
    r"|refactor(?:s|ing)?|edit(?:s|ing)?|updat(?:e|es|ing)|generat(?:e|es|ing)|appl(?:y|ies|ying)"
    r"|migrat(?:e|es|ing)|remediat\w+|harden\w*|optimi[sz](?:e|es|ing)|rewrit\w+|saves?|correct"
    r"|adds|corrects|(?:and|then) (?:add|remov|delet|replac)\w*"
    r"|(?:resolv|automat|improv|configur|simplif|scaffold|draft)(?:e|es|s|y|ies|ing)?)\b"
)
# Those of MAKES that cannot be done with words alone.
CHANGES = Cue(
    r"(?:^|\b(?:to|and) )(?:implement|build|fix|refactor|edit|migrate|scaffold)(?:e?s)?\b"
    r"|\b(?:implementing|building|fixing|refactoring|editing|migrating|scaffolding"
    r"|(?:writ|creat|updat)(?:e|es|ing) (?:\w+ ){0,2}(?:code|files?|tests|docs|documentation))\b"
)
READS_ONLY = Cue(
    r"\byou are (?:an? |strictly )?[*]{0,2}read-only|\bread-only (?:agent|role|reviewer)\b"
    r"|\b(?:do not|don't|never|must not) (?:\w+(?:,| or) ){0,2}(?:modify|edit|write|change) "
    r"(?:any )?(?:files?|anything)(?:[.;:*]|$| yourself)",
    *("read-only", "not ", "never ", "n't "),
)
WRITES = Cue(
    rf"(?:{OPENING}|\b(?:and|then|you|to|may|can) )"
    r"(?:(?:write|save|append|create|update|edit|keep notes)\b"
    r".{0,60}(?:\bfiles?\b|\.\w{2,4}\b|\w/|\bmemory\b|\btests\b|\bdirectory)"
    r"|(?:apply|implement|make) (?:\w+ ){0,2}(?:fix|change|edit|patch)|fix (?:the|any|all|each|it))"
    r"|\b(?:write|edit)`? tool",
    *("writ", "save", "append", "creat", "updat", "edit", "fix", "change", "keep notes"),
)
RUNS = Cue(
    r"\b(?:run|runs|running|execute|bash|shell|terminal|commands?|cli|scripts?|git|gh|diffs?"
    r"|pull requests?|npm|npx|pytest|tests?|testing|lint\w*|profil\w+|benchmark\w*|scan\w*|logs"
    r"|python|sql|curl|deploy\w*|install\w*|docker|build)\b",
    *("run", "test", "git", "command", "script", "bash", "shell", "execut", "diff", "pull req"),
    *("cli", "lint", "scan", "profil", "benchmark", "logs", "python", "sql", "curl", "deploy"),
    *("install", "docker", "terminal", "np", "gh ", "build"),
)
# As against RUNS, which finds any talk of commands, this is an order to run one.
TOLD_TO_RUN = Cue(
    rf"(?:{OPENING}|\b(?:and|then|you|by) )(?:re-?)?(?:run|execute|running) (?:`|(?:[\w-]+ ){{0,3}}"
    r"(?:tests?|test suite|build|linters?|scripts?|commands?|benchmarks?|git|npm|pytest)\b)"
    r"|`(?:git|gh|npm|npx|pytest|make|cargo|kubectl) \w|\b(?:use|using|via|with) (?:the )?`?bash\b",
    *("run", "execute", "`git ", "`gh ", "`np", "`pytest", "`make ", "`cargo ", "`kube", "bash"),
)
CODE_WORK = Cue(
    r"\b(?:implement|build|fix|debug|refactor|develop|engineer|migrat|automat|optimi|cod(?:e|ing)"
    r"|admin|operat|test|data|model|run|pro\b|expert|deploy|troubleshoot|configur|generat|git)"
)
# Commands have too many names to list, so only work on words is known to need none.
WORD_WORK = Cue(
    r"\b(?:proofread|copy-?(?:edit|writ)|translat|brainstorm|prose|wording|essay|blog|letters?\b)"
)
DELEGATES = Cue(
    rf"(?:{OPENING}|\b(?:you|and|then|to|can|may) )(?:delegates?|spawn|dispatch|launch|invoke"
    r"|assign|orchestrate)s?\b.{0,80}"
    r"(?:agents?\b|teammates?|specialists?|workers?|\bto [`*]*\w+-\w+)"
    r"|(?<!never use the )(?<!not use the )\b(?:agent|task)`? tool\b|subagent_type"
    rf"|{LEAD}use (?:the )?`?[\w-]+`? sub-?agent",
    *("agent", "delegat", "spawn", "dispatch", "task tool", "task` tool"),
)
LEADS = Cue(r"\b(?:orchestrat(?:or|es)|coordinator|delegates|dispatches|spawns)\b")


class AgentTask:
    def __init__(self, name: str, description: str, prompt: Markdown) -> None:
        self.prompt = prompt
        self.name = re.findall(r"[a-z]+", fold(name.rpartition(":")[2]))
        self.claim = EXAMPLES.split(fold(description[:1000]), maxsplit=1)[0]
        self.summary = f"{' '.join(self.name)}. {self.claim}"

    @cached_property
    def tier(self) -> tuple[Tier, str]:
        """The tier and the words that show it. Without such words it is the middle one."""
        found = SYNTHESIS.pattern.search(self.claim)
        if found and not CLERICAL.pattern.match(self.claim):
            return Tier.SYNTHESIS, found[0]
        if self.name and self.name[-1] in PLANNERS:
            return Tier.SYNTHESIS, self.name[-1]
        found = MECHANICAL.pattern.search(self.claim)
        if found and not JUDGEMENT.pattern.search(self.summary):
            return Tier.MECHANICAL, found[0]
        found = BOUNDED.pattern.search(self.claim)
        return Tier.BOUNDED, found[0] if found else ""

    @cached_property
    def is_tier_clear(self) -> bool:
        """Whether the work is clearly at one end of the scale.

        A job title alone is not enough: many an "architect" writes ordinary code.
        """
        tier, words = self.tier
        if tier is Tier.SYNTHESIS:
            return words not in PLANNERS and not BUILDS.pattern.search(self.summary)
        return tier is Tier.MECHANICAL

    @cached_property
    def no_writing(self) -> str | None:
        """A clause that says why the task changes no files, if that is clear."""
        if said := READS_ONLY.first(self.prompt):
            why = f"the prompt says {said.quote}"
        elif self._only_examines():
            why = "it only examines and reports"
        else:
            return None
        # An order that follows a "not" has no opening of its own, so it is not found here.
        return None if WRITES.first(self.prompt) else why

    def _only_examines(self) -> bool:
        is_examiner = not EXAMINERS.isdisjoint(self.name[-1:]) or self.tier[0] is Tier.MECHANICAL
        if not is_examiner or MAKES.pattern.search(self.claim):
            return False
        return bool(EXAMINES.pattern.search(self.summary))

    @cached_property
    def no_shell(self) -> str | None:
        """A clause that says why the task runs no commands, if that is clear."""
        if CODE_WORK.pattern.search(self.summary) or RUNS.pattern.search(self.claim):
            return None
        if not WORD_WORK.pattern.search(self.summary):
            return None
        has_code = any(r.language not in ("json", "markdown", "md") for r in self.prompt.regions)
        return None if has_code or RUNS.first(self.prompt) else "nothing in it calls for a command"

    @cached_property
    def writing(self) -> str | None:
        """A clause that shows that the task changes files, if anything does."""
        if order := WRITES.first(self.prompt):
            return f"line {order.number} says {order.quote}"
        if EXAMINERS.isdisjoint(self.name) and (claim := CHANGES.quote(self.claim)):
            return f"the description says {claim}"
        return None

    @cached_property
    def running(self) -> str | None:
        """A clause that shows that the task runs commands, if anything does."""
        if order := TOLD_TO_RUN.first(self.prompt):
            return f"line {order.number} says {order.quote}"
        for region in self.prompt.regions:
            if region.language in COMMAND_FENCES:
                return f"line {self.prompt.number(region.start)} opens a block of commands"
        return None

    @cached_property
    def delegates(self) -> bool:
        return bool(LEADS.pattern.search(self.summary) or DELEGATES.first(self.prompt))
