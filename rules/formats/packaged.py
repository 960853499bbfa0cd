"""Data files that ship beside the code. These are constants: the audit reads no other file."""

import pkgutil
from functools import cache
from typing import Any

import tomli


def packaged_text(package: str, name: str) -> str:
    return (pkgutil.get_data(package, name) or b"").decode()


@cache
def packaged_toml(package: str, name: str) -> dict[str, Any]:
    return tomli.loads(packaged_text(package, name))
