"""The JSON for accounts, repositories, commits and checks, with every field GitHub promises."""

import base64
import functools
from urllib.parse import quote

from bot.sandbox.clock import iso
from bot.sandbox.git import AUTHOR_EMAIL, AUTHOR_NAME
from bot.sandbox.history import FileChange
from bot.sandbox.hub_state import HubState
from bot.sandbox.model import CheckRun, Installation, Json
from bot.sandbox.state import RepoState

LONG_AGO = "2025-01-01T00:00:00Z"
DATES = {"created_at": LONG_AGO, "updated_at": LONG_AGO}
USER_LINKS = (
    "avatar events followers following gists organizations received_events repos starred "
    "subscriptions"
)
REPO_LINKS = (
    "archive assignees blobs branches clone collaborators comments commits compare contents "
    "contributors deployments downloads events forks git git_commits git_refs git_tags hooks "
    "issue_comment issue_events issues keys labels languages merges milestones notifications pulls "
    "releases ssh stargazers statuses subscribers subscription svn tags teams trees"
)
REPO_COUNTS = (
    "forks forks_count network_count open_issues open_issues_count size stargazers_count "
    "subscribers_count watchers watchers_count"
)
REPO_FLAGS = (
    "archived disabled has_discussions has_downloads has_issues has_pages has_projects has_wiki "
    "is_template"
)
REPO_CONSTANTS: Json = {
    **dict.fromkeys(REPO_COUNTS.split(), 0),
    **dict.fromkeys(REPO_FLAGS.split(), False),
    **dict.fromkeys(("description", "homepage", "language", "license", "mirror_url")),
    **DATES,
    "pushed_at": LONG_AGO,
    "topics": [],
}


def node_id(kind: str, key: object) -> str:
    return base64.urlsafe_b64encode(f"{kind}:{key}".encode()).decode()


def identity(kind: str, number: int) -> Json:
    return {"id": number, "node_id": node_id(kind, number)}


@functools.lru_cache(maxsize=1024)
def links(url: str, names: str) -> Json:
    return {f"{name}_url": f"{url}/{name}" for name in names.split()}


def api_url(repo: RepoState) -> str:
    return f"{repo.hub.api_url}/repos/{repo.full_name}"


def web_url(repo: RepoState) -> str:
    return f"{repo.hub.web_url}/{repo.full_name}"


def user(hub: HubState, login: str) -> Json:
    url = f"{hub.api_url}/users/{quote(login)}"
    kind = "Organization" if login in hub.organizations else "User"
    return {
        **identity("User", hub.user_id(login)),
        **links(url, USER_LINKS),
        "login": login,
        "type": "Bot" if login.endswith("[bot]") else kind,
        "url": url,
        "html_url": f"{hub.web_url}/{quote(login)}",
        "gravatar_id": "",
        "site_admin": False,
    }


def app(hub: HubState) -> Json:
    return {
        **identity("App", hub.app_id),
        **DATES,
        "slug": hub.slug,
        "name": hub.name,
        "client_id": hub.client_id,
        "owner": user(hub, "acme"),
        "description": None,
        "external_url": hub.web_url,
        "html_url": f"{hub.web_url}/apps/{hub.slug}",
        "permissions": dict(hub.permissions),
        "events": list(hub.events),
    }


def installation(hub: HubState, item: Installation) -> Json:
    account = user(hub, item.account)
    return {
        **DATES,
        **links(f"{hub.api_url}/app/installations/{item.id}", "access_tokens repositories"),
        "id": item.id,
        "account": account,
        "app_id": hub.app_id,
        "app_slug": hub.slug,
        "target_id": account["id"],
        "target_type": account["type"],
        "html_url": f"{hub.web_url}/settings/installations/{item.id}",
        "repository_selection": "selected",
        "single_file_name": None,
        "permissions": dict(item.permissions),
        "events": list(hub.events),
        "suspended_at": LONG_AGO if item.suspended else None,
        "suspended_by": account if item.suspended else None,
    }


def repository_name(repo: RepoState) -> Json:
    names = {"name": repo.name, "full_name": repo.full_name, "private": repo.private}
    return identity("Repository", repo.id) | names


def repository(repo: RepoState) -> Json:
    return {
        **repository_name(repo),
        **REPO_CONSTANTS,
        **links(api_url(repo), REPO_LINKS),
        "owner": user(repo.hub, repo.owner),
        "url": api_url(repo),
        "html_url": web_url(repo),
        "fork": repo.parent is not None,
        "visibility": repo.visibility,
        "default_branch": repo.default_branch,
    }


def simple_commit(repo: RepoState, sha: str) -> Json:
    found, who = repo.store.commit(sha), {"name": AUTHOR_NAME, "email": AUTHOR_EMAIL}
    facts = {"id": sha, "tree_id": found.tree, "message": found.message}
    return facts | {"timestamp": iso(found.time), "author": who, "committer": who}


def commit(repo: RepoState, sha: str) -> Json:
    found, url = repo.store.commit(sha), api_url(repo)
    who = {"name": AUTHOR_NAME, "email": AUTHOR_EMAIL, "date": iso(found.time)}
    return {
        "sha": sha,
        "node_id": node_id("Commit", sha),
        "url": f"{url}/commits/{sha}",
        "html_url": f"{web_url(repo)}/commit/{sha}",
        "comments_url": f"{url}/commits/{sha}/comments",
        "author": None,
        "committer": None,
        "parents": [{"sha": p, "url": f"{url}/commits/{p}"} for p in found.parents],
        "commit": {
            "url": f"{url}/git/commits/{sha}",
            "author": who,
            "committer": who,
            "message": found.message,
            "comment_count": 0,
            "tree": {"sha": found.tree, "url": f"{url}/git/trees/{found.tree}"},
        },
    }


def git_commit(repo: RepoState, sha: str) -> Json:
    """The commit as the Git database routes give it."""
    full, page = commit(repo, sha), f"{web_url(repo)}/commit"
    unsigned = dict.fromkeys(("signature", "payload", "verified_at"))
    return {
        **{name: full[name] for name in ("sha", "node_id", "html_url")},
        **{
            name: full["commit"][name] for name in ("url", "author", "committer", "message", "tree")
        },
        "parents": [parent | {"html_url": f"{page}/{parent['sha']}"} for parent in full["parents"]],
        "verification": {"verified": False, "reason": "unsigned", **unsigned},
    }


def changed_file(repo: RepoState, head: str, change: FileChange) -> Json:
    entry, path = change.new or change.old, quote(change.path)
    shape: Json = {
        "sha": entry.sha if entry else None,
        "filename": change.path,
        "status": change.status,
        "additions": change.count("+"),
        "deletions": change.count("-"),
        "changes": change.count("+") + change.count("-"),
        "blob_url": f"{web_url(repo)}/blob/{head}/{path}",
        "raw_url": f"{web_url(repo)}/raw/{head}/{path}",
        "contents_url": f"{api_url(repo)}/contents/{path}?ref={head}",
    }
    if 0 < len(change.patch) <= repo.hub.limits.patch_bytes:
        shape["patch"] = change.patch
    if change.status == "renamed":
        shape["previous_filename"] = change.old_path
    return shape


def _check_pulls(repo: RepoState, sha: str) -> list[Json]:
    """The open pull requests at `sha`. GitHub leaves out those from forks."""
    where = {"id": repo.id, "name": repo.name, "url": api_url(repo)}
    return [
        {
            "id": pr.id,
            "number": pr.number,
            "url": f"{api_url(repo)}/pulls/{pr.number}",
            "head": {"ref": pr.branch, "sha": sha, "repo": where},
            "base": {"ref": pr.base, "sha": pr.base_sha, "repo": where},
        }
        for pr in repo.pulls.values()
        if pr.head_sha == sha and pr.state == "open" and pr.head_repo is repo
    ]


def check_suite(repo: RepoState, sha: str) -> Json:
    url = f"{api_url(repo)}/check-suites/{repo.suite_id(sha)}"
    return {
        **identity("CheckSuite", repo.suite_id(sha)),
        **DATES,
        "url": url,
        "check_runs_url": f"{url}/check-runs",
        "head_sha": sha,
        "head_branch": next((name for name, tip in repo.branches.items() if tip == sha), None),
        "head_commit": simple_commit(repo, sha),
        "status": "queued",
        "conclusion": None,
        "before": None,
        "after": sha,
        "app": app(repo.hub),
        "pull_requests": _check_pulls(repo, sha),
        "latest_check_runs_count": len({run.name for run in repo.checks(sha)}),
    }


def check_run(repo: RepoState, run: CheckRun) -> Json:
    url = f"{api_url(repo)}/check-runs/{run.id}"
    plain = "name head_sha status conclusion started_at completed_at external_id"
    return {
        **identity("CheckRun", run.id),
        **{name: getattr(run, name) for name in plain.split()},
        "url": url,
        "html_url": f"{web_url(repo)}/runs/{run.id}",
        "details_url": run.details_url or repo.hub.web_url,
        "check_suite": {"id": run.suite_id},
        "app": app(repo.hub),
        "pull_requests": _check_pulls(repo, run.head_sha),
        "output": {
            "title": run.title,
            "summary": run.summary,
            "text": run.text,
            "annotations_count": len(run.annotations),
            "annotations_url": f"{url}/annotations",
        },
    }
