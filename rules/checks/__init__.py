"""One declaration per rule. `rules.checks.registry` finds those in the packages here."""
