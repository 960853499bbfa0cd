"""Put an opinion on its pull request. Nothing here can set a check's conclusion."""

from dataclasses import dataclass, replace

from bot.commands.advice import plan_advice
from bot.commands.replies import MAX_BYTES
from bot.github.client import Repository
from bot.github.pulls import BranchComparison, Pull
from bot.github.threads import PullComment
from bot.opinion.consult import SecondOpinion
from bot.opinion.show import TITLE, opinion_markdown
from bot.render.escape import code_span
from bot.review.checks import runs_about
from bot.review.comments import patches_of, post_review
from bot.review.markers import with_marker
from bot.review.memory import recall
from bot.review.read import Audited
from bot.review.subject import Subject
from bot.review.suggestions import MAX_COMMENTS, Draft
from rules.model.fix import Fix
from rules.model.words import count
from rules.opinion.model import DefinitionOpinion
from rules.report.focus import Advice, Focus
from rules.report.rows import RowId


@dataclass(frozen=True)
class OpinionTarget:
    repo: Repository
    pull: Pull
    comparison: BranchComparison
    audited: Audited
    asker: PullComment | None  # a `/reaudit NAME`, which gets a reply and leaves the check alone

    async def tell(self, opinion: SecondOpinion) -> None:
        suggested = await self._suggest(opinion)
        text = opinion_markdown(opinion, MAX_BYTES, suggested)
        if self.asker:
            await self._reply(self.asker, text)
        else:
            await self._add_to_check(text)

    async def _suggest(self, opinion: SecondOpinion) -> set[Fix]:
        """The edits that a comment now offers. Each kind is offered once for a definition."""
        repo, pull = self.repo, self.pull
        edited = [each for each in opinion.definitions if each.proposals]
        may_suggest = self.audited.report.config.mode == "suggest" and not pull.is_draft
        if not (edited and may_suggest):
            return set()
        patches = await patches_of(repo, pull, self.comparison)
        memory = await recall(repo, pull)
        drafts: list[Draft] = []
        suggested: set[Fix] = set()
        for each in edited:
            new, standing = plan_advice(
                self._audit_with_file(each), _as_focus(each), memory, patches
            )
            drafts += new
            suggested |= standing
        drafts = drafts[:MAX_COMMENTS]
        text = (
            f"{TITLE}: {count(len(drafts), 'suggestion')} from {code_span(opinion.model)}. Each is"
            " proven to load and to raise no finding, but only you can tell whether it is true."
        )
        is_due = drafts and not memory.conversation.is_overtaken
        if is_due and await post_review(repo, pull, memory, text, drafts):
            suggested.update(draft.fix for draft in drafts)
        return suggested

    def _audit_with_file(self, opinion: DefinitionOpinion) -> Audited:
        """The audit, with the file that the edits are for."""
        path, proposal = opinion.listed.path, opinion.proposals[0]
        report = replace(self.audited.report, files={path: proposal.data}, withheld={})
        at_head = {path: proposal.at_head} if proposal.at_head else {}
        return replace(self.audited, report=report, at_head=at_head)

    async def _add_to_check(self, text: str) -> None:
        """Show the text as the details below the newest check's summary."""
        repo, pull = self.repo, self.pull
        runs = await runs_about(repo, Subject(pull.head, pull.number))
        if check := max(runs, key=lambda run: run["id"], default=None):
            # GitHub takes no part of the output without these two.
            output = {name: check["output"][name] for name in ("title", "summary")}
            body = {"output": {**output, "text": text}}
            await repo.write("PATCH", "/check-runs/{id}", body, look=None, id=check["id"])

    async def _reply(self, asker: PullComment, text: str) -> None:
        repo, pull = self.repo, self.pull

        async def landed() -> bool:
            return asker.id in (await recall(repo, pull)).having("opinion").values()

        if not await landed():
            body = {"body": with_marker({"opinion": asker.id}, text)}
            await repo.write(
                "POST", "/issues/{number}/comments", body, look=landed, number=pull.number
            )


def _as_focus(opinion: DefinitionOpinion) -> Focus:
    advice = tuple(Advice(f"{TITLE}.", False, "", proposal.fix) for proposal in opinion.proposals)
    return Focus(RowId(opinion.listed.path), opinion.listed.name, advice, ())
