"""Look up many git objects in one GraphQL query."""

import logging
from collections.abc import Sequence
from typing import Any

from bot.github.client import Repository
from bot.github.errors import Unavailable

log = logging.getLogger(__name__)


async def look_up(repo: Repository, arguments: Sequence[str], fields: str) -> list[Any]:
    """The id and fields of each object, or None where GitHub gave none. Ask REST for those.

    An argument is `oid: "..."` or `expression: "..."`. GitHub ends a query after ten seconds, so
    one that fails is asked again in halves.
    """
    lookups = {
        f"o{n}": f"object({argument}) {{ oid {fields} }}" for n, argument in enumerate(arguments)
    }
    query = " ".join(f"{alias}: {lookup}" for alias, lookup in lookups.items())
    try:
        answer = await repo.query(query, attempts=2, may_fail=lookups.keys())
    except Unavailable as error:
        log.info("%s; asking for fewer objects at once", error)
        half = len(arguments) // 2
        first = await look_up(repo, arguments[:half], fields) if half else []
        if not any(first):  # size is not the trouble
            return [None] * len(arguments)
        return first + await look_up(repo, arguments[half:], fields)
    return [answer.get(alias) for alias in lookups]
