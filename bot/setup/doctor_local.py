"""Check the database and the stored credentials, changing neither."""

import os
import shlex
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

from bot.jobs.database import cause
from bot.registration import Store
from bot.settings import Settings
from bot.setup.diagnosis import Diagnosis

RIGHTS = """
    select current_setting('server_version'),
           current_setting('transaction_read_only') = 'on',
           to_regclass('reaudit_inbox') is not null
           or (has_database_privilege(current_database(), 'CREATE')
               and has_schema_privilege(current_schema(), 'CREATE'))
"""


def examine_local(settings: Settings) -> Iterator[Diagnosis]:
    path = Store(settings.data_dir).path
    if os.access(path, os.F_OK) and stat.S_IMODE(path.stat().st_mode) & 0o077:
        remedy = f"Run `chmod 600 {shlex.quote(str(path))}`."
        yield Diagnosis("mend", "credentials", f"others can read or change {path}", remedy)
    try:
        url = sa.make_url(settings.database_url)
        is_sqlite = url.drivername == "sqlite"
        yield _sqlite(Path(url.database or "").absolute()) if is_sqlite else _postgres(url)
    except (OSError, ValueError, sqlite3.Error, sa.exc.SQLAlchemyError) as error:
        remedy = "Check REAUDIT_DATABASE_URL, or REAUDIT_DATA_DIR if that is unset."
        yield Diagnosis("mend", "database", f"it cannot be opened: {cause(error)}", remedy)


def _sqlite(path: Path) -> Diagnosis:
    folder = next(parent for parent in path.parents if parent.exists())
    exists = path.exists()
    written = [folder, path] if exists else [folder]
    if not (folder.is_dir() and all(os.access(place, os.W_OK) for place in written)):
        remedy = "Run this as the user who runs the App, or change REAUDIT_DATA_DIR."
        return Diagnosis("mend", "database", f"{path} cannot be written", remedy)
    if not exists:
        return Diagnosis("ok", "database", f"SQLite; {path} will be made at the first start")
    # Not the App's own way of opening it, which takes a lock that a running server holds.
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True)) as connection:
            (verdict,) = connection.execute("pragma quick_check(1)").fetchone()
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError as error:
        verdict = error
    if verdict != "ok":
        remedy = "Stop the App and move the file away. It holds only jobs, and is made anew."
        return Diagnosis("mend", "database", f"{path} is damaged: {verdict}", remedy)
    return Diagnosis("ok", "database", f"SQLite at {path}")


def _postgres(url: sa.URL) -> Diagnosis:
    engine = sa.create_engine(
        url.set(drivername="postgresql+psycopg"),
        poolclass=sa.NullPool,
        connect_args={"connect_timeout": 5},
    )
    with engine.connect() as connection:
        version, is_read_only, has_tables = connection.execute(sa.text(RIGHTS)).one()
    if is_read_only:
        remedy = "Point REAUDIT_DATABASE_URL at the primary server."
        return Diagnosis("mend", "database", "PostgreSQL takes no writes", remedy)
    if not has_tables:
        remedy = "Make this role the database's owner."
        return Diagnosis("mend", "database", "the role may not create the tables", remedy)
    return Diagnosis("ok", "database", f"PostgreSQL {version}")
