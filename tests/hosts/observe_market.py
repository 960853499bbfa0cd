"""Ask a real CLI to add marketplaces and install their plugins, and then what it loads.

The case has `host`, and `markets`: by folder, the `plugin@marketplace` names to install. With
`later`, those files are then written, and the plugins updated, before the CLI is asked.
"""

import shutil

from tests.hosts import observe_claude, observe_codex, observe_copilot
from tests.hosts.harness import INSTALLED, serve
from tests.support.files import write

CLAUDE_CLI = next(INSTALLED.glob("node_modules/@anthropic-ai/claude-code-*/claude"), None)
# Each host's observer and CLI, and its words to install, refresh a marketplace, and update.
HOSTS = {
    "claude-code": (observe_claude, CLAUDE_CLI, "install", "update", "update"),
    "codex": (observe_codex, observe_codex.CLI, "add", "upgrade", None),
    "copilot": (observe_copilot, observe_copilot.CLI, "install", "update", "update"),
}


def observe(run, mock):
    case = run.case
    observer, cli, install, refresh, update = HOSTS[case["host"]]
    mock.reply = observer.REPLY
    (run.home / ".codex").mkdir()
    run.env |= {
        "XDG_CACHE_HOME": str(INSTALLED / "unpacked"),
        "COPILOT_OFFLINE": "true",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    refusals = {}

    def succeeds(name, *words):
        done = run.call(cli, "plugin", *words)
        if done.returncode:
            lines = (done.stdout + done.stderr).decode().splitlines()
            refusals[name] = run.short(" ".join(x for x in lines if "PATH aliases" not in x))
        return not done.returncode

    # A folder is read in place, so each marketplace is cloned, as a user's would be. Its address
    # is the mock's, which git is told to read as the folder.
    address = mock.url.removesuffix("v1")
    run.call("git", "config", "--global", f"url.file://{run.repo}/.insteadOf", address)
    installed = []
    for folder, names in case["markets"].items():
        commit(run, folder)
        (run.repo / f"{folder}.git").symlink_to(folder)
        if succeeds(folder, "marketplace", "add", f"{address}{folder}.git"):
            installed += [name for name in names if succeeds(name, install, name)]
    if "later" in case:
        write(run.repo, case["later"])
        for folder, names in case["markets"].items():
            if any(path.startswith(f"{folder}/") for path in case["later"]):
                commit(run, folder)
                for name in set(names) & set(installed):
                    run.call(cli, "plugin", "marketplace", refresh, name.partition("@")[2])
                    if update:
                        succeeds(name, update, name)
    run.cwd = run.home.parent / "elsewhere"  # a user's project, which holds none of it
    run.cwd.mkdir()
    run.call("git", "init", "-q")
    run.has_plugins = True
    seen = observer.observe(run, mock)
    # Copilot keeps this run's clones and their locks beside its own unpacked program.
    for left in INSTALLED.glob(f"unpacked/copilot/marketplaces/*-{mock.server_port}-*"):
        if left.is_dir():
            shutil.rmtree(left)
        else:
            left.unlink()
    return seen | {"installed": installed, "refusals": refusals}


def commit(run, folder):
    git = ["git", "-C", run.repo / folder, "-c", "user.name=A", "-c", "user.email=a@example.com"]
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "files"]):
        assert run.call(*git, *words).returncode == 0


if __name__ == "__main__":
    serve(observe, reply=[])
