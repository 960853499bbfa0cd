"""How much one audit takes on. docs/operations.md lists these, with the time limit."""

MAX_FILE_BYTES = 4 * 2**20  # Claude Code and Copilot stop at 1 MiB themselves
MAX_TOTAL_BYTES = 128 * 2**20
MAX_DEFINITIONS = 10_000  # files
# A fleet that is past that limit is still loaded for a change that does not make it larger.
MAX_LOADED = 25_000
TOO_LARGE = f"it is larger than reaudit's limit of {MAX_FILE_BYTES:,} bytes"


class OverLimit(Exception):
    """The text is a clause that names the limit and the way out."""

    def __init__(self, what: str) -> None:
        super().__init__(f"{what}; leave some out with `ignore` in `.github/reaudit.yml`")


def check_definitions(files: int, allowed: int = 0) -> None:
    """Raises OverLimit past the limit, or past `allowed` if that is more."""
    if files > max(allowed, MAX_DEFINITIONS):
        raise OverLimit(f"there are {files:,} definitions, and the limit is {MAX_DEFINITIONS:,}")


def check_bytes(total: int) -> None:
    if total > MAX_TOTAL_BYTES:
        raise OverLimit(f"the files come to more than the limit of {MAX_TOTAL_BYTES:,} bytes")


def readable_bytes(sizes: list[int]) -> int:
    """A file past its own limit is never fetched, so it does not count towards the total."""
    return sum(size for size in sizes if size <= MAX_FILE_BYTES)
