"""Describe a project as a dict of files, and audit it in memory or through the CLI.

A value is text, bytes, {"symlink": target} or {"base64": ...}. {"script": text, "executable":
bool} states the executable bit, which is otherwise unknown. A path under `~/` is the user's.
"""

import base64
import contextlib
import io
import json
from dataclasses import dataclass

from rules.model.config import Config
from rules.model.snapshot import Blobs, Mode, Snapshot
from rules.model.sources import MANAGED_PREFIX, USER_PREFIX, Sources, in_project


def script(text="#!/bin/sh\nexit 0\n", executable=True):
    return {"script": text, "executable": executable}


def executable_bit(value):
    return value.get("executable") if isinstance(value, dict) else None


def content(value):
    if executable_bit(value) is not None:
        return content(value["script"])
    if isinstance(value, dict):
        return (
            value["symlink"].encode() if "symlink" in value else base64.b64decode(value["base64"])
        )
    return value.encode() if isinstance(value, str) else value


def is_link(value):
    return isinstance(value, dict) and "symlink" in value


def snapshot(files, blobs=None):
    blobs = blobs or Blobs()
    modes = {True: Mode.LINK, False: Mode.FILE}
    entries = [
        blobs.add(p, content(v), modes[is_link(v)])._replace(is_executable=executable_bit(v))
        for p, v in files.items()
    ]
    return Snapshot(entries, blobs)


def sources(files, **options):
    blobs = Blobs()

    def scope(prefix):
        found = {p.removeprefix(prefix): v for p, v in files.items() if p.startswith(prefix)}
        return snapshot(found, blobs) if found else None

    project = snapshot({p: v for p, v in files.items() if in_project(p)}, blobs)
    return Sources(project, scope(USER_PREFIX), scope(MANAGED_PREFIX), **options)


def report(files, before=None, config=None, whole=False, **options):
    """The report on `files`, or on the change from `before` to them."""
    from rules.review import Request, build_report

    head = sources(files, **options)
    base = (
        None
        if before is None
        else snapshot({p: v for p, v in before.items() if in_project(p)}, head.project.blobs)
    )
    return build_report(Request(head, config or Config(), merge_base=base, whole=whole))


def write(root, files):
    for name, value in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        if is_link(value):
            path.symlink_to(value["symlink"])
        elif value is not None:
            path.write_bytes(content(value))
            if executable_bit(value):
                path.chmod(0o755)
    return root


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def cli(*args):
    """Run the `reaudit` command in this process."""
    from bot.cli.main import main

    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            code = main([str(arg) for arg in args])
        except SystemExit as stop:
            code = stop.code
    return Run(code, out.getvalue(), err.getvalue())


def agent(name, description=None, extra="", body="You review one change and report on it.\n"):
    """A Claude Code or Copilot agent file."""
    description = description or f"Use when the {name} module needs work."
    return f"---\nname: {name}\ndescription: {description}\n{extra}---\n{body}"
