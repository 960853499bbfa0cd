"""Everything that the sandbox GitHub knows: the App, its installations and the repositories."""

import asyncio
import functools
import itertools
import secrets
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from bot.manifest import load_manifest
from bot.sandbox import markdown, shapes
from bot.sandbox.clock import Clock
from bot.sandbox.faults import Faults
from bot.sandbox.git import Files, ObjectStore
from bot.sandbox.history import History
from bot.sandbox.limits import Limits, Meter
from bot.sandbox.model import Delivery, Exchange, Installation, Json, Token
from bot.sandbox.repo import Repo
from bot.sandbox.webhooks import Webhooks

T = TypeVar("T")
_manifest = functools.cache(load_manifest)


@functools.cache
def app_key() -> rsa.RSAPrivateKey:
    """One key for the process, because making one is slow."""
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


class Hub:
    app_id = 4242
    client_id = "Iv23sandbox000004242"
    folder: Path  # set when the server starts, as are the URLs
    web_url = api_url = graphql_url = ""

    def __init__(
        self, *, enterprise: bool = False, clock: Clock | None = None, manifest: Json | None = None
    ) -> None:
        self.enterprise = enterprise
        self.clock = clock or Clock()
        self.configure(manifest or _manifest())
        self.webhook_secret = secrets.token_hex(20)
        self.webhook_urls: list[str] = []
        self.hook_url: str | None = None  # what the App's settings show, if not webhook_urls[0]
        self.limits = Limits()
        self.faults = Faults()
        self.webhooks = Webhooks(self)
        self.meters: dict[int, Meter] = defaultdict(lambda: Meter(self.limits, self.clock))
        self.organizations = {"acme"}
        self.installations: dict[int, Installation] = {}
        self.repos: dict[str, Repo] = {}  # by full name in lower case
        self.tokens: dict[str, Token] = {}
        self.manifest_codes: dict[str, tuple[Json, float]] = {}
        self.requests: list[Exchange] = []
        self.deliveries: list[Delivery] = []
        self.written: list[str] = []  # each piece of Markdown that the App has sent
        self.stores: list[ObjectStore] = []
        self._ids = itertools.count(1001)
        self._user_ids: dict[str, int] = {}

    def configure(self, manifest: Json) -> None:
        self.name: str = manifest.get("name", "app")
        self.slug = "-".join(self.name.lower().split())
        self.permissions = {"metadata": "read", **manifest.get("default_permissions", {})}
        self.events: list[str] = list(manifest.get("default_events", []))

    @property
    def bot(self) -> str:
        return f"{self.slug}[bot]"

    @property
    def private_key(self) -> str:
        form = serialization.PrivateFormat.TraditionalOpenSSL
        plain = serialization.NoEncryption()
        return app_key().private_bytes(serialization.Encoding.PEM, form, plain).decode()

    @property
    def env(self) -> dict[str, str]:
        """The settings that point the App at this sandbox."""
        return {
            "REAUDIT_APP_ID": str(self.app_id),
            "REAUDIT_PRIVATE_KEY": self.private_key,
            "REAUDIT_WEBHOOK_SECRET": self.webhook_secret,
            "REAUDIT_GITHUB_API_URL": self.api_url,
            "REAUDIT_GITHUB_GRAPHQL_URL": self.graphql_url,
        }

    @property
    def refusals(self) -> list[Exchange]:
        """The requests that were the client's mistake."""
        return [request for request in self.requests if request.refusal]

    def fired(self) -> list[markdown.Fired]:
        """The mentions, cross-links, links and images in all that the App has written."""
        return [item for text in self.written for item in markdown.fired(text)]

    def next_id(self) -> int:
        return next(self._ids)

    def user_id(self, login: str) -> int:
        """A person exists from the first time that they are named."""
        return self._user_ids.setdefault(login.lower(), len(self._user_ids) + 1)

    def create_repo(
        self,
        full_name: str,
        files: Files | None = None,
        *,
        private: bool = False,
        installed: bool = True,
        default_branch: str = "main",
    ) -> Repo:
        """A repository with one commit, or with none if `files` is None."""
        repo = Repo(self, full_name, self._history(), default_branch, private=private)
        if files is not None:
            repo.commit(files, message="First commit")
        return self.add(repo, installed=installed)

    def import_repo(
        self,
        full_name: str,
        path: Path | str,
        branches: Mapping[str, str],
        *,
        private: bool = False,
        installed: bool = True,
    ) -> Repo:
        """Serve refs of a local repository, which is only read. The first is the default branch."""
        repo = Repo(self, full_name, self._history(), next(iter(branches)), private=private)
        repo.branches = repo.store.borrow(Path(path), branches)
        return self.add(repo, installed=installed)

    def add(self, repo: Repo, *, installed: bool) -> Repo:
        if self.repos.setdefault(repo.full_name.lower(), repo) is not repo:
            raise ValueError(f"{repo.full_name} exists already")
        if installed:
            repo.installation = self._installation(repo.owner)
        return repo

    def install(self, repo: Repo) -> Installation:
        """Install the App on a repository that was made without it, and tell the App."""
        known = any(i.account == repo.owner for i in self.installations.values())
        installation = repo.installation = self._installation(repo.owner)
        listed = [shapes.repository_name(repo)]
        payload: Json = {"action": "created", "repositories": listed, "requester": None}
        if known:
            payload = {"action": "added", "repositories_added": listed, "repositories_removed": []}
            payload |= {"repository_selection": "selected", "requester": None}
        event = "installation_repositories" if known else "installation"
        self.webhooks.emit_installation(event, installation, payload)
        return installation

    def uninstall(self, installation: Installation) -> None:
        del self.installations[installation.id]
        self.tokens = {k: t for k, t in self.tokens.items() if t.installation is not installation}
        for repo in self.repos.values():
            if repo.installation is installation:
                repo.installation = None
        self.webhooks.emit_installation("installation", installation, {"action": "deleted"})

    def suspend(self, installation: Installation, *, suspended: bool = True) -> None:
        installation.suspended = suspended
        action = "suspend" if suspended else "unsuspend"
        self.webhooks.emit_installation("installation", installation, {"action": action})

    def expire_tokens(self) -> None:
        """End every token now, without moving the clock that JWTs are checked against."""
        for token in self.tokens.values():
            token.expires_at = 0

    async def delivered(self) -> None:
        """Wait until no webhook is on its way."""
        await self.webhooks.drain()

    async def wait_for(self, condition: Callable[[], T | None], timeout: float = 30) -> T:  # noqa: ASYNC109
        """Wait until `condition` gives something true, and return that."""
        deadline = time.monotonic() + timeout
        while not (result := condition()):
            if time.monotonic() > deadline:
                raise TimeoutError(f"still waiting after {timeout} s\n{self._recent()}")
            await asyncio.sleep(0.005)
        return result

    def _recent(self) -> str:
        lines = [f"webhook {d.event}.{d.action}: {d.status}" for d in self.deliveries[-5:]]
        lines += [f"{r.method} {r.path}: {r.status} {r.refusal or ''}" for r in self.requests[-10:]]
        return "\n".join(lines)

    def _history(self) -> History:
        self.stores.append(ObjectStore(self.folder / f"{self.next_id()}.git"))
        return History(self.stores[-1])

    def _installation(self, account: str) -> Installation:
        for installation in self.installations.values():
            if installation.account == account:
                return installation
        installation = Installation(self.next_id(), account, dict(self.permissions))
        self.installations[installation.id] = installation
        return installation
