"""How much of a request the descriptions take."""

from collections.abc import Iterable

from rules.model.definition import Definition

CHARACTERS_PER_TOKEN = 4  # an estimate: the hosts' tokenisers are not published
MARKUP = len("- : \n")  # around each name and description


def listing_size(definitions: Iterable[Definition], unit: str = "tokens") -> int:
    characters = sum([MARKUP + len(str(d.name)) + len(str(d.description)) for d in definitions])
    return characters // CHARACTERS_PER_TOKEN if unit == "tokens" else characters
