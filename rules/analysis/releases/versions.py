"""Versions, as far as they can be put in order."""

from rules.formats.patterns import late

NUMBERED = late(r"v?([0-9]{1,9}(?:\.[0-9]{1,9}){0,3})(-[\w.-]+)?(?:\+[\w.-]+)?")


def is_lower(version: str, than: str) -> bool:
    """False if either is no numbered version. Two pre-releases of one number are in no order."""
    one, other = _rank(version), _rank(than)
    return one is not None and other is not None and one < other


def is_same(version: str, other: str) -> bool:
    return version.removeprefix("v") == other.removeprefix("v")


def next_patch(version: str) -> str | None:
    found = NUMBERED.fullmatch(version)
    if not found or found.end(1) < len(version):
        return None
    last = found[1].rpartition(".")[2]
    return version.removesuffix(last) + str(int(last) + 1).zfill(len(last))


def _rank(version: str) -> tuple[tuple[int, ...], bool] | None:
    found = NUMBERED.fullmatch(version)
    if found is None:
        return None
    numbers = (*map(int, found[1].split(".")), 0, 0, 0)[:4]
    return numbers, found[2] is None
