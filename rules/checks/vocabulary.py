"""The names that a config may use."""

from rules.model.config import Vocabulary
from rules.model.definition import HOST_IDS
from rules.model.rule import all_rules


def vocabulary() -> Vocabulary:
    return Vocabulary(hosts=tuple(HOST_IDS), rules=tuple(all_rules()))
