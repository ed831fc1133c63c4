"""The OpenAPI document, completed with the bodies that dependencies read, and with the errors."""

from typing import Any

from fastapi import FastAPI
from fastapi.routing import APIRoute
from pydantic import TypeAdapter

from baserate.api.bodies import Body, JsonItems
from baserate.api.parameters import dependants
from baserate.api.problems import MEDIA_TYPE, ProblemReply
from baserate.api.replies import FILE_SCHEMA, FILE_TYPE
from baserate.api.routers import ROUTERS

REFERENCE = "#/components/schemas/{model}"
ERRORS = {
    "4XX": "The request was refused, and nothing of it was stored.",
    "503": "The service is overloaded or cannot reach its database. See Retry-After.",
}
UNREADABLE = "The request is not valid HTTP, or its URL is too long."
TEXT = {"schema": {"type": "string"}}
IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "Repeat a request with the same key to get its first reply again.",
    "schema": {"type": "string", "minLength": 1},
}


def complete_openapi(app: FastAPI) -> None:
    plain = app.openapi

    def openapi() -> dict[str, Any]:
        document = plain()
        if "security" not in document:
            _complete(document)
        return document

    app.openapi = openapi  # type: ignore[method-assign]


def _complete(document: dict[str, Any]) -> None:
    schemas = document["components"]["schemas"]
    for name in ("HTTPValidationError", "ValidationError"):
        schemas.pop(name, None)
    routes = [route for router in ROUTERS for route in router.routes if isinstance(route, APIRoute)]
    calls: list[tuple[str, object]] = [
        (r.name, each.call) for r in routes for each in dependants(r.dependant)
    ]
    bodies = {name: call for name, call in calls if isinstance(call, Body)}
    models: list[type] = [ProblemReply, *(body.model for body in bodies.values() if body.model)]
    for model in models:
        schema = TypeAdapter(model).json_schema(ref_template=REFERENCE)
        schemas |= schema.pop("$defs", {}) | {model.__name__: schema}
    # Generators name classes by title, and every kind of page has the title "Page".
    for name, schema in schemas.items():
        schema["title"] = name.replace("_", "")
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{"token": []}, {}]

    problem = {MEDIA_TYPE: {"schema": {"$ref": REFERENCE.format(model="ProblemReply")}}}
    for methods in document["paths"].values():
        for method, operation in methods.items():
            responses, parameters = operation["responses"], operation.get("parameters", [])
            responses.pop("422", None)
            if body := bodies.get(operation["operationId"]):
                operation["requestBody"] = {"required": True, "content": _content(body)}
            responses |= {
                status: {"description": text, "content": problem} for status, text in ERRORS.items()
            }
            responses["400"] = {"description": UNREADABLE, "content": {"text/plain": TEXT}}
            if any(parameter["name"] == "format" for parameter in parameters):
                responses["200"]["content"]["text/csv"] = TEXT
            # A POST that answers 200 stores nothing.
            if method != "get" and (method, "200" in responses) != ("post", True):
                operation["parameters"] = [*parameters, IDEMPOTENCY_KEY]


def _content(body: Body) -> dict[str, Any]:
    example = {"example": body.example} if body.example else {}
    if body.model is None:
        return {FILE_TYPE: {"schema": FILE_SCHEMA, **example}}
    schema: dict[str, Any] = {"$ref": REFERENCE.format(model=body.model.__name__)}
    if isinstance(body, JsonItems):
        schema = {"anyOf": [schema, {"type": "array", "items": schema}]}
    return {"application/json": {"schema": schema, **example}}
