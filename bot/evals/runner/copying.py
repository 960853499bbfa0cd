"""Copy a folder so that nothing in the copy leads back to the original, or anywhere else."""

import os
import shutil
import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

# `.git` would bring remotes, hooks and credentials with it. `.reaudit` holds earlier runs.
NEVER = frozenset({".git", ".reaudit"})


@dataclass(frozen=True)
class Folder:
    source: Path  # with its links resolved
    reach: Path | None = None  # a link to elsewhere in here is copied as content
    skip: Callable[[Path], bool] = lambda path: False

    def left_out(self) -> list[Path]:
        """Links that leave the folder, and whatever is no file."""
        return [inner for inner, real, _ in self._walk(self.source, Path(), ()) if real is None]

    def files(self) -> Iterator[tuple[Path, Path]]:
        """Each file whose content is copied: its place in the copy, and where it really is."""
        for inner, real, is_link in self._walk(self.source, Path(), ()):
            if real and not is_link and real.is_file():
                yield inner, real

    def copy_to(self, destination: Path) -> None:
        destination.mkdir(parents=True, exist_ok=True)
        for inner, real, is_link in self._walk(self.source, Path(), ()):
            if real is None:
                continue
            place = destination / inner
            if is_link:
                pointee = destination / real.relative_to(self.source)
                place.symlink_to(os.path.relpath(pointee, place.parent))
            elif real.is_dir():
                place.mkdir()
            else:
                shutil.copyfile(real, place)
                place.chmod(stat.S_IMODE(real.stat().st_mode) & 0o777 | stat.S_IWUSR)

    def _walk(
        self, folder: Path, inner: Path, above: tuple[Path, ...]
    ) -> Iterator[tuple[Path, Path | None, bool]]:
        """Each entry's place in the copy, what it really is, and whether it stays a link."""
        for path in sorted(folder.iterdir()):
            if path.name in NEVER or self.skip(path):
                continue
            real, place = Path(os.path.realpath(path)), inner / path.name
            if path.is_symlink() and real.is_relative_to(self.source):
                yield place, real, True
            elif not self._reaches(real) or real in above or self.source.is_relative_to(real):
                yield place, None, False
            elif real.is_dir():
                yield place, real, False
                yield from self._walk(real, place, (*above, real))
            else:
                yield place, real if real.is_file() else None, False

    def _reaches(self, real: Path) -> bool:
        reach = self.reach or self.source
        return real.is_relative_to(reach) and NEVER.isdisjoint(real.relative_to(reach).parts)
