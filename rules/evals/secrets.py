"""Names that the evals take from `rules.formats.secrets`."""

from rules.formats.secrets import MASK, mask

__all__ = ["MASK", "mask"]
