"""One thing that a change newly lets run, or one safeguard that it takes away."""

from typing import NamedTuple

from rules.model.parts import Owner
from rules.model.words import code

GAINED = "privilege-gained"  # the rule that reports them
CHANGED_CODE = "changed code in "  # how the phrase for an edited script starts


class Gain(NamedTuple):
    id: str  # equal ids are the same gain. It can hold a secret, so it is never shown
    owner: Owner
    path: str
    line: int  # of a loss, on the base branch
    phrase: str  # a noun phrase, with secrets masked
    is_unasked: bool = False
    is_loss: bool = False
    is_mild: bool = False  # it is listed, and is worth no warning
    is_explained: bool = False  # a fault causes it, and another rule's error says so
    hosts: tuple[str, ...] = ()
    runner: str = ""  # of a script, the hook, server or command that runs it

    @property
    def who(self) -> str:
        kind, name, root = self.owner
        if name:
            return f"the {kind} {code(name)}"
        return f"every session in {code(root)}" if root else "every session in this repository"
