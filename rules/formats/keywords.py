"""Which of many keywords a text holds, found in one pass and not in one for each."""

from functools import cached_property
from typing import Any

import re2  # type: ignore[import-untyped]

from rules.model.fix import encode


class Keywords:
    def __init__(self, words: frozenset[str]) -> None:
        self._words = sorted(words)

    def found_in(self, text: str) -> set[str]:
        return {self._words[index] for index in self._matcher.Match(encode(text)) or ()}

    @cached_property
    def _matcher(self) -> Any:
        options = re2.Options()
        options.encoding, options.literal = re2.Options.Encoding.LATIN1, True
        matcher = re2.Set.SearchSet(options)
        for word in self._words:
            matcher.Add(encode(word))
        matcher.Compile()
        return matcher
