"""Whether a text is about anything: "Do it well" and "Verify the result" fit every task."""

from functools import cache

from rules.analysis.overlap.lexicon import WORD, term

# Words that any task could be told. The lexicon's filler is left out besides.
VAGUE = """
accomplish achieve act action address analyse analyze answer anything apply appropriate
appropriately approach ask attention begin better care careful check clear clearly confirm consider
context continue correct correctly correctness create decide deliver deliverable desired detail
double effort end error everything excellent execute expect expected final finally find fine finish
first fix general generate go goal good great hard high important improve information input
instruction issue item job keep know last look make manage matter meet mistake move necessary next
nice nothing ok okay outcome output plan possible prepare present problem proceed process produce
quality read ready reply report request requirement respond response result return review right run
satisfy second see situation skill smart solution solve start step stuff succeed success successful
successfully sure take think thing time try understand useful validate validation verification
verify way write
"""


def is_concrete(text: str) -> bool:
    """Whether the text has a word that would not fit just any task."""
    words = (match[0] for match in WORD.finditer(text.lower()))
    return any(not word.isdigit() and term(word) not in _vague_terms() for word in words)


@cache
def _vague_terms() -> frozenset[str]:
    """The vague terms, and the empty one that stands for filler."""
    return frozenset({"", *map(term, VAGUE.split())})
