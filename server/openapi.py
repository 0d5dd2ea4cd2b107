"""The OpenAPI document, drawn from the API's views and the types that they send."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from http import HTTPStatus
from importlib.metadata import version
from typing import Any, NamedTuple, TypeVar

import msgspec
from flask import Flask

from server.errors import ErrorOut
from server.web import MAX_ID

View = TypeVar("View", bound=Callable[..., Any])
Schema = dict[str, Any]

_PATH_PARAMETER = re.compile(r"<(?:(\w+)(?:\(.*?\))?:)?(\w+)>")


class Query(NamedTuple):
    name: str
    schema: Schema
    description: str


class Operation(NamedTuple):
    responses: Mapping[int, Any]
    query: Sequence[Query]
    body: Any
    form: Schema | None
    token: bool


def operation(
    responses: Mapping[int, Any],
    *,
    query: Sequence[Query] = (),
    body: Any = None,
    form: Schema | None = None,
    token: bool = False,
) -> Callable[[View], View]:
    """Describes a view. A response is a type that is sent as JSON, or the media type of a file."""

    def describe(view: View) -> View:
        vars(view)["operation"] = Operation(responses, query, body, form, token)
        return view

    return describe


def document(app: Flask) -> Schema:
    rules = [rule for rule in app.url_map.iter_rules() if rule.rule.startswith("/api/")]
    views = [app.view_functions[rule.endpoint] for rule in rules]
    operations: list[Operation] = [vars(view)["operation"] for view in views]
    sent = [
        kind for op in operations for kind in (*op.responses.values(), op.body) if not isinstance(kind, str)
    ]
    types = list(dict.fromkeys([ErrorOut, *sent]))
    schemas, components = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")
    schema_of = dict(zip(types, schemas, strict=True))
    paths: dict[str, Schema] = {}
    for rule, view, op in zip(rules, views, operations, strict=True):
        for method in sorted((rule.methods or set()) - {"HEAD", "OPTIONS"}):
            path = _PATH_PARAMETER.sub(r"{\2}", rule.rule)
            paths.setdefault(path, {})[method.lower()] = _describe(rule.rule, view, op, schema_of)
    return {
        "openapi": "3.1.0",
        "info": {"title": "torsobench", "version": version("torsobench")},
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _describe(route: str, view: Callable[..., Any], op: Operation, schema_of: dict[Any, Schema]) -> Schema:
    def content(kind: Any) -> Schema:
        return {kind: {}} if isinstance(kind, str) else {"application/json": {"schema": schema_of[kind]}}

    summary, _, description = (inspect.getdoc(view) or "").partition("\n\n")
    identifier = {"type": "integer", "minimum": 1, "maximum": MAX_ID}
    described: Schema = {
        "operationId": view.__name__,
        "summary": summary,
        "description": description,
        "security": [{"token": []}] if op.token else [],
        "parameters": [
            {
                "name": name,
                "in": "path",
                "required": True,
                "schema": identifier if kind == "id" else {"type": "string"},
            }
            for kind, name in _PATH_PARAMETER.findall(route)
        ]
        + [{"in": "query", **query._asdict()} for query in op.query],
        "responses": {
            **{
                str(code): {"description": HTTPStatus(code).phrase, "content": content(kind)}
                for code, kind in op.responses.items()
            },
            "default": {"description": "An error", "content": content(ErrorOut)},
        },
    }
    if op.body or op.form:
        sent = {"multipart/form-data": {"schema": op.form}} if op.form else content(op.body)
        described["requestBody"] = {"required": True, "content": sent}
    return described
