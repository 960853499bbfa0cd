"""Who is calling, and what they may touch."""

import jwt

from bot.sandbox.hub import Hub, app_key
from bot.sandbox.model import Refusal, Token, grants, not_found
from bot.sandbox.repo import Repo
from bot.sandbox.state import RepoState

LONGEST_JWT = 600
NOT_ACCESSIBLE = "Resource not accessible by integration"


class Lapsed(Refusal):
    """A refusal that is no mistake of the client's: the request was good, or soon will be."""


def require_app(hub: Hub, header: str) -> None:
    scheme, _, value = header.partition(" ")
    undecodable = Refusal(401, "A JSON web token could not be decoded")
    if scheme.lower() != "bearer":
        raise undecodable
    try:
        # Only the signature: the times are judged below, on the sandbox's clock.
        jwt.PyJWS().decode(value, app_key().public_key(), algorithms=["RS256"])
        claims = jwt.decode(value, options={"verify_signature": False})
    except jwt.PyJWTError:
        raise undecodable from None
    now, issued, expires = hub.clock.now(), claims.get("iat"), claims.get("exp")
    if str(claims.get("iss")) not in (str(hub.app_id), hub.client_id):
        raise Refusal(401, "'Issuer' claim ('iss') must name the App")
    if not isinstance(issued, int) or issued > now:
        raise Refusal(401, "'Issued at' claim ('iat') must be an Integer that is not in the future")
    if not isinstance(expires, int) or expires <= now:
        raise Refusal(401, "'Expiration time' claim ('exp') must be a time in the future")
    if expires > now + LONGEST_JWT:
        raise Refusal(401, "'Expiration time' claim ('exp') is too far in the future")


def require_token(hub: Hub, header: str) -> Token:
    scheme, _, value = header.partition(" ")
    token = hub.tokens.get(value) if scheme.lower() in ("bearer", "token") else None
    if token is None:
        raise Refusal(401, "Bad credentials" if header else "Requires authentication")
    if token.lag or token.expires_at <= hub.clock.now():
        token.lag = max(0, token.lag - 1)
        raise Lapsed(401, "Bad credentials")
    if token.installation.suspended:
        raise Lapsed(403, "This installation has been suspended")
    return token


def covers(token: Token, repo: RepoState) -> bool:
    chosen = token.repository_ids is None or repo.id in token.repository_ids
    return chosen and repo.installation is token.installation


def visible_repo(hub: Hub, token: Token, owner: str, name: str) -> Repo:
    repo = hub.repos.get(f"{owner}/{name}".lower())
    # A fork may be private or gone, so none is ever readable without its own installation.
    if repo is None or ((repo.private or repo.parent) and not covers(token, repo)):
        raise not_found()
    return repo


def require_permission(token: Token, repo: RepoState, needs: str) -> None:
    """Raise Refusal unless the token has `needs`, which is "name=level".

    Outside its own repositories a token may only read.
    """
    name, level = needs.split("=")
    is_allowed = grants(token.permissions, name, level) if covers(token, repo) else level == "read"
    if not is_allowed:
        raise Refusal(403, NOT_ACCESSIBLE, headers={"X-Accepted-GitHub-Permissions": needs})
