"""Take the literal secrets out of a report, so that nothing rendered from it can show one.

Rules and cards quote files freely, and clip or lower what they quote. So the secrets are found in
the files, where their labels are, and then looked for piece by piece in every text of the report.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from enum import Enum
from typing import Any, TypeVar

from rules.analysis.screening.secrets import SETTINGS_SUFFIXES, secrets_at
from rules.analysis.screening.signs import text_of, wide_encoding
from rules.formats.secrets import KnownSecrets
from rules.model.finding import Finding
from rules.model.fix import Fix, encode
from rules.model.fleet import Fleet
from rules.model.snapshot import Unreadable
from rules.report.model import Report, Withheld

T = TypeVar("T")

# Fields that name things, or that are never shown but as a hash.
KEPT = frozenset(
    {"path", "paths", "real", "related", "root", "links", "renames", "own", "totals", "lost"}
    | {"rule", "host", "id", "subject", "config", "document", "interpreter", "files", "secrets"}
)


def redacted(report: Report, fleet: Fleet, before: Fleet | None = None) -> Report:
    """The report with a mask for each secret, and without the fixes that would repeat one."""
    values = list(_values(fleet, _quoted_paths(report)))
    if before and report.change:
        values += _values(before, _quoted_old_paths(report))
    if not values:
        return report
    secrets = KnownSecrets(values)
    files = {path: _masked_file(data, secrets) for path, data in report.files.items()}
    withheld = {
        path: Withheld(data, _telling_fixes(report.findings, path, secrets))
        for path, data in report.files.items()
        if files[path] != data
    }
    return replace(_Masker(secrets).copy(report), files=files, withheld=withheld, secrets=secrets)


def _quoted_paths(report: Report) -> set[str]:
    paths = {*report.files, *(row.path for row in report.rows)}
    paths.update(fault.path for row in report.rows for fault in row.lost_to)
    paths.update(finding.path for finding in report.suppressed)
    paths.update(suite.suite for suite in report.behaviour)
    if report.change:
        paths.update(gain.path for gain in report.change.gains)
    return paths


def _quoted_old_paths(report: Report) -> Iterator[str]:
    if change := report.change:
        old_paths = {new: old for old, new in change.renames.items()}
        yield from (finding.path for finding in change.resolved)
        yield from (shift.before.path for shift in change.shifts if shift.before)
        yield from (old_paths.get(gain.path, gain.path) for gain in change.gains)


def _values(fleet: Fleet, paths: Iterable[str]) -> Iterator[str]:
    for path in sorted(paths):
        with suppress(Unreadable):
            found = secrets_at(fleet.sources, path, path.endswith(SETTINGS_SUFFIXES))
            yield from (secret.value for secret in found)


def _masked_file(data: bytes, secrets: KnownSecrets) -> bytes:
    text = text_of(data)
    if (masked := secrets.mask(text)) == text:
        return data
    return masked.encode(encoding) if (encoding := wide_encoding(data)) else encode(masked)


def _telling_fixes(findings: Iterable[Finding], path: str, secrets: KnownSecrets) -> frozenset[Fix]:
    fixes = (finding.fix for finding in findings if finding.path == path)
    return frozenset(fix for fix in fixes if fix and secrets.are_in(fix.replacement))


class _Masker:
    """Copies plain data with its texts masked."""

    def __init__(self, secrets: KnownSecrets) -> None:
        self._secrets = secrets
        self._copies: dict[int, Any] = {}  # by identity, as rows and shifts share definitions

    def copy(self, value: T) -> T:
        if isinstance(value, Enum | int | float | bytes | None):
            return value
        if id(value) not in self._copies:
            self._copies[id(value)] = self._masked(value)
        copied: T = self._copies[id(value)]
        return copied

    def _masked(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._secrets.mask(value)
        if isinstance(value, Fix):  # with a mask in it, it would destroy the line that it mends
            if self._secrets.are_in(value.replacement):
                return None
            return replace(value, title=self.copy(value.title))
        if is_dataclass(value) and not isinstance(value, type):
            changes = self._changes(value, (field.name for field in fields(value) if field.init))
            return replace(value, **changes)
        if hasattr(value, "_fields"):
            return value._replace(**self._changes(value, value._fields))
        if isinstance(value, Mapping):
            return {key: self.copy(item) for key, item in value.items()}
        if isinstance(value, tuple | list | frozenset | set):
            return type(value)(map(self.copy, value))
        return value

    def _changes(self, record: Any, names: Iterable[str]) -> dict[str, Any]:
        return {name: self.copy(getattr(record, name)) for name in names if name not in KEPT}
