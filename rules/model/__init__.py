"""The types that every other package shares. They know no host and no rule."""
