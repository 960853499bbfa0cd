"""Git's object ids, which are SHA-1 or, in some repositories, SHA-256."""

import hashlib
import re
from typing import Literal

SHA = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")


def has_id(data: bytes, oid: str, kind: Literal["blob", "tree"] = "blob") -> bool:
    """Whether git gives this content that id."""
    algorithm = "sha256" if len(oid) == 64 else "sha1"
    stored = b"%b %d\0%b" % (kind.encode(), len(data), data)
    return hashlib.new(algorithm, stored, usedforsecurity=False).hexdigest() == oid
