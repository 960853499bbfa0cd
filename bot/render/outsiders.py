"""What a report says of definitions outside every host's folder, with the config for them."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rules.hosts.registry import host_title, specification
from rules.model.config import CONFIG_PATH, Collection, matcher
from rules.model.definition import Kind
from rules.model.finding import Severity
from rules.model.fleet import Catalogue, Stray
from rules.model.sources import in_project
from rules.model.words import code, count, series, visible
from rules.report.collections import collections_for, collections_naming
from rules.report.model import Report


class CollectionAdvice(NamedTuple):
    sentences: str  # a message in the sense of `rules.model.words`
    config: str  # the YAML to which they refer


def collection_advice(report: Report, everything: bool = False) -> CollectionAdvice | None:
    """None if there is no catalogue or stray. A pull request hears only of those it touches."""
    guessed, strays = collections_naming((*report.catalogues, *_of_no_host(report))), report.strays
    if report.change and not everything:
        paths = report.change.paths
        guessed = [each for each in guessed if any(map(matcher((each.path,)), paths))]
        strays = tuple(stray for stray in strays if stray.path in paths)
    if not guessed and not strays:
        return None
    wanted = dict.fromkeys([*report.config.collections, *guessed, *collections_for(strays)])
    lines = (f"  - {{path: {json.dumps(c.path)}, host: {c.host}}}" for c in wanted)
    config = "\n".join(["collections:", *map(visible, lines)])
    return CollectionAdvice(" ".join(_sentences(guessed, strays)), config)


def _of_no_host(report: Report) -> list[Catalogue]:
    """The folders of a repository that holds several skills and shows no host."""
    if report.targets or report.totals.unhosted < 2:
        return []
    if report.change and all(finding.severity is Severity.NOTICE for finding in report.findings):
        return []  # naming them would change nothing for this pull request
    is_named = matcher(tuple(collection.path for collection in report.config.collections))
    paths = (row.path for row in report.rows if not row.hosted and not is_named(row.path))
    folders = (path.split("/")[:-1] for path in paths if in_project(path))
    tops = {names[0] if len(names) > 1 else "" for names in folders if names}
    return [Catalogue(top, specification().id, Kind.SKILL) for top in sorted(tops)]


def _audience(host: str) -> str:
    return f"the {host_title(host)}" if host == specification().id else host_title(host)


def _sentences(guessed: Sequence[Collection], strays: Sequence[Stray]) -> Iterator[str]:
    if guessed:
        places = series([code(each.path) for each in guessed], limit=3)
        hosts = series(list(dict.fromkeys(_audience(each.host) for each in guessed)))
        yield f"The files at {places} look like a catalogue for {hosts}, and were audited as one."
        yield "As that is a guess, their findings stop at warning."
    if len(strays) == 1:
        yield f"{code(strays[0].path)} looks like an agent outside any host's folder."
    elif strays:
        yield f"{count(len(strays), 'file')} look like agents outside any host's folder."
    them = "it" if len(strays) == 1 and not guessed else "them"
    yield f"To audit {them}{' in full' if guessed else ''}, put this in {code(CONFIG_PATH)}:"
