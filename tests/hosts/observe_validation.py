"""Ask Claude Code's own `plugin validate` about each of a case's `plugins`."""

from tests.hosts.harness import serve
from tests.hosts.observe_market import CLAUDE_CLI


def observe(run, _):
    """By folder, whether it passes and what is said."""
    run.env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
    done = {name: run.call(CLAUDE_CLI, "plugin", "validate", name) for name in run.case["plugins"]}
    return {
        name: {"passes": not each.returncode, "said": run.short(each.stdout.decode())}
        for name, each in done.items()
    }


if __name__ == "__main__":
    serve(observe, [])
