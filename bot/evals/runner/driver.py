"""What the runner needs to know of a host's CLI."""

import ipaddress
import os
import re
import shutil
import socket
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from bot.errors import CannotRun
from bot.evals.runner.job import Job
from bot.evals.runner.options import RunOptions
from bot.evals.runner.process import ProcessLaunch, supervise
from bot.evals.runner.scratch import Scratch, empty_scratch
from bot.evals.runner.target import Target
from rules.evals.traces.values import Record, decoded, mapping
from rules.model.words import code, series

PROXIES = ("HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY")
NETWORK = (*PROXIES, *map(str.lower, PROXIES), "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS")
# These would lead the host back to the user's own settings or repository.
RESERVED = re.compile(r"HOME|TMPDIR|CODEX_HOME|CLAUDE_CONFIG_DIR|GIT_DIR|GIT_WORK_TREE")
VERSION_WAIT_S = 30
SHORTEST_SECRET = 8


class Driver(ABC):
    program: str
    package: str
    keys: tuple[str, ...]  # any one of them will do
    url_variable: str
    settings: tuple[str, ...] = ()  # other variables that it is given
    reports_cost: bool
    refusal_remedy: str

    def __init__(self, target: Target, options: RunOptions) -> None:
        self.target, self.options = target, options
        found = shutil.which(self.program)
        self.path = str(Path(found).absolute()) if found else None
        names = (*self.keys, self.url_variable, *self.settings, *NETWORK, *options.env)
        self.variables = {name: os.environ[name] for name in names if os.environ.get(name)}

    @abstractmethod
    def launch(self, job: Job, scratch: Scratch, budget: float) -> ProcessLaunch:
        """Prepare the scratch home, and say what to start."""

    @abstractmethod
    def permissions(self, jobs: list[Job]) -> list[str]:
        """What the host may do without asking, for the plan."""

    @abstractmethod
    def traces(self, scratch: Scratch) -> list[Path]:
        """The files that record the run so far, the main one first."""

    @abstractmethod
    def refusals(self, traces: list[Path]) -> list[str]:
        """What the host's own sandbox or permissions stopped in these traces, each in a phrase."""

    def invoke_skill(self, job: Job, sign: str) -> str:
        """The job's prompt, with `sign` and the skill's name before it where that is needed.

        A task tests what the skill does, so it names the skill. A routing prompt tests whether the
        skill is chosen, so it does not.
        """
        prompt, call = job.case.prompt, sign + self.target.name
        if self.target.is_agent or not job.task:
            return prompt
        if self.target.is_left_out:
            return prompt.removeprefix(f"{call} ")
        if prompt.split()[0] == call:
            return prompt
        return f"{call} {prompt}"

    def has_key(self) -> bool:
        return any(key in self.variables for key in self.keys)

    def obstacles(self) -> list[str]:
        """Why it cannot start, each with its remedy."""
        found = []
        if self.path is None:
            found.append(f"`{self.program}` is not on PATH. Run `npm install -g {self.package}`.")
        if not self.has_key():
            keys = series(self.keys, "or")
            found.append(f"no key is set. A scratch home holds no login, so set {keys}.")
        for name in self.options.env:
            if RESERVED.fullmatch(name):
                found.append(f"--env cannot pass {name}: each run has folders of its own.")
            elif name not in self.variables:
                found.append(f"--env names {code(name)}, which is not set. Give a name alone.")
        return found

    @property
    def endpoint(self) -> str | None:
        """The host name in the base URL, if one is set."""
        url = self.variables.get(self.url_variable)
        with suppress(ValueError):
            if name := urlsplit(url or "").hostname:
                return name
        if url:
            raise CannotRun(f"{self.url_variable} is not a URL such as `https://example.com`.")
        return None

    @property
    def is_scripted(self) -> bool:
        return self.options.scripted or is_loopback(self.endpoint or "")

    def hide_secrets(self, data: bytes) -> bytes:
        """The data with keys masked, since a run may print its environment into a kept file."""
        for name in (*self.keys, *self.options.env):
            value = os.fsencode(self.variables.get(name, ""))
            is_secret = name in self.keys or re.search("KEY|TOKEN|SECRET|PASS|CRED", name.upper())
            if is_secret and len(value) >= SHORTEST_SECRET:
                data = data.replace(value, b"[masked]")
        return data

    def version(self) -> str | None:
        def watch(seconds: float) -> str | None:
            return "too slow" if seconds > VERSION_WAIT_S else None

        with empty_scratch() as scratch:
            launch = ProcessLaunch([str(self.path), "--version"], scratch.environment())
            supervise(launch, scratch.repo, scratch.stdout, scratch.stderr, watch)
            found = re.search(rb"\d+\.\d+\.\d+[\w.-]*", scratch.stdout.read_bytes())
        return found[0].decode() if found else None


def records_with(word: bytes, traces: list[Path]) -> Iterator[Record]:
    """The records on those lines of JSON Lines files that hold the word."""
    for trace in traces:
        with trace.open("rb") as lines:
            for line in lines:
                if word in line:
                    yield mapping(decoded(line.decode(errors="replace")))


def is_loopback(name: str) -> bool:
    if f".{name.rstrip('.')}".endswith(".localhost"):
        return True
    with suppress(OSError, ValueError):
        name = socket.inet_ntoa(socket.inet_aton(name))  # such as 127.1
    try:
        address = ipaddress.ip_address(name)
    except ValueError:
        return False
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified
