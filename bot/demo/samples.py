"""The demo's repository. Its files are stored as `dot-claude/...` so that no host loads them."""

import re
from pathlib import Path


def sample_files(part: str) -> dict[str, bytes]:
    """The files of `base`, those that `change` lays over it, or the doctor's `scratch` file."""
    root = Path(__file__).parent / "sample" / part
    return {
        re.sub(r"(^|/)dot-", r"\1.", path.relative_to(root).as_posix()): path.read_bytes()
        for path in sorted(root.rglob("*"))
        if path.is_file()
    }
