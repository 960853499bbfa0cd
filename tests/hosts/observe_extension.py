"""Ask the real Gemini CLI what it loads from an extension in git, once that has been updated.

The case's `files` are the extension, and `later` its next commit.
"""

import json
import shutil

from tests.hosts import observe_gemini
from tests.hosts.harness import serve
from tests.hosts.observe_market import commit
from tests.support.files import write


def observe(run, mock):
    # Its address is the mock's, which git is told to read as the folder.
    address = mock.url.removesuffix("v1") + "kit.git"
    run.call("git", "config", "--global", f"url.file://{run.repo}.insteadOf", address)
    write(run.home, {".gemini/settings.json": json.dumps(observe_gemini.SETTINGS)})
    extensions = [shutil.which("node"), observe_gemini.CLI, "extensions"]
    commit(run, ".")
    installed = run.call(*extensions, "install", address, "--consent")
    assert installed.returncode == 0, installed.stderr
    write(run.repo, run.case["later"])
    commit(run, ".")
    run.call(*extensions, "update", "--all", answer=b"y\n")
    (run.repo / "gemini-extension.json").unlink()  # or it would be installed from the folder too
    return observe_gemini.observe(run, mock)


if __name__ == "__main__":
    serve(observe, observe_gemini.reply)
