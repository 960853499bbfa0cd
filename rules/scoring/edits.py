"""Candidate edits that follow from a card. Whoever offers one proves it first."""

from rules.hosts.registry import host_of
from rules.model.definition import Definition
from rules.model.fix import Fix, fix_between
from rules.scoring.model import Tier


def to_tier(agent: Definition, tier: Tier) -> list[Fix]:
    host = host_of(agent)
    suited = host.suited_model(tier)
    return host.set_model(agent, suited) if suited else []


def with_sentence(agent: Definition, sentence: str, title: str) -> list[Fix]:
    """A last paragraph for a Markdown prompt."""
    if host_of(agent).is_toml(agent):
        return []
    data = agent.document.data
    ending = b"\r\n" if b"\r\n" in data else b"\n"
    gap = ending if data.endswith(b"\n") else ending + ending
    fix = fix_between(title, data, data + gap + sentence.encode() + ending)
    return [fix] if fix else []
