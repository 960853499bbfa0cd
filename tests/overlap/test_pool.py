import random
from itertools import combinations

import pytest

from rules.analysis.overlap import pool, signs
from rules.analysis.overlap.copies import is_copy
from rules.analysis.overlap.index import Index
from rules.analysis.overlap.pair import BEST_ODDS, RELATED, are_siblings, judge
from rules.analysis.overlap.pool import OverlapPool
from rules.analysis.overlap.profile import Profile
from rules.analysis.overlap.signs import FLOOR, cosine
from tests.overlap.fleets import described, fleet_of
from tests.overlap.word_statistics import descriptions, statistics
from tests.support.files import agent, write


def pool_of(texts):
    return OverlapPool.of(fleet_of(texts))


def changed(earlier, texts):
    fleet = fleet_of(texts)
    return earlier.changed(fleet, {*earlier.by_path, *fleet.by_path})


def found(members, paths=None):
    result = members.matches(paths)
    verdicts = {frozenset(one.path for one in m.by_path): m.verdict for m in result}
    assert len(verdicts) == len(result)
    return verdicts


def every_pair(members):
    pairs = combinations(members.members(), 2)
    return {frozenset((a.path, b.path)): v for a, b in pairs if (v := judge(a.profile, b.profile))}


def retold(texts):
    """For each, another that has some of its words, in another order."""
    pick, found = random.Random(0), []
    for number, (_, text) in enumerate(texts):
        words = pick.sample(text.split(), len(text.split()) // 3)
        found.append((f"{words[0]}-r{number}", " ".join([*words, "quietly", f"w{number}x"])))
    return found


@pytest.fixture
def judged(monkeypatch):
    pairs = []
    monkeypatch.setattr(pool, "judge", lambda a, b: pairs.append((a, b)) or judge(a, b))
    return pairs


@pytest.mark.parametrize("vocabulary", [60, 200, 1000])
def test_the_index_loses_no_verdict(vocabulary, monkeypatch):
    monkeypatch.setattr(pool, "ENOUGH", 1000)
    wordless = [("a", "Use it."), ("b", "use  it.")]
    texts = described(110, seed=3, vocabulary=vocabulary)
    members = pool_of(texts + retold(texts[:40]) + wordless)
    expected = every_pair(members)
    assert {v.level for v in expected.values() if not v.is_copy} == {"warning", "related"}
    assert found(members) == expected


@pytest.mark.parametrize("vocabulary", [30, 300, 1000])
def test_the_index_keeps_each_pair_above_the_floor_and_few_below(vocabulary):
    texts = [*described(120, seed=4, vocabulary=vocabulary), ("echo", "review code " * 700)]
    profiles = [Profile(*text) for text in texts]
    index, kept, due = Index(profiles), 0, 0
    for one in profiles:
        near = index.near(one)
        for at, other in enumerate(profiles):
            is_touching = signs.name_taken_up(one, other) or signs.role_claimed(one, other)
            is_due = is_copy(one, other) or bool(is_touching and cosine(one, other) >= FLOOR)
            assert near >> at & 1 or not is_due or are_siblings(one, other)
            due += is_due
        kept += near.bit_count()
    assert len(profiles) < due and kept < 3 * due


def test_no_verdict_is_within_reach_of_a_pair_that_the_index_takes_for_strangers():
    absent = (signs.share_a_trigger, signs.name_taken_up, signs.role_claimed)
    weights = dict(signs.SIGNS)
    reach = BEST_ODDS + weights[signs.unclaimed_subjects] - sum(map(weights.get, absent))
    assert reach < RELATED


@pytest.mark.parametrize("names", [("agent", "pro"), ("tuner", "agent"), ("one-x", "two-y")])
def test_the_index_keeps_a_pair_whose_names_say_nothing(names):
    texts = 'Use for "cache is slow" and evictions.', 'Repairs a slow cache. Say "cache is slow".'
    members = pool_of(list(zip(names, texts, strict=True)))
    assert found(members) == every_pair(members) != {}


def test_a_sentence_that_all_descriptions_share_makes_no_pairs_to_judge(judged):
    text = "Owns aN, bN, cN, dN, eN, fN and gN. Built by Zorblax Quuxware for Frobnitz."
    members = pool_of((f"a{n}x", text.replace("N", f"{n}x")) for n in range(200))
    assert cosine(*(member.profile for member in members.members()[:2])) > FLOOR
    assert not found(members)
    assert not judged


def test_after_one_change_only_that_description_and_its_matches_are_judged(judged):
    texts, path = described(200, seed=5), ".claude/agents/newcomer.md"
    members = changed(pool_of(texts), [*texts[1:], ("newcomer", texts[9][1] + " quickly")])
    expected = {pair: verdict for pair, verdict in every_pair(members).items() if path in pair}
    assert found(members, [path]) == expected != {}
    concerned = {member.profile for member in members.members(set().union(*expected))}
    assert not any(concerned.isdisjoint(pair) for pair in judged)


def test_siblings_from_one_template_are_never_judged(judged):
    text = "Owns the part{} service: its alerts, dashboards, runbooks and rollbacks."
    assert not found(pool_of((f"part{n}-owner", text.format(n)) for n in range(300)))
    assert not judged


def test_a_mass_of_near_copies_costs_a_few_comparisons_each(judged):
    text = "Reviews pull requests for logic bugs, missing tests and unclear naming in a{}."
    members = pool_of((f"copy{n}", text.format(n)) for n in range(300))
    assert set().union(*found(members)) == members.by_path.keys()
    assert len(judged) <= 300 * pool.ENOUGH


def test_an_edited_pool_gives_the_answer_that_a_new_one_would(monkeypatch):
    monkeypatch.setattr(pool, "ENOUGH", 2)
    text = "Reconciles stock counts with supplier invoices and delivery notes in c{}."
    texts = [(f"copy{n}", text.format(n)) for n in range(25)] + described(60, seed=7, vocabulary=60)
    pick, members = random.Random(0), pool_of(texts)
    for _ in range(8):
        chosen = pick.sample(texts, 82)
        members, expected = changed(members, chosen), found(pool_of(chosen))
        for path in pick.sample(sorted(members.by_path), 10):
            assert found(members, [path]) == {p: v for p, v in expected.items() if path in p}
        assert found(members) == expected
        assert len(expected) < len(every_pair(members))


def test_a_pool_is_right_before_and_after_too_many_of_its_members_are_stale(monkeypatch):
    monkeypatch.setattr(pool, "MOST_STALE", 5)
    monkeypatch.setattr(pool, "ENOUGH", 1000)
    texts = described(70, seed=7, vocabulary=60)
    members, stale = pool_of(texts[:40]), []
    for start in range(1, 13):
        members = changed(members, texts[start : start + 40])
        assert found(members) == every_pair(members) != {}
        stale.append(len(members._stale))
    assert max(stale) <= 5 and 0 in stale


def test_word_statistics_count_each_description_once_and_leave_out_rare_words(tmp_path):
    files = {f"{n}.md": agent(f"a{n}", f"Tunes queries for s{n % 4}.") for n in range(9)}
    files["b.toml"] = 'name = "b"\ndescription = "Explains queries."\n'
    table = statistics(descriptions(write(tmp_path, files)))
    assert table.splitlines()[1:] == ["5", "5 quer", "4 optimiz"]
