"""Things that are made when they are first used, as a short run needs few and start-up counts."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any


class Late:
    """Stands in for what `make` returns, of which it offers the attributes."""

    def __init__(self, make: Callable[[], object]) -> None:
        self._make = make

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._make(), name)
        setattr(self, name, value)
        return value


def late_modules(package: str) -> Callable[[str], Any]:
    """A package's `__getattr__`, with which `from package import module` runs nothing yet.

    `importlib.util.LazyLoader` does the same, but is not safe among threads in Python 3.11.7.
    """

    def late_module(name: str) -> Late:
        if find_spec(f"{package}.{name}") is None:
            raise AttributeError(f"{package} has no module {name}")
        return Late(partial(import_module, f"{package}.{name}"))

    return late_module
