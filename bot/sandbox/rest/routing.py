"""How a route is declared, and what its handler is given."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import unquote, urlencode

from jsonschema import Draft202012Validator

from bot.sandbox.hub import Hub
from bot.sandbox.model import Exchange, Json, Refusal, not_found
from bot.sandbox.pull import PullRequest
from bot.sandbox.repo import Repo

T = TypeVar("T")
REPO = "/repos/{owner}/{repo}"
APP, NOBODY = "app", "nobody"  # besides these, a route needs a token with "name=level"
TEXT: Json = {"type": "string"}
INTEGER: Json = {"type": "integer"}
PAGING = "page per_page"
MAX_BODY_CHARACTERS = 65_536


def fields(required: str = "", /, **properties: Json) -> Json:
    """A JSON Schema object. GitHub ignores unknown keys; refusing them exposes typos."""
    return {
        "type": "object",
        "properties": properties,
        "required": required.split(),
        "additionalProperties": False,
    }


def one_of(words: str) -> Json:
    return {"enum": words.split()}


def array(item: Json, most: int | None = None) -> Json:
    return {"type": "array", "items": item} | ({"maxItems": most} if most else {})


@dataclass
class RestCall:
    hub: Hub
    request: Exchange
    params: dict[str, str]
    status: int
    headers: dict[str, str] = field(default_factory=dict)
    repo: Repo = field(init=False)  # set on routes that need a token

    @property
    def body(self) -> Json:
        return self.request.body or {}

    @property
    def query(self) -> dict[str, str]:
        return self.request.query

    @property
    def pull(self) -> PullRequest:
        number = self.params.get("pull_number") or self.params["issue_number"]
        if pr := self.repo.pulls.get(int(number)):
            return pr
        raise not_found()

    def number(self, name: str, default: int) -> int:
        value = self.query.get(name, "")
        return int(value) if value.isdecimal() and int(value) else default

    @property
    def per_page(self) -> int:
        return min(self.number("per_page", 30), 100)

    def link(self, relation: str, **query: object) -> None:
        url = f"{self.hub.api_url}{self.request.path}?{urlencode(self.query | query)}"
        links = [self.headers.get("Link"), f'<{url}>; rel="{relation}"']
        self.headers["Link"] = ", ".join(filter(None, links))

    def page(self, items: Sequence[T]) -> Sequence[T]:
        size, page = self.per_page, self.number("page", 1)
        if page > 1:
            self.link("prev", page=page - 1)
        if page * size < len(items):
            self.link("next", page=page + 1)
            self.link("last", page=math.ceil(len(items) / size))
        return items[(page - 1) * size : page * size]


Handler = Callable[[RestCall], Any]


@dataclass
class Route:
    method: str
    path: str
    needs: str
    status: int
    query: list[str]
    validator: Draft202012Validator | None
    handler: Handler
    pattern: re.Pattern[str]

    def validate(self, request: Exchange) -> None:
        if unknown := request.query.keys() - self.query:
            raise Refusal(422, f"Invalid request.\n\nUnknown parameter {min(unknown)!r}.")
        body = {} if request.body is None else request.body
        if self.validator and (error := next(self.validator.iter_errors(body), None)):
            raise Refusal(422, f"Invalid request.\n\n{error.json_path}: {error.message[-200:]}")


class RouteTable(list[Route]):
    def add(
        self, line: str, needs: str, *, status: int = 200, query: str = "", body: Json | None = None
    ) -> Callable[[Handler], Handler]:
        method, path = line.split(" ")
        pattern = re.compile(re.sub(r"\{(\w+)\}", _parameter, path))
        validator = Draft202012Validator(body) if body else None

        def register(handler: Handler) -> Handler:
            self.append(
                Route(method, path, needs, status, query.split(), validator, handler, pattern)
            )
            return handler

        return register

    def find(self, method: str, path: str) -> tuple[Route, dict[str, str]] | None:
        for route in self:
            if route.method == method and (match := route.pattern.fullmatch(path)):
                return route, {name: unquote(value) for name, value in match.groupdict().items()}
        return None


def _parameter(match: re.Match[str]) -> str:
    name = match[1]
    if name.endswith(("_id", "_number")):
        return rf"(?P<{name}>[0-9]{{1,20}})"
    # A branch name may hold slashes.
    return rf"(?P<{name}>.+)" if name in ("ref", "basehead", "tree_sha") else rf"(?P<{name}>[^/]+)"
