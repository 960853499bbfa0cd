"""The App's settings, read from the environment and checked before anything starts."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from bot.errors import CannotRun
from bot.registration import Registration, Store

GITHUB_API = "https://api.github.com"
KEY_NAMES = ("REAUDIT_PRIVATE_KEY", "REAUDIT_PRIVATE_KEY_FILE")
SECRET_NAMES = ("REAUDIT_WEBHOOK_SECRET", "REAUDIT_WEBHOOK_SECRET_PREVIOUS")
# The field that each sets, and the least and the most that it may be.
NUMBERS = {
    "PORT": ("port", 0, 65_535),
    "REAUDIT_WORKERS": ("workers", 1, 256),
    "REAUDIT_JOBS_AT_ONCE": ("jobs_at_once", 1, 1_000),
    "REAUDIT_AUDIT_SECONDS": ("audit_timeout", 1, 3_600),
    "REAUDIT_CATCH_UP_SECONDS": ("catch_up", 0, 86_400),
    "REAUDIT_LINGER_SECONDS": ("linger", 0, 3_600),
    "REAUDIT_DRAIN_SECONDS": ("drain", 0, 3_600),
}
DATABASE_PASSWORD = re.compile(r"://[^:/]*:(.*)@", re.DOTALL)


class NotRegistered(CannotRun):
    """There are no credentials at all, in the environment or in the data folder."""


@dataclass(frozen=True)
class Credentials:
    app_id: str
    private_key: RSAPrivateKey = field(repr=False)
    webhook_secret: str = field(repr=False)
    previous_secret: str = field(default="", repr=False)  # also accepted, during a rotation


@dataclass(frozen=True, kw_only=True)
class ServerOptions:
    """All that is known before the App is registered."""

    api_url: str
    graphql_url: str
    data_dir: Path
    database_url: str = field(repr=False)  # may hold a password
    # The variables that `bot.opinion.settings` reads, a key among them.
    opinion: Mapping[str, str] = field(default_factory=dict, repr=False)
    host: str = "127.0.0.1"
    port: int = 3000
    public_url: str | None = None
    jobs_at_once: int = 32
    workers: int = 2  # audit processes
    # Times, in seconds.
    debounce: float = 1.0  # how long an audit waits for another push
    poll: float = 0.25  # how often the queue looks for work
    request_timeout: float = 20.0  # GitHub itself gives up at 10
    audit_timeout: float = 120.0
    linger: float = 0.0  # how long shutdown gives a load balancer to notice
    drain: float = 20.0  # how long shutdown waits for running jobs
    retry_delays: tuple[float, ...] = (15, 60, 300, 900, 900, 1800)  # for a job that met an outage
    write_gap: float = 1.0  # between an installation's writes, as GitHub asks
    lease: float = 20.0  # a replica that is silent for this long loses its jobs
    catch_up: float = 60.0  # how often missed deliveries are looked for; 0 is never
    keep: float = 8 * 86_400  # how long a finished job is known; GitHub redelivers for up to 7 days


@dataclass(frozen=True, kw_only=True)
class Settings(ServerOptions):
    credentials: Credentials

    @classmethod
    def from_env(cls, environment: Mapping[str, str]) -> "Settings":
        """The environment's settings, with the gaps filled by what set-up has stored.

        Raises CannotRun, which may be NotRegistered.
        """
        env = given(environment)
        store = Store(_data_dir(env))
        is_whole = {"REAUDIT_APP_ID", "REAUDIT_WEBHOOK_SECRET"} <= env.keys() and _has_key(env)
        try:
            stored = store.load()
        except CannotRun:
            if not is_whole:
                raise
            stored = None
        if stored and env.get("REAUDIT_APP_ID", stored.app_id).strip() == stored.app_id:
            env = _filled(env, stored, store.path)
        if not env.keys() & {"REAUDIT_APP_ID", *KEY_NAMES, *SECRET_NAMES}:
            raise NotRegistered(
                f"there are no credentials, in the environment or in {store.path}.\n"
                "Run `reaudit serve` and open the link that it prints."
            )
        return cls(**_options(env), credentials=_credentials(env))


def given(environment: Mapping[str, str]) -> dict[str, str]:
    """The variables that are not blank. Compose files leave the unset ones blank."""
    return {name: value for name, value in environment.items() if value.strip()}


def read_options(environment: Mapping[str, str]) -> ServerOptions:
    """The settings that need no credentials. Raises CannotRun."""
    return ServerOptions(**_options(given(environment)))


def _options(env: Mapping[str, str]) -> dict[str, Any]:
    api_url = _url(env, "REAUDIT_GITHUB_API_URL") or GITHUB_API
    data_dir, public_url = _data_dir(env), _url(env, "REAUDIT_PUBLIC_URL")
    numbers = {
        target: _number(name, env[name].strip(), least, most)
        for name, (target, least, most) in NUMBERS.items()
        if name in env
    }
    return dict(
        api_url=api_url,
        # Enterprise Server has /api/v3 and /api/graphql.
        graphql_url=_url(env, "REAUDIT_GITHUB_GRAPHQL_URL")
        or api_url.removesuffix("/v3") + "/graphql",
        data_dir=data_dir,
        database_url=_database_url(env, data_dir),
        host=env.get("REAUDIT_HOST", ServerOptions.host).strip(),
        public_url=public_url and public_url.removesuffix("/webhook"),  # as GitHub shows it
        opinion={name: env[name] for name in env if name.startswith("REAUDIT_OPINION_")},
        **numbers,
    )


def _has_key(env: Mapping[str, str]) -> bool:
    return any(name in env for name in KEY_NAMES)


def _filled(env: dict[str, str], stored: Registration, path: Path) -> dict[str, str]:
    gaps = {
        "REAUDIT_APP_ID": stored.app_id,
        "REAUDIT_WEBHOOK_SECRET": stored.webhook_secret,
        "REAUDIT_GITHUB_API_URL": stored.api_url,
        "REAUDIT_PUBLIC_URL": stored.public_url,
    }
    if not _has_key(env):
        _parse_key(stored.private_key.encode(errors="replace"), str(path))  # to name the file
        gaps["REAUDIT_PRIVATE_KEY"] = stored.private_key
    return gaps | env


def _credentials(env: Mapping[str, str]) -> Credentials:
    key = env.get("REAUDIT_PRIVATE_KEY") or env.get("REAUDIT_PRIVATE_KEY_FILE")
    needs = [
        ("REAUDIT_APP_ID", env.get("REAUDIT_APP_ID"), "It is on the App's settings page"),
        ("REAUDIT_PRIVATE_KEY (or REAUDIT_PRIVATE_KEY_FILE)", key, "GitHub issues it as a .pem"),
        (
            "REAUDIT_WEBHOOK_SECRET",
            env.get("REAUDIT_WEBHOOK_SECRET"),
            "Without a webhook secret, anyone could send events in GitHub's name",
        ),
    ]
    if missing := [f"{name} is not set. {hint}." for name, value, hint in needs if not value]:
        raise CannotRun("\n".join(missing))
    return Credentials(
        env["REAUDIT_APP_ID"].strip(),
        _private_key(env),
        env["REAUDIT_WEBHOOK_SECRET"],
        env.get("REAUDIT_WEBHOOK_SECRET_PREVIOUS", ""),
    )


def _private_key(env: Mapping[str, str]) -> RSAPrivateKey:
    name = "REAUDIT_PRIVATE_KEY"
    if name in env and f"{name}_FILE" in env:
        raise CannotRun(f"{name} and {name}_FILE are both set. Keep one.")
    if name in env:
        pem = env[name].replace("\\n", "\n").encode(errors="replace")  # as .env files write it
    else:
        name += "_FILE"
        try:
            pem = Path(env[name]).expanduser().read_bytes()
        except OSError as error:
            # The value is not shown: it may be the key itself, in the wrong variable.
            raise CannotRun(f"the file in {name} cannot be read: {error.strerror}.") from None
    return _parse_key(pem, name)


def _parse_key(pem: bytes, name: str) -> RSAPrivateKey:
    try:
        key = load_pem_private_key(pem, password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, RSAPrivateKey):
        raise CannotRun(
            f"{name} does not hold an RSA private key. "
            "Give the whole .pem file from GitHub, with its BEGIN and END lines."
        )
    return key


def base_url(text: str) -> str | None:
    """The URL as one that a path can be added to, or None if it is no such URL."""
    url = text.strip().rstrip("/")
    try:
        parts = urlsplit(url)
        (parts.hostname or "").encode("idna")
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return None
    return url if valid and url.isprintable() and not re.search(r'[ ?#@<>"{}\\]', url) else None


def web_url(api_url: str) -> str:
    """Where people find the GitHub that has this API."""
    parts = urlsplit(api_url)
    if parts.netloc.startswith("api.") and not parts.path:
        return f"{parts.scheme}://{parts.netloc.removeprefix('api.')}"
    return api_url.removesuffix("/api/v3")


def _url(env: Mapping[str, str], name: str) -> str | None:
    if name not in env:
        return None
    if url := base_url(env[name]):
        return url
    raise CannotRun(
        f"{name} must be a URL that starts with https:// or http://, with no user or query."
    )


def _number(name: str, text: str, least: int, most: int) -> int:
    if not (re.fullmatch("[0-9]{1,9}", text) and least <= int(text) <= most):
        raise CannotRun(f"{name} must be a whole number from {least} to {most}, not {text!r}.")
    return int(text)


def _data_dir(env: Mapping[str, str]) -> Path:
    default = Path(env.get("XDG_STATE_HOME", "~/.local/state"), "reaudit")
    return Path(env.get("REAUDIT_DATA_DIR", default)).expanduser().absolute()


def _database_url(env: Mapping[str, str], data_dir: Path) -> str:
    url = env.get("REAUDIT_DATABASE_URL", f"sqlite:///{data_dir / 'jobs.sqlite'}").strip()
    if url.startswith("postgres://"):  # as hosting services write it
        url = url.replace("postgres", "postgresql", 1)
    if not url.startswith(("sqlite:///", "postgresql://", "postgresql+psycopg://")):
        raise CannotRun("REAUDIT_DATABASE_URL must start with postgresql:// or sqlite:///.")
    password = DATABASE_PASSWORD.search(url.partition("?")[0])
    if password and "@" in password[1]:  # its end would be taken for the host, and be shown
        raise CannotRun("the password in REAUDIT_DATABASE_URL must have %40 in place of each @.")
    return url
