"""What the user chose for one `eval run`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RunOptions:
    tasks: tuple[str, ...] = ()  # empty: all of them
    only: str | None = None  # "tasks" or "routing"
    repeats: int = 1
    timeout: float = 300
    max_steps: int = 100  # where the suite sets none
    max_cost: float = 5
    max_run_cost: float = 1
    max_run_tokens: int = 2_000_000
    model: str | None = None
    allow_tools: tuple[str, ...] = ()
    env: tuple[str, ...] = ()  # names of further variables for the host
    scripted: bool = False
    bypass_permissions: bool = False
    jobs: int = 1
    base: str | None = None  # a git revision, whose definition runs too
    without: bool = False  # the tasks also run with no definition
