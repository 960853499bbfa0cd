"""What is kept between consultations: the answers, and what has been spent on them."""

import sqlite3
import time
from pathlib import Path
from typing import NamedTuple, Protocol

KEEP = 30 * 86_400  # seconds since an answer or an account was last used
SCHEMA = """
CREATE TABLE IF NOT EXISTS answers (digest TEXT PRIMARY KEY, answer BLOB, at REAL);
CREATE TABLE IF NOT EXISTS spending (account TEXT PRIMARY KEY, calls INT, tokens INT, at REAL);
"""


class Spending(NamedTuple):
    calls: int = 0
    tokens: int = 0


class Ledger(Protocol):
    async def recall(self, digest: str) -> str | None: ...

    async def keep(self, digest: str, answer: str) -> None: ...

    async def charge(self, account: str, amount: Spending) -> Spending:
        """The account's total once `amount` is added, in one step whoever else is charging it."""


class FileLedger:
    """The command line's ledger, in a SQLite file. Each call may raise sqlite3.Error."""

    def __init__(self, path: Path) -> None:
        """Open the file, and drop what has not been used for long. Raises OSError too."""
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._database = sqlite3.connect(path, isolation_level=None)
        self._database.executescript(SCHEMA)
        for table in ("answers", "spending"):
            self._database.execute(f"DELETE FROM {table} WHERE at < ?", [time.time() - KEEP])

    def close(self) -> None:
        self._database.close()

    async def recall(self, digest: str) -> str | None:
        run = self._database.execute
        run("UPDATE answers SET at = ? WHERE digest = ?", [time.time(), digest])
        row = run("SELECT answer FROM answers WHERE digest = ?", [digest]).fetchone()
        return row[0].decode() if row else None

    async def keep(self, digest: str, answer: str) -> None:
        row = digest, answer.encode(), time.time()
        self._database.execute("INSERT OR IGNORE INTO answers VALUES (?, ?, ?)", row)

    async def charge(self, account: str, amount: Spending) -> Spending:
        run = self._database.execute
        with self._database:
            run("BEGIN IMMEDIATE")
            run("INSERT OR IGNORE INTO spending VALUES (?, 0, 0, 0)", [account])
            run(
                "UPDATE spending SET calls = calls + ?, tokens = tokens + ?, at = ?"
                " WHERE account = ?",
                [*amount, time.time(), account],
            )
            total = run("SELECT calls, tokens FROM spending WHERE account = ?", [account])
            return Spending(*total.fetchone())
