"""Regular expressions that cost nothing until they are used."""

import re
from typing import Any, cast


class _LatePattern:
    def __init__(self, source: str, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        value = getattr(re.compile(self._source, self._flags), name)
        setattr(self, name, value)
        return value


def late(source: str, flags: int = 0) -> re.Pattern[str]:
    """A pattern that is compiled on first use, since most runs need few and start-up counts."""
    return cast("re.Pattern[str]", _LatePattern(source, flags))
