"""Paths inside a snapshot: relative, with `/`, and the empty string for the root."""


def join(*parts: str) -> str:
    return "/".join(filter(None, parts))


def upwards(folder: str) -> list[str]:
    """A folder and those above it, nearest first. The last is the root."""
    parts = folder.split("/") if folder else []
    return ["/".join(parts[:length]) for length in range(len(parts), -1, -1)]


def lies_in(path: str, folder: str) -> bool:
    """Whether a path is that folder, or is somewhere below it."""
    return not folder or path == folder or path.startswith(folder + "/")
