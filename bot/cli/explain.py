"""`reaudit explain`: a rule's documentation, or the list of rules."""

import argparse

from bot.cli.output import terminal
from bot.errors import CannotRun
from bot.render.reference import rule_page, rule_reference
from rules.checks.registry import all_rules
from rules.model.words import code, nearest


def add_arguments(parser: argparse.ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group()
    which.add_argument("rule", nargs="?", metavar="RULE", help="a rule id, such as not-loaded")
    which.add_argument("--all", action="store_true", help="print the whole reference as Markdown")


def run(args: argparse.Namespace) -> int:
    rules = all_rules()
    if args.all:
        print(rule_reference(), end="")
    elif args.rule is None:
        width = max(map(len, rules))
        for rule in rules.values():
            indent = " " * (width + 11)
            what = terminal().wrap(rule.what, indent).lstrip()
            print(f"{rule.id:<{width}}  {rule.severity:<7}  {what}")
    elif (name := args.rule.lower().replace("_", "-")) in rules:
        print(rule_page(rules[name]), end="")
    else:
        close = nearest(args.rule, rules, cutoff=0.6)
        hint = f"Did you mean {code(close)}?" if close else "`reaudit explain` lists them."
        raise CannotRun(f"there is no rule {code(args.rule)}. {hint}")
    return 0
