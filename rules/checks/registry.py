"""The rules: every `@rule` in the packages of `rules.checks`."""

import importlib
import pkgutil
from collections.abc import Iterable, Mapping
from functools import cache
from types import ModuleType

import rules.checks
from rules.hosts.registry import all_hosts
from rules.model.config import Vocabulary
from rules.model.rule import DECLARED, Rule
from rules.model.view import View


@cache
def all_rules() -> Mapping[str, Rule]:
    """Every rule by its id, worst first."""
    found = _in_order(rule for package in _packages() for rule in _rules_in(package))
    return {rule.id: rule for rule in found}


def rules_for(view: View) -> list[Rule]:
    """The rules that can have anything to say, worst first.

    A package may declare `applies(view)`. While that is false, its rules are not even imported.
    """
    wanted = (p for p in _packages() if not hasattr(p, "applies") or p.applies(view))
    return _in_order(rule for package in wanted for rule in _rules_in(package))


def vocabulary() -> Vocabulary:
    """The names that a config may use."""
    return Vocabulary(hosts=tuple(all_hosts()), rules=tuple(all_rules()))


@cache
def _packages() -> list[ModuleType]:
    found = pkgutil.iter_modules(rules.checks.__path__, "rules.checks.")
    return [importlib.import_module(module.name) for module in found if module.ispkg]


@cache
def _rules_in(package: ModuleType) -> list[Rule]:
    prefix = f"{package.__name__}."
    for module in pkgutil.iter_modules(package.__path__, prefix):
        importlib.import_module(module.name)
    return [rule for rule in DECLARED.values() if rule.parts[0].check.__module__.startswith(prefix)]


def _in_order(found: Iterable[Rule]) -> list[Rule]:
    return sorted(found, key=lambda rule: (rule.severity.rank, rule.id))
