"""Tell which hosts would pay for an edit that mends a shared file for another host.

No finding need show the loss: a host says nothing of a list of tools that is no longer there.
"""

from collections.abc import Sequence

from rules.hosts.registry import host_of
from rules.model.config import Config
from rules.model.definition import Definition, Kind
from rules.model.fleet import Fleet


def hosts_that_pay(before: Fleet, after: Fleet, file: str, touches: frozenset[str]) -> list[str]:
    """The ids of those that the file suited, and for which the edit changes what it does."""
    readings = [d for d in before.readings_of(file) if d.is_hosted]
    if len({d.host for d in readings}) < 2:
        return []
    edited = {(d.key, d.role): d for d in after.readings_of(file)}
    pairs = [(old, edited[old.key, old.role]) for old in readings if (old.key, old.role) in edited]
    is_revived = any(new.is_whole and not old.is_whole for old, new in pairs)
    payers = [old.host for old, new in pairs if is_revived and _loses_prompt(old, new)]
    for key in touches:
        suited = [(old, new) for old, new in pairs if _suits(old, key, before.config)]
        # Where the field suits every host, the edit is for none of them in particular.
        if len(suited) < len(pairs):
            payers += [old.host for old, new in suited if _loses_field(old, new, key)]
    return list(dict.fromkeys(old.host for old in readings if old.host in payers))


def _loses_prompt(old: Definition, new: Definition) -> bool:
    is_read = old.is_whole and bool(old.document.fields)
    return is_read and old.document.body.split() != new.document.body.split()


def _suits(definition: Definition, key: str, config: Config) -> bool:
    """Whether the host reads this field, and finds nothing wrong with it."""
    host, document = host_of(definition), definition.document
    if not definition.is_whole or key not in document.fields:
        return False
    if key not in ("name", *host.known_keys(definition.kind), *_agent_keys(definition)):
        return False
    if key == "model" and not (host.form and host.form.has_model(str(document.get(key)))):
        return False  # a host that takes any word may not have that model either
    first, last = document.span(key)
    faults = host.field_faults(definition, config)
    return not any(first <= fault.hit.line <= last for fault in faults)


def _agent_keys(definition: Definition) -> Sequence[str]:
    form = host_of(definition).form
    return form.keys if form and definition.kind is Kind.AGENT else ()


def _loses_field(old: Definition, new: Definition, key: str) -> bool:
    """A value may be spelt anew, unless it names the agent or sets what it runs on or may do."""
    if key not in new.document.fields:
        return True
    if key == "name":
        return old.name != new.name
    form = host_of(old).form
    if form is None or old.kind is not Kind.AGENT:
        return False
    was, now = old.document.get(key), new.document.get(key)
    if key == "tools" and not form.has_tool_map:
        had, has = (form.read({key: value}, "").allowed for value in (was, now))
        return had != has if had is None or has is None else not had.keys() <= has.keys()
    return key in (*form.trait_keys.values(), *form.access_keys, *form.guard_keys) and was != now
