"""The App's own token, and installation tokens narrowed to one repository."""

import asyncio
import time
from collections.abc import Awaitable, Callable

import jwt

from bot.settings import Credentials

# Seconds. GitHub allows a JWT ten minutes, and gives an installation token an hour.
JWT_LIFE = 540
JWT_REUSE = 300
TOKEN_REUSE = 3000
TOKEN_LAG = 10  # a token this new may be refused because GitHub has not spread it yet
LAG_ATTEMPTS = 3


class AppAuth:
    """The App's own token. gidgethub's helper is not used, as it parses the key each time."""

    installation = 0
    repository: int | str = 0

    def __init__(self, credentials: Credentials) -> None:
        self._credentials = credentials
        self._token = ""
        self._made_at = 0

    async def token(self) -> str:
        now = int(time.time())
        if not 0 <= now - self._made_at < JWT_REUSE:
            # Backdated, in case GitHub's clock is behind.
            claims = {"iat": now - 60, "exp": now - 60 + JWT_LIFE, "iss": self._credentials.app_id}
            self._token = jwt.encode(claims, self._credentials.private_key, "RS256")
            self._made_at = now
        return self._token

    def rejected(self, token: str, status: int) -> bool:
        if status == 401:
            self._made_at = 0
        return status == 401


class InstallationAuth:
    def __init__(
        self, installation: int, repository: int | str, mint: Callable[[], Awaitable[str]]
    ) -> None:
        self.installation = installation
        self.repository = repository
        self._mint = mint
        self._lock = asyncio.Lock()  # jobs that start together share one token
        self._token = ""
        self._made_at = 0.0
        self._refusals = 0

    async def token(self) -> str:
        async with self._lock:
            if not self._token or time.time() - self._made_at > TOKEN_REUSE:
                self._token = await self._mint()
                self._made_at, self._refusals = time.time(), 0
            return self._token

    def rejected(self, token: str, status: int) -> bool:
        if token != self._token:
            return True
        self._refusals += 1
        if time.time() - self._made_at < TOKEN_LAG and self._refusals <= LAG_ATTEMPTS:
            return True
        # After a 403 too: permissions granted since then reach only a new token.
        self._token = ""
        return status == 401
