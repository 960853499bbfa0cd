"""How much of a request the descriptions take."""

from rules.model.definition import Definition

CHARACTERS_PER_TOKEN = 4  # an estimate: the hosts' tokenisers are not published
MARKUP = len("- : \n")  # around each name and description


def listed_characters(definition: Definition) -> int:
    return MARKUP + len(str(definition.name)) + len(str(definition.description))


def in_unit(characters: int, unit: str = "tokens") -> int:
    return characters // CHARACTERS_PER_TOKEN if unit == "tokens" else characters
