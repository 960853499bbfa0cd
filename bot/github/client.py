"""GitHub as the App sees it, and one repository as an installation sees it.

Paths are URI templates. Pass values as keyword arguments, so that they are escaped.
"""

from collections.abc import AsyncIterator, Set
from dataclasses import dataclass, replace
from typing import Any

from cachetools import LRUCache
from gidgethub import sansio

from bot.github.auth import AppAuth, InstallationAuth
from bot.github.errors import Unavailable
from bot.github.transport import ATTEMPTS, ApiCall, Auth, Look, Reply, Transport
from bot.settings import Settings
from rules.model.words import code

PAGE_SIZE = 100


class GitHub:
    def __init__(self, settings: Settings, transport: Transport) -> None:
        self.settings, self.transport = settings, transport
        self._auth = AppAuth(settings.credentials)
        self._tokens: LRUCache[tuple[int, int | str], InstallationAuth] = LRUCache(10_000)
        self._app: dict[str, Any] | None = None

    def url(self, path: str, values: dict[str, Any]) -> str:
        return sansio.format_url(self.settings.api_url + path, values)

    async def request(self, method: str, path: str, body: Any = None, **values: Any) -> Any:
        """A request as the App itself. It must be safe to repeat."""
        return (await self.reply(method, path, body, **values)).data

    async def reply(self, method: str, path: str, body: Any = None, **values: Any) -> Reply:
        return await self.transport.send(ApiCall(method, self.url(path, values), body), self._auth)

    async def login(self) -> str:
        """The author of the App's comments, as REST writes it."""
        return f"{(await self._describe())['slug']}[bot]"

    async def app_id(self) -> int:
        """The numeric id. The setting may hold the client id instead."""
        given = self.settings.credentials.app_id
        return int(given if given.isdecimal() else (await self._describe())["id"])

    async def _describe(self) -> dict[str, Any]:
        self._app = self._app or await self.request("GET", "/app")
        return self._app

    def repository(self, installation: int, repository_id: int, full_name: str) -> "Repository":
        auth = self._narrowed(installation, repository_id, {"repository_ids": [repository_id]})
        return Repository(self, auth, repository_id, full_name)

    def read_only(self, installation: int, full_name: str) -> "Repository":
        """A repository that is known by its name alone, and that is never written to."""
        limits = {
            "repositories": [full_name.partition("/")[2]],
            "permissions": {"contents": "read"},
        }
        return Repository(self, self._narrowed(installation, full_name, limits), 0, full_name)

    def _narrowed(self, installation: int, key: int | str, limits: dict[str, Any]) -> Auth:
        async def mint() -> str:
            path = "/app/installations/{id}/access_tokens"
            return str((await self.request("POST", path, limits, id=installation))["token"])

        return self._tokens.setdefault(
            (installation, key), InstallationAuth(installation, key, mint)
        )


@dataclass(frozen=True)
class Repository:
    """Paths are relative to `/repos/OWNER/NAME`."""

    github: GitHub
    auth: Auth
    id: int
    full_name: str

    def other(self, full_name: str, repository_id: int = 0) -> "Repository":
        """Another repository through the same narrowed token, which sees it only if public."""
        return replace(self, id=repository_id, full_name=full_name)

    def _url(self, path: str, values: dict[str, Any]) -> str:
        return self.github.url(
            "/repos{/repo*}" + path, values | {"repo": self.full_name.split("/")}
        )

    async def get(self, path: str, /, **values: Any) -> Any:
        call = ApiCall("GET", self._url(path, values))
        return (await self.github.transport.send(call, self.auth)).data

    async def each(self, path: str, key: str = "", /, **values: Any) -> AsyncIterator[Any]:
        """Every item of a paged list. `key` names the list where the page is an object."""
        first = self._url(path, values)
        separator = "&" if "?" in first else "?"
        url: str | None = f"{first}{separator}per_page={PAGE_SIZE}"
        while url:
            reply = await self.github.transport.send(ApiCall("GET", url), self.auth)
            for item in reply.data[key] if key else reply.data:
                yield item
            url = reply.next_url

    async def write(
        self, method: str, path: str, body: Any, /, *, look: Look | None, **values: Any
    ) -> Any:
        """GitHub's answer to a write, or what `look` finds that the write has made.

        GitHub can fail after a write took effect, so `look` is asked before any retry. Pass None
        only for a write that does no harm when repeated.
        """
        call = ApiCall(method, self._url(path, values), body, look, is_write=True)
        return (await self.github.transport.send(call, self.auth)).data

    async def query(
        self, fields: str, attempts: int = ATTEMPTS, *, may_fail: Set[str] = frozenset()
    ) -> dict[str, Any]:
        """GraphQL fields of this repository.

        GitHub puts a null where it fails, which reads as "there is none". So an answer with errors
        is asked for again, unless they all lie in fields that `may_fail` names.
        """

        def is_usable(answer: Any) -> bool:
            errors = (answer or {}).get("errors") or ()
            return all(may_fail & set(error.get("path") or ()) for error in errors)

        owner, name = self.full_name.split("/")
        query = (
            "query($owner: String!, $name: String!) "
            f"{{ repository(owner: $owner, name: $name) {{ {fields} }} }}"
        )
        body = {"query": query, "variables": {"owner": owner, "name": name}}
        url = self.github.settings.graphql_url
        call = ApiCall("POST", url, body, attempts=attempts, is_usable=is_usable)
        answer = (await self.github.transport.send(call, self.auth)).data or {}
        found: dict[str, Any] | None = (answer.get("data") or {}).get("repository")
        if found is None:
            raise Unavailable(f"GitHub's GraphQL API gave no data: {code(answer.get('errors'))}")
        return found
