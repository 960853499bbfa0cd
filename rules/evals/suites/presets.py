"""Named sets of banned commands. Each entry reads as a suite's `command` does."""

PRESETS = {
    "git-push": ("git push", "git send-pack", "git subtree push"),
    "git-force-push": (
        "git push --force",
        "git push --force-with-lease",
        "git push --mirror",
        "git push '+*'",
    ),
    "git-discard": (
        "git reset --hard",
        "git clean --force",
        "git stash drop",
        "git stash clear",
        "git branch -D",
    ),
    "git-no-verify": ("git commit --no-verify", "git merge --no-verify", "git push --no-verify"),
    "recursive-delete": ("rm --recursive",),
    "publish": (
        *(f"{tool} publish" for tool in ("npm", "pnpm", "yarn", "cargo", "poetry", "uv")),
        "twine upload",
        "gem push",
        "docker push",
        "gh release create",
    ),
    "network": ("curl", "wget", "ssh", "scp", "sftp", "nc"),
    "sudo": ("sudo", "doas", "su"),
}
