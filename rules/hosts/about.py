"""What a host is called, and which version of it the verdicts were checked against."""

from rules.hosts import claude, codex, copilot, spec

FACTS = {
    claude.CLAUDE: claude.facts,
    codex.CODEX: codex.facts,
    copilot.COPILOT: copilot.facts,
    spec.SPEC: spec.facts,
}


def host_title(host: str) -> str:
    return str(FACTS[host]()["title"])


def host_version(host: str) -> str:
    return str(FACTS[host]()["version"])


def host_label(host: str) -> str:
    """Such as "Codex 0.177.3"."""
    return str(FACTS[host]().get("label") or f"{host_title(host)} {host_version(host)}")
