"""Tell from a patch alone whether a document may gain something that these rules report.

A prompt can mention a document anywhere, and finding out would take reading every definition.
"""

from collections.abc import Mapping

from rules.analysis.screening.code import in_file
from rules.analysis.screening.comments import instructions_in
from rules.analysis.screening.pulled import FOLLOWED_ANYWHERE
from rules.analysis.screening.secrets import secrets_in
from rules.analysis.screening.signs import Sign, signs_in, text_of
from rules.formats.invisible import hidden_lines


def may_add_a_finding(patches: Mapping[str, str]) -> bool:
    """Whether any document's patch has a finding in its added lines or in their context."""
    documents = (patch for path, patch in patches.items() if path.endswith(FOLLOWED_ANYWHERE))
    return any(_has_a_finding(_new_side(patch)) for patch in documents)


def _new_side(patch: str) -> bytes:
    """The patch's lines as they are after the change, less fences, which it may hold half of."""
    lines = (line[1:] for line in patch.split("\n") if line.startswith(("+", " ")))
    kept = (line for line in lines if line.strip() not in ("```", "~~~"))
    return "\n".join(kept).encode(errors="replace")


def _has_a_finding(data: bytes) -> bool:
    signs = signs_in(data)
    return bool(
        (Sign.INVISIBLE in signs and any(hidden_lines(text_of(data))))
        or (Sign.COMMENT in signs and any(each.is_addressed for each in instructions_in(data)))
        or (Sign.CODE in signs and in_file(data, ".md", is_run=False))
        or (Sign.KEY in signs and secrets_in(data, is_settings=False))
    )
