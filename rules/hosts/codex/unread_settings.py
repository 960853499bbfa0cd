"""Keys of a project's `config.toml` that Codex starts without, or complains of."""

from collections.abc import Iterator

from rules.hosts.codex import facts
from rules.hosts.codex.config import ConfigLayer, read_layer
from rules.hosts.misspelt import meant_keys
from rules.hosts.site import Site
from rules.model.finding import Hit, Severity
from rules.model.words import code


def unread_settings(site: Site) -> Iterator[Hit]:
    """A key that is no near miss may be a newer Codex's, and is left alone."""
    extra = site.config.extra_keys
    for root in site.holders(".codex"):
        layer = read_layer(site.project, root, extra)
        yield from (hit for hit in _unread(layer) if hit.subject.rpartition(".")[2] not in extra)


def _unread(layer: ConfigLayer) -> Iterator[Hit]:
    features, known = layer.table("features"), facts()["features"]

    def hit(route: tuple[str, ...], message: str, severity: Severity | None = None) -> Hit:
        line = layer.toml.span(route)[0]
        return Hit(layer.path, line, line, message, ".".join(route), severity=severity)

    for key, meant in meant_keys(layer.toml.values, facts()["keys"]).items():
        yield hit((key,), f"Codex ignores {code(key)}. The key is {code(meant)}.")
    for key, meant in meant_keys(features, [*known["current"], *known["deprecated"]]).items():
        proper = known["deprecated"].get(meant, f"features.{meant}")
        message = f"Codex ignores {code(f'features.{key}')}. The key is {code(proper)}."
        yield hit(("features", key), message)
    for key in (key for key in features if key in known["deprecated"]):
        message = (
            f"Codex still obeys {code(f'features.{key}')}, and says at each start that it is "
            f"deprecated. The key is now {code(known['deprecated'][key])}."
        )
        yield hit(("features", key), message, Severity.NOTICE)
