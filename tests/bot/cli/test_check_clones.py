"""`reaudit check` in clones that hold only part of the repository."""

import pytest

from tests.support.files import agent, cli
from tests.support.repos import Checkout

OLD, NEW = ".claude/agents/old.md", ".claude/agents/new.md"
UNRELATED = {f"data/{number}.txt": f"{number}\n" for number in range(200)}


def misspelt(name):
    return agent(name, extra="allowed-tools: Read\n")


@pytest.fixture
def origin(tmp_path):
    repo = Checkout(tmp_path / "origin", {OLD: misspelt("old"), "src/a.py": "", **UNRELATED})
    repo.git("config", "uploadpack.allowFilter", "true")
    return repo


@pytest.fixture
def clone(origin, tmp_path):
    def make(*options, only=None):
        path = tmp_path / "clone"
        options += ("--config=gc.auto=0",)  # or git merges the packs that `fetches` counts
        origin.git("clone", "-q", "--no-checkout", *options, origin.path.as_uri(), str(path))
        if only:
            origin.git("-C", str(path), "sparse-checkout", "set", only)
        origin.git("-C", str(path), "checkout", "-q")
        return path

    return make


def check(path, *options):
    return cli("check", path, "--no-user", "--format=json", *options)


def faulty(run):
    return [finding["path"] for finding in run.json["findings"] if finding["severity"] == "error"]


def fetches(path):
    return len(list((path / ".git/objects/pack").glob("*.promisor")))


@pytest.mark.parametrize("options", [[], ["--filter=blob:none"]], ids=["full", "blobless"])
def test_a_sparse_clone_is_read_whole(origin, clone, options):
    origin.commit({NEW: misspelt("new")}, "change")
    path = clone(*options, only="src")
    assert not (path / ".claude").exists()
    run = check(path, "--base=origin/main")
    assert (run.code, faulty(run)) == (1, [NEW])
    assert faulty(check(path)) == [NEW, OLD]


def test_a_sparse_clone_has_the_config_and_the_files_that_prompts_name(origin, clone):
    origin.commit({".github/reaudit.yml": "rules:\n  wrong-tools-key: off\n"})
    skill = agent("notes", body="Follow [the list](../../../data/7.txt).\n")
    origin.commit({NEW: misspelt("new"), ".claude/skills/notes/SKILL.md": skill}, "change")
    path = clone("--filter=blob:none", only=".claude")
    assert check(path, "--base=origin/main").json == check(origin.path, "--base=main").json


def test_a_fix_outside_a_sparse_checkout_names_the_cause(clone):
    path = clone(only="src")
    run = cli("check", path, "--no-user", "--fix")
    assert (run.code, "sparse checkout" in run.err) == (2, True), run.err
    assert not (path / OLD).exists()


@pytest.mark.parametrize("only", [".claude", None], ids=["sparse", "checked out"])
def test_a_blobless_clone_is_not_fetched_blob_by_blob(origin, clone, only):
    edits = dict.fromkeys(list(UNRELATED)[:100], "edited\n")
    origin.commit({OLD: agent("old"), NEW: misspelt("new"), **edits}, "change")
    path = clone("--filter=blob:none", only=only)
    before = fetches(path)
    assert faulty(check(path, "--base=origin/main")) == [NEW]
    assert fetches(path) - before == 1


def test_a_blobless_clone_that_cannot_fetch_does_not_pass(origin, clone):
    origin.commit({NEW: misspelt("new")}, "change")
    path = clone("--filter=blob:none", only="src")
    origin.path.rename(origin.path.with_name("gone"))
    run = check(path, "--base=origin/main")
    assert (run.code, "partial clone" in run.err) == (2, True), run.err
