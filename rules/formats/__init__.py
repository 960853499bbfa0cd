"""Parsers that keep line positions."""

from rules.model.late import late_modules

__getattr__ = late_modules(__name__)
