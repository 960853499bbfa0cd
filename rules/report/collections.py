"""The `collections` that would name a report's catalogues and strays."""

import re
from collections import defaultdict
from collections.abc import Iterable

from rules.hosts.registry import host_named
from rules.model.config import Collection
from rules.model.definition import SKILL_FILE, Kind
from rules.model.fleet import Catalogue, Stray
from rules.model.paths import join


def collections_for(strays: Iterable[Stray]) -> list[Collection]:
    """A few patterns that match these files and little else."""
    groups = defaultdict(list)
    for stray in strays:
        endings = host_named(stray.host).layout.endings
        *folders, name = stray.path.split("/")
        suffix = next(filter(name.endswith, endings), "." + name.rpartition(".")[2])
        # `plugins/a/agents` and `plugins/b/agents` go together, but not with `plugins/a/docs`.
        shape = tuple(
            folder if depth == 0 or folder in ("agents", "commands") else ""
            for depth, folder in enumerate(folders)
        )
        groups[stray.host, suffix, shape].append(folders)
    found = []
    for (host, suffix, _), members in sorted(groups.items()):
        parts = [_literal(n[0]) if len(set(n)) == 1 else "*" for n in zip(*members, strict=True)]
        found.append(Collection(f"{'/'.join(parts)}/*{suffix}", host))
    return found


def collections_naming(catalogues: Iterable[Catalogue]) -> list[Collection]:
    samples, of_skills = [], []
    for folder, host, kind in catalogues:
        if kind is Kind.SKILL:
            above = f"{_literal(folder)}/**" if folder else "/*"
            of_skills.append(Collection(f"{above}/{SKILL_FILE}", host))
        else:
            telltales = host_named(host).layout.telltales
            endings = (each.ending for each in telltales if each.kind is kind)
            samples.append(Stray(join(folder, "any" + next(endings, ".md")), host))
    return [*collections_for(samples), *of_skills]


def _literal(name: str) -> str:
    return re.sub(r"[\\*?\[\]]|^[!#]", r"\\\g<0>", name)
