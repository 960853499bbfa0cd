"""Ask one OpenCode server about each top folder of a case, as a project of its own.

One bad file stops OpenCode, so files that are judged one by one cannot share a project.
"""

from urllib.error import HTTPError
from urllib.parse import quote

from tests.hosts.harness import serve
from tests.hosts.observe_opencode import REPLY, server


def observe(run, mock):
    """By folder, the descriptions of its agents by name, or None if OpenCode does not start."""
    seen = {}
    with server(run, mock) as call:
        for folder in sorted({path.partition("/")[0] for path in run.case["files"]}):
            place = f"?directory={quote(str(run.repo / folder))}"
            try:
                agents = call(f"/agent{place}")
            except HTTPError:
                seen[folder] = None
                continue
            seen[folder] = {a["name"]: a.get("description") for a in agents if not a.get("native")}
            call(f"/instance/dispose{place}", {})
    return seen


if __name__ == "__main__":
    serve(observe, REPLY)
