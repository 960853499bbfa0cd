import gc
import random
import weakref
from collections import Counter

from rules.hosts.load import load_fleet
from rules.model.config import Config
from rules.model.tallies import Tallies
from tests.support.files import agent, sources


def path_of(name):
    return f".claude/agents/{name}.md"


def fleet_of(topics):
    files = {path_of(name): agent(name, f"Use for {topic}.") for name, topic in topics.items()}
    return load_fleet(sources(files), Config())


def descriptions(readings):
    return [(readings[0].description, 1)]


def sizes(readings):
    return [("characters", len(readings[0].description))]


def test_running_totals_equal_new_ones_on_a_base_that_moves():
    pick, topics = random.Random(0), {"a": "soil"}
    tallies = Tallies(fleet_of(topics))
    for _ in range(40):
        name, topic = pick.choice("abcd"), pick.choice(["soil", "seeds", "watering", None])
        after = {key: value for key, value in (topics | {name: topic}).items() if value}
        fleet = fleet_of(after)
        pushed = tallies.changed(fleet, frozenset([path_of(name)]))
        # A total may be asked for at any step, or at none.
        for count in pick.sample([descriptions, sizes], pick.randint(0, 2)):
            assert dict(pushed.of(count)) == dict(Tallies(fleet).of(count))
        if pick.random() < 0.5:
            tallies, topics = pushed, after


def test_a_change_counts_only_its_own_files_and_leaves_the_origin_as_it_is():
    topics, counted = dict.fromkeys("abcd", "soil"), Counter()

    def count(readings):
        counted[readings[0].path] += 1
        return descriptions(readings)

    base = Tallies(fleet_of(topics))
    base.of(count)
    counted.clear()
    pushed = base.changed(fleet_of(topics | {"b": "seeds"}), frozenset([path_of("b")]))
    assert pushed.of(count) == {"Use for soil.": 3, "Use for seeds.": 1}
    assert counted == {path_of("b"): 2}
    assert base.of(count) == {"Use for soil.": 4}


def test_earlier_fleets_are_let_go():
    tallies = Tallies(fleet_of({"a": "soil"}))
    first = weakref.ref(tallies)
    for topic in ("seeds", "watering"):
        tallies = tallies.changed(fleet_of({"a": topic}), frozenset([path_of("a")]))
    gc.collect()
    assert first() is None
    assert tallies.of(descriptions) == {"Use for watering.": 1}
