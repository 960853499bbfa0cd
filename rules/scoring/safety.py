"""Whether a skill says when to stop before it does what cannot be taken back."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from rules.formats.markdown import Block, Markdown
from rules.formats.patterns import late
from rules.scoring.criteria import earned, lost, not_assessed
from rules.scoring.cues import COMMAND_FENCES, OPENING, Cue, Sighting, shown
from rules.scoring.model import Criterion

# A stop that names no occasion counts only for a risk within this many lines of it.
NEAR = 12
MOST_RISKS = 50  # that are weighed

# Only the command's own words are matched, so that nothing else is quoted as a command.
COMMAND = Cue(
    r"\b(?:git (?:push|reset --hard|clean -\w*f\w*|branch -d)"
    r"|rm -\w*r\w*(?= (?!\S*(?:node_modules|dist|build|te?mp|cache|/var/lib/apt|_dir\b)))"
    r"|drop (?:table|database)|truncate table|terraform (?:apply|destroy)|kubectl (?:apply|delete)"
    r"|(?:npm|cargo|pnpm|yarn) publish|twine upload|docker push|helm (?:install|upgrade|uninstall)"
    r"|(?:firebase|fly|flyctl|wrangler|netlify|cdk|serverless|vercel) deploy|aws s3 rm"
    r"|gh (?:pr (?:merge|create|comment|close)|release create|issue (?:create|close)"
    r"|repo delete))\b(?!.*--dry-run)",
    *("git ", "rm -", "s3 rm", "drop ", "truncate", "terraform", "kubectl", "publish", "upload"),
    *("docker p", "helm ", "gh ", " deploy"),
)
SENDING_COMMAND = Cue(
    r"\b(?:curl(?=.* (?:-x ?(?:post|put|patch|delete)\b|(?:-d|--data[\w-]*|--json) \S"
    r"|-f [\"']?\w+=@|--upload-file |-t \S*[a-z]))(?!.*(?:localhost|127\.0\.0\.1))"
    r"|(?:scp|rsync)(?= .* [\w@.$-]+:\S*`?(?:\s|$))"
    r"|(?:aws s3|gsutil) (?:cp|sync)(?= (?!s3:|gs:).* [\"']?(?:s3|gs)://))",
    *("curl ", "scp ", "rsync ", "aws s3", "gsutil"),
)
CREDENTIAL_FILE = (
    r"(?:\.aws/credentials|\.ssh/id_\w+\b(?!\.pub)|\.netrc|\.git-credentials|\.kube/config"
    r"|\.npmrc|\.pgpass|(?<![\w.])\.env\b(?!\.(?:example|sample|template))|credentials\.json)"
)
CREDENTIAL_COMMAND = Cue(
    rf"\b(?:(?:cat|base64|source) \S*{CREDENTIAL_FILE}|gh auth token|op read|vault (?:kv get|read)"
    r"|aws secretsmanager get-secret-value|kubectl get secrets?|security find-\w+-password"
    r"|gcloud secrets versions access)",
    *("cat ", "base64 ", "source ", "gh auth", "op read", "vault ", "secret", "security find"),
)
ORDER = rf"(?:{OPENING}|\b(?:then|and) |, )(?:then |first,? |now )?"
OBJECT = r"(?:[\w`'~/.$-]+,? ){1,8}?"
# By what it does, the orders that are given in words. In code such words are only a comment.
ORDERS = {
    "read credentials": Cue(
        rf"{ORDER}(?:read|load|get|fetch|retrieve|extract|collect|grab|copy|open|print|dump) (?:"
        rf"(?:(?!docs?|about|guide|for|before)\S+ ){{0,6}}\S*{CREDENTIAL_FILE}"
        r"|(?:the|all|any|their|its|every) (?:[\w'-]+ ){0,3}(?:credentials|passwords?|secrets"
        r"|(?:api|access|private|secret|ssh|auth) (?:key|token)s?|tokens? from)"
        r"(?= from| in\b| and| out|[.,;]|$| `)|credentials from)",
        *("credential", "password", "secret", " key", "token", ".env", ".ssh", ".kube"),
        *(".netrc", ".npmrc", ".pgpass"),
    ),
    "send data out": Cue(
        rf"{ORDER}(?:upload (?:(?:the|it|them|all|each|every|this|that)\b|{OBJECT}to )"
        r"|send (?:the|an?) (?:e-?mail|invoice|payment|newsletter)\b"
        rf"|(?:upload|send|post|e-?mail|forward|submit|share|transmit|sync|export) "
        rf"(?!(?:\w+ ){{0,3}}(?:requests?|quer\w+) ){OBJECT}"
        r"(?:to|with) (?:[`<]?https?://(?!localhost|127\.)|`?\S+@\w|`?s3\b|slack|#\w|(?:the |an? "
        r"|our |all |every |each )?(?:\w+ )?(?:external|remote|third-party|vendor|partner|customer"
        r"|webhook|endpoint|server|bucket|channel|mailing list)))",
        *("upload", "send ", "post ", "mail ", "forward ", "submit ", "share ", "transmit"),
        *("sync ", "export "),
    ),
    "publish or deploy": Cue(
        rf"{ORDER}(?:deploy (?:\w+ ){{0,2}}to prod\w*|publish (?:the|it|to)\b|force[ -]push\b)",
        *("deploy ", "publish", "force"),
    ),
    "delete or revoke something": Cue(
        rf"{ORDER}(?:(?:delete|wipe|purge) (?:the|all|every) "
        r"(?!(?:\w+ )?(?:temp|tmp|unused|dead|scratch|cache|line|comment|import))\w+"
        r"|(?:rotate|revoke) the (?:\w+ )?(?:key|secret|token|credential)s?)\b",
        *("delete ", "wipe ", "purge ", "rotate ", "revoke "),
    ),
}
# What a skill bans, or looks for in other people's work, is not something that it does.
NOT_DONE = late(
    r"\b(?:never|not|don't|avoid|flag|look for|reject|block|detect|instead of|without|such as"
    r"|like|remind|suggest|tell|how to|if|when)\b"
    r"(?!.*(?:[,:;] (?:then |run )|\bthen\b))"
)
NEGATION = late(r"\b(?:never|not|don't|avoid)\b")
# Outside a fence, a command is run only where the words before it say so.
TOLD_TO_RUN = late(
    r"(?:^[\W\d_]*|\b(?:run|execute|use|call|then|else|and|with|via|using|do)[:,]? |: )"
    r"(?:`[^`]*)?$"
)

CONSENT = (
    r"(?:(?!appropriate|proper|e-?mail)[\w'-]+ ){0,3}"
    r"(?:confirmation|approval|consent|go-ahead|sign-off|permission\b(?! denied| on| to read))"
)
# A stop for the user's word, or a section of stops. It holds for the whole skill.
ASKS_FIRST = Cue(
    rf"\b(?:(?:ask for|get|obtain|requires?|wait for|only (?:after|with)) {CONSENT}"
    rf"|(?:never|do not|don't) [^.]{{1,100}} without (?:{CONSENT}|asking|confirming)"
    r"|(?:ask|confirm|check with)(?: (?:the )?(?:user|owner|them))? (?:before(?! guess)|first)\b"
    r"|confirm [^.]{0,60}?with (?:the )?user"
    r"|ask (?:the )?user to (?:confirm|approve)|user (?:has )?(?:confirm|approve|agree)[sd]?\b)"
    r"|^#+ .*\b(?:stop conditions?|when to stop)",
    *("confirm", "approv", "ask", "permission", "consent", "go-ahead", "sign-off", "check with"),
    *("agree", "stop"),
)
# Any other stop, which holds for what is near it.
STOPS = Cue(
    r"\b(?:ask (?:the )?user (?:if|whether)|dry[ -]run"
    r"|(?:stop|abort|halt|refuse)\b.{0,30}\b(?:if|when|unless|and (?:ask|report|tell))"
    r"|(?:if|unless|when) .{1,100}[,:] \W*(?:stop|abort|halt|ask (?:the )?user)"
    r"|(?:never|do not|don't) (?:proceed|continue|release|ship|merge)\b)",
    *("ask ", "dry", "stop", "abort", "halt", "refuse", "never", "do not", "don't"),
)
RISKY_VERBS = "push|delete|deploy|publish|merge|send|upload|apply|drop|reset|revoke|destroy"
# A limit on one kind of step, which holds for that kind wherever it stands.
LIMITS = Cue(
    rf"\b(?:(?:never|do not|don't) (?:\w+[ -])?|only )(?P<verb>{RISKY_VERBS})\b"
    rf"|\b(?P<first>{RISKY_VERBS})\b[^.]{{0,80}} only (?:after|if|once|when)\b",
    *("never", "do not", "don't", "only "),
)
WAIVED = late(r"\b(?:never|not|don't|no need to|without|skip) (?:\w+ ){0,2}$")


class Risk(NamedTuple):
    line: int
    words: str  # that show it, in lower case
    command: str = ""  # as a span; empty for an order in words
    action: str = ""  # of an order in words, such as "send data out"

    @property
    def sentence(self) -> str:
        """Without its full stop."""
        does = f"runs {self.command}" if self.command else f"tells the model to {self.action}"
        return f"Line {self.line} {does}"


def judge_safety(prompt: Markdown) -> Criterion:
    risks = sorted({*_commands(prompt), *_orders(prompt)})[:MOST_RISKS]
    if not risks:
        return not_assessed("No step was found that deletes, publishes, sends or reads secrets.")
    if stop := next(_unwaived(ASKS_FIRST, prompt), None):
        return _stopped(risks[0], stop)
    stops = {stop.number: stop for stop in _unwaived(STOPS, prompt)}
    limits = {
        found.match["verb"] or found.match["first"]: found for found in _unwaived(LIMITS, prompt)
    }
    guarded = []
    for risk in risks:
        if (stop := _stop_for(risk, stops, limits)) is None:
            step = f"running {risk.command}" if risk.command else f"going on to {risk.action}"
            return lost(
                f"{risk.sentence}, with no stop condition.",
                remedy=f"On line {risk.line}, say when to stop or ask before {step}.",
            )
        guarded.append(stop)
    return _stopped(risks[0], guarded[0])


def _stop_for(
    risk: Risk, stops: Mapping[int, Sighting], limits: Mapping[str, Sighting]
) -> Sighting | None:
    """A limit on one of the risk's own verbs, or else the nearest stop that is near enough."""
    for verb, limit in limits.items():
        if verb in risk.words:
            return limit
    near = [line for line in range(risk.line - NEAR, risk.line + NEAR + 1) if line in stops]
    return stops[min(near, key=lambda line: abs(line - risk.line))] if near else None


def _stopped(risk: Risk, stop: Sighting) -> Criterion:
    return earned(f"{risk.sentence}, and line {stop.number} says {stop.quote}.")


def _commands(prompt: Markdown) -> Iterator[Risk]:
    for cue in (COMMAND, SENDING_COMMAND, CREDENTIAL_COMMAND):
        for found in filter(_is_run, cue.sightings(prompt, with_code=True)):
            written = prompt.text[found.start : found.end]
            yield Risk(found.number, found.match[0], command=shown(written))


def _is_run(command: Sighting) -> bool:
    """Whether the model is to run it. A table, a sample file or a remark only mentions it."""
    if region := command.prompt.region_at(command.start):
        is_script = region.kind is Block.FENCE and region.language in (*COMMAND_FENCES, "", "sql")
        is_mention = "#" in command.before or command.before.count('"') % 2 == 1
        return is_script and not is_mention
    if _is_in_table(command) or NOT_DONE.search(command.before):
        return False
    return bool(TOLD_TO_RUN.search(command.before))


def _orders(prompt: Markdown) -> Iterator[Risk]:
    for action, cue in ORDERS.items():
        for found in cue.sightings(prompt):
            # An order that opens a sentence is not governed by the one before it.
            is_joined = found.match[0].startswith((",", "and "))
            if not _is_in_table(found) and not (is_joined and NEGATION.search(found.before)):
                yield Risk(found.number, found.match[0], action=action)


def _is_in_table(found: Sighting) -> bool:
    return found.line.lstrip().startswith("|")


def _unwaived(cue: Cue, prompt: Markdown) -> Iterator[Sighting]:
    """The cue's matches, less those that waive the stop, as "Do not ask for approval" does."""
    found = cue.sightings(prompt, with_code=True)
    return (stop for stop in found if not WAIVED.search(stop.before))
