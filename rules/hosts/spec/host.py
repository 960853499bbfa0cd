"""Every skill of the project, wherever it lies, held to the specification."""

from collections.abc import Sequence

from rules.hosts.host import Host
from rules.hosts.markdown import folder_name
from rules.hosts.site import Site
from rules.hosts.skill_files import skill_files
from rules.hosts.spec import SPEC, validator
from rules.hosts.tree import File
from rules.hosts.verdict import judge_file
from rules.model.config import matcher
from rules.model.definition import SKILL_FILE, Definition, Document, Fault, Kind, Scope
from rules.model.fleet import Fleet, Loaded


class Specification(Host):
    """It has no folder of its own: only the config makes it a target."""

    id = SPEC
    rank = 100
    is_gate = True

    def load(self, site: Site) -> Loaded:
        patterns = tuple(collection.path for collection in site.config.collections)
        files = [f for f in skill_files(site) if f.name in (SKILL_FILE, SKILL_FILE.lower())]
        plain = {file.path for file in files if not file.is_link}
        result = Loaded()
        for file in files:
            # A link to a skill that is judged where it lies would repeat every finding.
            if not (file.is_link and file.real in plain):
                is_collected = patterns and matcher(patterns)(file.path)
                scope = Scope.COLLECTION if is_collected else Scope.PROJECT
                result.definitions.append(_judge(site, file, scope))
        return result

    def member(self, site: Site, file: File) -> Definition | None:
        return _judge(site, file, Scope.COLLECTION) if file.name == SKILL_FILE else None

    def keeps_namesakes(self, kind: Kind) -> bool:
        return True

    def judge(self, fleet: Fleet, definition: Definition) -> tuple[Fault, ...]:
        own = next((d for d in fleet.by_path[definition.path] if not d.is_hosted), None)
        if own and own.document.data:
            return own.faults
        # A skill outside the project has no reading by the specification.
        folder = folder_name(definition.path, fleet.sources.name)
        return definition.document.fact(_faults, folder, fleet.config.extra_keys)

    def known_keys(self, kind: Kind) -> Sequence[str]:
        return list(self.facts["keys"])


def _judge(site: Site, file: File, scope: Scope) -> Definition:
    folder = folder_name(file.path, site.sources.name)
    verdict = judge_file(file, validator.validate, folder, site.config.extra_keys)
    return verdict.define(file, SPEC, Kind.SKILL, scope, "")


def _faults(document: Document, folder: str, extra: tuple[str, ...]) -> tuple[Fault, ...]:
    return validator.validate(document.data, folder, extra).faults


HOST = Specification()
