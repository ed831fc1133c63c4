"""The refusal of unknown and repeated query parameters, which FastAPI would let pass."""

import difflib
from collections.abc import Iterator
from typing import Any, get_origin

from fastapi import Request
from fastapi.dependencies.models import Dependant

from baserate.errors import Cause, Invalid

# By a route's name, its query parameters and whether each may be given more than once.
_repeatable: dict[str, dict[str, bool]] = {}


def dependants(route: Dependant) -> Iterator[Dependant]:
    """Yield a route's own function, and everything that it depends on."""
    yield route
    for dependency in route.dependencies:
        yield from dependants(dependency)


def check_parameters(request: Request) -> None:
    route = request.scope["route"]
    if route.name not in _repeatable:
        queries = (each for one in dependants(route.dependant) for each in one.query_params)
        models: list[Any] = [query.field_info.annotation for query in queries]
        _repeatable[route.name] = {
            field.alias or name: get_origin(field.annotation) is tuple
            for model in models
            for name, field in model.model_fields.items()
        }
    known, seen = _repeatable[route.name], set()
    for name, _ in request.query_params.multi_items():
        if name not in known:
            close = difflib.get_close_matches(name[:100], known, n=1)
            advice = f"did you mean {close[0]}?" if close else ""
            raise Invalid.at(name, Cause("unknown_field", "unknown parameter", advice))
        if name in seen and not known[name]:
            raise Invalid.at(name, Cause("repeated", "given more than once"))
        seen.add(name)
