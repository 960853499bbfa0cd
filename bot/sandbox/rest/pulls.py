"""Reading pull requests."""

from bot.sandbox import pull_shapes, shapes
from bot.sandbox.model import Json
from bot.sandbox.rest.contents import commit_for
from bot.sandbox.rest.routing import PAGING, REPO, RestCall, RouteTable

routes = RouteTable()
READ = "pull_requests=read"


@routes.add(f"GET {REPO}/pulls", READ, query=f"{PAGING} state head base sort direction")
def list_pulls(call: RestCall) -> list[Json]:
    query = call.query
    found = [
        pr
        for pr in call.repo.pulls.values()
        if query.get("state", "open") in ("all", pr.state)
        and query.get("base") in (None, pr.base)
        and query.get("head") in (None, f"{pr.head_owner}:{pr.branch}")
    ]
    ordered = found if query.get("direction") == "asc" else found[::-1]
    return [pull_shapes.pull(pr) for pr in call.page(ordered)]


@routes.add(f"GET {REPO}/pulls/{{pull_number}}", READ)
def get_pull(call: RestCall) -> Json:
    return pull_shapes.full_pull(call.pull)


@routes.add(f"GET {REPO}/pulls/{{pull_number}}/files", READ, query=PAGING)
def list_files(call: RestCall) -> list[Json]:
    pr = call.pull
    page = call.page(pr.changes()[: call.hub.limits.pull_files])
    return [shapes.changed_file(pr.repo, pr.head_sha, change) for change in page]


@routes.add(f"GET {REPO}/pulls/{{pull_number}}/commits", READ, query=PAGING)
def list_commits(call: RestCall) -> list[Json]:
    page = call.page(call.pull.commits()[: call.hub.limits.compare_commits])
    return [shapes.commit(call.repo, sha) for sha in page]


@routes.add(f"GET {REPO}/commits/{{commit_sha}}/pulls", READ, query=PAGING)
def list_pulls_of_commit(call: RestCall) -> list[Json]:
    """The pull requests that hold the commit. GitHub leaves out those from forks."""
    sha, repo = commit_for(call, call.params["commit_sha"]), call.repo
    own = [pr for pr in repo.pulls.values() if pr.head_repo is repo]
    found = [pr for pr in own if (pr.state == "open" or pr.merged) and sha in pr.commits()]
    return [pull_shapes.pull(pr) for pr in call.page(found)]
