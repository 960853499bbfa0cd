"""Repositories, commits, trees and blobs."""

import base64
import itertools

from bot.sandbox import shapes
from bot.sandbox.auth import Lapsed
from bot.sandbox.git import TreeItem
from bot.sandbox.model import Json, Refusal, not_found
from bot.sandbox.repo import Repo
from bot.sandbox.rest.routing import PAGING, REPO, RestCall, RouteTable
from bot.sandbox.state import RepoState

routes = RouteTable()
READ = "contents=read"
ROLES = {"maintain": "write", "triage": "read"}


@routes.add(f"GET {REPO}", "metadata=read")
def get_repo(call: RestCall) -> Json:
    return shapes.repository(call.repo)


@routes.add(f"GET {REPO}/collaborators/{{username}}/permission", "metadata=read")
def get_permission(call: RestCall) -> Json:
    repo, login = call.repo, call.params["username"]
    if repo.installation is None or repo.installation.id != call.request.installation_id:
        raise Refusal(403, "Must have push access to view collaborator permission.")
    role = repo.role(login)
    user = shapes.user(call.hub, login) | {"role_name": role}
    return {"permission": ROLES.get(role, role), "role_name": role, "user": user}


@routes.add(f"GET {REPO}/git/ref/{{ref}}", READ)
def get_ref(call: RestCall) -> Json:
    repo, name = _with_commits(call), "refs/" + call.params["ref"]
    if not (sha := repo.refs().get(name)):
        raise not_found()
    url = f"{shapes.api_url(repo)}/git"
    target = {"type": "commit", "sha": sha, "url": f"{url}/commits/{sha}"}
    return {"ref": name, "node_id": shapes.node_id("Ref", name), "url": url, "object": target}


@routes.add(f"GET {REPO}/commits/{{ref}}", READ, query=PAGING)
def get_commit(call: RestCall) -> Json:
    repo = _with_commits(call)
    sha = commit_for(call, call.params["ref"])
    parents = repo.store.commit(sha).parents
    changes = repo.history.diff(parents[0], sha) if parents else []
    files = [shapes.changed_file(repo, sha, c) for c in changes[: call.hub.limits.compare_files]]
    return shapes.commit(repo, sha) | {"files": files}


@routes.add(f"GET {REPO}/git/commits/{{commit_sha}}", READ)
def get_git_commit(call: RestCall) -> Json:
    repo, sha = _with_commits(call), call.params["commit_sha"]
    if repo.store.kind(sha) != "commit" or repo.is_hidden(sha):
        raise not_found()
    return shapes.git_commit(repo, sha)


@routes.add(f"GET {REPO}/git/trees/{{tree_sha}}", READ, query="recursive")
def get_tree(call: RestCall) -> Json:
    repo, limits = _with_commits(call), call.hub.limits
    found = find_object(repo, call.params["tree_sha"])
    if found is None or repo.store.kind(found) == "blob":
        raise not_found()
    tree = repo.store.commit(found).tree if repo.store.kind(found) == "commit" else found
    if not repo.store.tree(tree):
        raise not_found()  # GitHub does not store the empty tree
    # Any value turns it on, even 0.
    recursive = "recursive" in call.query
    entries = list(repo.store.walk(tree) if recursive else repo.store.tree(tree).items())
    kept = len(entries)
    if recursive:
        sizes = itertools.accumulate(len(path) + 70 for path, _ in entries)
        kept = min(limits.tree_entries, sum(size <= limits.tree_bytes for size in sizes))
    return {
        # Asked for a commit's tree, GitHub answers with the commit's id.
        "sha": found,
        "url": f"{shapes.api_url(repo)}/git/trees/{found}",
        "truncated": kept < len(entries),
        "tree": [_tree_entry(repo, path, entry) for path, entry in entries[:kept]],
    }


@routes.add(f"GET {REPO}/git/blobs/{{file_sha}}", READ)
def get_blob(call: RestCall) -> Json:
    repo, sha = call.repo, call.params["file_sha"]
    if repo.store.kind(sha) != "blob":
        raise not_found()
    data = repo.store.read(sha)
    return {
        "sha": sha,
        "node_id": shapes.node_id("Blob", sha),
        "url": f"{shapes.api_url(repo)}/git/blobs/{sha}",
        "size": len(data),
        "encoding": "base64",
        "content": base64.encodebytes(data).decode(),  # in lines, as GitHub sends it
    }


@routes.add(f"GET {REPO}/compare/{{basehead}}", READ, query=PAGING)
def compare(call: RestCall) -> Json:
    repo, limits = call.repo, call.hub.limits
    base_name, _, head_name = call.params["basehead"].partition("...")
    base, head = repo.resolve(base_name), repo.resolve(head_name)
    if base is None or head is None or repo.is_hidden(head):
        raise not_found()
    if (common := repo.history.merge_base(base, head)) is None:
        raise Refusal(404, f"No common ancestor between {base} and {head}.")
    ahead, behind = repo.history.between(base, head), repo.history.between(head, base)
    listed = call.page(ahead) if call.query else ahead[-limits.compare_commits :]
    page = f"{shapes.web_url(repo)}/compare/{base}...{head}"
    reply: Json = {
        **dict.fromkeys(("html_url", "permalink_url", "diff_url", "patch_url"), page),
        "url": f"{shapes.api_url(repo)}/compare/{base}...{head}",
        "base_commit": shapes.commit(repo, base),
        "merge_base_commit": shapes.commit(repo, common),
        "status": standing(len(ahead), len(behind)),
        "ahead_by": len(ahead),
        "behind_by": len(behind),
        "total_commits": len(ahead),
        "commits": [shapes.commit(repo, sha) for sha in listed],
    }
    if call.number("page", 1) == 1:
        changes = repo.history.diff(common, head)[: limits.compare_files]
        reply["files"] = [shapes.changed_file(repo, head, change) for change in changes]
    return reply


def standing(ahead: int, behind: int) -> str:
    if ahead:
        return "diverged" if behind else "ahead"
    return "behind" if behind else "identical"


def commit_for(call: RestCall, ref: str) -> str:
    if call.repo.is_hidden(ref):
        raise Lapsed(422, f"No commit found for SHA: {ref}")
    if sha := call.repo.resolve(ref):
        return sha
    raise Refusal(422, f"No commit found for SHA: {ref}")


def find_object(repo: RepoState, expression: str) -> str | None:
    """Resolve an object id, a ref, or "REF:PATH"."""
    ref, colon, path = expression.partition(":")
    sha = ref if repo.store.kind(ref) else repo.resolve(ref)
    if sha is None or repo.is_hidden(sha):
        return None
    if not colon:
        return sha
    kind = repo.store.kind(sha)
    tree = repo.store.commit(sha).tree if kind == "commit" else sha
    entry = None if kind == "blob" else repo.store.find(tree, path)
    return entry.sha if entry and entry.kind != "commit" else None


def _with_commits(call: RestCall) -> Repo:
    if not call.repo.branches:
        raise Refusal(409, "Git Repository is empty.")
    return call.repo


def _tree_entry(repo: Repo, path: str, entry: TreeItem) -> Json:
    shape: Json = {"path": path, "mode": entry.mode, "type": entry.kind, "sha": entry.sha}
    if not path.isascii():
        shape["path"] = path.encode(errors="surrogateescape").decode(errors="replace")
    if entry.kind == "blob":
        shape["size"] = repo.store.size(entry.sha)
    return shape
