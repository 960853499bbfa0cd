"""Regular expressions that cost nothing until they are used."""

import re
from functools import partial
from typing import cast

from rules.model.late import Late


def late(source: str, flags: int = 0) -> re.Pattern[str]:
    """A pattern that is compiled on first use."""
    return cast("re.Pattern[str]", Late(partial(re.compile, source, flags)))
