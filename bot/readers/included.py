"""`--include`: read another tool's report, and keep what it says about agents and skills."""

import json
import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

from bot.errors import CannotRun
from rules.formats.secrets import mask_sure
from rules.model.definition import Kind
from rules.model.finding import Severity
from rules.model.sources import USER_PREFIX
from rules.model.words import clip, code, count
from rules.report.model import Included, Report

MAX_BYTES = 100_000_000
SARIF_LEVELS = {"error": Severity.ERROR, "warning": Severity.WARNING}
DOCTOR_LEVELS = {"fail": Severity.ERROR, "warn": Severity.WARNING, "unknown": Severity.NOTICE}


def read_included(name: str) -> list[Included]:
    """Paths are as the tool wrote them."""
    document = _load(name)
    try:
        if isinstance(document, dict) and "runs" in document:
            return [item for run in document["runs"] or () for item in _sarif_run(run)]
        if isinstance(document, dict) and document.get("command") == "doctor":
            return list(_doctor(document))
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)
        raise CannotRun(f"--include {name} is not a well-formed report: {cause}") from None
    raise CannotRun(f"--include {name} is neither SARIF nor the JSON of `ctxharness doctor`")


def _load(name: str) -> object:
    try:
        with Path(name).expanduser().open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise CannotRun(f"--include {name} is larger than {MAX_BYTES:,} bytes")
        return json.loads(data)
    except OSError as error:
        raise CannotRun(f"--include {name} cannot be read: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise CannotRun(f"--include {name} is not JSON: {error}") from None


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{clip(repr(value), 60)} stands where text should")
    return value


def _sarif_run(run: Any) -> Iterator[Included]:
    driver = run["tool"]["driver"]
    listed = driver.get("rules") or []
    by_id = {rule.get("id"): rule for rule in listed}
    for result in run.get("results") or ():
        accepted = (s.get("status", "accepted") for s in result.get("suppressions") or ())
        is_over = result.get("baselineState") == "absent" or "accepted" in accepted
        if is_over or result.get("kind", "fail") in ("pass", "notApplicable"):
            continue
        index, id = result.get("ruleIndex", -1), result.get("ruleId", "")
        rule = listed[index] if 0 <= index < len(listed) else by_id.get(id, {})
        level = result.get("level") or rule.get("defaultConfiguration", {}).get("level", "warning")
        place = (result.get("locations") or [{}])[0].get("physicalLocation", {})
        yield Included(
            clip(_text(driver["name"]), 60),
            clip(_text(id or rule.get("id", "")), 120),
            SARIF_LEVELS.get(level, Severity.NOTICE),
            _sarif_path(run, place.get("artifactLocation", {})),
            max(1, int(place.get("region", {}).get("startLine", 1))),
            _sarif_message(result["message"], rule),
        )


def _sarif_path(run: Any, location: Any) -> str:
    if "uri" not in location and location.get("index", -1) >= 0:
        location = run["artifacts"][location["index"]]["location"]
    base = run.get("originalUriBaseIds", {}).get(location.get("uriBaseId"), {}).get("uri", "")
    uri = urljoin(base, _text(location.get("uri", "")))
    return unquote(urlsplit(uri).path if uri.startswith("file:") else uri)


def _sarif_message(message: Any, rule: Any) -> str:
    text = _text(message.get("text") or rule["messageStrings"][message["id"]]["text"])
    for number, argument in enumerate(message.get("arguments", ())[:10]):
        text = clip(text, 2000).replace(f"{{{number}}}", clip(_text(argument), 200))
    return " ".join(text.split())


def _doctor(document: Any) -> Iterator[Included]:
    if document.get("schemaVersion") != 1:
        raise ValueError("only version 1 of the ctxharness report is understood")
    root = _text(document.get("root", "")).rstrip("/") + "/"
    for finding in document["findings"]:
        if level := DOCTOR_LEVELS.get(finding["status"]):
            path = _text(finding.get("path", ""))
            path = path.removeprefix(root) if root != "/" else path
            yield Included(
                "ctxharness", _text(finding["code"]), level, path, 1, _text(finding["message"])
            )


def with_included(
    report: Report, items: Sequence[Included], root: Path, home: Path | None
) -> Report:
    """Under review, only what is in a file that the change touches."""
    files = {row.path for row in report.rows}
    skills = tuple(r.path.rpartition("/")[0] + "/" for r in report.rows if r.kind is Kind.SKILL)
    folders = tuple(folder.lstrip("/") for folder in skills)
    placed = (item._replace(path=_relative(item.path, root, home)) for item in items)
    kept = [
        item._replace(message=report.secrets.mask(mask_sure(item.message)))
        for item in placed
        if item.path in files or item.path.startswith(folders)
        if report.change is None or item.path in report.change.paths
    ]
    notes = report.notes
    if rest := len(items) - len(kept):
        about = "a changed agent or skill" if report.change else "an audited agent or skill"
        tools = ", ".join(sorted({code(item.tool) for item in items}))
        notes += (f"Left out {count(rest, 'finding')} from {tools}: not about {about}.",)
    kept.sort(key=lambda item: (item.tool, item.severity.rank, item.path, item.line))
    return replace(report, included=tuple(dict.fromkeys(kept)), notes=notes)


def _relative(written: str, root: Path, home: Path | None) -> str:
    path = posixpath.normpath(written.replace("\\", "/"))
    for folder, prefix in ((root, ""), (home, USER_PREFIX)):
        if folder and path.startswith(start := folder.as_posix().rstrip("/") + "/"):
            return prefix + path.removeprefix(start)
    return path
