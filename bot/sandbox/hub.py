"""Everything that the sandbox GitHub knows: the App, its installations and the repositories."""

import functools
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from bot.manifest import load_manifest
from bot.sandbox import markdown, shapes
from bot.sandbox.clock import Clock
from bot.sandbox.faults import Faults
from bot.sandbox.git import Files, ObjectStore
from bot.sandbox.history import History
from bot.sandbox.hub_state import HubState
from bot.sandbox.limits import Meter
from bot.sandbox.model import Exchange, Installation, Json, Token
from bot.sandbox.repo import Repo
from bot.sandbox.webhooks import Webhooks

_manifest = functools.cache(load_manifest)


@functools.cache
def app_key() -> rsa.RSAPrivateKey:
    """The App's key. The process has only one, because making one is slow."""
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


class Hub(HubState):
    folder: Path  # set when the server starts

    def __init__(
        self, *, enterprise: bool = False, clock: Clock | None = None, manifest: Json | None = None
    ) -> None:
        super().__init__(manifest or _manifest(), clock or Clock(), enterprise=enterprise)
        self.faults = Faults()
        self.webhooks = Webhooks(self)
        self.meters: dict[int, Meter] = defaultdict(lambda: Meter(self.limits, self.clock))
        self.installations: dict[int, Installation] = {}
        self.repos: dict[str, Repo] = {}  # by full name in lower case
        self.tokens: dict[str, Token] = {}
        self.manifest_codes: dict[str, tuple[Json, float]] = {}
        self.written: list[str] = []  # each piece of Markdown that the App has sent
        self.stores: list[ObjectStore] = []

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

    def create_repo(
        self,
        full_name: str,
        files: Files | None = None,
        *,
        private: bool = False,
        installed: bool = True,
        default_branch: str = "main",
        object_format: str = "sha1",
    ) -> Repo:
        """A repository with one commit, or with none if `files` is None."""
        repo = self._new_repo(full_name, default_branch, object_format, private=private)
        if files is not None:
            repo.commit(files, message="First commit")
        return self._add(repo, installed=installed)

    def import_repo(
        self,
        full_name: str,
        path: Path | str,
        branches: Mapping[str, str],
        *,
        private: bool = False,
        installed: bool = True,
        object_format: str = "sha1",
    ) -> Repo:
        """Serve refs of a local repository, which is only read. The first is the default branch."""
        repo = self._new_repo(full_name, next(iter(branches)), object_format, private=private)
        repo.branches = repo.store.borrow(Path(path), branches)
        return self._add(repo, installed=installed)

    def _new_repo(
        self, full_name: str, default_branch: str, object_format: str, *, private: bool
    ) -> Repo:
        self.stores.append(ObjectStore(self.folder / f"{self.next_id()}.git", object_format))
        history = History(self.stores[-1])
        return Repo(self.webhooks, self.repos, full_name, history, default_branch, private=private)

    def _add(self, repo: Repo, *, installed: bool) -> Repo:
        repo.publish()
        if installed:
            repo.installation = self._installation(repo.owner)
        return repo

    def install(self, repo: Repo) -> Installation:
        """Install the App on a repository that was made without it, and tell the App."""
        known = any(i.account == repo.owner for i in self.installations.values())
        installation = repo.installation = self._installation(repo.owner)
        listed = [shapes.repository_name(repo)]
        payload: Json
        if known:
            event = "installation_repositories"
            payload = {
                "action": "added",
                "repositories_added": listed,
                "repositories_removed": [],
                "repository_selection": "selected",
                "requester": None,
            }
        else:
            event = "installation"
            payload = {"action": "created", "repositories": listed, "requester": None}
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

    def _installation(self, account: str) -> Installation:
        for installation in self.installations.values():
            if installation.account == account:
                return installation
        installation = Installation(self.next_id(), account, dict(self.permissions))
        self.installations[installation.id] = installation
        return installation
