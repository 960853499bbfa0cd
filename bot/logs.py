"""The log: one line for each record, with the delivery that it is about and with no secret."""

import json
import logging
import re
import sys
import threading
from collections.abc import Mapping
from contextvars import ContextVar
from datetime import UTC, datetime
from urllib.parse import parse_qs, quote, unquote

from bot.errors import CannotRun
from bot.settings import DATABASE_PASSWORD, SECRET_NAMES, given
from rules.model.words import visible

HIDDEN = "[hidden]"
FORMATS = ("json", "text")
LEVELS = ("debug", "info", "warning", "error")
SHORT = 8  # a secret shorter than this is hidden only as a whole word
# Secrets that are known by their shape. The first group is kept.
SHAPES = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r"()-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*-----|\Z)",
        r"()(?:gh[pousr]|github_pat)_[\w.-]{16,}",
        r"()eyJ[\w-]{8,}\.[\w.-]{8,}",  # a JWT
        r"(://[^\s:/]*:)[^\s@/]+(?=@)",
        r"(?i)(\bpassword=|[?&](?:token|code|state)=|/app-manifests/)[^\s&/'\"]+",
    )
]

_secrets: dict[str, re.Pattern[str]] = {}
_subject: ContextVar[Mapping[str, str]] = ContextVar("subject")


def about(**fields: str) -> None:
    """Add these fields to all that the current task logs from here on."""
    _subject.set(fields)


def hide(*secrets: str) -> None:
    for secret in filter(None, secrets):
        forms = {
            secret,
            quote(secret, safe="", errors="replace"),
            repr(secret)[1:-1],
            json.dumps(secret)[1:-1],
        }
        forms.add(repr(f'{secret}"')[1:-2])  # inside text that has both kinds of quote
        pattern = "|".join(map(re.escape, sorted(forms, key=len, reverse=True)))
        _secrets[secret] = re.compile(
            rf"(?<!\w)(?:{pattern})(?!\w)" if len(secret) < SHORT else pattern
        )


def hide_settings(environment: Mapping[str, str]) -> None:
    hide(*(environment.get(name, "").strip() for name in (*SECRET_NAMES, "PGPASSWORD")))
    url = environment.get("REAUDIT_DATABASE_URL", "")
    hide(*parse_qs(url.partition("?")[2]).get("password", []))
    if password := DATABASE_PASSWORD.search(url):
        hide(password[1], unquote(password[1]))


def redact(text: str) -> str:
    for secret in sorted(_secrets, key=len, reverse=True):  # one may hold another
        text = _secrets[secret].sub(HIDDEN, text)
    for shape in SHAPES:
        text = shape.sub(rf"\1{HIDDEN}", text)
    return text


class LogFormatter(logging.Formatter):
    def __init__(self, style: str) -> None:
        super().__init__()
        self._is_json = style == "json"

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        entry = {"time": time, "level": record.levelname.lower(), "logger": record.name}
        entry |= {"message": redact(_message(record)), **_subject.get({})}
        if delivery := getattr(record, "delivery", None):
            entry["delivery"] = str(delivery)
        if record.exc_info:
            entry["traceback"] = redact(self.formatException(record.exc_info))
        return json.dumps(entry) if self._is_json else _as_text(entry)


def _message(record: logging.LogRecord) -> str:
    try:
        return record.getMessage()
    except (TypeError, ValueError, KeyError):  # logging itself would print the arguments, unhidden
        return f"{record.msg} {record.args}"


def _as_text(entry: dict[str, str]) -> str:
    """Every line but the first is indented, so that none can pass for a record."""
    first, *more = entry["message"].split("\n") + entry.get("traceback", "").splitlines()
    delivery = f" [{entry['delivery']}]" if "delivery" in entry else ""
    head = f"{entry['time']} {entry['level']}{delivery} {first}"
    return "\n    ".join(map(visible, [head, *more]))


def start(environment: Mapping[str, str]) -> None:
    """Send every logger, warning and stray exception to standard error. Raises CannotRun."""
    env = given(environment)
    style = _choice(env, "REAUDIT_LOG_FORMAT", FORMATS, "text" if sys.stderr.isatty() else "json")
    level = _choice(env, "REAUDIT_LOG_LEVEL", LEVELS, "info")
    hide_settings(env)
    handler = logging.StreamHandler()
    handler.setFormatter(LogFormatter(style))
    logging.basicConfig(level=level.upper(), handlers=[handler], force=True)
    logging.captureWarnings(True)
    # DBOS writes past the root logger unless it finds a handler on its own.
    dbos = logging.getLogger("dbos")
    dbos.handlers, dbos.propagate = [logging.NullHandler()], True
    threading.excepthook = lambda stray: _log_stray(stray.exc_value)
    sys.unraisablehook = lambda stray: _log_stray(stray.exc_value)


def _log_stray(error: BaseException | None) -> None:
    logging.getLogger(__name__).error("nothing caught this exception", exc_info=error)


def _choice(env: Mapping[str, str], name: str, choices: tuple[str, ...], default: str) -> str:
    value = env.get(name, default).strip().lower()
    if value not in choices:
        raise CannotRun(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    return value
