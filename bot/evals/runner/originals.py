"""Files as they were before a run. They are held in memory, out of the run's reach."""

import hashlib
import os
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

NOT_SEARCHED = frozenset({".git", "node_modules", ".venv", "__pycache__"})


class Original(NamedTuple):
    data: bytes
    mode: int


def matching_files(repo: Path, patterns: Iterable[str]) -> list[Path]:
    """The files that the globs or folders name, as paths from `repo`."""
    found: set[Path] = set()
    for pattern in patterns:
        written = Path(pattern)
        if written.is_absolute() or ".." in written.parts:
            continue
        unwanted = NOT_SEARCHED - set(written.parts)
        with suppress(ValueError, OSError):
            # Brackets are common in file names, so the pattern counts as a name too.
            for match in (repo / pattern, *(repo.glob(pattern) if written.parts else ())):
                inside = match.rglob("*") if match.is_dir() else [match]
                files = (path.relative_to(repo) for path in inside if path.is_file())
                found.update(path for path in files if unwanted.isdisjoint(path.parts))
    return sorted(found)


def fingerprint(file: Path) -> tuple[str, bool, bool] | None:
    """Its content's hash, and whether it is executable and a link. None if it is no file."""
    try:
        if not file.is_file():
            return None
        with file.open("rb") as content:
            digest = hashlib.file_digest(content, "sha256").hexdigest()
        return digest, bool(file.stat().st_mode & stat.S_IXUSR), file.is_symlink()
    except OSError:
        return None


def read_original(file: Path) -> Original:
    return Original(file.read_bytes(), stat.S_IMODE(file.stat().st_mode))


@contextmanager
def swapped(repo: Path, files: Mapping[Path, Original | None]) -> Iterator[None]:
    """Within the block, these files are as given, or absent for None. Then they are put back."""
    with ExitStack() as undo:
        holding = Path(tempfile.mkdtemp(dir=repo.parent))
        for number, (path, original) in enumerate(files.items()):
            place = _first_obstacle(repo, path)
            if os.path.lexists(place):
                place.rename(holding / str(number))
                undo.callback(_put_back, holding / str(number), repo, place)
            else:
                undo.callback(_put_back, None, repo, place)
            if original:
                (repo / path).parent.mkdir(parents=True, exist_ok=True)
                (repo / path).write_bytes(original.data)
                (repo / path).chmod(original.mode)
        yield


def _first_obstacle(repo: Path, path: Path) -> Path:
    """The file itself, or a folder above it that is gone or is now a link to anywhere."""
    folders = (repo / folder for folder in reversed(path.parents))
    return next((each for each in folders if each.is_symlink() or not each.is_dir()), repo / path)


def _put_back(held: Path | None, repo: Path, place: Path) -> None:
    if _first_obstacle(repo, place.relative_to(repo)) != place:
        return  # the command moved its folder
    remove(place)
    if held:
        held.rename(place)


def remove(place: Path) -> None:
    if place.is_dir() and not place.is_symlink():
        shutil.rmtree(place)
    else:
        place.unlink(missing_ok=True)
