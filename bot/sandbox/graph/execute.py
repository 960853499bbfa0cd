"""Validate, price and run a query. Like GitHub, report what goes wrong under HTTP 200."""

import copy
import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import graphql
from graphql.language import ast

from bot.sandbox.graph.nodes import QueryProblem, Viewer
from bot.sandbox.hub import Hub
from bot.sandbox.model import Exchange, Json, Refusal, Token

INTERNAL_ERROR = "Something went wrong while executing your query."
SCHEMA_FILE = Path(__file__).with_name("schema.graphql")


@functools.cache
def schema() -> graphql.GraphQLSchema:
    return graphql.build_schema(SCHEMA_FILE.read_text(encoding="utf-8"), assume_valid=True)


@functools.lru_cache(maxsize=128)
def _parse(query: str) -> ast.DocumentNode:
    document = graphql.parse(query)
    if errors := graphql.validate(schema(), document):
        raise errors[0]
    return document


def run(hub: Hub, token: Token, request: Exchange) -> Json:
    body = request.body if isinstance(request.body, dict) else {}
    query, variables = body.get("query"), body.get("variables") or {}
    try:
        if not isinstance(query, str) or not isinstance(variables, dict):
            raise graphql.GraphQLError("A query attribute must be specified and must be a string.")
        document = _parse(query)
        cost = _charge(hub, token, document, variables, body.get("operationName"))
    except graphql.GraphQLError as error:
        request.refusal = error.message
        return {"errors": [dict(error.formatted)]}
    root = Viewer(hub, token).root(cost)
    result = graphql.execute_sync(
        schema(),
        document,
        root,
        variable_values=variables,
        operation_name=body.get("operationName"),
    )
    reply: Json = {} if result.data is None else {"data": result.data}
    if result.errors:
        reply["errors"] = [_describe(error, request) for error in result.errors]
    return reply


def spoil(reply: Json | None) -> Json:
    """A reply with an internal error. Given a good reply, it keeps all of that but one object."""
    error: Json = {"message": INTERNAL_ERROR}
    data = copy.deepcopy((reply or {}).get("data"))
    if not data:
        return {"data": None, "errors": [error]}
    path: list[str] = []
    parent = node = data
    while len(path) < 2 and (keys := [key for key in node if isinstance(node[key], dict)]):
        path.append(keys[0] if not path else keys[-1])
        parent, node = node, node[path[-1]]
    if path:
        parent[path[-1]] = None
    return {"data": data, "errors": [error | {"path": path}]}


def spoil_authors(reply: Json) -> Json:
    """The reply with an error in place of each `author`, which looks like a deleted account."""
    data, errors = copy.deepcopy(reply.get("data")), []
    pending: list[tuple[Any, list[str | int]]] = [(data, [])]
    while pending:
        node, path = pending.pop()
        if isinstance(node, list):
            pending += [(item, [*path, index]) for index, item in enumerate(node)]
        elif isinstance(node, dict):
            if node.get("author"):
                node["author"] = None
                errors.append({"message": INTERNAL_ERROR, "path": [*path, "author"]})
            pending += [(value, [*path, key]) for key, value in node.items()]
    return {"data": data, "errors": errors} if errors else reply


def _describe(error: graphql.GraphQLError, request: Exchange) -> Json:
    cause = error.original_error
    if cause and error.path and not isinstance(cause, QueryProblem):
        raise cause  # a bug in the sandbox
    kind = cause.kind if isinstance(cause, QueryProblem) else None
    if kind != "NOT_FOUND":
        request.refusal = error.message
    return dict(error.formatted) | ({"type": kind} if kind else {})


def _charge(
    hub: Hub, token: Token, document: ast.DocumentNode, variables: Json, name: str | None
) -> int:
    """Charge the query to the installation, and return its cost in points."""
    operation = graphql.get_operation_ast(document, name)
    if operation is None:
        raise graphql.GraphQLError("An operation name is required")
    fragments = {
        d.name.value: d for d in document.definitions if isinstance(d, ast.FragmentDefinitionNode)
    }
    found = list(_fields(operation.selection_set, fragments, variables, 1))
    if sum(times * size for _, times, size in found) > hub.limits.graphql_nodes:
        raise graphql.GraphQLError("This query requests more nodes than the maximum limit.")
    meter, write = hub.meters[token.installation.id], operation.operation.value == "mutation"
    meter.charge("graphql", write=write, creates=False)
    cost = max(1, round(sum(times for _, times, size in found if size) / 100))
    meter.used["graphql"] += cost - 1
    if sum(field == "object" for field, _, _ in found) > hub.limits.graphql_objects:
        raise Refusal(502, "The query timed out")
    return cost


def _fields(
    selections: ast.SelectionSetNode | None,
    fragments: dict[str, ast.FragmentDefinitionNode],
    variables: Json,
    times: int,
) -> Iterator[tuple[str, int, int]]:
    """Each field's name, how often it may be resolved, and its page size (0 if it has none)."""
    for node in selections.selections if selections else ():
        inner: Any = node
        size = 0
        if isinstance(node, ast.FragmentSpreadNode):
            inner = fragments[node.name.value]
        elif isinstance(node, ast.FieldNode):
            for argument in node.arguments or ():
                if argument.name.value in ("first", "last"):
                    value = graphql.value_from_ast_untyped(argument.value, variables)
                    size = max(size, value if isinstance(value, int) else 0)
            yield node.name.value, times, size
        yield from _fields(inner.selection_set, fragments, variables, times * (size or 1))
