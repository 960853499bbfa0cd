import random
from itertools import combinations

import pytest

from rules.analysis.overlap import matches
from rules.analysis.overlap.pair import judge
from rules.analysis.overlap.profile import profile
from tests.overlap.fleets import described
from tests.overlap.word_statistics import descriptions, statistics
from tests.support.files import agent, write


def profiles(texts):
    return frozenset(profile(*text) for text in texts)


def found(members):
    result = matches.find_matches(members)
    verdicts = {frozenset(match[:2]): match.verdict for match in result}
    assert len(verdicts) == len(result)
    return verdicts


def every_pair(members):
    return {frozenset(pair): v for pair in combinations(members, 2) if (v := judge(*pair))}


@pytest.fixture
def judged(monkeypatch):
    pairs = []
    monkeypatch.setattr(matches, "judge", lambda a, b: pairs.append((a, b)) or judge(a, b))
    return pairs


@pytest.mark.parametrize("vocabulary", [60, 200, 1000])
def test_the_index_loses_no_verdict(vocabulary, monkeypatch):
    monkeypatch.setattr(matches, "ENOUGH", 1000)
    wordless = [("a", "Use it."), ("b", "use  it.")]
    members = profiles(described(150, seed=3, vocabulary=vocabulary) + wordless)
    expected = every_pair(members)
    assert {verdict.level for verdict in expected.values()} == {"warning", "related"}
    assert found(members) == expected


def test_after_one_change_only_that_description_is_judged(judged):
    texts = described(200, seed=5)
    found(profiles(texts))
    judged.clear()
    new = ("newcomer", texts[9][1] + " quickly")
    members = profiles([*texts[1:], new])
    assert found(members) == every_pair(members)
    assert judged
    assert all(profile(*new) in pair for pair in judged)


def test_siblings_from_one_template_are_never_judged(judged):
    text = "Owns the part{} service: its alerts, dashboards, runbooks and rollbacks."
    assert not found(profiles((f"part{n}-owner", text.format(n)) for n in range(300)))
    assert not judged


def test_a_mass_of_near_copies_costs_a_few_comparisons_each(judged):
    text = "Reviews pull requests for logic bugs, missing tests and unclear naming in a{}."
    members = profiles((f"copy{n}", text.format(n)) for n in range(300))
    assert set().union(*found(members)) == members
    assert len(judged) <= 300 * matches.ENOUGH


def test_a_search_that_is_cut_short_does_not_depend_on_earlier_ones():
    text = "Audits ledger entries for duplicate payments and currency rounding in b{}."
    copies = [(f"copy{n}", text.format(n)) for n in range(30)]
    others = described(20, seed=6)
    cold = found(profiles(copies + others))
    found(profiles(copies[-8:] + others))
    assert found(profiles(copies + others)) == cold


def test_an_edited_set_gets_the_answer_that_a_first_search_would(monkeypatch):
    monkeypatch.setattr(matches, "ENOUGH", 2)
    text = "Reconciles stock counts with supplier invoices and delivery notes in c{}."
    texts = [(f"copy{n}", text.format(n)) for n in range(25)] + described(60, seed=7, vocabulary=60)
    pick = random.Random(0)
    for _ in range(8):
        members = profiles(pick.sample(texts, 75))
        warm = found(members)
        matches._solved.clear()
        assert found(members) == warm
        assert len(warm) < len(every_pair(members))
    matches._solved.clear()  # these were cut short by another limit


def test_word_statistics_count_each_description_once_and_leave_out_rare_words(tmp_path):
    files = {f"{n}.md": agent(f"a{n}", f"Tunes queries for s{n % 4}.") for n in range(9)}
    files["b.toml"] = 'name = "b"\ndescription = "Explains queries."\n'
    table = statistics(descriptions(write(tmp_path, files)))
    assert table.splitlines()[1:] == ["5", "5 quer", "4 optimiz"]
