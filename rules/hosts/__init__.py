"""One loader per host: small models of what the real CLI does with a file."""

from rules.model.late import late_modules

__getattr__ = late_modules(__name__)
