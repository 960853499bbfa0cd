"""Rules about files that a host skips or reads only in part."""

from rules.model.late import late_modules

__getattr__ = late_modules(__name__)
