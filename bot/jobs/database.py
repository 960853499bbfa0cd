"""The App's own tables, which stand beside DBOS's in the same database.

Every time here is the database's, so that the replicas' clocks need not agree.
"""

import asyncio
import fcntl
import logging
import shutil
import sqlite3
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from bot.errors import CannotRun

log = logging.getLogger(__name__)

T = TypeVar("T")
THREADS = 4
OLDEST_SQLITE = (3, 35)  # the first with RETURNING, which the queue uses
LEAST_FREE_BYTES = 2**20
SCHEMA_LOCK = 0x7265617564697431  # any number that other programs are unlikely to lock

# A release may add tables, and columns that can be null: old replicas run on during an upgrade.
tables = sa.MetaData()
inbox = sa.Table(
    "reaudit_inbox",
    tables,
    sa.Column("seq", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
    sa.Column("id", sa.Text, nullable=False, unique=True),
    sa.Column("delivery", sa.Text, nullable=False, index=True),
    sa.Column("lane", sa.Text, nullable=False),
    sa.Column("job", sa.JSON, nullable=False),
    sa.Column("coalesces", sa.Boolean, nullable=False),
    sa.Column("at", sa.Double, nullable=False, index=True),
    sa.Column("waits", sa.Boolean, nullable=False),
    sa.Index("reaudit_inbox_waiting", "waits", "lane"),
)
marks = sa.Table(
    "reaudit_marks",
    tables,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("value", sa.Text, nullable=False),
    sa.Column("at", sa.Double, nullable=False),
)
answers = sa.Table(
    "reaudit_answers",
    tables,
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("answer", sa.LargeBinary, nullable=False),  # PostgreSQL's text takes no NUL
    sa.Column("at", sa.Double, nullable=False),
)
spending = sa.Table(
    "reaudit_spending",
    tables,
    sa.Column("account", sa.Text, primary_key=True),
    sa.Column("calls", sa.BigInteger, nullable=False),
    sa.Column("tokens", sa.BigInteger, nullable=False),
    sa.Column("at", sa.Double, nullable=False),
)


def cause(error: Exception) -> str:
    """The error's text in one line, without the statement and its values."""
    return str(getattr(error, "orig", error)).partition("\n")[0]


async def patiently(work: Callable[[], T], threads: Executor) -> T:
    """What `work` returns, tried again until the database answers.

    It is for work that has nobody to report an outage to.
    """
    while True:
        try:
            return await asyncio.get_running_loop().run_in_executor(threads, work)
        except (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError) as error:
            log.warning("the job database does not answer: %s", cause(error))
            await asyncio.sleep(1)


def _require_recent_sqlite() -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        needed = ".".join(map(str, OLDEST_SQLITE))
        found = ".".join(map(str, sqlite3.sqlite_version_info))
        raise CannotRun(
            f"the job queue needs SQLite {needed} or later, and this Python has {found}.\n"
            "Use another build of Python, or set REAUDIT_DATABASE_URL to a PostgreSQL database."
        )


class Database:
    def __init__(self, url: str) -> None:
        self._url = url
        self.is_shared = not url.startswith("sqlite")
        self.now: sa.ColumnElement[float] = sa.literal_column(
            "extract(epoch from clock_timestamp())::float8"
            if self.is_shared
            else "((julianday('now') - 2440587.5) * 86400)",
            sa.Double,
        )
        # Not the loop's own threads, which a stalled database would take from everything else.
        self._threads = ThreadPoolExecutor(THREADS, "reaudit-database")
        self._stack = ExitStack()
        self._engine: sa.Engine

    def open(self) -> None:
        """Connect and create the tables. It blocks. Raises CannotRun, OSError, SQLAlchemyError."""
        url = sa.make_url(self._url)
        options: dict[str, Any] = {"timeout": 30}
        if self.is_shared:
            url = url.set(drivername="postgresql+psycopg")
            options = {"connect_timeout": 5, "tcp_user_timeout": 10_000}
        else:
            _require_recent_sqlite()
            self._lock(Path(url.database or ""))
        # Each statement commits by itself, so a frozen replica can hold no lock.
        self._engine = sa.create_engine(
            url,
            isolation_level="AUTOCOMMIT",
            pool_pre_ping=self.is_shared,
            hide_parameters=True,
            connect_args=options,
        )
        self._stack.callback(self._engine.dispose)
        with self._engine.connect() as connection:
            if self.is_shared:  # replicas that start together must not each create the tables
                connection.execution_options(isolation_level="READ COMMITTED")
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(SCHEMA_LOCK)))
            else:  # the file remembers this; without it, storing a job waits for every reader
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            tables.create_all(connection)
            connection.commit()

    def _lock(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        file = self._stack.enter_context(Path(f"{path}.lock").open("a"))  # noqa: SIM115
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise CannotRun(
                f"another `reaudit serve` is using {path}.\n"
                "Stop it first. To run several, set REAUDIT_DATABASE_URL to a PostgreSQL database."
            ) from None

    def is_disk_full(self) -> bool:
        """Whether SQLite's disk is full. Small writes can still succeed then, in reused pages."""
        if self.is_shared:
            return False
        folder = Path(self._engine.url.database or "").parent
        return shutil.disk_usage(folder).free < LEAST_FREE_BYTES

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._stack.close()

    def upsert(self, table: sa.Table) -> postgresql.Insert | sqlite.Insert:
        return postgresql.insert(table) if self.is_shared else sqlite.insert(table)

    async def run(self, statement: sa.Executable, *, patient: bool = False) -> list[sa.Row[Any]]:
        """The statement's rows. An outage raises SQLAlchemyError, unless `patient` waits."""
        if patient:
            return await patiently(lambda: self._execute(statement), self._threads)
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._threads, self._execute, statement)

    def _execute(self, statement: sa.Executable) -> list[sa.Row[Any]]:
        with self._engine.connect() as connection:
            result = connection.execute(statement)
            return list(result) if result.returns_rows else []
