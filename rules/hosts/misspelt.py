"""Keys of a manifest or a settings file that just miss one that the host reads."""

import re
from collections.abc import Collection

from rules.model.words import nearest


def meant_keys(written: Collection[str], known: Collection[str]) -> dict[str, str]:
    """Each key that is a slip for a known one which is absent, with that one.

    A slip is a typing error, another letter case or separator, or the words in another order.
    """
    unknown = [key for key in written if isinstance(key, str) and key not in known]
    if not unknown:
        return {}
    absent = {_words(key): key for key in known if key not in written}
    meant = {k: absent.get(_words(k)) or nearest(k, absent.values(), cutoff=0.88) for k in unknown}
    return {key: proper for key, proper in meant.items() if proper}


def _words(key: str) -> frozenset[str]:
    return frozenset(word.lower() for word in re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+", key))
