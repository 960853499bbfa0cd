"""A toy host. Copied to `rules/hosts/toy`, this folder is all that adding a host takes."""
