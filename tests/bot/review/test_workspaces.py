"""An audit process keeps whole repositories, and no more of them than fit."""

from bot.review.workspaces import SPARE_BLOBS, Workspaces
from rules.model.config import Config
from rules.model.snapshot import Blobs
from rules.model.sources import Sources
from rules.review import BlobsNeeded, Request, build_report
from tests.support.files import agent, snapshot

FLEET = {f".claude/agents/a{n}.md": agent(f"a{n}") for n in range(10)}
EDITED = ".claude/agents/a0.md"


def push(workspaces, repository, text="More.\n", sent=FLEET, unreadable=()):
    """The report, or else the paths that the audit asks for; and the blobs that are kept."""
    blobs = Blobs()
    base, head = snapshot(FLEET, blobs), snapshot(FLEET | {EDITED: FLEET[EDITED] + text}, blobs)
    blobs.forget(base.entries[path].oid for path in FLEET if path not in sent)
    blobs.known |= {base.entries[path].oid: "GitHub did not send it" for path in unreadable}
    with workspaces.serving(repository, Request(Sources(head), Config(), base)) as request:
        try:
            return build_report(request), head.blobs.known
        except BlobsNeeded as needed:
            return {entry.path for entry in needed.entries}, head.blobs.known


def test_the_least_recent_repository_goes_whole_and_the_one_in_use_never():
    workspaces = Workspaces(max_bytes=1)
    push(workspaces, 1)
    assert push(workspaces, 1, sent=())[0].passed
    push(workspaces, 2)
    assert push(workspaces, 1, sent=())[0] == set(FLEET)


def test_repositories_that_fit_stay_warm_and_apart():
    workspaces = Workspaces()
    push(workspaces, 1)
    assert push(workspaces, 2, sent=())[0] == set(FLEET)
    assert push(workspaces, 1, sent=())[0].passed


def test_blobs_of_past_pushes_are_cleared_away():
    workspaces = Workspaces()
    counts = [len(push(workspaces, 1, f"Push {n}.\n")[1]) for n in range(3 * SPARE_BLOBS)]
    assert max(counts) <= len(FLEET) + SPARE_BLOBS + 2


def test_a_blob_that_could_not_be_read_is_asked_for_again():
    workspaces, lost = Workspaces(), ".claude/agents/a3.md"
    push(workspaces, 1, unreadable=[lost])
    assert push(workspaces, 1, sent=())[0] == {lost}
