"""A finding is posted once, and its comment stays true."""

from tests.support.app import FLEET, REVIEWER, misspelt
from tests.support.files import agent

BOT = "reaudit[bot]"
CONFIG = ".github/reaudit.yml"
MOVED = ".claude/agents/team/moved.md"
OTHER = ".claude/agents/other.md"
CODE = agent(
    "code-reviewer", "Reviews pull requests for bugs, missing tests, and naming conventions."
)
RIVAL = "Reviews code in a pull request for bugs, race conditions, and missing tests."


def shown(comment):
    return comment.body.partition("\n\n")[2]


def writes(github, since):
    return [r.path for r in github.requests[since:] if r.method != "GET" and "/pulls/" in r.path]


async def test_five_pushes_a_rebase_a_rename_and_a_restart(github, app):
    repo = github.create_repo("acme/shop", FLEET)
    pr = repo.open_pr({REVIEWER: misspelt()})
    await app.settle()
    (first,) = pr.threads
    body, since = first.body, len(github.requests)

    # The line moves, the history is rewritten, the App restarts: nothing is written.
    lower = misspelt().replace("name:", "color: red\nname:")
    pr.push({REVIEWER: lower})
    await app.settle()
    repo.commit({"README.md": "# Store\n"})
    pr.rebase()
    await app.settle()
    await app.restart()
    pr.force_push({REVIEWER: lower, "notes.txt": "x\n"})
    await app.settle()
    assert not writes(github, since) and first.body == body and first.line == 5
    assert "```diff" not in pr.check.summary and not pr.can_merge()

    pr.push({REVIEWER: None, MOVED: lower + "Be brief.\n"})
    await app.settle()
    assert not writes(github, since) and "+tools: Read, Grep" in pr.check.summary

    # The file breaks, which hides the finding and does not fix it.
    pr.push({MOVED: lower.replace("description:", "summary:")})
    await app.settle()
    assert "not-loaded" in pr.check.summary and "Fixed" not in first.body
    posted = len(pr.threads)

    fix = pr.push({MOVED: lower.replace("allowed-", "")})
    await app.settle()
    assert shown(first).startswith(f"**Fixed** as of {fix[:7]} (`wrong-tools-key`): ~~")
    assert first.suggestion is None and pr.can_merge()

    back = pr.push({MOVED: lower})
    await app.settle()
    assert shown(first).startswith(f"**Back** as of {back[:7]}. **Error**")
    assert "+tools: Read, Grep" in pr.check.summary and not pr.can_merge()

    # Nothing that the App audits is left in the change.
    pr.force_push({"notes.txt": "x\n"})
    await app.settle()
    assert shown(first).startswith("**No longer in this pull") and len(pr.threads) == posted
    assert sum("wrong-tools-key" in c.body for c in pr.review_comments) == 1 and not pr.comments


async def test_what_is_only_silenced_is_not_called_fixed(github, app):
    repo = github.create_repo("acme/shop", FLEET)
    typo = agent("reviewer", extra="tools: Read, Grepp\n")
    pr = repo.open_pr({REVIEWER: typo})
    await app.settle()
    (thread,) = pr.threads
    configs = ['rules: {unknown-tool: "off"}\n', f"ignore: [{REVIEWER}]\n", "hosts: [codex]\n"]
    for config in configs:
        repo.commit({CONFIG: config})
        pr.rerun()
        await app.settle()
        assert pr.check.annotations == [] and "Fixed" not in thread.body, config

    repo.commit({CONFIG: None})
    pr.rerun()
    await app.settle()
    assert thread.suggestion == "tools: Read, Grep\n"
    pr.push({REVIEWER: typo.replace("name:", "# reaudit: ignore[unknown-tool]\nname:")})
    await app.settle()
    assert pr.check.annotations == [] and "Fixed" not in thread.body

    github.faults.add(503, "GET */git/trees/*", times=None)
    pr.push({REVIEWER: agent("reviewer")})
    await app.settle()
    assert not pr.can_merge() and "Fixed" not in thread.body and len(pr.threads) == 1


async def test_fixed_is_said_when_it_is_true_and_only_then(github, app):
    async def pushed(name, first, then, files=FLEET):
        pr = github.create_repo(f"acme/{name}", files).open_pr({REVIEWER: first, "x": "y\n"})
        await app.settle()
        then(pr) if callable(then) else pr.push(then)
        await app.settle()
        (thread,) = pr.threads
        return pr, thread

    # The agent gets a new name along with its file.
    _, thread = await pushed("renamed", misspelt(), {REVIEWER: None, OTHER: misspelt("other")})
    assert shown(thread).startswith("**Error**")
    prompt = agent("other", "Handles reviewer.", "allowed-tools: Read\n", "You are other.\n")
    _, thread = await pushed("reworded", misspelt(), {REVIEWER: None, OTHER: prompt})
    assert shown(thread).startswith("**Error**")

    # Only a host that the project does not use would skip it.
    odd = misspelt().replace("Handles", "Han\u2028dles")
    pr, thread = await pushed("notice", odd, lambda pr: pr.accept_suggestions())
    assert "Copilot" in pr.check.summary and shown(thread).startswith("**Fixed**")

    quiet = {CONFIG: 'rules: {not-loaded: "off"}\n'}
    _, thread = await pushed("hidden", misspelt(), {REVIEWER: "\n" + misspelt()}, quiet)
    assert shown(thread).startswith("**Error**")

    # The base gains the faulty file, so the fault is neither fixed nor back.
    pr, thread = await pushed(
        "landed", misspelt(), lambda pr: (pr.repo.commit({REVIEWER: misspelt()}), pr.rebase())
    )
    pr.press("Audit all")
    await app.settle()
    assert "wrong-tools-key" in pr.check.summary
    assert shown(thread).startswith("**No longer in this pull request**")


async def test_the_review_names_what_its_suggestions_leave(github, app):
    repo = github.create_repo("acme/shop", FLEET)
    alone = repo.open_pr({REVIEWER: misspelt()})
    more = repo.open_pr({REVIEWER: misspelt(), OTHER: "---\nname: other\n---\nYou help.\n"})
    await app.settle()
    assert alone.reviews[0].body == "1 suggested fix."
    assert more.reviews[0].body == "1 suggested fix. The reaudit check also has 1 error."


async def test_fixes_on_one_line_merge_and_files_come_worst_first(github, app):
    both = agent("reviewer", extra="tools: Read, Grepp, AskUserQuestion\n")
    pr = github.create_repo("acme/shop", FLEET).open_pr(
        {
            OTHER: agent("other", extra="tools: Read, Globb\n"),
            REVIEWER: both,
            MOVED: agent("moved", extra="model: sonet\ncolor: red\nallowed-tools: Read\n"),
        }
    )
    await app.settle()
    assert [c.path for c in pr.threads] == [MOVED, MOVED, OTHER, REVIEWER]
    assert shown(pr.threads[0]).startswith("**Error**")
    other, merged = pr.threads[2:]
    assert merged.suggestion == "tools: Read, Grep\n" and merged.body.count("**Warning**") == 2

    pr.push({REVIEWER: both.replace("Grepp", "Grep")})
    await app.settle()
    assert merged.body.count("**Fixed**") == merged.body.count("**Warning**") == 1

    # One more wrong name is news, and one fewer is neither news nor a fix.
    pr.push({OTHER: agent("other", extra="tools: Read, Globb, Grepp\n")})
    await app.settle()
    assert len(pr.threads) == 5 and "Fixed" not in other.body
    pr.push({OTHER: agent("other", extra="tools: Read, Grepp\n")})
    await app.settle()
    assert len(pr.threads) == 5 and "Fixed" in other.body and "Fixed" not in pr.threads[4].body


async def test_a_pair_is_followed_by_its_members_and_a_resolved_thread_stays_quiet(github, app):
    pr = github.create_repo("acme/shop", FLEET).open_pr(
        {OTHER: CODE, REVIEWER: agent("pr-reviewer", RIVAL)}, fork=True
    )
    await app.settle()
    (thread,) = pr.threads
    pr.resolve(thread, by="bob")
    pr.rename(OTHER, MOVED)
    await app.settle()
    assert len(pr.threads) == 1 and "Fixed" not in thread.body
    assert "```diff" in pr.check.summary  # a resolved suggestion cannot be accepted
    assert (
        "| `pr-reviewer` | unanswered |  | 1 warning open; thread resolved by `bob` |"
        in pr.check.summary
    )

    pr.push({MOVED: None})
    await app.settle()
    assert "Fixed" in thread.body and "| `pr-reviewer` | edited | `alice` |" in pr.check.summary
    assert "Record: 1 file edited, 1 collision resolved" in pr.check.summary


async def test_only_the_bots_own_untouched_markers_count(github, app):
    pr = github.create_repo("acme/shop", FLEET).open_pr({REVIEWER: misspelt()})
    await app.settle()
    (ours,) = pr.threads
    copies = [pr.review_comment(REVIEWER, 4, ours.body, author=a) for a in ("reaudit", "x[bot]")]
    pr.edit_comment(ours, ours.body + "\n\nAgreed.", by="bob")
    bodies = [comment.body for comment in (ours, *copies)]
    pr.push({"notes.txt": "x\n"})
    await app.settle()
    assert [c.author for c in pr.threads] == [BOT, "reaudit", "x[bot]", BOT]

    pr.accept_suggestions([pr.threads[-1]])
    await app.settle()
    assert "Fixed" in pr.threads[-1].body
    assert [comment.body for comment in (ours, *copies)] == bodies


async def test_the_cap_holds_until_comments_are_dealt_with(github, app):
    github.limits.lift_rates()
    change = {f".claude/agents/a{n}.md": misspelt(f"w{n}x") for n in range(28)}
    pr = github.create_repo("acme/shop", FLEET).open_pr(change)
    await app.settle()
    for n in range(101):  # more than a page of each
        pr.comment(f"Note {n}")
        pr.review_comment(".claude/agents/a0.md", 1, f"Note {n}")
    pr.rerun()
    await app.settle()
    pr.push({"notes.txt": "x\n"})
    await app.settle()
    ours = [c for c in pr.threads if c.author == BOT]
    assert len(ours) == 25 and "mends 3 other places" in pr.check.summary

    pr.accept_suggestions(ours[:5])
    await app.settle()
    pr.push({"notes.txt": "y\n"})
    await app.settle()
    assert sorted(c.path for c in pr.threads if c.author == BOT) == sorted(change)


async def test_the_verdict_stands_while_comments_cannot_be_read(github, app):
    github.faults.add("graphql-error", "POST */graphql", matching="reviewThreads", times=None)
    pr = github.create_repo("acme/shop", FLEET).open_pr({REVIEWER: misspelt()})
    await app.settle()
    assert pr.check.title == "1 error" and "+tools: Read" in pr.check.summary and not pr.reviews
    github.faults.clear()
    pr.rerun()
    await app.settle()
    assert len(pr.threads) == 1


async def test_a_removal_or_rename_is_unanswered_while_it_breaks_a_call(github, app):
    command, skill = ".claude/commands/ship.md", ".claude/skills/style/SKILL.md"
    lead = {OTHER: agent("lead", extra="skills: [style]\n"), skill: agent("style", body="Obey.\n")}
    call = 'Call the Agent tool with subagent_type: "reviewer".\n'
    repo = github.create_repo("acme/shop", lead | {REVIEWER: agent("reviewer"), command: call})
    pr = repo.open_pr({REVIEWER: agent("critic"), skill: None})
    await app.settle()
    assert "| `critic` | unanswered |  | 1 error open |" in pr.check.summary
    assert "| `style` | unanswered |  | 1 error open |" in pr.check.summary
    pr.push({command: call.replace("reviewer", "critic"), OTHER: agent("lead")})
    await app.settle()
    assert "Record: 4 files edited<" in pr.check.summary
