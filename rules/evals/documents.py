"""Names that the eval rules take from `rules.formats.own_files`."""

from rules.formats.own_files.documents import FileProblem, InvalidFile, load_json
from rules.formats.own_files.text import decode

__all__ = ["Invalid", "Problem", "decode", "load_json"]

Invalid = InvalidFile
Problem = FileProblem
