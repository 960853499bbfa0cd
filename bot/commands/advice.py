"""Turn the answers to `/reaudit NAME` into suggestions, where GitHub can take them. Pure."""

from collections.abc import Mapping

from bot.render.escape import prose
from bot.review.identity import CurrentAudit, digest
from bot.review.markers import with_marker
from bot.review.memory import Memory
from bot.review.plan import is_as_audited
from bot.review.read import Audited
from bot.review.suggestions import Draft, suggestion_block
from rules.model.fix import Fix
from rules.report.focus import Focus


def plan_advice(
    audited: Audited, focus: Focus, memory: Memory, patches: Mapping[str, str]
) -> tuple[list[Draft], set[Fix]]:
    """The comments to add, and the fixes that an earlier comment offers already."""
    if not is_as_audited(audited, focus.path):
        return [], set()
    current, path = CurrentAudit(audited.report), audited.at_head[focus.path].path
    ours = [thread for thread in memory.conversation.threads if memory.marker(thread.root)]
    suggesting = [t for t in ours if t.path == path and "`suggestion\n" in t.root.body]
    taken = [lines for thread in suggesting if (lines := thread.open_lines)]
    said = {
        memory.marker(thread.root).get("advice")
        for thread in ours
        if (member := memory.subject_of(thread)) and current.find(member) == focus.path
    }

    def is_offered(fix: Fix) -> bool:
        here = (thread for thread in suggesting if thread.open_lines == (fix.line, fix.end_line))
        return any(thread.root.body.endswith(suggestion_block(fix)) for thread in here)

    drafts = []
    for advice in focus.advice:
        fix = advice.fix
        if fix is None:
            continue
        key = digest(advice.question, fix.title)
        if key in said:
            continue
        marker = {"advice": key, "definition": current.member(focus.path)}
        text = f"**{prose(advice.question)}** {prose(fix.title)}."
        draft = Draft(path, fix, with_marker(marker, text, suggestion_block(fix)))
        # GitHub applies no batch that has two suggestions on one line.
        is_free = all(fix.end_line < start or end < fix.line for start, end in taken)
        if is_free and draft.fits(patches):
            drafts.append(draft)
            taken.append((fix.line, fix.end_line))
    fixes = [a.fix for a in focus.advice] + [f.fix for f in audited.report.findings]
    return drafts, {fix for fix in fixes if fix and is_offered(fix)}
