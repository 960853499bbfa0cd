"""What set-up keeps in the data folder. Replicas that share the folder share the set-up."""

import errno
import hashlib
import json
import os
import secrets
import shutil
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path

from bot.errors import CannotRun

VERSION = 1
PROBE_BYTES = 16_384  # several times the credentials
NO_LINKS = (errno.EPERM, errno.ENOTSUP, errno.ENOSYS)


@dataclass(frozen=True)
class Registration:
    app_id: str
    private_key: str = field(repr=False)
    webhook_secret: str = field(repr=False)
    api_url: str
    public_url: str

    def encode(self) -> bytes:
        return json.dumps({"version": VERSION, **asdict(self)}, indent=2).encode() + b"\n"


class Store:
    def __init__(self, data_dir: Path) -> None:
        self.folder = data_dir
        self.path = data_dir / "credentials.json"
        self._unfinished = data_dir / "setup"

    def is_closed(self) -> bool:
        return os.path.lexists(self.path)

    def load(self) -> Registration | None:
        """Raises CannotRun. A damaged file is never taken for none, which would reopen set-up."""
        if not self.is_closed():
            return None
        remedy = "Restore it from a backup, or give the credentials in the environment."
        try:
            stored = json.loads(self.path.read_bytes())
            if stored["version"] > VERSION:
                raise CannotRun(f"{self.path} was written by a newer reaudit. Upgrade this one.")
        except OSError as error:
            raise CannotRun(f"{self.path} cannot be read: {error.strerror}.\n{remedy}") from None
        except (ValueError, TypeError, KeyError, RecursionError):
            raise CannotRun(f"{self.path} is damaged.\n{remedy}") from None
        values = {f.name: stored.get(f.name) for f in fields(Registration)}
        if empty := [name for name, v in values.items() if not (isinstance(v, str) and v.strip())]:
            raise CannotRun(f"{self.path} has no text for {', '.join(empty)}.\n{remedy}")
        return Registration(**values)

    def save(self, registration: Registration) -> None:
        """Raises OSError, also if other credentials are there already."""
        try:
            _create(self.path, registration.encode())
        except FileExistsError:
            if self.path.read_bytes() != registration.encode():
                raise
        shutil.rmtree(self._unfinished, ignore_errors=True)

    def prove_writable(self) -> None:
        """Raises OSError."""
        probe = self.folder / f".probe-{secrets.token_hex(8)}"
        _create(probe, bytes(PROBE_BYTES))
        probe.unlink()

    def token(self) -> str:
        """The secret in the set-up link, the same until set-up is finished. Raises OSError."""
        path = self._unfinished / "token"
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            _create(path, secrets.token_urlsafe(32).encode())
        except FileExistsError:
            if not path.is_file():
                raise
        if not (token := path.read_text(errors="replace").strip()):
            raise OSError(errno.EINVAL, f"{path} is empty; delete it")
        return token

    def begin(self, answers: dict[str, str]) -> str:
        """Keep the answers while the browser is at GitHub, and return the `state` to send."""
        state = secrets.token_urlsafe(32)
        _create(self._attempt(state), json.dumps({"version": VERSION, **answers}).encode())
        return state

    def resume(self, state: str) -> dict[str, str] | None:
        try:
            answers = dict(json.loads(self._attempt(state).read_bytes()))
        except (OSError, ValueError):
            return None
        return answers if answers.pop("version", None) == VERSION else None

    def _attempt(self, state: str) -> Path:
        return self._unfinished / hashlib.sha256(state.encode(errors="replace")).hexdigest()


def _create(path: Path, data: bytes) -> None:
    """A new file for its owner alone. It appears whole, is on the disk, and replaces nothing."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{secrets.token_hex(8)}")
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        try:
            os.link(draft, path)
        except OSError as error:
            if error.errno not in NO_LINKS or os.path.lexists(path):
                raise
            draft.rename(path)
    finally:
        draft.unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    except OSError as error:
        if error.errno != errno.EINVAL:  # some network file systems cannot
            raise
    finally:
        os.close(folder)
