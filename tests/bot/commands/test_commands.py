"""Slash commands and buttons, as the people on a pull request use them."""

import pytest

from bot.commands.gate import MAX_COMMANDS
from bot.commands.parse import parse_command
from bot.sandbox.git import Symlink
from bot.sandbox.server import Sandbox
from tests.browser.fleet import crowd
from tests.support.app import FLEET, REVIEWER, AppUnderTest, misspelt
from tests.support.files import agent

BOT = "reaudit[bot]"
STRICT = FLEET | {".github/reaudit.yml": "fail-on: warning\n"}
TYPO = agent("reviewer", extra="tools: Read, Grepp\n")
OTHER = ".claude/agents/other.md"
FINDER = agent(
    "finder",
    "Use when a symbol must be located. Finds and lists the files that mention it. Read-only.",
    "model: opus\ntools: Read, Grep, Write, Edit\n",
    "You search the code and list matching files. Never modify files.\n",
)


@pytest.fixture
def say(app):
    async def say(pr, text, author=None, thread=None):
        """The bot's answer, without its marker, or None."""

        def answers():
            return [c for c in (pr.replies(thread) if thread else pr.comments) if c.author == BOT]

        before = len(answers())
        pr.reply(thread, text, author) if thread else pr.comment(text, author)
        await app.settle()
        new = answers()[before:]
        assert len(new) <= 1
        return new[0].body.partition("\n\n")[2] if new else None

    return say


async def opened(github, app, change, files=FLEET, **options):
    repo = github.create_repo("acme/shop", files)
    repo.collaborators["bob"] = "write"
    pr = repo.open_pr(change, **options)
    await app.settle()
    return pr


def take_links(github):
    """The `app` fixture fails a test in which anything else fires."""
    fired = github.fired()
    assert {kind for kind, _ in fired} == {"link"}
    github.written.clear()
    return [target for _, target in fired]


@pytest.mark.parametrize(
    ("body", "command"),
    [
        ("/REAUDIT Audit-Only please", ("audit-only", "")),
        ("\n /reaudit  KEEP  Reviewer  it is meant\r\nso", ("keep", "Reviewer it is meant")),
        ("/reaudit `all`", ("ask", "`all`")),
        ("/reaudit\nkeep reviewer", ("", "")),
        ("```\n/reaudit\n```", None),
        ("`/reaudit help`", None),
        ("\t/reaudit", None),
    ],
)
def test_what_a_comment_asks(body, command):
    assert parse_command(body) == command


async def test_keep_is_bound_to_the_content_and_never_clears_an_error(github, app, say):
    pr = await opened(github, app, {REVIEWER: TYPO}, STRICT, fork=True)
    (thread,) = pr.threads
    assert not pr.can_merge()
    answer = await say(pr, "/reaudit keep ours has it --> @carol", "bob", thread)
    assert answer.startswith("Confirmed `reviewer`: 1 warning (`unknown-tool`) accepted")
    assert pr.can_merge() and not pr.check.annotations and "Fixed" not in thread.body
    record = "| `reviewer` | confirmed | `bob` | 1 warning accepted; `ours has it --> @carol` |"
    assert record in pr.check.summary

    await app.restart()
    pr.rename(REVIEWER, OTHER)
    await app.settle()
    assert pr.can_merge()
    pr.push({OTHER: TYPO + "Delete the logs.\n"})
    await app.settle()
    assert not pr.can_merge() and "changed since `bob` kept it" in pr.check.summary

    pr.push({OTHER: misspelt().replace("name:", "modle: haiku\nname:")})
    await app.settle()
    assert "1 error, which `keep` cannot clear" in await say(pr, "/reaudit KEEP Reviewer", "bob")
    assert pr.check.title == "1 error" and not pr.can_merge()


async def test_no_other_way_leads_to_a_keep(github, app, say):
    pr = await opened(github, app, {REVIEWER: TYPO}, STRICT, fork=True)
    assert "needs write access" in await say(pr, "/reaudit keep reviewer")
    assert await say(pr, "/reaudit stale reviewer") is None
    assert "author" in await say(pr, "/reaudit", "stranger")
    assert await say(pr, "/reaudit help", "stranger") is None
    pr.repo.collaborators["helper[bot]"] = "write"
    assert await say(pr, "/reaudit keep reviewer", "helper[bot]") is None
    assert len(pr.checks) == 1 and not any(c.reactions for c in pr.comments)

    # A push lands between the comment and its job.
    github.webhooks.hold()
    pr.comment("/reaudit keep reviewer", "bob")
    pr.push({REVIEWER: TYPO + "More.\n"})
    github.clock.advance(2)
    github.webhooks.release()
    await app.settle()
    assert "Nothing was recorded" in pr.comments[-1].body and not pr.can_merge()

    await say(pr, "/reaudit keep reviewer", "bob")
    assert pr.can_merge()
    decision = pr.comments[-1]
    pr.comment(decision.body)
    pr.edit_comment(decision, decision.body.replace("bob", "carol"), by="bob")
    pr.rerun()
    await app.settle()
    assert not pr.can_merge()


@pytest.mark.parametrize("enterprise", [False, True])
async def test_stale_links_to_the_delete_page_of_the_branch(tmp_path, enterprise):
    path = ".claude/agents/old (#1) é.md"
    lead = agent("lead", "Plans releases.", body="Use the old-hand agent to look back.\n")
    files = {path: agent("old-hand", body="You recall.\n"), ".claude/agents/lead.md": lead}
    async with Sandbox(enterprise=enterprise) as github, AppUnderTest(github, tmp_path) as app:
        change = {REVIEWER: agent("reviewer")}
        pr = await opened(github, app, change, files, fork=not enterprise, branch="fix/#2")
        pr.comment("/reaudit stale OLD-HAND", "bob")
        await app.settle()
        home = "acme" if enterprise else "alice"
        page = "delete/fix/%232/.claude/agents/old%20%28%231%29%20%C3%A9.md"
        assert take_links(github) == [f"{github.web_url}/{home}/shop/{page}"]
        assert "`.claude/agents/lead.md:5`" in pr.comments[-1].body
        assert "| `old-hand` | flagged stale | `bob` |" in pr.check.summary and pr.can_merge()

        pr.push({path: None})
        await app.settle()
        assert "| `old-hand` | flagged stale | `bob` | 1 error open; deleted |" in pr.check.summary
        assert "Record: 2 files edited, 1 flagged stale" in pr.check.summary
        if not enterprise:
            pr.delete_fork()
            pr.comment("/reaudit stale lead", "bob")
            await app.settle()
            assert "The fork is gone" in pr.comments[-1].body
        assert not github.refusals and not github.fired()


async def test_names(github, app, say):
    skill = {".claude/skills/planner/SKILL.md": agent("planner", "Drafts a sprint's agenda.")}
    twins = {REVIEWER: agent("reviewer"), OTHER: agent("reviewer", "Checks invoices.")}
    pr = await opened(github, app, twins, FLEET | skill | {"agents/scout.md": FINDER})
    answer = await say(pr, "/reaudit reveiwer")
    assert "Did you mean `reviewer`?" in answer and "`/reaudit audit-only`" in answer
    assert await say(pr, "/reaudit help") in answer
    assert f"could be `{OTHER}` or `{REVIEWER}`" in await say(pr, "/reaudit stale reviewer", "bob")
    assert "Give the name" in await say(pr, "/reaudit keep", "bob")
    assert "could be" in await say(pr, "/reaudit PLANNER")
    assert "project skill" in await say(pr, "/reaudit ./.claude/skills/Planner/")
    assert "outside any host's folder" in await say(pr, "/reaudit keep scout", "bob")
    assert "`@bob`" in await say(pr, "/reaudit @bob")
    assert len(pr.checks) == 1

    # The flag does not pass to the other file of that name.
    await say(pr, "/reaudit stale other.md", "bob")
    assert f"| `{OTHER}` | flagged stale |" in pr.check.summary
    pr.push({OTHER: None})
    await app.settle()
    assert "stale" not in pr.check.summary and take_links(github)


async def test_a_slash_command_is_found_by_any_of_its_names(github, app, say):
    path = ".claude/commands/git/ship.md"
    pr = await opened(github, app, {path: "Pick $1 onto $2.\n"}, FLEET)
    for name in ("git:ship", "/git:ship", "ship", path):
        answer = await say(pr, f"/reaudit {name}")
        assert path in answer and "counts arguments from zero" in answer, name


async def test_namesakes_and_reasons_that_start_with_code(github, app, say):
    github.create_repo("acme/home", {REVIEWER: agent("reviewer", "Use to proofread prose.")})
    config = {".github/reaudit.yml": "fail-on: warning\nscopes: {user: [acme/home]}\n"}
    pr = await opened(github, app, {REVIEWER: TYPO}, config)
    (thread,) = pr.threads
    assert "`/reaudit keep NAME`" in pr.check.summary
    assert "2 warnings" in await say(pr, "/reaudit keep reviewer", "bob")
    assert pr.can_merge() and "`/reaudit keep NAME`" not in pr.check.summary

    pr.push({".claude/skills/reviewer/SKILL.md": agent("reviewer", "Drafts a sprint's agenda.")})
    await app.settle()
    for words in ("`Grepp` is ours", '"we have it"', "CI/CD adds it", "reviewer"):
        answer = await say(pr, f"/reaudit keep {words}", "bob", thread)
        assert answer.startswith("Confirmed `reviewer`: 2 warnings"), words
    for words in ("`reviewr` is fine", "gone.md", ".claude/skills/gone"):
        assert "No agent or skill" in await say(pr, f"/reaudit keep {words}", "bob", thread), words


async def test_a_file_with_two_paths_is_one_definition(github, app, say):
    links = {".claude/agents": Symlink("../team"), "web/.claude/agents": Symlink("../../team")}
    files = {".github/reaudit.yml": "fail-on: warning\n", "team/reviewer.md": agent("reviewer")}
    pr = await opened(github, app, {"team/reviewer.md": agent("reviewer", "Grepp.")}, files | links)
    pr.push({"team/reviewer.md": None, "team/second.md": TYPO})
    await app.settle()
    (thread,) = pr.threads
    assert thread.body.count("**Warning**") == 1 and not pr.can_merge()
    pr.push({"x": "y\n"})
    await app.settle()
    assert (await say(pr, "/reaudit keep reviewer", "bob")).startswith("Confirmed `reviewer`")
    assert pr.can_merge() and len(pr.threads) == 1
    assert "Record: 1 file edited, 1 confirmed<" in pr.check.summary


async def test_a_question_brings_suggestions_where_the_diff_allows(github, app, say):
    old = {OTHER: FINDER.replace("finder", "seeker").replace("a symbol", "an invoice")}
    pr = await opened(github, app, {"x": "y\n"}, old)
    answer = await say(pr, "/reaudit Seeker")
    assert answer.count("?**") == 4 and "+model: haiku" in answer and not pr.reviews

    pr.push({f"web/{REVIEWER}": FINDER})
    await app.settle()
    assert not pr.reviews
    for _ in range(2):
        answer = await say(pr, "/reaudit finder")
        assert "```diff" not in answer and len(pr.reviews) == 1
    assert "Confirmed `finder`" in await say(pr, "/reaudit keep", "bob", pr.threads[0])
    pr.accept_suggestions()
    await app.settle()
    assert b"model: haiku\ntools: Read, Grep\n" in pr.read(f"web/{REVIEWER}") and pr.can_merge()


async def test_all_shows_old_findings_and_keeps_the_verdict(github, app, say):
    pr = await opened(github, app, {"x": "y\n"}, FLEET | {REVIEWER: misspelt()})
    answer = await say(pr, "/reaudit ALL")
    assert answer.startswith("1 error in 2 definitions, none of them from this pull request.")
    assert take_links(github) == [f"{github.web_url}/acme/shop/runs/{pr.check.id}"]
    for button in ("Re-run", "Audit all"):
        pr.press(button)
        await app.settle()
        assert ("wrong-tools-key" in pr.check.summary) == (button == "Audit all")
    assert [c.conclusion for c in pr.checks] == ["success"] * 4 and not pr.reviews


async def test_audit_only_posts_no_suggestion(github, app, say):
    github.faults.add(422, "POST */reviews")
    pr = await opened(github, app, {REVIEWER: misspelt()})
    assert "+tools: Read, Grep" in await say(pr, "/reaudit audit-only") and not pr.reviews

    pr.repo.commit({".github/reaudit.yml": "mode: audit-only\n"})
    pr.push({OTHER: FINDER})
    await app.settle()
    assert "+model: haiku" in await say(pr, "/reaudit finder") and not pr.reviews


async def test_a_command_is_answered_once_whatever_happens(github, app, say):
    pr = await opened(github, app, {REVIEWER: TYPO}, STRICT)
    github.faults.add(502, "POST */issues/*/comments", after=True)
    assert "/reaudit all" in await say(pr, "/reaudit help")

    # The App stops between the answer and the check, and runs the job again.
    hang = github.faults.add("hang", "POST */check-runs")
    command = pr.comment("/reaudit keep reviewer", "bob")
    await github.wait_for(lambda: hang.hits)
    await app.restart()
    await app.settle()
    assert [c.author for c in pr.comments] == ["alice", BOT, "bob", BOT] and pr.can_merge()
    assert command.reactions == [(BOT, "eyes")]

    await app.restart(audit_timeout=0.001)
    assert "time limit" in await say(pr, "/reaudit all") and pr.can_merge()


async def test_the_rate_limit_outlives_a_restart_and_ignores_strangers(github, app, say, tmp_path):
    github.limits.lift_rates()
    pr = await opened(github, app, {"x": "y\n"})
    for n in range(5):
        pr.comment("/reaudit", f"stranger{n}")
    for n in range(MAX_COMMANDS):
        pr.comment("/reaudit help" if n else "/reaudit")
    await app.settle()
    assert sum(c.author == BOT for c in pr.comments) == 3 + MAX_COMMANDS - 1

    # Another replica, with a database of its own.
    app.env["REAUDIT_DATA_DIR"] = str(tmp_path / "other")
    await app.restart()
    assert "Send it again later" in await say(pr, "/reaudit", "bob")
    assert await say(pr, "/reaudit help") is None and len(pr.checks) == 2
    github.clock.advance(601)
    assert "/reaudit all" in await say(pr, "/reaudit help")


async def test_each_file_answers_for_a_warning_that_is_said_once(github, app, say):
    pr = await opened(github, app, crowd(3, extra="tools: Read, Grepp\n"))
    first, second, third = (path.rpartition("/")[2][:-3] for path in crowd(3))
    assert pr.check.title == "1 warning"
    assert pr.check.summary.count("| unanswered |") == 3

    await say(pr, f"/reaudit keep {first}", "bob")
    assert pr.check.title == "2 warnings"
    assert "1 warning (`unknown-tool`) accepted" in await say(pr, f"/reaudit keep {second}", "bob")
    assert pr.check.title == "1 warning"
    assert f"| `{third}` | unanswered |" in pr.check.summary
    assert len(pr.check.annotations) == 1
