"""Every skill of the project, wherever it lies, held to the specification."""

from rules.hosts.host import Host
from rules.hosts.markdown import SKILL_FILE, folder_name, read_file
from rules.hosts.outside import skill_files
from rules.hosts.site import Site
from rules.hosts.spec import SPEC
from rules.hosts.spec.validator import validate
from rules.hosts.tree import File
from rules.model.config import matcher
from rules.model.definition import Definition, Kind, Scope
from rules.model.fleet import Loaded


def uses(site: Site) -> bool:
    """It has no folder of its own: only the config makes it a target."""
    return False


def load(site: Site) -> Loaded:
    patterns = tuple(collection.path for collection in site.config.collections)
    files = [file for file in skill_files(site) if file.name in (SKILL_FILE, SKILL_FILE.lower())]
    plain = {file.path for file in files if not file.is_link}
    return Loaded(
        [
            _judge(site, file, bool(patterns) and matcher(patterns)(file.path))
            for file in files
            # A link to a skill that is judged where it lies would repeat every finding.
            if not (file.is_link and file.real in plain)
        ]
    )


def _judge(site: Site, file: File, collected: bool) -> Definition:
    folder = folder_name(file.path, site.sources.name)
    reading = read_file(file, validate, folder, site.config.extra_keys)
    scope = Scope.COLLECTION if collected else Scope.PROJECT
    return reading.define(file.path, SPEC, Kind.SKILL, scope, "")


def member(site: Site, file: File) -> Definition | None:
    return _judge(site, file, collected=True) if file.name == SKILL_FILE else None


HOST = Host(SPEC, uses, load, member)
