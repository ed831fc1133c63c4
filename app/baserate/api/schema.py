"""The OpenAPI document, completed with what routes read by themselves."""

from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel, TypeAdapter

from baserate.api.problems import MEDIA_TYPE, ProblemReply

REFERENCE = "#/components/schemas/{model}"
ERRORS = {
    "4XX": "The request was refused, and nothing of it was stored.",
    "503": "The service is overloaded or cannot reach its database. See Retry-After.",
}
UNREADABLE = "The request is not valid HTTP, or its URL is too long."
TEXT = {"schema": {"type": "string"}}
FILE_SCHEMA = {"type": "string", "format": "binary"}
IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "Repeat a request with the same key to get its first reply again.",
    "schema": {"type": "string", "minLength": 1},
}

_described: dict[str, Any] = {"ProblemReply": ProblemReply}


def takes(model: type[BaseModel], example: object, *, or_list: bool = False) -> dict[str, Any]:
    """Describe a route's JSON body, for its `openapi_extra`."""
    _described[model.__name__] = model
    schema: dict[str, Any] = {"$ref": REFERENCE.format(model=model.__name__)}
    if or_list:
        schema = {"anyOf": [schema, {"type": "array", "items": schema}]}
    content = {"application/json": {"schema": schema, "example": example}}
    return {"requestBody": {"required": True, "content": content}}


def takes_file(example: str | None = None) -> dict[str, Any]:
    """Describe a route whose body is a file."""
    media: dict[str, Any] = {"schema": FILE_SCHEMA} | ({"example": example} if example else {})
    return {"requestBody": {"required": True, "content": {"application/octet-stream": media}}}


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
    for name, model in _described.items():
        schema = TypeAdapter(model).json_schema(ref_template=REFERENCE)
        schemas |= schema.pop("$defs", {}) | {name: schema}
    # Generators name classes by title, and every kind of page has the title "Page".
    for name, schema in schemas.items():
        schema["title"] = name.replace("_", "")
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{"token": []}, {}]

    problem = {MEDIA_TYPE: {"schema": {"$ref": REFERENCE.format(model="ProblemReply")}}}
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            responses, parameters = operation["responses"], operation.get("parameters", [])
            responses.pop("422", None)
            responses |= {
                status: {"description": text, "content": problem} for status, text in ERRORS.items()
            }
            responses["400"] = {"description": UNREADABLE, "content": {"text/plain": TEXT}}
            if any(parameter["name"] == "format" for parameter in parameters):
                responses["200"]["content"]["text/csv"] = TEXT
            writes = method != "get" and not {"Scoring", "Reports"} & set(operation.get("tags", ()))
            if writes and path.startswith("/v1"):
                operation["parameters"] = [*parameters, IDEMPOTENCY_KEY]
