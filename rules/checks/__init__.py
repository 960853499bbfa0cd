"""One declaration per rule. Every module here is found by `rules.model.rule`."""
