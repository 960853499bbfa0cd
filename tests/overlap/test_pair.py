from itertools import combinations

import pytest

from rules.analysis.overlap.lexicon import terms
from rules.analysis.overlap.pair import judge, odds
from rules.analysis.overlap.profile import Profile
from rules.analysis.overlap.quotes import shared_claims
from rules.analysis.overlap.signs import SIGNS
from tests.overlap.fleets import described

REVIEWER = (
    "code-reviewer",
    "Reviews pull requests for logic bugs, missing tests and unclear naming. Use after a change.",
)
LEDGER = ("ledger-auditor", "Audits ledger entries for duplicate payments and currency rounding.")


def level(a, b):
    forth, back = judge(Profile(*a), Profile(*b)), judge(Profile(*b), Profile(*a))
    assert forth == back
    return forth and forth.level


@pytest.mark.parametrize(
    "forms",
    [
        "migrate migrates migrating migration migrations migrator",
        "implement implements implementation implementing",
        "manage manager management",
        "debug debugger debugging diagnose",
        "query queries",
        "create creating creation generator",
        "docs documentation documents",
        "k8s Kubernetes",
        "PR PRs pull request pull-requests",
    ],
)
def test_forms_of_a_word_are_one_term(forms):
    assert len(set(terms(forms))) == 1


def test_languages_that_differ_by_a_sign_stay_apart():
    assert len(set(terms("C C# C++"))) == 3


@pytest.mark.parametrize("text", [REVIEWER[1], "Helps.", "Use when needed.", "代码审查", "!!!"])
def test_one_description_under_rival_names_always_warns(text):
    assert level(("python-pro", text), ("rust-pro", f" {text.upper()}")) == "warning"


@pytest.mark.parametrize("name", ["code-reviewer-2", "code-checker", "second-opinion", "rust-pro"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Reviews", "Inspects"),
        ("logic bugs, missing", "subtle errors, absent"),
        ("unclear naming", "poor style"),
        ("a change.", "a change. Reports by severity."),
        (" Use after a change.", ""),
    ],
)
def test_a_near_copy_warns_whatever_it_is_called(name, old, new):
    assert level(REVIEWER, (name, REVIEWER[1].replace(old, new))) == "warning"


@pytest.mark.parametrize(
    ("text", "one", "other"),
    [
        ("Deploys the current branch to {} and checks its health.", "staging", "production"),
        ("Writes the {} summary of merged pull requests and open incidents.", "daily", "weekly"),
        ("{} the local docker compose environment with seeded data.", "Starts", "Stops"),
        ("{} a locale: its messages, the language picker and the tests.", "Adds", "Removes"),
        ("{} a database migration for the billing service, safely.", "Writes", "Reviews"),
    ],
)
def test_a_near_copy_for_the_opposite_job_is_no_overlap(text, one, other):
    assert level(("deploy", text.format(one)), ("ship", text.format(other))) is None


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("release-beta", "a release", "a beta release"),
        ("release-announce", "to npm", "to npm, and announces it"),
        ("release-bulk", "a release", "several releases"),
    ],
)
def test_a_variant_that_its_name_announces_does_not_warn(name, old, new):
    text = "Cuts a release: raises the version, tags the commit and publishes to npm."
    assert level(("release", text), (name, text.replace(old, new))) != "warning"
    assert level(("release", text), ("ship", text.replace(old, new))) == "warning"


def test_a_near_copy_warns_in_a_script_without_spaces():
    text = "审查代码变更中的逻辑错误和缺失的测试"
    assert level(("one", text), ("two", text.replace("逻辑", "严重"))) == "warning"


def test_a_copy_of_a_description_that_names_itself_warns():
    text = f"{REVIEWER[1]} <example>I will use the code-reviewer agent.</example>"
    assert level(("code-reviewer", text), ("critic", text.replace("logic", "real"))) == "warning"


def test_a_paraphrase_warns():
    a = ("sql-tuner", "Tunes slow SQL queries with indexes and query plans.")
    b = ("query-optimizer", "Optimizes slow queries by analysing their plans and adding indexes.")
    assert level(a, b) == "warning"


def test_the_same_job_in_other_words_warns():
    a = ("commit-writer", "Writes conventional commit messages from the staged git diff.")
    b = ("git-commit", "Use to commit: stages files, then drafts a conventional commit message.")
    assert level(a, b) == "warning"


@pytest.mark.parametrize(
    ("name", "one", "other"),
    [
        ("{}-pro", "Python", "Rust"),
        ("{}-pro", "C#", "C++"),
        ("{}-pro", "Gleam", "Nim"),
        ("{}-engineer", "AWS", "Azure"),
        ("{}-reviewer", "frontend", "backend"),
        ("{}-owner", "billing", "shipping"),
        ("react{}-migrator", "18", "19"),
        ("convert-{}", "csv-to-json", "json-to-csv"),
        ("helper-{}", "1", "2"),
    ],
)
def test_rivals_and_templated_siblings_are_no_overlap(name, one, other):
    text = "Expert in {0} code: concurrency, packaging, profiling and tests. Use for {0} services."
    assert level(*[(name.format(x).lower(), text.format(x)) for x in (one, other)]) is None


def test_a_generalist_narrowed_to_one_product_is_no_copy():
    text = "Tunes slow {}queries by reading plans and adding indexes."
    narrowed = ("mysql-tuner", text.format("MySQL "))
    assert level(("query-tuner", text.format("")), narrowed) != "warning"


def test_a_shared_closing_sentence_is_no_overlap():
    tail = " Part of the Acme toolbox, which runs in terminals, editors and nightly pipelines."
    assert level((REVIEWER[0], REVIEWER[1] + tail), (LEDGER[0], LEDGER[1] + tail)) is None


@pytest.mark.parametrize(
    "boundary",
    [
        "For style, use code-reviewer instead.",
        "Runs before code-reviewer.",
        "Unlike `tools:code-reviewer`, it is quick.",
        "Not for unclear naming.",
        "Do not use for naming questions.",
        "Leave naming to others.",
    ],
)
def test_a_boundary_quiets_a_near_copy(boundary):
    text = REVIEWER[1].replace(" and unclear naming", "")
    assert level(REVIEWER, ("bug-finder", text)) == "warning"
    assert level(REVIEWER, ("bug-finder", f"{text} {boundary}")) is None


@pytest.mark.parametrize(
    "aside", ["Not for spreadsheets.", "See my-code-reviewer-notes.", "Never guesses."]
)
def test_a_boundary_against_something_else_does_not(aside):
    assert level(REVIEWER, ("bug-finder", f"{REVIEWER[1]} {aside}")) == "warning"


def test_a_plain_word_names_the_other_only_where_it_is_used_as_a_name():
    original = ("reviewer", REVIEWER[1])
    assert level(original, ("critic", f"A strict reviewer. {REVIEWER[1]}")) == "warning"
    assert level(original, ("critic", f"{REVIEWER[1]} Otherwise use reviewer.")) is None


def test_a_boundary_counts_at_the_end_of_a_long_description():
    text = REVIEWER[1] + " It reads each hunk twice." * 200
    assert level(("a-b", text), ("c-d", f"{text} For style, use a-b instead.")) is None


def test_a_pair_needs_no_common_subject_in_its_names():
    a = ("ui-designer", "Designs component libraries, design tokens and responsive layouts.")
    b = ("theme-builder", "Builds a UI theme from design tokens, for component libraries.")
    assert level(a, b)


def test_one_quoted_trigger_in_both_counts_for_much():
    a = ("cache-tuner", "Tunes the cache and its memory. Use when told {}, or for evictions.")
    b = ("cache-doctor", "Repairs the cache after a restart. Use for {}, or for lost keys.")

    def odds_with(trigger):
        return odds(*(Profile(name, text.format(trigger)) for name, text in (a, b)))

    assert odds_with('"the cache is slow"') > odds_with("the cache is slow") + 1


def test_giving_up_early_changes_no_odds_that_are_within_reach():
    profiles = [Profile(*text) for text in described(40, seed=1, vocabulary=40)]
    for a, b in combinations(profiles, 2):
        assert all(0 <= sign.measure(a, b) <= 1 + 1e-9 for sign in SIGNS)
        assert max(odds(a, b, least=-1), -1) == max(odds(a, b), -1)


@pytest.mark.parametrize(
    ("one", "other", "said"),
    [
        (
            "Use this agent when optimizing slow SQL queries with indexes, or for type/reference.",
            "Speeds up a slow SQL query. Knows type/reference.",
            "optimize slow SQL queries",
        ),
        (
            "Handles search. Use when someone says 'my search is slow', or for tuning.",
            "Finds out why a search is slow, and tunes it.",
            "my search is slow",
        ),
        (
            "Expert cloud architect specializing in cost reports and budgets.",
            "Senior cloud architect for cost reports.",
            "cost reports",
        ),
        ("Helps.", "Helps.", "Helps."),
    ],
)
def test_the_contested_request_is_shown_as_a_person_would_say_it(one, other, said):
    a, b = Profile("one", one), Profile("two", other)
    assert shared_claims(a, b) == shared_claims(b, a) == (said,)


def test_a_closing_sentence_that_both_have_is_not_the_request():
    tail = " Prefers current vendor documentation over remembered knowledge."
    a, b = Profile("one", f"Deploys edge workers.{tail}"), Profile("two", f"Edge workers.{tail}")
    assert "edge workers" in shared_claims(a, b)[0].lower()
